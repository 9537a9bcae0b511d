// `match` and `exclude`: which resources, and which of their requests.
#pragma once

#include "engine/convert/site.h"
#include "engine/model/policy.h"

namespace usher::convert {

// The resources that a rule and its autogen rules name, each with the operations that it can meet.
std::vector<Target> targets_of(const Policy& policy, const Rule& rule, Notebook& book);

struct MatchOptions {
  bool without_user = true;  // what subjects give where a request has no user
  bool skips_namespace_selector = false;
};
// Whether a request for one of the site's targets fits a `match` or an `exclude`.
Code translate_block(const Node& block, const Site& site, MatchOptions options = {});
Code block_for(const Node& block, const Target& target, const Site& site,
               MatchOptions options = {});
// Its subjects, roles and clusterRoles; nothing if it has none.
std::optional<Code> fits_user(const Node& filter, const Site& site, bool without_user);
// The namespaceSelector of every entry of `match`, if matchConstraints can take it over.
Value common_namespace_selector(const Node& match, const Site& site);

// `test` of the request's own target.
Code by_target(const Site& site, const std::function<Code(const Target&)>& test);
Code fits_selector(Value selector, const Term& labels, const Site& site);
Term namespace_labels(const Site& site);
Code is_any_of(const Term& text, const std::vector<std::string>& patterns, const Site& site);

}  // namespace usher::convert
