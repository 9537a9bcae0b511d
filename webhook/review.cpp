#include "webhook/review.h"

#include <algorithm>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "engine/formats/all.h"
#include "engine/run/admission.h"
#include "engine/value/json.h"
#include "telemetry/log.h"
#include "telemetry/policy_counts.h"
#include "webhook/review_log.h"
#include "webhook/review_lookup.h"
#include "webhook/review_reader.h"

namespace usher::webhook {
namespace {

// Parsing more than this would hold up the other connections of an I/O thread.
constexpr std::size_t kLargestInlineBody = std::size_t{256} << 10;
// Evaluation that takes longer than this leaves the I/O thread too.
constexpr auto kTurnOnIoThread = std::chrono::milliseconds(2);
// Lanes that are not a policy's. No policy's key has a space.
constexpr const char* kLargeLane = "large bodies";
constexpr const char* kCheckLane = "policy checks";
constexpr const char* kUnloadedLane = "unloaded policies";
constexpr const char* kReleaseLane = "released claims";
constexpr std::string_view kTriggerLane = "triggers of ";

// Memory that a thread keeps from one review to the next.
struct Scratch {
  Arena arena{std::size_t{64} << 10};
  ReviewReader reader;
  RuleResults results;
  std::vector<const Policy*> policies;  // those that have run
};
thread_local std::unique_ptr<Scratch> spare_scratch;

// One review, from its body to its answer. One thread at a time works on it.
class Review : public std::enable_shared_from_this<Review> {
 public:
  Review(Reviewer& reviewer, const Route& route, bool believed,
         std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<Exchange> exchange)
      : reviewer_(reviewer),
        route_(route),
        believed_(believed),
        snapshot_(std::move(snapshot)),
        exchange_(std::move(exchange)),
        received_(exchange_->request().received),
        // The rest is for the answer to travel.
        deadline_(received_ + route.timeout * 9 / 10),
        scratch_(spare_scratch ? std::move(spare_scratch) : std::make_unique<Scratch>()),
        lookup_(*reviewer.hooks.lookup, believed) {}

  ~Review() {
    admission_.reset();
    scratch_->results.clear();
    scratch_->policies.clear();
    scratch_->arena.reset();
    spare_scratch = std::move(scratch_);
  }

  void start() {
    if (exchange_->request().body.size() <= kLargestInlineBody) {
      begin_turn();
      return guarded([this] { begin(); });
    }
    submit(Stake::kCluster, Work::kLong, kLargeLane, halfway(), [this](bool admitted) {
      admitted ? begin() : send({.status = 503, .body = "too many large reviews are waiting\n"});
    });
  }

 private:
  Arena& arena() { return scratch_->arena; }
  bool mutating() const { return route_.kind == Route::Kind::kMutate; }
  bool has_effects() const { return believed_ && !request_.dry_run(); }

  // A 500 leaves the decision to the webhook's failure policy.
  void guarded(const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      log::error("a review failed", {{"error", error.what()}});
      if (exchange_) send({.status = 500, .body = fmt::format("{}\n", error.what())});
    }
  }

  using Job = std::function<void(bool admitted)>;
  enum class Work { kWaiting, kLong, kImages };

  void submit(Stake stake, Work work, std::string lane, Clock::time_point latest, Job job) {
    turn_ends_.reset();
    thread_for_ = stake;
    const auto group = 3 * static_cast<std::size_t>(std::min(stake, Stake::kClusterAudit)) +
                       static_cast<std::size_t>(work);
    reviewer_.pool.submit(group, std::move(lane), latest,
                          [self = shared_from_this(), job = std::move(job)](bool admitted) {
                            self->guarded([&] { job(admitted); });
                          });
  }

  void on_pool(std::string lane, Clock::time_point latest, Job job) {
    submit(Stake::kCluster, Work::kWaiting, std::move(lane), latest, std::move(job));
  }

  // Long work that began later would be wasted. Audit rules end here, so that the rest of the
  // review is never late because of them.
  Clock::time_point halfway() const { return received_ + route_.timeout / 2; }

  // For a thread that others need: an I/O thread, or whichever runs a job that was turned away.
  void begin_turn() { turn_ends_ = Clock::now() + kTurnOnIoThread; }

  bool out_of_time(Clock::time_point now = Clock::now()) {
    overran_turn_ = turn_ends_ && now > *turn_ends_;
    return overran_turn_ || shed_ || now > step_ends_;
  }

  // Whole, unless all that will see it is known to ignore its managedFields.
  Result<kube::Request> read_request() {
    ReviewReader& reader = scratch_->reader;
    const std::string_view body = exchange_->request().body;
    if (route_.kind != Route::Kind::kValidate || !route_.policy.empty())
      return reader.read(body, arena());
    USHER_TRY(const kube::Request request, reader.skim(body, arena()));
    const bool will_do = request.subresource.empty() &&
                         snapshot_->policies->ignores_managed_fields(request.kind.kind);
    return will_do ? request : reader.complete(request, arena());
  }

  void begin() {
    const Result<kube::Request> request = read_request();
    if (!request) return send({.status = 400, .body = request.error().message + "\n"});
    request_ = *request;
    if (route_.kind == Route::Kind::kCheck) return check();
    route_.policy.empty() || snapshot_->policies->find(named_policy()) != nullptr ? judge()
                                                                                  : await_policy();
  }

  std::string named_policy() const {
    const std::size_t slash = route_.policy.find('/');
    return policy_key(route_.prefix,
                      route_.policy.substr(0, slash == std::string_view::npos ? 0 : slash),
                      route_.policy.substr(slash + 1));
  }

  // The route's policy has been deleted, or has yet to reach this replica.
  void await_policy() {
    if (!believed_ || !reviewer_.hooks.is_stored) return finish_without_policy();
    const Clock::time_point latest = halfway();
    on_pool(kUnloadedLane, latest, [this, latest](bool admitted) {
      if (!admitted) return finish_without_policy();
      if (!reviewer_.hooks.is_stored(named_policy(), latest).value_or(true)) return finish();
      while ((snapshot_ = reviewer_.hooks.snapshot())->policies->find(named_policy()) == nullptr) {
        if (Clock::now() > latest) return finish_without_policy();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
      judge();
    });
  }

  void finish_without_policy() {
    refuse_or_warn(
        route_.failure_policy == FailurePolicy::kFail,
        fmt::format("policy {}: this replica of usher has not loaded it", route_.policy));
    finish();
  }

  void refuse_or_warn(bool fails_closed, std::string message) {
    if (!fails_closed) return verdict_.warnings.push_back(std::move(message));
    verdict_.denial = std::move(message);
  }

  void judge() {
    environment_.lookup = &lookup_;
    environment_.key_holders = believed_ ? reviewer_.hooks.key_holders : nullptr;
    environment_.conditions_are_met = route_.conditions == Route::Conditions::kTested;
    environment_.ambient = {std::chrono::system_clock::now(), snapshot_->registry};
    environment_.budget.out_of_time = &timer_;
    admission_.emplace(
        request_,
        Course{.phases = Course::phases_of({mutating() ? RuleType::kMutate : RuleType::kValidate}),
               .selects = [this](const Policy& policy) { return on_route(policy); },
               .by_stake = true},
        *snapshot_->policies, environment_, arena(), scratch_->results);
    if (snapshot_->is_exempt && snapshot_->is_exempt(admission_->request(), lookup_))
      return finish();
    screen();
    run_policies();
  }

  void screen() {
    const Clock::time_point began = Clock::now();
    screened_ = admission_->screen();
    const auto settled = std::ranges::count_if(screened_, &Screened::is_settled);
    if (believed_ && settled > 0)
      record_settled(snapshot_->policies, screened_, (Clock::now() - began) / settled);
  }

  void check() {
    if (!reviewer_.hooks.check) return finish();
    if (!believed_)
      return send({.status = 403, .body = "usher checks policies only for the API server\n"});
    on_pool(kCheckLane, deadline_, [this](bool admitted) {
      if (!admitted) return send({.status = 503, .body = "too many policy checks are waiting\n"});
      verdict_ = reviewer_.hooks.check(request_, deadline_);
      finish();
    });
  }

  // A policy that does not compile, and matches every kind, would otherwise refuse its own repair.
  bool is_write_of(const Policy& policy) const {
    const DocumentKind* kind = kind_of(request_.subject());
    // The fault of an opt-in policy may lie in any of its peers.
    if (policy.kind->opt_in) return kind != nullptr && kind->format == policy.kind->format;
    return kind == policy.kind && request_.name == policy.name && request_.ns == policy.ns;
  }

  bool on_route(const Policy& policy) const {
    if (policy.fault && is_write_of(policy)) return false;
    if (route_.runs(policy)) return true;
    const bool pooled =
        route_.conditions ==
        (policy.ns.empty() ? Route::Conditions::kPooled : Route::Conditions::kPooledNamespaced);
    return !snapshot_->former_routes.empty() && policy.admission && route_.failure_policy &&
           (pooled || environment_.conditions_are_met) && route_.policy.empty() &&
           route_.prefix == policy.kind->prefix &&
           snapshot_->former_routes.contains({*route_.failure_policy, pooled, policy.key()});
  }

  void run_policies() {
    lookup_.call_through(nullptr);
    Clock::time_point now = Clock::now();
    while (const Admission::Step* step = admission_->next()) {
      step_ends_ = step->stake < Stake::kClusterAudit ? deadline_ : halfway();
      if (!turn_ends_ && step->stake != thread_for_) begin_turn();
      if (believed_ && admission_->may_block()) return run_on_pool(*step);
      if (!run(*step, now)) return run_as_long_work(*step);
    }
    step_ends_ = deadline_;
    conclude();
  }

  // When there is no room, each rule that is not brief gives an error under its failure policy.
  void run_as_long_work(const Admission::Step& step) {
    const std::string ns(request_.ns);
    submit(step.stake, Work::kLong,
           step.stake == Stake::kCluster ? step.policy->key() + " " + ns : ns, halfway(),
           [this, &step](bool admitted) {
             shed_ = !admitted;
             run(step);
             shed_ = false;
             if (!admitted) begin_turn();
             run_policies();
           });
  }

  // So that a registry which hangs fills no lane but its own.
  std::string registries_named() {
    std::set<std::string> hosts{""};
    for (const FoundImage& image :
         find_images(admission_->request().object, {}, snapshot_->registry, arena())
             .value_or(std::vector<FoundImage>()))
      hosts.insert(image.reference.registry);
    return join(hosts, " ");
  }

  void run_on_pool(const Admission::Step& step) {
    // A call that hangs leaves time for the policies that follow.
    const auto now = Clock::now();
    const auto latest = now + (step_ends_ - now) * (admission_->later_may_block() ? 6 : 9) / 10;
    const Policy& policy = *step.policy;
    const bool asks_registries = std::ranges::any_of(policy.rules, [&](const Rule& rule) {
      return rule.type == step.phase && rule.facts.has(kReadsRegistry);
    });
    std::string lane = policy.ns.empty() ? policy.key() : policy.ns + "/";
    if (asks_registries && policy.ns.empty()) lane += registries_named();
    submit(step.stake, asks_registries ? Work::kImages : Work::kWaiting, std::move(lane), latest,
           [this, &step, latest](bool admitted) {
             const auto& lookup_until = reviewer_.hooks.lookup_until;
             lookup_.call_through(lookup_until ? lookup_until(latest) : nullptr);
             if (!admitted) {
               lookup_.refuse_calls();
               begin_turn();
             }
             prepare_claims(*step.policy, admitted ? latest : Clock::now());
             run(step) ? run_policies() : run_as_long_work(step);
           });
  }

  void prepare_claims(const Policy& policy, Clock::time_point latest) {
    if (mutating() || !snapshot_->key_claims || std::ranges::none_of(policy.rules, is_unique))
      return;
    if (!claims_) claims_ = snapshot_->key_claims();
    claims_->limit(latest, !admission_->denies() && !request_.dry_run() && !reviewer_.audit_only);
    environment_.key_holders = claims_.get();
  }

  // The answer does not wait for this: a rival for the same keys does.
  void release_claims() {
    if (!claims_ || !claims_->holds_any()) return;
    on_pool(kReleaseLane, Clock::now() + route_.timeout, [this](bool admitted) {
      if (admitted) claims_->release();
    });
  }

  void refuse_taken_name() {
    const Value resource = request_.admission["resource"];
    const std::string_view group = resource["group"].as_string();
    verdict_.denial = fmt::format("{}{}{} \"{}\" already exists", resource["resource"].as_string(),
                                  group.empty() ? "" : ".", group, request_.name);
    verdict_.name_is_taken = true;
  }

  bool run(const Admission::Step& step) {
    Clock::time_point now = Clock::now();
    return run(step, now);
  }

  // False, with nothing done, when the turn ended first. It advances `now`, so that one reading of
  // the clock ends this step and begins the next.
  bool run(const Admission::Step& step, Clock::time_point& now) {
    if (out_of_time(now) && overran_turn_) return false;
    const std::span<const RuleResult> results = admission_->step();
    if (overran_turn_) {
      admission_->undo();
      return false;
    }
    // A rule may have a result for each of thousands of items. Its first failure and its first
    // error are logged.
    const Rule* last_failed = nullptr;
    const Rule* last_in_error = nullptr;
    for (const RuleResult& result : results) {
      if (!believed_) break;
      if (result.outcome == Outcome::kFail || result.outcome == Outcome::kError) {
        const Rule*& last = result.outcome == Outcome::kFail ? last_failed : last_in_error;
        record_failure(request_, result, lookup_.failure_behind(result.cause()),
                       std::exchange(last, result.rule) != result.rule);
      }
      metrics::count_leniency(result);
    }
    const Clock::time_point began = std::exchange(now, Clock::now());
    if (believed_) record_duration(snapshot_->policies, *step.screened, now - began);
    return true;
  }

  void conclude() {
    Decision decision = admission_->decide();
    verdict_.denial = std::move(decision.denial);
    verdict_.forbidden = decision.forbidden;
    verdict_.warnings = std::move(decision.warnings);
    if (decision.patch.size() > 0) verdict_.patch = to_json(decision.patch);
    if (verdict_.denial && believed_) record_denial(request_, scratch_->results);
    if (verdict_.denial || mutating()) return finish();
    if (claims_ && claims_->name_is_taken()) {
      refuse_taken_name();
    } else if ((reviewer_.hooks.on_trigger || reviewer_.audit_only) && has_effects()) {
      triggered_ = admission_->triggered();
      if (!triggered_.empty() && !reviewer_.audit_only) return hand_over();
      for (const Policy* policy : triggered_) {
        log::info("would run background rules",
                  {{"policy", policy->key()}, {"resource", describe_resource(request_)}});
      }
    }
    finish();
  }

  void hand_over() {
    on_pool(std::string(kTriggerLane) + triggered_.front()->key(), deadline_,
            [this](bool admitted) {
              const Result<void> taken =
                  admitted ? reviewer_.hooks.on_trigger(
                                 {snapshot_->policies, triggered_, request_, deadline_})
                           : fail("too many requests are waiting");
              if (!taken) note_lost_trigger(taken.error().message);
              finish();
            });
  }

  void note_lost_trigger(const std::string& reason) {
    log::error("cannot queue a trigger",
               {{"resource", describe_resource(request_)},
                {"error", log::unless_secret(request_.kind.kind, reason)}});
    const auto closed =
        std::ranges::find(triggered_, FailurePolicy::kFail, &Policy::failure_policy);
    const Policy* named = closed == triggered_.end() ? triggered_.front() : *closed;
    refuse_or_warn(
        closed != triggered_.end(),
        fmt::format("policy {}: cannot queue its background rules: {}", named->name, reason));
  }

  void finish() {
    const Disposition decision = verdict_.denial          ? Disposition::kDenied
                                 : verdict_.patch.empty() ? Disposition::kAllowed
                                                          : Disposition::kPatched;
    if (believed_) {
      record_decision(request_, route_.kind, decision, reviewer_.audit_only,
                      Clock::now() - received_);
    } else {
      record_dry_review();
      if (reviewer_.is_behind())
        verdict_.warnings.emplace_back("this replica's policies may be out of date");
    }
    if (reviewer_.audit_only) verdict_ = {};
    send({.body = write_review(request_.admission["uid"].as_string(), verdict_),
          .content_type = "application/json"});
    if (verdict_.denial) release_claims();
    if (reviewer_.hooks.on_answered && !screened_.empty() && has_effects())
      tell_of_results(decision == Disposition::kDenied);
  }

  void tell_of_results(bool denied) {
    admission_->add_passes();
    for (const Screened& each : screened_) scratch_->policies.push_back(each.policy);
    reviewer_.hooks.on_answered({*snapshot_->policies, scratch_->policies, admission_->request(),
                                 scratch_->results, mutating(), denied});
  }

  void send(HttpResponse response) {
    std::exchange(exchange_, nullptr)->respond(std::move(response));
  }

  Reviewer& reviewer_;
  const Route route_;  // borrows from the exchange
  const bool believed_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<Exchange> exchange_;  // null once answered
  const Clock::time_point received_;
  const Clock::time_point deadline_;
  std::optional<Clock::time_point> turn_ends_;  // unset on a thread that a pool has granted
  Clock::time_point step_ends_ = deadline_;
  Stake thread_for_ = Stake::kCluster;
  bool overran_turn_ = false;
  bool shed_ = false;
  const std::function<bool()> timer_ = [this] { return out_of_time(); };

  std::unique_ptr<Scratch> scratch_;
  ReviewLookup lookup_;
  std::unique_ptr<KeyClaims> claims_;  // made for the first unique rule
  kube::Request request_;

  Environment environment_;
  std::optional<Admission> admission_;
  std::span<const Screened> screened_;
  std::vector<const Policy*> triggered_;
  Verdict verdict_;
};

}  // namespace

void review(Reviewer& reviewer, const Route& route, bool believed,
            std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<Exchange> exchange) {
  std::make_shared<Review>(reviewer, route, believed, std::move(snapshot), std::move(exchange))
      ->start();
}

}  // namespace usher::webhook
