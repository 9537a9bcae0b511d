#include "webhook/worker.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include <boost/beast/http/status.hpp>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/value/memory_budget.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"
#include "webhook/channel.h"
#include "webhook/request_parser.h"

namespace usher::webhook {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Error = boost::system::error_code;
using Interest = EventLoop::Interest;
using Status = Channel::Status;

constexpr std::size_t kSmallBody = std::size_t{64} << 10;
// Up to this length it is cheaper to assume the worst of a body than to look at it.
constexpr std::size_t kUnmeasuredBody = std::size_t{16} << 10;
// Also room for one TLS record.
constexpr std::size_t kInputSize = RequestParser::kLongestHeader;
constexpr std::size_t kLargestKeptOutput = std::size_t{4} << 10;
// An answer waits for others no longer than this and one review's turn.
constexpr auto kLongestHeld = 500us;
// In a drain, a connection that has been quiet for this long has no request on its way.
constexpr auto kQuietInDrain = 500ms;
// Every time limit while clients wait for a place, so that slow ones cannot keep them out.
constexpr std::chrono::milliseconds kPatienceWhenCrowded = 2s;
// How long a client may go on sending after the last answer, so that it reads that and not a reset.
constexpr std::chrono::milliseconds kLinger = 5s;

metrics::Family<metrics::Gauge> open_connections("usher_http_connections", "Open connections.");
metrics::Family<metrics::Counter> refusals("usher_http_refusals_total",
                                           "Requests answered with an HTTP error, by status.",
                                           {"code"});
metrics::Family<metrics::Counter> failed_handshakes("usher_tls_handshake_failures_total",
                                                    "TLS handshakes that a peer began and failed.");

bool reserve(ServerShared& shared, std::size_t bytes) {
  const std::size_t before = shared.bytes_in_flight.fetch_add(bytes);
  if (bytes <= kSmallBody || before == 0 || before + bytes <= shared.options.byte_budget)
    return true;
  shared.bytes_in_flight -= bytes;
  return false;
}

}  // namespace

// Its worker holds it until it closes, and so must the caller of each public method. Only respond()
// is called from outside the worker's thread.
class Worker::Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Worker& worker, int socket, const Tls* tls)
      : shared_(worker.shared_),
        worker_(worker),
        socket_(socket),
        tls_(tls),
        channel_(socket, tls != nullptr ? tls->new_connection() : nullptr) {}

  void start() {
    open_connections.with().add(1);
    const int on = 1;
    ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (tls_ == nullptr) return await_request();
    if (channel_.tls() == nullptr) return close();
    enter(Phase::kHandshake);
    shake_hands();
  }

  const HttpRequest& request() const override { return request_; }

  void respond(HttpResponse response) override {
    if (worker_.loop_.is_this_thread()) return write(response);
    worker_.loop_.post(
        [self = shared_from_this(), response = std::move(response)] { self->write(response); });
  }

  // Takes the step that waits, which must bear being early. With none, as while the Handler has the
  // request, the socket's input is left for later.
  void resume() {
    if (next_ != nullptr) return (this->*std::exchange(next_, nullptr))();
    watch(Interest::kNothing);
  }

  // Enforces the time limit of the phase.
  void check(Clock::time_point now) {
    const auto waited = now - since_;
    ServerOptions options = shared_.options;
    if (shared_.crowded) options.idle_timeout = options.io_timeout = kPatienceWhenCrowded;
    switch (phase_) {
      case Phase::kIdle:
        if (shared_.draining && has_unread_input()) return begin_request();
        if (waited > (shared_.draining ? kQuietInDrain : options.idle_timeout)) close();
        return;
      case Phase::kWaitingForRoom:
        if (waited > options.io_timeout) return refuse_room();
        return parser_->is_done() ? hand_over() : begin_body();
      case Phase::kHandshake:
        if (waited > (shared_.draining ? kLinger : options.io_timeout)) close();
        return;
      case Phase::kReading:
      case Phase::kWriting:
        if (waited > options.io_timeout) close();
        return;
      case Phase::kLingering:
        if (waited > std::min(kLinger, options.io_timeout)) close();
        return;
      case Phase::kHandling:
      case Phase::kClosed:
        return;
    }
  }

 private:
  enum class Phase {
    kHandshake,
    kIdle,
    kReading,
    kWaitingForRoom,
    kHandling,
    kWriting,
    kLingering,
    kClosed
  };

  void enter(Phase phase) {
    phase_ = phase;
    since_ = Clock::now();
  }

  using Step = void (Connection::*)();

  bool watch(Interest interest) {
    return worker_.loop_.watch(socket_, std::exchange(interest_, interest), interest);
  }

  void await(Interest interest, Step step) {
    next_ = step;
    if (!watch(interest)) close();
  }

  // Takes `step` once the other connections have had a turn.
  void yield_to(Step step) {
    next_ = step;
    if (std::exchange(has_yielded_, true)) return;
    worker_.loop_.post([self = shared_from_this()] {
      self->has_yielded_ = false;
      self->resume();
    });
  }

  // For a call of the channel that is not done.
  void repeat_or_close(Status status, Step step) {
    if (status == Status::kEnded || status == Status::kBroken) return close();
    await(status == Status::kWantsInput ? Interest::kInput : Interest::kRoom, step);
  }

  void shake_hands() {
    const Status status = channel_.shake_hands();
    if (status == Status::kBroken) {
      failed_handshakes.with().add();
      log::debug("a TLS handshake failed", {{"error", channel_.fault()}});
    }
    if (status != Status::kDone) return repeat_or_close(status, &Connection::shake_hands);
    request_.trusted = tls_->trusts(channel_.tls());
    await_request();
  }

  void await_request() {
    parser_.emplace(request_, shared_.options.body_limit);
    enter(Phase::kIdle);
    // Posted, so that a run of pipelined requests does not deepen the stack.
    if (filled_ > 0) return yield_to(&Connection::on_input);
    if (input_) worker_.spare_input_ = std::move(input_);
    read();
  }

  void begin_request() {
    enter(Phase::kReading);
    request_.received = since_;
    measured_ = to_parse_ = 0;
  }

  // Part of a TLS record counts.
  bool has_unread_input() const {
    int waiting = 0;
    ::ioctl(socket_, FIONREAD, &waiting);
    return filled_ > 0 || channel_.has_input() || waiting > 0;
  }

  // Other connections get a turn before each read.
  void read() {
    if (channel_.has_input()) return yield_to(&Connection::read_now);
    await(Interest::kInput, &Connection::read_now);
  }

  void read_now() {
    if (!input_) input_ = std::move(worker_.spare_input_);
    if (!input_) input_ = std::make_unique_for_overwrite<char[]>(kInputSize);
    const Status status = channel_.read({input_.get() + filled_, kInputSize - filled_}, filled_);
    status == Status::kDone ? on_input() : repeat_or_close(status, &Connection::read_now);
  }

  void on_input() {
    if (phase_ == Phase::kLingering) return discard_input();
    if (phase_ == Phase::kIdle) begin_request();
    if (parser_->is_header_done()) return continue_body();
    if (!parse()) return;
    parser_->is_header_done() ? begin_body() : read();
  }

  // False when the request was refused.
  bool parse() {
    Error error;
    const std::size_t used = parser_->feed({input_.get(), filled_}, error);
    filled_ -= used;
    std::memmove(input_.get(), input_.get() + used, filled_);
    if (!error) return true;
    if (error == http::error::body_limit) {
      refuse(413, fmt::format("the body is longer than {} bytes", shared_.options.body_limit));
    } else {
      refuse(400, "malformed HTTP request: " + error.message());
    }
    return false;
  }

  // A chunked body counts as small until it outgrows that, and then comes here again to count as
  // the longest that is allowed.
  void begin_body() {
    const std::size_t length = parser_->content_length().value_or(0);
    const bool begun = !request_.body.empty();
    std::size_t wanted = length;
    if (parser_->chunked()) wanted = begun ? shared_.options.body_limit : kSmallBody;
    if (wanted > 0 && !request_.trusted) {
      return refuse(403, "a review must come by TLS, from a client that usher trusts");
    }
    release_room();
    short_of_memory_ = !memory_.try_grow(wanted);
    if (short_of_memory_ || !reserve(shared_, wanted)) {
      memory_.clear();
      return wait_for_room();
    }
    phase_ = Phase::kReading;
    reserved_ = wanted;
    request_.body.reserve(begun ? wanted : length);
    if (begun || !parser_->expects_continue() || parser_->is_done()) return continue_body();
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    flush(&Connection::continue_body);
  }

  void continue_body() {
    if (!parse()) return;
    const std::string_view body = request_.body;
    if (body.size() > kUnmeasuredBody)
      to_parse_ += bytes_to_parse(body.substr(std::exchange(measured_, body.size())));
    if (!parser_->is_done()) return body.size() > reserved_ ? begin_body() : read();
    if (measured_ == 0) to_parse_ = body.size() * kMostBytesToParseOne;
    hand_over();
  }

  // The Handler gets a body only with the memory to parse it.
  void hand_over() {
    short_of_memory_ = !memory_.try_grow(to_parse_);
    if (short_of_memory_) {
      const bool may_fit = memory_.size() + to_parse_ <= MemoryBudget::process().capacity();
      return may_fit ? wait_for_room() : refuse_room();
    }
    phase_ = Phase::kHandling;
    keep_alive_ = parser_->keep_alive();
    shared_.handler.handle(shared_from_this());
  }

  void wait_for_room() { phase_ = Phase::kWaitingForRoom; }

  void refuse_room() {
    refuse(503, short_of_memory_ ? MemoryBudget::process().refusal(Demand::kBody).what()
                                 : "too many large requests are in flight");
  }

  void refuse(int status, const std::string& reason) {
    keep_alive_ = false;
    write({.status = status, .body = reason + "\n"});
  }

  // The body's room is kept until the answer has gone, since a patch can be as long as the body.
  void write(const HttpResponse& response) {
    std::string().swap(request_.body);
    if (response.status >= 400) refusals.with({std::to_string(response.status)}).add();
    if (shared_.shedding || response.ends_connection) keep_alive_ = false;
    const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
    output_.assign("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
    output_.append(reason.data(), reason.size());
    output_.append("\r\nContent-Type: ").append(response.content_type);
    output_.append("\r\nContent-Length: ").append(std::to_string(response.body.size()));
    output_.append(keep_alive_ ? "\r\nConnection: keep-alive\r\n\r\n"
                               : "\r\nConnection: close\r\n\r\n");
    if (request_.method != "HEAD") output_.append(response.body);
    enter(Phase::kWriting);
    flush(&Connection::on_written);
  }

  void flush(Step next) {
    unsent_ = output_;
    after_flush_ = next;
    if (!worker_.holds_answers_) return write_now();
    next_ = &Connection::write_now;
    worker_.answering_.push_back(shared_from_this());
  }

  void write_now() {
    const Status status = channel_.write(unsent_);
    status == Status::kDone ? (this->*after_flush_)()
                            : repeat_or_close(status, &Connection::write_now);
  }

  void on_written() {
    release_room();
    if (output_.capacity() > kLargestKeptOutput) std::string().swap(output_);
    if (keep_alive_) return await_request();
    if (parser_->is_done() && !has_unread_input()) return close();
    ::shutdown(socket_, SHUT_WR);
    enter(Phase::kLingering);
    discard_input();
  }

  void discard_input() {
    filled_ = 0;
    read();
  }

  void release_room() {
    memory_.clear();
    if (reserved_ > 0) shared_.bytes_in_flight -= std::exchange(reserved_, 0);
  }

  void close() {
    phase_ = Phase::kClosed;
    next_ = nullptr;
    watch(Interest::kNothing);
    ::close(socket_);
    release_room();
    worker_.connections_.erase(socket_);
    open_connections.with().add(-1);
    --shared_.connections;
    shared_.connections.notify_all();
  }

  ServerShared& shared_;
  Worker& worker_;
  const int socket_;
  const Tls* const tls_;
  Channel channel_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point since_;
  Interest interest_ = Interest::kNothing;
  Step next_ = nullptr;
  bool has_yielded_ = false;

  // The buffers are given up between requests, so that an idle connection is small and the next
  // request, of any connection, gets memory that is still in the cache.
  std::unique_ptr<char[]> input_;
  std::size_t filled_ = 0;
  HttpRequest request_;
  std::optional<RequestParser> parser_;
  std::size_t reserved_ = 0;  // of the server's byte budget
  Reservation memory_;        // for the body, and then for parsing it
  std::size_t measured_ = 0;  // how much of the body `to_parse_` is for
  std::size_t to_parse_ = 0;
  bool short_of_memory_ = false;
  bool keep_alive_ = false;
  std::string output_;
  std::string_view unsent_;
  Step after_flush_ = nullptr;
};

Worker::Worker(ServerShared& shared)
    : shared_(shared), loop_([this](std::span<const int> ready) { serve(ready); }) {}

// Under load, answers that go out together wake the client once, and find the code for sending
// still in the cache.
void Worker::serve(std::span<const int> ready) {
  Clock::time_point began = Clock::now();
  for (const int& socket : ready) {
    holds_answers_ = ready.size() > 1;
    const auto found = connections_.find(socket);
    if (found != connections_.end()) std::shared_ptr(found->second)->resume();
    holds_answers_ = false;
    if (&socket != &ready.back() && Clock::now() - began < kLongestHeld) continue;
    for (const auto& connection : answering_) connection->resume();
    answering_.clear();
    began = Clock::now();
  }
}

void Worker::adopt(int socket, const Tls* tls) {
  ++shared_.connections;
  loop_.post([this, socket, tls] {
    const auto connection = std::make_shared<Connection>(*this, socket, tls);
    connections_[socket] = connection;
    connection->start();
  });
}

void Worker::sweep() {
  loop_.post([this] {
    const auto now = Clock::now();
    const std::vector held(connections_.begin(), connections_.end());
    for (const auto& [socket, connection] : held) connection->check(now);
  });
}

}  // namespace usher::webhook
