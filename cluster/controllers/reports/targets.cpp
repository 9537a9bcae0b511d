#include "cluster/controllers/reports/targets.h"

#include <algorithm>
#include <map>

#include "engine/report/stored.h"

namespace usher::cluster {

bool is_audit_record(kube::GroupVersionKind kind) {
  return kind.group == "wgpolicyk8s.io" ||
         (kind.kind == "Event" && (kind.group.empty() || kind.group == "events.k8s.io"));
}

std::vector<ScanTarget> scan_targets(std::span<const Rule* const> rules, const Catalog& catalog) {
  struct Choice {
    const Resource* resource = nullptr;
    std::size_t matched = 0;
    std::vector<const Rule*> in_any_version;
  };
  std::map<std::pair<std::string, std::string>, Choice> choices;
  for (const Catalog::Entry& entry : catalog.entries()) {
    const Resource& resource = entry.resource;
    if (!resource.subresource.empty() || !entry.allows("list")) continue;
    std::vector<const Rule*> matching;
    std::ranges::copy_if(rules, std::back_inserter(matching),
                         [&](const Rule* rule) { return report::sees_creation(*rule, resource); });
    if (matching.empty()) continue;
    Choice& choice = choices[{resource.group, resource.plural}];
    if (matching.size() > choice.matched) {
      choice.resource = &resource;
      choice.matched = matching.size();
    }
    for (const Rule* rule : matching) {
      if (std::ranges::count(choice.in_any_version, rule) == 0)
        choice.in_any_version.push_back(rule);
    }
  }
  std::vector<ScanTarget> targets;
  for (auto& [name, choice] : choices) {
    const Resource& resource = *choice.resource;
    std::erase_if(choice.in_any_version,
                  [&](const Rule* rule) { return report::sees_creation(*rule, resource); });
    targets.push_back({resource, std::move(choice.in_any_version)});
  }
  return targets;
}

}  // namespace usher::cluster
