#include "cluster/client/election.h"

#include <algorithm>
#include <thread>

#include "cluster/client/timestamp.h"
#include "cluster/client/waiting.h"
#include "engine/value/build.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster {
namespace {

using std::chrono::milliseconds;

metrics::Family<metrics::Gauge> leading("usher_leader",
                                        "1 while this replica runs the controllers.");

class Candidate {
 public:
  Candidate(const Api& api, const Election& election)
      : api_(api.unthrottled()), election_(election) {}

  // Takes or renews the Lease. False when another holds it.
  ApiResult<bool> claim(const std::stop_token& stop, Clock::time_point deadline) {
    const auto api = [&] {
      return api_.with_stop(stop).with_timeout(
          std::chrono::duration_cast<milliseconds>(deadline - Clock::now()));
    };
    if (holder() == election_.identity && write(api(), election_.identity)) return true;
    auto stored = api().get(leases_, election_.ns, election_.lease);
    if (!stored && !stored.error().not_found()) return tl::make_unexpected(stored.error());
    // A holder whose Lease was deleted believes that it leads until its own deadline.
    const Value last = lease_["spec"];
    if (stored && (*stored)["spec"] != last) seen_changing_ = Clock::now();
    exists_ = stored.has_value();
    if (stored) lease_ = *std::move(stored);

    const std::chrono::seconds duration(lease_["spec"]["leaseDurationSeconds"].as_int());
    if (!holder().empty() && holder() != election_.identity &&
        Clock::now() < seen_changing_ + duration) {
      return false;
    }
    const ApiResult<void> written = write(api(), election_.identity);
    if (!written && written.error().code == 409) return false;
    return written.map([] { return true; });
  }

  void resign() {
    const Api api = api_.with_stop({}).with_timeout(election_.retry_period);
    // The last renewal may have been cut off after it was stored.
    if (auto stored = api.get(leases_, election_.ns, election_.lease)) lease_ = *std::move(stored);
    if (holder() != election_.identity) return;
    if (const auto written = write(api, ""); !written) {
      log::warn("cannot give up the Lease", {{"error", written.error().message}});
    }
  }

 private:
  std::string_view holder() const { return lease_["spec"]["holderIdentity"].as_string(); }

  ApiResult<void> write(const Api& api, std::string_view identity) {
    Arena arena;
    const Value now = make_string(format_micro_time(std::chrono::system_clock::now()), arena);
    Value spec = lease_["spec"];
    if (!identity.empty() && identity != holder()) {
      spec = with(spec, "acquireTime", now, arena);
      spec = with(spec, "leaseTransitions", Value::integer(spec["leaseTransitions"].as_int(-1) + 1),
                  arena);
    }
    spec = with(spec, "holderIdentity", Value::string(identity), arena);
    spec =
        with(spec, "leaseDurationSeconds", Value::integer(election_.lease_duration.count()), arena);
    spec = with(spec, "renewTime", now, arena);
    const Value place = make_object(
        {{"name", Value::string(election_.lease)}, {"namespace", Value::string(election_.ns)}},
        arena);
    const Value metadata = overlay(exists_ ? lease_["metadata"] : place,
                                   Value::object(election_.metadata.value().members()), arena);
    const Value lease = make_object({{"metadata", metadata}, {"spec", spec}}, arena);
    USHER_TRY(lease_, exists_ ? api.update(leases_, lease) : api.create(leases_, lease));
    exists_ = true;
    return {};
  }

  const Api api_;
  const Election& election_;
  const Resource leases_ = leases();
  Document lease_;  // as last seen
  bool exists_ = false;
  Clock::time_point seen_changing_;
};

// Returns when the Lease is lost, or at `stop`. `renewed` is when the last good write was sent.
void hold(Candidate& candidate, const Election& election, Clock::time_point renewed,
          const std::stop_token& stop) {
  for (Clock::duration pause = election.retry_period;;) {
    const Clock::time_point deadline = renewed + election.renew_deadline;
    if (!sleep_for(stop, std::min(pause, deadline - Clock::now()))) return;
    const Clock::time_point start = Clock::now();
    if (start >= deadline) return;
    const ApiResult<bool> held =
        candidate.claim(stop, std::min(deadline, start + election.renew_deadline / 2));
    if (held && !*held) return;
    if (held) renewed = start;
    pause = held ? election.retry_period : election.retry_period / 4;
  }
}

}  // namespace

void run_election(const Api& api, const Election& election, const std::stop_token& stop,
                  const std::function<void(std::stop_token)>& lead) {
  Candidate candidate(api, election);
  leading.with().set(0);
  bool failing = false;
  do {
    const Clock::time_point start = Clock::now();
    const ApiResult<bool> won = candidate.claim(stop, start + election.renew_deadline / 2);
    if (!won && !failing && !stop.stop_requested()) {
      log::warn("cannot stand for election", {{"error", won.error().message}});
    }
    failing = !won;
    if (!won || !*won) continue;

    log::info("became the leader", {{"identity", election.identity}});
    leading.with().set(1);
    {
      const std::jthread term(lead);
      hold(candidate, election, start, stop);
    }
    leading.with().set(0);
    log::info("no longer the leader", {{"identity", election.identity}});
    if (stop.stop_requested()) candidate.resign();
  } while (sleep_for(stop, Backoff{election.retry_period / 2}.after(1)));
}

}  // namespace usher::cluster
