// The subjects, roles and clusterRoles of a `match` or an `exclude`.
#include <fmt/core.h>

#include "engine/convert/match.h"
#include "engine/kube/kinds.h"

namespace usher::convert {
namespace {

Term text_at(const Term& parent, std::string_view name) {
  const Term text = field(parent, name);
  return text.derived(or_empty(text), text.type);
}

Items items_at(const Term& parent, std::string_view name) {
  const Term list = field(parent, name);
  Items items(sure(list));
  items.range = or_empty(list);
  return items;
}

Code fits_subjects(const Node& subjects, const Site& site) {
  std::vector<std::string> users, groups;
  for (const Node& subject : subjects.items()) {
    const std::string kind = subject["kind"].text(), name = subject["name"].text();
    (kind == "Group" ? groups : users)
        .push_back(kind == "ServiceAccount" ? fmt::format("system:serviceaccount:{}:{}",
                                                          subject["namespace"].text(), name)
                                            : name);
  }
  const Items each = items_at(site.user(), "groups");
  return any_of({is_any_of(text_at(site.user(), "username"), users, site),
                 each.exists(is_any_of(each.term, groups, site))});
}

Code is_exactly(const Term& text, const char* word) {
  text.try_value(Value::string(word));
  return operate(text.value, "==", quote(word));
}

// Whether a subject of the binding is the user.
Code binds_user(const Term& binding, const Site& site) {
  const Items subjects = items_at(binding, "subjects"), groups = items_at(site.user(), "groups");
  const Term kind = text_at(subjects.term, "kind"), name = text_at(subjects.term, "name");
  const Term own = text_at(subjects.term, "namespace");
  const Term outer = text_at(field(binding, "metadata"), "namespace");
  const Term username = text_at(site.user(), "username");
  for (const Term* each : {&name, &own, &outer, &username, &groups.term})
    each->try_value(Value::string("a"));
  username.try_value(Value::string("system:serviceaccount:a:a"));
  kind.try_value(Value::string("User"));
  const Code account = concat({quote("system:serviceaccount:"),
                               choose(operate(own.value, "!=", quote("")), own.value, outer.value),
                               quote(":"), name.value});
  return subjects.exists(
      choose(is_exactly(kind, "Group"), operate(name.value, "in", groups.range),
             operate(username.value,
                     "==", choose(is_exactly(kind, "ServiceAccount"), account, name.value))));
}

// A RoleBinding of a ClusterRole counts too, whatever its namespace.
Code holds_role(const Node& wanted, bool is_cluster_role, const Site& site) {
  if (!site.policy_namespace.empty())
    refuse("a namespaced policy cannot read the bindings that tell a user's roles",
           wanted.key_where());
  constexpr const char* kRbac = "rbac.authorization.k8s.io";
  const Type type = kube::builtin_schema({kRbac, "v1", "RoleBinding"});
  Term all{.type = list_type(type), .name = "bindings", .layers = 1};
  std::vector<Code> lists;
  for (const char* plural : {"rolebindings", "clusterrolebindings"}) {
    const std::vector<Code> args{quote(fmt::format("{}/v1", kRbac)), quote(plural), quote("")};
    lists.push_back(as_dyn(atom("resource").call("List", args).risky()).select("items"));
    all.probes.push_back(&site.book->looked_up[plural]);
    all.probes.back()->type = type;
    if (!is_cluster_role) break;
  }
  all.value = concat(lists);
  const Items bindings(all);
  const Term role = field(bindings.term, "roleRef");
  const Term name = text_at(role, "name");
  const Term ns = text_at(field(bindings.term, "metadata"), "namespace");
  std::vector<Code> names;
  for (const Value each : wanted.value().items()) {
    const std::string_view text = each.as_string();
    const std::size_t colon = is_cluster_role ? std::string_view::npos : text.find(':');
    names.push_back(quote(text));
    name.try_value(*site.constant(text.substr(colon + 1)).constant);
    if (!is_cluster_role) ns.try_value(*site.constant(text.substr(0, colon)).constant);
  }
  const Code held = is_cluster_role ? name.value : concat({ns.value, quote(":"), name.value});
  return bindings
      .exists(all_of({is_exactly(text_at(role, "kind"), is_cluster_role ? "ClusterRole" : "Role"),
                      is_one_of(held, names), binds_user(bindings.term, site)}))
      .noted(
          "A CEL policy is not told the user's roles, so it lists their bindings. Naming the users "
          "or groups is cheaper.");
}

}  // namespace

std::optional<Code> fits_user(const Node& filter, const Site& site, bool without_user) {
  std::vector<Code> tests;
  const auto has = [&](const char* key) { return filter[key].value().size() > 0; };
  if (has("subjects")) tests.push_back(fits_subjects(filter["subjects"], site));
  if (has("roles")) tests.push_back(holds_role(filter["roles"], false, site));
  if (has("clusterRoles")) tests.push_back(holds_role(filter["clusterRoles"], true, site));
  if (tests.empty()) return std::nullopt;
  const Code fits = all_of(tests), is_somebody = field(site.user(), "username").present;
  if (!without_user) return fits->fallible ? all_of({is_somebody, fits}) : fits;
  return any_of(
      {negated(is_somebody).noted("Offline, and with no user, it matches as it did."), fits});
}

}  // namespace usher::convert
