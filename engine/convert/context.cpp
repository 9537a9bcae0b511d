// The entries of a `context`, and the variables of a loop.
#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/site.h"
#include "engine/kube/scan.h"
#include "engine/lookup/api_path.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

// "myLimit" for "my-limit".
std::string as_identifier(std::string_view name) {
  std::string out;
  bool starts_word = false;
  for (const char c : name) {
    const bool fits = kube::is_alnum(c) || c == '_';
    if (fits) out += starts_word && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    starts_word = !fits;
  }
  return is_identifier(out) ? out : "v" + out;
}

bool has_free_local(const Code& code, std::vector<std::size_t>& bound) {
  if (code->form == Code::Form::kLocal) return std::ranges::count(bound, code->id) == 0;
  const std::size_t outer = bound.size();
  if (code->form == Code::Form::kLoop)
    bound.insert(bound.end(), {code->args[Code::kPosition]->id, code->args[Code::kItem]->id});
  const bool found =
      std::ranges::any_of(code->args, [&](const Code& arg) { return has_free_local(arg, bound); });
  bound.resize(outer);
  return found;
}

Term fetch(const kube::ApiResource& resource, const Code& ns, const std::optional<Code>& name,
           const Node& entry, const Site& site) {
  if (!site.policy_namespace.empty()) refuse("a lookup in a namespaced policy is not translated");
  std::vector<Code> args{quote(resource.gvk().api_version()), quote(resource.plural), ns};
  if (name) args.push_back(*name);
  // Without dyn(), Kyverno compiles no loop over a field of the reply.
  const Code call = as_dyn(atom("resource").call(name ? "Get" : "List", args).risky());
  Term object{
      site.named(entry["name"].text() + (entry["apiCall"]["jmesPath"] ? "-reply" : ""), call),
      kube::builtin_schema(resource.gvk())};
  Probe& probe = site.book->looked_up[resource.plural];
  probe.type = object.type;
  object.probes = {&probe};
  if (name) return object;
  Term list{.value = object.value.select("items"),
            .type = list_type(object.type),
            .name = resource.plural,
            .probes = object.probes,
            .layers = 1};
  Term reply = Term::of(object.value, Sort::kMap);
  reply.member = [list](const Term& key) {
    if (!key.value.is(Code::Form::kText, "items")) refuse("of a list only `items` is translated");
    return list;
  };
  return reply;
}

Term api_call(const Node& entry, const Site& site) {
  const Node call = entry["apiCall"];
  if (call["service"] || call["method"].text() == "POST" || call["default"])
    refuse("only a GET of a resource, with no default, is translated");
  const Holed url = Holed::of(trim(call["urlPath"].text()), site);
  const auto path = ApiPath::parse(url.text);
  if (!path || !path->query.empty() || !path->subresource.empty() ||
      url.has_hole(path->group + path->version + path->plural))
    refuse("only the path of a fixed kind of resource, with no query, is translated");
  kube::ApiResource resource{
      .group = path->group, .version = path->version, .plural = path->plural};
  for (const kube::ApiResource& known : site.book->known) {
    if (known.group == path->group && known.plural == path->plural) resource.kind = known.kind;
  }
  if (resource.kind.empty())
    refuse(fmt::format("{} is no known resource: give its CRD with --crds", path->plural));
  return fetch(resource, url.fill(path->ns, site).value,
               path->name.empty() ? std::nullopt : std::optional(url.fill(path->name, site).value),
               entry, site);
}

Term load_entry(const Node& entry, const Site& site) {
  const auto text = [&](const Node& node) { return as_text(translate_value(node.value(), site)); };
  if (const Node map = entry["configMap"]) {
    return fetch({"", "v1", "ConfigMap", "configmaps"}, text(map["namespace"]), text(map["name"]),
                 entry, site);
  }
  if (!entry["variable"] && !entry["apiCall"])
    refuse("globalReference and imageRegistry entries are not translated");
  const Node settings = entry["variable"] ? entry["variable"] : entry["apiCall"];
  std::optional<Term> input;
  if (entry["apiCall"]) input = api_call(entry, site);
  if (settings["value"]) input = translate_value(settings["value"].value(), site);
  const std::string query = settings["jmesPath"].text();
  Term term = query.empty() ? *input : translate_query(query, site, input ? &*input : nullptr);
  if (settings["default"]) {
    if (term.value->fallible) refuse("its default stands in for an error, which CEL cannot catch");
    term = either(term, translate_value(settings["default"].value(), site), true);
  }
  if (term.otherwise && term.sort() != term.otherwise->sort() && term.otherwise->constant &&
      !term.otherwise->is_null())
    return term;
  if (term.constant && term.constant->is_scalar() && !term.is_null()) return term;
  term = entry["variable"] ? required(term) : collapsed(strict(term));
  if (term.is_sure() && !term.member) term.value = site.named(entry["name"].text(), term.value);
  return term;
}

Term loop_range(const Node& entry, const Site& site, bool missing_is_error) {
  Term list = at(entry["list"], [&] { return translate_query(entry["list"].text(), site); });
  if (list.is_null()) return Term::of(Value::array());
  // Where what stands in is not a list, it is the one element.
  list = assuming(collapsed(missing_is_error ? strict(list) : list), Sort::kList);
  if (list.sort() != Sort::kList) {
    Term one = list.derived(choose(list.present, list_of({list.value}), list_of({})),
                            list_type(list.type));
    ++one.layers;
    return one;
  }
  Term range = sure(list);
  range.value = or_empty(list);
  if (range.value.is(Code::Form::kOperator, "+")) {
    range.value =
        site.named(list.name.ends_with("ontainers") ? "containers" : list.name, range.value);
  }
  return range;
}

}  // namespace

Code Site::named(std::string_view name, const Code& code) const {
  constexpr std::size_t kShort = 3;
  std::vector<std::size_t> bound;
  if (code->weight <= kShort || code->form == Code::Form::kVariable || has_free_local(code, bound))
    return code;
  return variable(as_identifier((is_old ? "old-" : "") + std::string(name)), code);
}

void Site::declare(const Node& context) {
  for (const Node& entry : context.items()) {
    const std::string name = entry["name"].text();
    if (contains(name, "."))
      refuse("an entry with a dot in its name is not translated", entry.where());
    Site before = *this;
    before.in_braces = false;
    bindings[name] = [entry, site = std::make_shared<const Site>(std::move(before)),
                      loaded = std::make_shared<std::optional<Term>>()] {
      if (!*loaded) *loaded = at(entry, [&] { return load_entry(entry, *site); });
      return **loaded;
    };
  }
}

Loop::Loop(const Node& entry, const Site& outer, bool missing_is_error)
    : items(loop_range(entry, outer, missing_is_error)), site(outer) {
  Term index = Term::of(items.position, Sort::kInteger);
  // So that a patch knows the item at this index.
  index.parts = {items.term, Term::of(items.range, Sort::kList)};
  for (const std::string& suffix : {std::string(), std::to_string(site.loops)}) {
    site.bindings["element" + suffix] = [element = items.term] { return element; };
    site.bindings["elementIndex" + suffix] = [index] { return index; };
  }
  ++site.loops;
  site.declare(entry["context"]);
  enters = translate_conditions(entry["preconditions"], site);
}

}  // namespace usher::convert
