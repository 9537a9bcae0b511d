#include "engine/convert/match.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/text_tests.h"
#include "engine/formats/classic/match/matcher.h"
#include "engine/kube/plural.h"
#include "engine/kube/wildcard.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

using kube::Operation;

std::vector<Operation> operations_of(const kube::ApiResource& resource, RuleType type) {
  const std::string& part = resource.subresource;
  if (part == "exec" || part == "attach" || part == "portforward" || part == "proxy")
    return {Operation::kConnect};
  if (type == RuleType::kDelete) return {Operation::kCreate};
  if (part == "*")
    return {Operation::kCreate, Operation::kUpdate, Operation::kDelete, Operation::kConnect};
  if (type == RuleType::kMutate || (!part.empty() && part != "ephemeralcontainers"))
    return {Operation::kCreate, Operation::kUpdate};
  return {Operation::kCreate, Operation::kUpdate, Operation::kDelete};
}

std::vector<kube::ApiResource> resolve(const kube::KindSelector& kind, const Notebook& book) {
  const auto is_partial = [](const std::string& part) {
    return part != "*" && kube::has_wildcard(part);
  };
  if (is_partial(kind.group) || is_partial(kind.version) || is_partial(kind.kind))
    refuse("a resource rule has no wildcard but a whole *");
  if (kind.kind == "*") return {{kind.group, kind.version, "*", "*", kind.subresource}};
  std::vector<kube::ApiResource> found = resources_of(kind, book.known);
  // A version that is no longer served had the same plural.
  if (found.empty())
    found = resources_of({kind.group, "*", kind.kind, kind.subresource}, book.known);
  if (!found.empty()) return found;
  if (!book.guesses_plurals) {
    refuse(fmt::format(
        "a CEL policy names {} by its plural, which only its CRD tells, and with a wrong "
        "one it matches nothing. Give --crds or --cluster, or accept \"{}\" with --guess-plurals",
        kind.kind, kube::likely_plural(kind.kind)));
  }
  return {{kind.group == "*" ? "example.com" : kind.group,
           kind.version == "*" ? "v1" : kind.version, kind.kind, kube::likely_plural(kind.kind),
           kind.subresource}};
}

void add_targets(const kube::KindSelector& kind, const Rule& rule, const Notebook& book,
                 std::vector<Target>& targets) {
  for (kube::ApiResource resource : resolve(kind, book)) {
    const bool is_builtin = kube::builtin_schema(resource.gvk()) != nullptr;
    Target target{.is_controller = rule.is_autogen()};
    if (resource.kind == "*") {
      target.sample_api_version =
          kube::GroupVersionKind{kind.group == "*" ? "example.com" : kind.group,
                                 kind.version == "*" ? "v1" : kind.version}
              .api_version();
    } else {
      if (kind.version != "*") resource.version = kind.version;
      target.sample_api_version = resource.gvk().api_version();
    }
    // A kind with no group is that kind in any group.
    const bool is_pinned = resource.kind == "Pod" || resource.kind == "Namespace" ||
                           (target.is_controller && is_builtin);
    if (rule.type != RuleType::kDelete && !is_pinned) resource.group = kind.group;
    if (rule.type != RuleType::kDelete && !(is_pinned && resource.group.empty()))
      resource.version = kind.version;
    if (resource.subresource == "ephemeralcontainers") resource.payload_kind.clear();
    target.resource = resource;
    target.operations = operations_of(resource, rule.type);
    if (std::ranges::none_of(targets, [&](const Target& other) {
          return other.resource.group == resource.group &&
                 other.resource.version == resource.version &&
                 other.resource_name() == target.resource_name();
        }))
      targets.push_back(target);
  }
}

Code request_kind(const char* part) { return atom("request").select("kind").select(part); }

Code subresource_is(std::string_view pattern) {
  return fits_glob(atom("request").select("subResource", true).call("orValue", {quote("")}),
                   pattern);
}

Code fits_kind(const kube::KindSelector& kind, const Target& target, const Site& site) {
  const kube::ApiResource& resource = target.resource;
  const auto part = [&](const std::string& wanted, const std::string& own, const char* name) {
    return own == "*" ? fits_glob(request_kind(name), wanted)
                      : boolean(kube::wildcard_match(wanted, own));
  };
  if (target.is_controller) return boolean(kind.kind == "Pod" && kind.subresource.empty());
  if (kind.kind == resource.payload_kind && kind.kind != resource.kind &&
      !resource.subresource.empty())
    return {};
  const bool is_whole_pod =
      resource.subresource == "ephemeralcontainers" && kind.subresource.empty();
  const Code of_part = is_whole_pod ? Code()
                       : resource.subresource == "*"
                           ? subresource_is(kind.subresource)
                           : boolean(kube::wildcard_match(kind.subresource, resource.subresource));
  if (site.is_stored) return boolean(kind.matches(resource.gvk(), ""));
  return all_of({part(kind.kind, resource.kind, "kind"), of_part,
                 part(kind.group, resource.group, "group"),
                 part(kind.version, resource.version, "version")});
}

// Some key and its value fit both patterns.
Code has_entry(const Term& map, std::string_view key, std::string_view value, const Site& site) {
  const auto fits = [&](const Term& found) {
    try_pattern(found, value, site);
    return found.is_null() ? boolean(false) : fits_glob(found.value, value);
  };
  if (!kube::has_wildcard(key)) return over(field(map, key), fits);
  const Each keys(or_empty(map), "key");
  Term name = Term::of(keys.item, Sort::kText);
  for (Probe* probe : map.probes) name.probes.push_back(&probe->keys());
  try_pattern(name, key, site);
  return keys.exists(all_of({fits_glob(keys.item, key), fits(sure(field(sure(map), name)))}));
}

Code fits_filter(const Node& filter, const Target& target, const Site& site, MatchOptions options) {
  const Node resources = filter["resources"];
  std::vector<Code> tests;
  const auto has = [&](const char* key) { return resources[key].value().size() > 0; };
  if (has("kinds")) {
    std::vector<Code> kinds;
    for (const std::string& kind : resources["kinds"].texts())
      kinds.push_back(fits_kind(kube::KindSelector::parse(kind), target, site));
    tests.push_back(any_of(kinds));
    if (tests.back().is_false()) return tests.back();
  }
  if (has("operations") && !site.is_stored) {
    std::vector<Operation> listed;
    for (const std::string& name : resources["operations"].texts())
      listed.push_back(*kube::parse_operation(name));
    tests.push_back(site.operation_is(listed));
  }
  const Term metadata = field(site.subject(), "metadata");
  const auto name = [&] {
    if (!target.resource.payload_kind.empty())
      return required(field(site.lookup("request"), "name"));
    const Term own = either(field(metadata, "name"),
                            either(field(metadata, "generateName"), site.constant(""), true), true);
    return target.resource.kind == "Namespace" ? sure(field(metadata, "name")) : collapsed(own);
  };
  const bool is_namespace = target.resource.kind == "Namespace";
  if (has("namespaces")) {
    // An API server gives a Namespace its own name for a namespace, and the command line does not.
    const Code by_name = target.resource.kind == "*"
                             ? operate(request_kind("kind"), "==", quote("Namespace"))
                             : boolean(is_namespace);
    const auto listed = resources["namespaces"].texts();
    tests.push_back(choose(by_name, by_name.is_false() ? by_name : is_any_of(name(), listed, site),
                           is_any_of(site.request_namespace(), listed, site)));
  }
  if (has("names") || has("name"))
    tests.push_back(is_any_of(
        name(), has("name") ? std::vector{resources["name"].text()} : resources["names"].texts(),
        site));
  for (const Node& annotation : resources["annotations"].members())
    tests.push_back(
        has_entry(field(metadata, "annotations"), annotation.key(), annotation.text(), site));
  if (resources["selector"])
    tests.push_back(fits_selector(resources["selector"].value(), field(metadata, "labels"), site));
  if (const Node selector = resources["namespaceSelector"]) {
    const Code fits = fits_selector(selector.value(), namespace_labels(site), site);
    const Code is_other = target.resource.kind == "*"
                              ? operate(request_kind("kind"), "!=", quote("Namespace"))
                              : boolean(!is_namespace);
    tests.push_back(options.skips_namespace_selector ? Code() : all_of({is_other, fits}));
  }
  if (const auto user = fits_user(filter, site, options.without_user)) tests.push_back(*user);
  return tests.empty() ? boolean(false) : all_of(tests);
}

}  // namespace

std::vector<Target> targets_of(const Policy& policy, const Rule& rule, Notebook& book) {
  std::vector<Target> targets;
  for (const Rule& each : policy.rules) {
    if (each.author_name != rule.author_name) continue;
    for (const Node& filter : match::filters_of(each.source["match"])) {
      for (const Node& kind : filter["resources"]["kinds"].items())
        at(kind ? kind : rule.source,
           [&] { add_targets(kube::KindSelector::parse(kind.text()), each, book, targets); });
    }
    const auto pods = std::ranges::find(targets, "pods", &Target::resource_name);
    const bool sees_updates = rule.type == RuleType::kValidate || rule.type == RuleType::kMutate;
    if (pods != targets.end() && sees_updates && !each.is_autogen())
      add_targets({"", "v1", "Pod", "ephemeralcontainers"}, each, book, targets);
  }
  if (targets.empty()) refuse("it names no kind", rule.source["match"].where());
  const auto is_other = [](const Target& each) {
    return !each.is_controller && each.resource.kind != "Pod";
  };
  if (std::ranges::any_of(targets, &Target::is_controller) &&
      std::ranges::any_of(targets, is_other))
    refuse(
        "it is carried over to Pod controllers and names other kinds too; give Pod a rule of its "
        "own",
        rule.source["match"].where());
  return targets;
}

Code by_target(const Site& site, const std::function<Code(const Target&)>& test) {
  std::vector<std::pair<Code, std::vector<Code>>> cases;
  for (const Target& target : site.targets) {
    const kube::ApiResource& own = target.resource;
    const Code answer = test(target);
    const Code resource = atom("request").select("resource");
    std::vector<Code> is_it{site.is_stored ? fits_glob(atom("object").select("kind"), own.kind)
                                           : fits_glob(resource.select("resource"), own.plural)};
    for (const Target& other : site.targets) {
      if (other.resource.plural != own.plural || site.is_stored || test(other) == answer) continue;
      if (other.resource.subresource != own.subresource)
        is_it.push_back(subresource_is(own.subresource));
      if (other.resource.group != own.group)
        is_it.push_back(fits_glob(resource.select("group"), own.group));
      if (other.resource.version != own.version)
        is_it.push_back(fits_glob(resource.select("version"), own.version));
    }
    auto same = std::ranges::find(cases, answer, &decltype(cases)::value_type::first);
    if (same == cases.end()) same = cases.emplace(same, answer, std::vector<Code>());
    same->second.push_back(all_of(is_it));
  }
  if (cases.size() == 1) return cases.front().first;
  std::vector<Code> alternatives;
  alternatives.reserve(cases.size());
  for (const auto& [answer, targets] : cases)
    alternatives.push_back(all_of({any_of(targets), answer}));
  return any_of(alternatives);
}

Code block_for(const Node& block, const Target& target, const Site& site, MatchOptions options) {
  site.book->charge();
  std::vector<Code> filters;
  for (const Node& filter : match::filters_of(block))
    filters.push_back(at(filter, [&] { return fits_filter(filter, target, site, options); }));
  return block["all"].value().size() > 0 ? all_of(filters) : any_of(filters);
}

Code translate_block(const Node& block, const Site& site, MatchOptions options) {
  return by_target(site, [&](const Target& target) {
    Code general = block_for(block, target, site, options);
    if (site.is_old) return general;
    // What the resource rules settle need not be said again.
    Site own = site;
    own.operations = target.operations;
    const Code narrow = block_for(block, target, own, options);
    return narrow.is_true() || narrow.is_false() ? narrow : general;
  });
}

Value common_namespace_selector(const Node& match, const Site& site) {
  const std::vector<Node> filters = match::filters_of(match);
  const Value first = filters.front()["resources"]["namespaceSelector"].value();
  const bool is_common = std::ranges::all_of(filters, [&](const Node& filter) {
    return filter["resources"]["namespaceSelector"].value() == first;
  });
  const bool all_namespaced = std::ranges::all_of(
      site.targets, [](const Target& each) { return each.resource.namespaced; });
  return is_common && all_namespaced && !kube::has_wildcard(to_json(first)) ? first : Value();
}

Code fits_selector(Value selector, const Term& labels, const Site& site) {
  std::vector<Code> tests;
  for (const auto& [key, value] : selector["matchLabels"].members())
    tests.push_back(has_entry(labels, key, value.as_string(), site));
  for (const Value test : selector["matchExpressions"].items()) {
    const Term label = field(labels, test["key"].as_string());
    const std::string_view op = test["operator"].as_string();
    std::vector<Code> values;
    for (const Value value : test["values"].items()) {
      label.try_value(value);
      values.push_back(literal(value));
    }
    const Code holds = !op.ends_with("In") ? label.present : over(label, [&](const Term& each) {
      if (!each.constant) return is_one_of(each.value, values);
      return boolean(std::ranges::count(values, each.value) > 0);
    });
    tests.push_back(contains(op, "Not") ? negated(holds) : holds);
  }
  return all_of(tests);
}

Term namespace_labels(const Site& site) {
  const Code object = atom("namespaceObject");
  const Code labels =
      as_dyn(object).select("metadata", true).select("labels", true).call("orValue", {map_of({})});
  Probe& probe = site.book->namespace_labels;
  probe.type = kube::builtin_schema({"", "v1", "Pod"})->field("metadata")->field("labels");
  return {.value = variable("namespaceLabels",
                            choose(operate(object, "==", atom("null")), map_of({}), labels)),
          .type = probe.type,
          .name = "labels",
          .probes = {&probe}};
}

Code is_any_of(const Term& text, const std::vector<std::string>& patterns, const Site& site) {
  std::vector<Code> exact, wild;
  for (const std::string& pattern : patterns) {
    try_pattern(text, pattern, site);
    (kube::has_wildcard(pattern) ? wild : exact).push_back(fits_glob(text.value, pattern));
  }
  return any_of({any_of(exact), any_of(wild)});
}

}  // namespace usher::convert
