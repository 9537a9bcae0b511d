#include "cluster/controllers/claims/records.h"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "cluster/client/objects.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "telemetry/metrics.h"

namespace usher::cluster::claims {
namespace {

constexpr std::int64_t kFormat = 1;
constexpr std::size_t kMostWrites = 16;
constexpr std::string_view kLabel = "usher/claims-of";
constexpr std::string_view kClaimAnnotation = "usher/claim";
constexpr std::string_view kFenceAnnotation = "usher/fence";

metrics::Family<metrics::Counter> events(
    "usher_unique_claims_total",
    "What became of claims on unique keys: taken, refused, released, collected or expired.",
    {"event"});

// Users choose keys, so the hash is one whose collisions cannot be made.
std::string hash(const RuleId& rule, std::string_view key) {
  const std::string text = fmt::format("{}:{}{}:{}{}", rule.policy.size(), rule.policy,
                                       rule.rule.size(), rule.rule, key);
  return fingerprint(text, 20);
}

// Null unless it is in our format.
Value record_in(Value lease, std::string_view annotation, Arena& arena) {
  const Value record =
      parse_json(kube::annotations_of(lease)[annotation].as_string(), arena).value_or(Value());
  return record["v"].as_int() == kFormat ? record : Value();
}

Value record_of(const RuleId& rule, Arena& arena) {
  return make_object({{"v", Value::integer(kFormat)},
                      {"policy", Value::string(rule.policy)},
                      {"rule", Value::string(rule.rule)}},
                     arena);
}

}  // namespace

Version parse_version(std::string_view text) { return parse_int(text).value_or(0); }

Version version_of(Value object) { return parse_version(resource_version_of(object)); }

std::optional<Claim> Claim::read(Value lease) {
  Arena arena;
  const Value record = record_in(lease, kClaimAnnotation, arena);
  if (record.is_null()) return std::nullopt;
  const Value holder = record["holder"];
  Claim claim{.rule = {text_of(record["policy"]), text_of(record["rule"])},
              .holder = {text_of(holder["apiVersion"]), text_of(holder["kind"]),
                         text_of(holder["namespace"]), text_of(holder["name"])},
              .plural = text_of(holder["resource"])};
  for (const Value write : record["writes"].items()) {
    claim.writes.push_back({text_of(write["id"]), text_of(write["uid"]), write["after"].as_int()});
  }
  return claim;
}

Resource Claim::resource() const {
  return (holder.ns.empty() ? cluster_resource : namespaced_resource)(holder.api_version,
                                                                      holder.kind, plural);
}

void Claim::add(Write write) {
  if (writes.size() >= kMostWrites) {
    // Of one object's writes, the latest is the last to be over.
    const Write latest = std::ranges::max(writes, {}, &Write::after);
    const bool one_object =
        std::ranges::all_of(writes, [&](const Write& each) { return each.uid == latest.uid; });
    writes = {one_object ? Write{random_id(), latest.uid, latest.after} : Write{random_id()}};
  }
  writes.push_back(std::move(write));
}

std::optional<Fence> Fence::read(Value lease) {
  Arena arena;
  const Value record = record_in(lease, kFenceAnnotation, arena);
  if (record.is_null()) return std::nullopt;
  Fence fence{.rule = {text_of(record["policy"]), text_of(record["rule"])}};
  for (const Member& each : record["versions"].members()) {
    fence.versions.emplace(each.key, each.value.as_int());
  }
  return fence;
}

std::string kind_key(kube::GroupVersionKind kind) {
  return fmt::format("{}/{}", kind.group, kind.kind);
}

std::string random_id() {
  thread_local std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

std::string Records::claim_name(const RuleId& rule, std::string_view key) const {
  return fmt::format("{}-claim-{}", install_.name, hash(rule, key));
}

std::string Records::fence_name(const RuleId& rule) const {
  return fmt::format("{}-fence-{}", install_.name, hash(rule, ""));
}

WatchSpec Records::all() const {
  return {.resource = leases(),
          .ns = install_.ns,
          .label_selector = fmt::format("{}={}", kLabel, install_.name),
          .keep = Keep::kMetadata};
}

ApiResult<Document> Records::get(const Api& api, const std::string& name) const {
  return get_if_there(api, leases(), install_.ns, name);
}

ApiResult<Document> Records::put(const Api& api, const std::string& name, const Claim& claim,
                                 Value stored) const {
  Arena arena;
  const kube::ObjectRef& ref = claim.holder;
  const Value holder = make_object({{"apiVersion", Value::string(ref.api_version)},
                                    {"kind", Value::string(ref.kind)},
                                    {"resource", Value::string(claim.plural)},
                                    {"namespace", Value::string(ref.ns)},
                                    {"name", Value::string(ref.name)}},
                                   arena);
  ArrayBuilder writes(arena);
  for (const Write& each : claim.writes) {
    writes.push(make_object({{"id", Value::string(each.id)},
                             {"uid", Value::string(each.uid)},
                             {"after", Value::integer(each.after)}},
                            arena));
  }
  const Value record = with(with(record_of(claim.rule, arena), "holder", holder, arena), "writes",
                            writes.build(), arena);
  return write(api, name, kClaimAnnotation, record,
               fmt::format("{} {}{}{}", ref.kind, ref.ns, ref.ns.empty() ? "" : "/", ref.name),
               stored);
}

ApiResult<Document> Records::put(const Api& api, const Fence& fence, Value stored) const {
  Arena arena;
  ObjectBuilder versions(arena);
  for (const auto& [kind, version] : fence.versions) versions.add(kind, Value::integer(version));
  return write(api, fence_name(fence.rule), kFenceAnnotation,
               with(record_of(fence.rule, arena), "versions", versions.build(), arena),
               fence.rule.policy + "/" + fence.rule.rule, stored);
}

ApiResult<Document> Records::write(const Api& api, const std::string& name,
                                   std::string_view annotation, Value record,
                                   std::string_view holder, Value stored) const {
  Arena arena;
  Value metadata = with_path(install_.metadata(name, arena), {"labels", kLabel},
                             Value::string(install_.name), arena);
  metadata =
      with_path(metadata, {"annotations", annotation}, make_string(to_json(record), arena), arena);
  if (!stored.is_null()) {
    // Without the uid, a PUT would make a Lease that has been deleted again.
    for (const std::string_view field : {"uid", "resourceVersion"}) {
      metadata = with(metadata, field, stored["metadata"][field], arena);
    }
  }
  const Value lease =
      make_object({{"apiVersion", Value::string("coordination.k8s.io/v1")},
                   {"kind", Value::string("Lease")},
                   {"metadata", metadata},
                   {"spec", make_object({{"holderIdentity", Value::string(holder)}}, arena)}},
                  arena);
  return stored.is_null() ? api.create(leases(), lease) : api.update(leases(), lease);
}

ApiResult<void> Records::remove(const Api& api, Value stored) const {
  return api.remove(leases(), install_.ns, kube::name_of(stored),
                    {.uid = std::string(kube::uid_of(stored)),
                     .resource_version = text_of(stored["metadata"]["resourceVersion"])});
}

ApiResult<Document> get_if_there(const Api& api, const Resource& resource, std::string_view ns,
                                 std::string_view name) {
  ApiResult<Document> found = api.get(resource, ns, name);
  if (!found && found.error().not_found()) return Document();
  return found;
}

void count(std::string_view event) { events.with({event}).add(); }

}  // namespace usher::cluster::claims
