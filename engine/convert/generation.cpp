// `generate`: data, clone and cloneList.
#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/bodies.h"
#include "engine/convert/match.h"
#include "engine/formats/classic/context/references.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

Code text_in_field(const Node& node, const Site& site) {
  return node ? at(node, [&] { return as_text(translate_value(node.value(), site)); }) : quote("");
}

Code generated_metadata(Value metadata, const Code& name, const Site& site) {
  if (!metadata.is_null() && !metadata.is_object()) refuse("a variable gives the whole metadata");
  std::vector<Code> entries{quote("name"), name};
  for (const auto& [key, member] : metadata.members()) {
    if (key == "name" || key == "namespace") continue;
    // Labels and annotations hold only text.
    std::vector<Code> texts;
    for (const auto& [label, value] :
         key == "labels" || key == "annotations" ? member.members() : std::span<const Member>())
      texts.insert(texts.end(), {as_text(translate_value(Value::string(label), site)),
                                 as_text(translate_value(value, site))});
    entries.insert(
        entries.end(),
        {quote(key), texts.empty() ? or_null(translate_value(member, site)) : map_of(texts)});
  }
  return map_of(entries);
}

Code from_data(const Node& recipe, const Site& site) {
  const auto resolved = context::resolve_references(recipe, site.book->arena);
  if (!resolved) throw Refusal{resolved.error()};
  const Value data = deep_copy((*resolved)["data"].value(), site.book->arena);
  if (data.is_string()) refuse("a variable gives the whole of data", recipe["data"].where());
  std::vector<Code> entries{
      quote("apiVersion"),
      as_dyn(text_in_field(recipe["apiVersion"], site)),
      quote("kind"),
      as_dyn(text_in_field(recipe["kind"], site)),
      quote("metadata"),
      as_dyn(generated_metadata(data["metadata"], text_in_field(recipe["name"], site), site))};
  for (const auto& [key, member] : data.members()) {
    if (key == "apiVersion" || key == "kind" || key == "metadata") continue;
    entries.insert(entries.end(), {as_text(translate_value(Value::string(key), site)),
                                   as_dyn(or_null(translate_value(member, site)))});
  }
  return site.named("downstream", map_of(entries));
}

// The arguments of resource.Get or resource.List, up to the namespace.
std::vector<Code> source_of(const kube::KindSelector& kind, const Node& from, const Site& site) {
  const auto found = resources_of(kind, site.book->known);
  if (found.empty())
    refuse(fmt::format("{} is no known kind: give its CRD with --crds", kind.kind));
  Probe& probe = site.book->looked_up[found.front().plural];
  probe.type = kube::builtin_schema(found.front().gvk());
  return {quote(found.front().gvk().api_version()), quote(found.front().plural),
          text_in_field(from["namespace"], site)};
}

Code objects_of(const Node& recipe, const Site& site) {
  if (const Node from = recipe["clone"]; from.value().size() > 0) {
    if (from["name"].value() != recipe["name"].value())
      refuse("a GeneratingPolicy gives a clone the name of its source", recipe["name"].where());
    auto args = source_of(
        kube::KindSelector::parse(recipe["apiVersion"].text() + "/" + recipe["kind"].text()), from,
        site);
    args.push_back(text_in_field(from["name"], site));
    return list_of({site.named("source", atom("resource").call("Get", args).risky())});
  }
  const Node from = recipe["cloneList"];
  if (from.value().size() == 0) return list_of({from_data(recipe, site)});
  if (contains(to_json(from["selector"].value()), "{{"))
    refuse("a variable in a selector is not translated", from["selector"].where());
  std::vector<Code> lists;
  for (const std::string& kind : from["kinds"].texts()) {
    const auto args = source_of(kube::KindSelector::parse(kind), from, site);
    Probe& probe = site.book->looked_up[args[1]->text];
    const Items each({.value = as_dyn(atom("resource").call("List", args).risky()).select("items"),
                      .type = list_type(probe.type),
                      .name = "sources",
                      .probes = {&probe},
                      .layers = 1});
    const Term labels = field(field(each.term, "metadata"), "labels");
    lists.push_back(site.named(
        args[1]->text, each.map(each.item, fits_selector(from["selector"].value(), labels, site))));
  }
  return concat(lists);
}

Code generator_call(const Node& recipe, const Site& site) {
  const std::vector<Code> args{text_in_field(recipe["namespace"], site), objects_of(recipe, site)};
  // It has an effect, so nothing may be folded around it.
  return atom("generator").call("Apply", args).risky();
}

}  // namespace

std::vector<Code> translate_generation(const Node& generate, const Site& site) {
  if (generate["foreach"].value().size() == 0)
    return {at(generate, [&] { return generator_call(generate, site); })};
  std::vector<Code> calls;
  for (const Node& entry : generate["foreach"].items()) {
    calls.push_back(at(entry, [&] {
      const Loop loop(entry, site, true);
      return loop.items.all(choose(loop.enters, generator_call(entry, loop.site), {}));
    }));
  }
  return calls;
}

}  // namespace usher::convert
