#include "cluster/controllers/policies/definitions.h"

#include <algorithm>

#include "cluster/client/objects.h"
#include "cluster/client/timestamp.h"
#include "cluster/controllers/config/install.h"
#include "engine/formats/all.h"
#include "engine/value/json.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

// Has the name of the document that is expected, until that owns the CRD.
constexpr std::string_view kAwaits = "usher/awaits";
constexpr auto kTimeToBeStored = 2min;
// With several API servers, a new CRD is established after five seconds.
constexpr auto kTimeToBeServed = 6s;

Resource definitions() {
  return cluster_resource("apiextensions.k8s.io/v1", "CustomResourceDefinition",
                          "customresourcedefinitions");
}

Value annotated(Value object, std::string_view key, std::string_view text, Arena& arena) {
  return with_path(object, {"metadata", "annotations", key}, make_string(text, arena), arena);
}

}  // namespace

Definitions::Definitions(Cluster& cluster)
    : stored_(cluster.caches.watch({.resource = definitions(), .keep = Keep::kMetadata})) {}

ApiResult<void> Definitions::keep(const Api& api, const Compiled& unit) {
  Arena arena;
  const Value document = unit.source.value();
  Value wanted = unit.kind->format->definition(document, arena);
  const std::string name(kube::name_of(wanted));
  const std::string digest = fingerprint(to_json(wanted));
  const Value owner = make_object({{"apiVersion", document["apiVersion"]},
                                   {"kind", document["kind"]},
                                   {"name", Value::string(unit.name)},
                                   {"uid", Value::string(unit.uid())}},
                                  arena);
  wanted = with_path(annotated(wanted, kPlanAnnotation, digest, arena),
                     {"metadata", "ownerReferences"}, make_array({owner}, arena), arena);

  const std::optional<Document> actual = stored_->find("", name);
  if (actual && is_terminating(actual->value())) return no_answer("the last one is being deleted");
  if (actual && covers((*actual)["metadata"], wanted["metadata"])) return {};
  if (const auto known = refusals_.find(name);
      known != refusals_.end() && known->second.first == digest)
    return tl::make_unexpected(known->second.second);
  if (actual) {
    const Value both = overlay((*actual)["metadata"], wanted["metadata"], arena);
    wanted =
        with(wanted, "metadata",
             with(both, "annotations", without(both["annotations"], kAwaits, arena), arena), arena);
  }
  const ApiResult<Document> written =
      actual ? api.update(definitions(), wanted) : api.create(definitions(), wanted);
  if (written) return {};
  if (written.error().invalid()) refusals_[name] = {digest, written.error()};
  return tl::make_unexpected(written.error());
}

void Definitions::sweep(const Api& api, const Units& units) const {
  for (const Document& each : stored_->list()) {
    const Value awaited = kube::annotations_of(each.value())[kAwaits];
    const auto is_awaited = [&](const auto& unit) {
      return unit->kind->defines_kinds && unit->name == awaited.as_string();
    };
    if (awaited.is_null() || is_terminating(each.value()) ||
        std::ranges::any_of(units, is_awaited) ||
        parse_time(each["metadata"]["creationTimestamp"].as_string()) >
            std::chrono::system_clock::now() - kTimeToBeStored)
      continue;
    std::ignore = api.remove(definitions(), "", kube::name_of(each.value()),
                             {.resource_version = std::string(resource_version_of(each.value()))});
  }
}

Result<void> define_early(const Api& api, Discovery& discovery, Value document, bool dry_run) {
  const Format& format = *kind_of(document)->format;
  const std::optional<Resource> resource = format.defined_kind(document);
  if (!resource) return {};
  Arena arena;
  // With an owner that is not yet stored, the garbage collector would delete it at once.
  const Value wanted =
      annotated(format.definition(document, arena), kAwaits, kube::name_of(document), arena);
  const ApiResult<Document> made = api.create(definitions(), wanted, {.dry_run = dry_run});
  if (!made && made.error().invalid())
    return fail("the API server refuses the CRD of its kind: " + made.error().message);
  const Clock::time_point latest = Clock::now() + kTimeToBeServed;
  while (made && !dry_run && Clock::now() < latest &&
         !discovery.resolve(resource->gvk().api_version(), resource->kind))
    sleep_for(api.stop_token(), 50ms);
  return {};
}

}  // namespace usher::cluster
