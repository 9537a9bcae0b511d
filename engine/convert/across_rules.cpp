// What concerns several rules: the order of mutations, and exceptions.
#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/bodies.h"
#include "engine/convert/match.h"
#include "engine/kube/wildcard.h"

namespace usher::convert {

using kube::Operation;

Draft join_mutations(std::span<const Draft* const> drafts, Notebook& book) {
  Draft joined = *drafts.front();
  joined.rules.clear();
  joined.steps.clear();
  const auto same_resource = [](const Target& target) {
    return [&target](const Target& other) { return other.resource == target.resource; };
  };
  for (const Draft* draft : drafts) {
    if (draft->namespace_selector != joined.namespace_selector)
      refuse("mutate rules that must keep their order differ in their namespaceSelector",
             draft->rules.front()->where());
    for (const Target& target : draft->targets) {
      const auto known = std::ranges::find_if(joined.targets, same_resource(target));
      if (known == joined.targets.end()) joined.targets.push_back(target);
      if (known != joined.targets.end() && known->operations != target.operations)
        known->operations = {Operation::kCreate, Operation::kUpdate};
    }
  }
  // A later rule's conditions see what the earlier ones did, so only those on the request stay
  // shared.
  const auto holds_for_all = [&](const Named& condition) {
    return (!condition.code.mentions(atom("object")) || condition.name == "template-is-its-own") &&
           std::ranges::all_of(drafts, [&](const Draft* draft) {
             return std::ranges::count(draft->conditions, condition.code, &Named::code) > 0;
           });
  };
  std::erase_if(joined.conditions, std::not_fn(holds_for_all));
  const Site site = site_of(joined, book);
  for (const Draft* draft : drafts) {
    Code applies = by_target(site, [&](const Target& target) {
      const auto own = std::ranges::find_if(draft->targets, same_resource(target));
      if (own == draft->targets.end()) return boolean(false);
      return own->operations == target.operations ? Code() : site.operation_is(own->operations);
    });
    for (const Named& condition : draft->conditions) {
      if (!holds_for_all(condition)) applies = choose(applies, condition.code, boolean(false));
    }
    for (const Named& step : draft->steps)
      joined.steps.push_back({draft->rules.front()->name, choose(applies, step.code, list_of({}))});
    joined.rules.push_back(draft->rules.front());
  }
  joined.notes.emplace_back("They share one policy, which keeps their order.");
  return joined;
}

Code translate_exception(const PolicyException& exception, const Draft& draft, Notebook& book) {
  const Node spec = exception.source["spec"];
  const auto is_named = [&](const Rule& author, const Target& target) {
    return std::ranges::any_of(draft.source->rules, [&](const Rule& rule) {
      const bool is_cron = !rule.interests.empty() && rule.interests.front().kind.kind == "CronJob";
      const bool serves = rule.author_name == author.name &&
                          rule.is_autogen() == target.is_controller &&
                          (!target.is_controller || is_cron == (target.resource.kind == "CronJob"));
      return serves &&
             std::ranges::any_of(exception.targets, [&](const PolicyException::Target& each) {
               return each.policy == draft.source->excepted_as &&
                      kube::any_wildcard_matches(each.rules, rule.name);
             });
    });
  };
  // An exception is written for the kinds that it names, and sees no template.
  Site site = site_of(draft, book);
  for (Target& target : site.targets) target.is_controller = false;
  Code matched = by_target(site, [&](const Target& target) {
    const Target& own = draft.targets[static_cast<std::size_t>(&target - site.targets.data())];
    const auto named =
        std::ranges::count_if(draft.rules, [&](const Rule* rule) { return is_named(*rule, own); });
    if (named > 0 && named < std::ssize(draft.rules))
      refuse(fmt::format("it spares only some of the rules that {} now holds", draft.name),
             spec["exceptions"].where());
    return named > 0 ? block_for(spec["match"], target, site, {.without_user = false})
                     : boolean(false);
  });
  if (matched.is_false()) return matched;
  if (draft.is_native && exception.expiry) refuse("it expires, and an API server has no clock");
  if (spec["podSecurity"])
    refuse("an exception to single controls is not translated", spec["podSecurity"].key_where());
  const Code condition = all_of({matched, translate_conditions(spec["conditions"], site)});
  if (condition.mentions(atom("resource")))
    refuse("the conditions of an exception cannot read a user's roles", spec["match"].where());
  if (condition->fallible)
    refuse(
        "a field that it reads may be missing, which in CEL is an error; give it a default with ||",
        spec["conditions"].where());
  if (condition.mentions(atom("namespaceObject")))
    refuse("the conditions of an exception cannot read a namespace's labels",
           spec["match"].where());
  return condition;
}

}  // namespace usher::convert
