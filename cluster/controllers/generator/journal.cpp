#include "cluster/controllers/generator/journal.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "cluster/controllers/generator/digest.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cluster::generator {
namespace {

constexpr std::string_view kJournalAnnotation = "usher/journal";
// With the longest names, this fills an object's 256 KiB of annotations.
constexpr std::size_t kMostEntries = 500;
constexpr int kMostRaces = 20;

// Targets share sixteen Leases, so that there is nothing to collect and each stays small.
ObjectKey lease_of(const JournalEntry& entry) {
  return {"coordination.k8s.io", "Lease", entry.ns,
          "usher-journal-" + digest(kube::uid_of(entry.target)).substr(0, 1)};
}

std::string id_of(const JournalEntry& entry) {
  return std::string(kube::uid_of(entry.target)) + "/" + entry.stamp.run;
}

Attempt<Document> read_lease(const JournalEntry& entry) {
  const ObjectKey key = lease_of(entry);
  ApiResult<Document> found = entry.api.get(leases(), key.ns, key.name);
  if (!found && found.error().reason == "NotFound") return Document();
  return attempt(std::move(found), "get", key);
}

Value entries_in(Value lease, Arena& arena) {
  return parse_json(kube::annotations_of(lease)[kJournalAnnotation].as_string(), arena)
      .value_or(Value());
}

// `state` is an object, or null to remove the entry. One that is done stays so.
Attempt<> try_to_note(const JournalEntry& entry, Value state) {
  Arena arena;
  USHER_TRY(const Document stored, read_lease(entry));
  const Value earlier = entries_in(stored.value(), arena);
  const std::string id = id_of(entry);
  if (earlier[id]["done"].as_bool()) return {};

  ObjectBuilder entries(arena);
  if (!state.is_null()) {
    const Value owners = make_object(
        {{"work", Value::string(entry.stamp.work)}, {"trigger", Value::string(entry.trigger)}},
        arena);
    entries.add(id, overlay(owners, state, arena));
  }
  for (const Member& other : earlier.members()) {
    if (other.key != id && entries.size() < kMostEntries &&
        (entry.is_unfinished(std::string(other.value["work"].as_string())) ||
         entry.is_unfinished(std::string(other.value["trigger"].as_string())))) {
      entries.push(other);
    }
  }

  const ObjectKey key = lease_of(entry);
  const bool is_new = stored.value().is_null();
  const Value blank = make_object({{"apiVersion", Value::string("coordination.k8s.io/v1")},
                                   {"kind", Value::string(key.kind)},
                                   {"metadata", make_object({{"name", Value::string(key.name)},
                                                             {"namespace", Value::string(key.ns)}},
                                                            arena)}},
                                  arena);
  const Value lease =
      with_path(is_new ? blank : stored.value(), {"metadata", "annotations", kJournalAnnotation},
                make_string(to_json(entries.build()), arena), arena);
  USHER_CHECK(
      attempt(is_new ? entry.api.create(leases(), lease) : entry.api.update(leases(), lease),
              is_new ? "create" : "update", key));
  return {};
}

Attempt<> note(const JournalEntry& entry, Value state) {
  Attempt<> noted = try_to_note(entry, state);
  for (int i = 1; i < kMostRaces && !noted && noted.error().kind == Failure::Kind::kRaced; ++i)
    noted = try_to_note(entry, state);
  return noted;
}

// The outcome of the write stands, whether or not it can be noted.
void note_outcome(const JournalEntry& entry, Value state) {
  if (const Attempt<> noted = note(entry, state); !noted)
    log::warn("cannot note the outcome of a mutation", {{"error", noted.error().message}});
}

// A conflict may be with an earlier attempt, which has only now been stored.
bool may_be_stored(const Failure& failed, bool was_attempted) {
  if (failed.kind == Failure::Kind::kRaced) return was_attempted;
  return failed.kind == Failure::Kind::kUnreachable &&
         !contains(failed.message, "failed calling webhook");
}

}  // namespace

Attempt<> JournalEntry::write_once(const std::function<Attempt<>()>& write) const {
  Arena arena;
  USHER_TRY(const Document lease, read_lease(*this));
  const Value known = entries_in(lease.value(), arena)[id_of(*this)];
  if (known["done"].as_bool()) return {};

  // Until the outcome is noted, only the count can tell whether a scale was written.
  const bool is_scale = target["kind"].as_string() == "Scale";
  const Value replicas = Value::integer(target["spec"]["replicas"].as_int());
  const bool was_attempted = known["from"].is_int();
  if (is_scale && !was_attempted)
    USHER_CHECK(note(*this, make_object({{"from", replicas}}, arena)));
  if (!was_attempted || known["from"] == replicas) {
    if (Attempt<> written = write(); !written) {
      if (is_scale && !may_be_stored(written.error(), was_attempted)) note_outcome(*this, {});
      return written;
    }
  }
  note_outcome(*this, make_object({{"done", Value::boolean(true)}}, arena));
  return {};
}

}  // namespace usher::cluster::generator
