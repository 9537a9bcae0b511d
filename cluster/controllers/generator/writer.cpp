#include "cluster/controllers/generator/writer.h"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "cluster/client/objects.h"
#include "cluster/controllers/generator/digest.h"
#include "engine/value/build.h"
#include "engine/value/salvage.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster::generator {
namespace {

metrics::Family<metrics::Counter> writes("usher_generator_writes_total",
                                         "Objects that the generator wrote.", {"action"});
metrics::Family<metrics::Counter> brakes("usher_generator_braked_total",
                                         "Writes put off because something keeps undoing them.");

constexpr int kBurst = 10;

WriteOptions as_generator(bool dry_run = false) { return {dry_run, std::string(kFieldManager)}; }

void note(std::string_view action, const ObjectKey& key) {
  writes.with({action}).add();
  log::info("wrote an object",
            {{"action", action}, {"kind", key.kind}, {"namespace", key.ns}, {"name", key.name}});
}

std::vector<std::string> keys_of(Value object) {
  std::vector<std::string> keys;
  for (const Member& member : object.members()) keys.emplace_back(member.key);
  return keys;
}

// Without the status, and the metadata that only a server sets.
Value writable(Value object, Arena& arena) {
  ObjectBuilder metadata(arena);
  for (const char* key :
       {"name", "namespace", "labels", "annotations", "ownerReferences", "finalizers"}) {
    if (const Value part = object["metadata"][key]; part.size() > 0) metadata.add(key, part);
  }
  return with(without(object, "status", arena), "metadata", metadata.build(), arena);
}

// As the server will store it, so that its mark is right the first time.
Value as_stored_secret(Value secret, Arena& arena) {
  for (const auto& [key, text] : secret["stringData"].members()) {
    if (!text.is_string()) return secret;
    secret = with_path(secret, {"data", key}, make_string(base64_encode(text.as_string()), arena),
                       arena);
  }
  if (secret["type"].is_null()) secret = with(secret, "type", Value::string("Opaque"), arena);
  return without(secret, "stringData", arena);
}

// The metadata of `actual`, less what an earlier version of the rule set, with that of `marked`.
Value merged_metadata(Value marked, Value actual, Arena& arena) {
  Value metadata = without(disowned(actual, arena)["metadata"], "managedFields", arena);
  if (const auto owner = Owner::of(actual); owner && owner->mark) {
    const auto drop = [&](std::string_view part, const std::vector<std::string>& keys) {
      for (const std::string& key : keys) {
        metadata = with(metadata, part, without(metadata[part], key, arena), arena);
      }
    };
    drop("labels", owner->mark->labels);
    drop("annotations", owner->mark->annotations);
  }
  return overlay(metadata, without(marked["metadata"], "finalizers", arena), arena);
}

bool is_immutable_field(const ApiError& error) {
  static const RE2 words(
      "immutable|cannot change|may not (be )?change|may not be modified|updates to .* are "
      "forbidden");
  return error.invalid() && RE2::PartialMatch(error.message, words);
}

// Whether deleting it would delete what no rule can make again.
bool holds_data(const ObjectKey& key, Value actual) {
  if (key.group.empty()) {
    return key.kind == "Namespace" || key.kind == "PersistentVolumeClaim" ||
           key.kind == "PersistentVolume";
  }
  if (key.group == "apps") {
    return actual["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"].as_string() ==
           "Delete";
  }
  if (key.group == "apiextensions.k8s.io") return true;
  return key.group.ends_with("snapshot.storage.k8s.io") && !key.kind.ends_with("Class");
}

// Why an object may not be replaced, and what to do about it. Empty when it may.
std::string_view why_not_recreated(const Wanted& wanted, Value actual) {
  if (holds_data(wanted.key, actual)) {
    return "usher never replaces it, even under usher/recreate, since what it holds would be lost. "
           "Save that, and delete it to have it made again";
  }
  if (wanted.mark.taken_over)
    return "usher never replaces an object that it took over. Delete it to have it made again";
  if (wanted.may_recreate) return {};
  return "Delete it to have it made again, or annotate the policy with usher/recreate: \"true\"";
}

}  // namespace

Wanted::Wanted(const Generated& generated, Resource served, const RuleId& rule, Trigger cause,
               Arena& arena)
    : resource(std::move(served)), trigger(std::move(cause)) {
  object =
      with(generated.object, "apiVersion", make_string(resource.gvk().api_version(), arena), arena);
  if (!resource.namespaced) object = with_path(object, {"metadata", "namespace"}, {}, arena);
  if (resource.group.empty() && resource.kind == "Secret") object = as_stored_secret(object, arena);
  object = writable(disowned(object, arena), arena);
  mark.labels = keys_of(kube::labels_of(object));
  mark.annotations = keys_of(kube::annotations_of(object));
  object = with_labels(object, rule, trigger, generated.source, arena);
  key = ObjectKey::of(object);
  mark.wanted = digest(object);
  mark.source = kube::name_of(generated.source);
}

bool Wanted::is_marked_on(Value other) const {
  const std::optional<Owner> owner = Owner::of(other);
  return owner && owner->mark && owner->mark->wanted == mark.wanted &&
         owner->mark->target == mark.target;
}

bool Wanted::is_met_by(Value actual, Value trusted, std::string_view trusted_content) const {
  if (!is_marked_on(actual) || (!trusted.is_null() && !is_marked_on(trusted))) return false;
  const std::string content = content_digest(actual, object, server_side_apply);
  if (!trusted_content.empty()) return content == trusted_content;
  if (!trusted.is_null()) return content == content_digest(trusted, object, server_side_apply);
  const std::optional<Owner> owner = Owner::of(actual);
  return owner && owner->mark && content == owner->mark->stored;
}

bool Wanted::has_content_of(Value actual) const {
  Arena arena;
  const Value body = with(object, "metadata", Value::object(), arena);
  return content_digest(actual, body, false) == content_digest(body, body, false);
}

Attempt<> Brake::pass(const ObjectKey& object, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (paid_until_.size() >= sweep_at_) {
    std::erase_if(paid_until_, [&](const auto& entry) { return entry.second <= now; });
    sweep_at_ = 2 * paid_until_.size() + 64;
  }
  Clock::time_point& paid = paid_until_.try_emplace(object, now).first->second;
  if (paid - now > (kBurst - 1) * kInterval) {
    brakes.with().add();
    return failure(Failure::Kind::kBraked,
                   fmt::format("write fight over {}: it keeps being changed, so it is now written "
                               "at most every {} seconds",
                               object.describe(), kInterval.count()));
  }
  paid = std::max(paid, now) + kInterval;
  return {};
}

Attempt<Document> Writer::read(const Resource& resource, const ObjectKey& key) const {
  ApiResult<Document> found = api_.get(resource, key.ns, key.name);
  // A 404 that is no Status comes from a server that does not serve the kind just now.
  if (!found && found.error().reason == "NotFound") return Document();
  if (found && is_partial(found->value()))
    return failure(Failure::Kind::kRefused,
                   fmt::format("cannot get {}: {}", key.describe(), kWhyPartial));
  return attempt(std::move(found), "get", key);
}

Attempt<bool> Writer::create_if_absent(const Wanted& wanted) const {
  USHER_TRY(const Document actual, read(wanted.resource, wanted.key));
  if (!actual.value().is_null()) return false;
  const auto created = api_.create(wanted.resource, wanted.object, as_generator());
  if (!created && created.error().already_exists()) return false;
  USHER_CHECK(attempt(created, "create", wanted.key, wanted.concerns_secret));
  note("create", wanted.key);
  return true;
}

Attempt<> Writer::reapply(const Wanted& wanted, const RuleId& rule) const {
  USHER_TRY(const Document actual, read(wanted.resource, wanted.key));
  if (const auto owner = Owner::of(actual.value()); !owner || owner->rule != rule) return {};
  Arena arena;
  USHER_TRY(const Document stored, attempt(put(wanted, wanted.object, actual.value(), arena),
                                           "update", wanted.key, wanted.concerns_secret));
  if (resource_version_of(stored.value()) != resource_version_of(actual.value()))
    note("update", wanted.key);
  return {};
}

// An apply removes only the fields that an earlier apply of the same manager set. So those that
// Kyverno or a plain write of ours set become such fields first. Null when there are none.
ApiResult<Document> Writer::take_over_fields(const Resource& resource, Value actual) const {
  Arena arena;
  ArrayBuilder entries(arena);
  Value ours;
  bool inherits = false;
  for (const Value entry : actual["metadata"]["managedFields"].items()) {
    const std::string_view manager = entry["manager"].as_string();
    if (entry["subresource"].size() > 0 ||
        (manager != kFieldManager && manager != "kyverno-generate" &&
         manager != "background-controller")) {
      entries.push(entry);
      continue;
    }
    inherits = inherits || manager != kFieldManager || entry["operation"].as_string() != "Apply";
    ours = overlay(ours, entry, arena);
  }
  if (!inherits) return Document();
  entries.push(with(with(ours, "manager", Value::string(kFieldManager), arena), "operation",
                    Value::string("Apply"), arena));
  const Value metadata = make_object({{"managedFields", entries.build()},
                                      {"resourceVersion", actual["metadata"]["resourceVersion"]}},
                                     arena);
  return api_.patch(resource, kube::namespace_of(actual), kube::name_of(actual), PatchType::kMerge,
                    make_object({{"metadata", metadata}}, arena), as_generator());
}

ApiResult<Document> Writer::put(const Wanted& wanted, Value marked, Value actual,
                                Arena& arena) const {
  if (wanted.server_side_apply) {
    USHER_TRY(const Document taken, take_over_fields(wanted.resource, actual));
    const Value version =
        (taken.value().is_null() ? actual : taken.value())["metadata"]["resourceVersion"];
    if (!version.is_null())
      marked = with_path(marked, {"metadata", "resourceVersion"}, version, arena);
    return api_.apply(wanted.resource, marked, as_generator());
  }
  if (actual.is_null()) return api_.create(wanted.resource, marked, as_generator());

  const Value metadata = merged_metadata(marked, actual, arena);
  Value whole = with(marked, "metadata", metadata, arena);
  if (!actual["status"].is_null()) whole = with(whole, "status", actual["status"], arena);
  auto stored = api_.update(wanted.resource, whole, as_generator());
  if (stored || !stored.error().invalid()) return stored;
  // The cluster fills in some fields for good, such as the volume of a claim.
  const Value laid_over = with(overlay(actual, marked, arena), "metadata", metadata, arena);
  if (content_digest(laid_over, marked, false) == content_digest(whole, marked, false))
    return stored;
  const auto owner = Owner::of(actual);
  const bool rule_changed = owner && owner->mark && owner->mark->wanted != wanted.mark.wanted;
  if (rule_changed && why_not_recreated(wanted, actual).empty()) return stored;
  return api_.update(wanted.resource, laid_over, as_generator());
}

ApiResult<Document> Writer::recreate(const Wanted& wanted, Value marked, Value actual) const {
  // A taken name is the last thing checked, so this proves that the new object would be accepted.
  auto trial = api_.create(wanted.resource, marked, as_generator(true));
  if (!trial && !trial.error().already_exists()) return trial;
  USHER_CHECK(api_.remove(wanted.resource, wanted.key.ns, wanted.key.name,
                          {.uid = std::string(kube::uid_of(actual))}));
  note("delete", wanted.key);
  Arena arena;
  return put(wanted, marked, {}, arena);
}

Attempt<Document> Writer::converge(Wanted wanted, Value actual) const {
  Arena arena;
  const auto marked_for = [&](Value expected) {
    wanted.mark.stored = content_digest(expected, wanted.object, wanted.server_side_apply);
    return with_mark(wanted.object, wanted.trigger, wanted.mark, arena);
  };
  Value marked = marked_for(wanted.object);
  // A repair most likely ends where the last write did.
  if (const auto owner = Owner::of(actual);
      owner && owner->mark && owner->mark->wanted == wanted.mark.wanted) {
    wanted.mark.stored = owner->mark->stored;
    marked = with_mark(wanted.object, wanted.trigger, wanted.mark, arena);
  }
  ApiResult<Document> written = put(wanted, marked, actual, arena);
  if (!written && !actual.is_null() && is_immutable_field(written.error())) {
    if (const std::string_view why = why_not_recreated(wanted, actual); !why.empty()) {
      return failure(
          Failure::Kind::kRefused,
          Failure::of(written.error(), "update", wanted.key, wanted.concerns_secret).message +
              ". " + std::string(why));
    }
    written = recreate(wanted, marked, actual);
  }
  const char* verb = actual.is_null() ? "create" : "update";
  USHER_TRY(Document stored, attempt(std::move(written), verb, wanted.key, wanted.concerns_secret));
  note(verb, wanted.key);
  if (wanted.is_met_by(stored.value(), {})) return stored;

  // The server added defaults or a webhook mutated it. Unless the mark says so, every restart would
  // take the difference for an edit.
  marked = marked_for(stored.value());
  const Value mark = kube::annotations_of(marked)[kMarkAnnotation];
  const auto sealed =
      wanted.server_side_apply
          ? put(wanted, marked, stored.value(), arena)
          : api_.update(wanted.resource,
                        with_path(stored.value(), {"metadata", "annotations", kMarkAnnotation},
                                  mark, arena),
                        as_generator());
  return attempt(sealed, "update", wanted.key, wanted.concerns_secret);
}

Attempt<Document> Writer::restore(const Resource& resource, Value earlier, Value actual,
                                  bool only_its_fields, bool concerns_secret) const {
  Arena arena;
  const ObjectKey key = ObjectKey::of(earlier);
  Value object = writable(earlier, arena);
  if (!actual.is_null()) {
    const Value metadata = merged_metadata(object, actual, arena);
    if (only_its_fields) object = overlay(actual, object, arena);
    object = with(object, "metadata", metadata, arena);
  }
  const char* verb = actual.is_null() ? "create" : "update";
  USHER_TRY(Document stored,
            attempt(actual.is_null() ? api_.create(resource, object, as_generator())
                                     : api_.update(resource, object, as_generator()),
                    verb, key, concerns_secret));
  note(verb, key);
  return stored;
}

Attempt<> Writer::withdraw(const Resource& resource, Value actual, const Owner& owner) const {
  const ObjectKey key = ObjectKey::of(actual);
  if (owner.mark && owner.mark->taken_over) {
    Arena arena;
    USHER_CHECK(
        attempt(api_.update(resource, disowned(actual, arena), as_generator()), "update", key));
    note("release", key);
    return {};
  }
  if (is_terminating(actual)) return {};
  const auto removed =
      api_.remove(resource, key.ns, key.name,
                  {std::string(kube::uid_of(actual)), std::string(resource_version_of(actual))});
  if (removed) note("delete", key);
  if (!removed && removed.error().not_found()) return {};
  return attempt(removed, "delete", key);
}

Attempt<> Writer::store_mutation(const Resource& resource, Value patched, std::string field_manager,
                                 bool concerns_secret) const {
  const ObjectKey key = ObjectKey::of(patched);
  USHER_CHECK(attempt(api_.update(resource, patched, {.field_manager = std::move(field_manager)}),
                      "update", key, concerns_secret));
  note("mutate", key);
  return {};
}

}  // namespace usher::cluster::generator
