#include "webhook/server.h"

#include <array>
#include <atomic>
#include <list>
#include <optional>
#include <thread>
#include <tuple>
#include <unordered_set>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::webhook {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using Error = boost::system::error_code;
using Text = boost::beast::string_view;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

constexpr std::size_t kSmallBody = std::size_t{64} << 10;
// Room for one TLS record, and so also the longest header.
constexpr std::size_t kInputSize = std::size_t{16} << 10;
constexpr auto kSweepPeriod = 100ms;
// In a drain, a connection that has been quiet for this long has no request on its way.
constexpr auto kQuietInDrain = 500ms;
// Every time limit while clients wait for a place, so that slow ones cannot keep them out.
constexpr std::chrono::milliseconds kPatienceWhenCrowded = 2s;
// How long a refused client may go on sending, so that it reads our answer and not a reset.
constexpr auto kLinger = 5s;

metrics::Family<metrics::Gauge> open_connections("usher_http_connections", "Open connections.");
metrics::Family<metrics::Counter> refusals("usher_http_refusals_total",
                                           "Requests answered with an HTTP error, by status.",
                                           {"code"});
metrics::Family<metrics::Counter> failed_handshakes("usher_tls_handshake_failures_total",
                                                    "TLS handshakes that a peer began and failed.");

// Keeps only what a Handler sees, and so allocates nothing for header fields.
class RequestParser final : public http::basic_parser<true> {
 public:
  explicit RequestParser(HttpRequest& request) : request_(request) {}
  bool expects_continue() const { return expects_continue_; }

 private:
  void on_request_impl(http::verb, Text method, Text target, int, Error&) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
  }
  void on_field_impl(http::field name, Text, Text value, Error&) override {
    if (name == http::field::expect)
      expects_continue_ = boost::beast::iequals(value, "100-continue");
  }
  std::size_t on_body_impl(Text part, Error&) override {
    request_.body.append(part.data(), part.size());
    return part.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpRequest& request_;
  bool expects_continue_ = false;
};

// What the threads of one server share.
struct Shared {
  bool reserve(std::size_t bytes) {
    const std::size_t before = bytes_in_flight.fetch_add(bytes);
    if (bytes <= kSmallBody || before == 0 || before + bytes <= options.byte_budget) return true;
    bytes_in_flight -= bytes;
    return false;
  }

  Handler& handler;
  const ServerOptions options;
  std::atomic<std::size_t> bytes_in_flight{0};
  std::atomic<std::size_t> connections{0};
  std::atomic<bool> crowded{false};
  std::atomic<bool> shedding{false};
  std::atomic<bool> draining{false};
};

class Connection;

// One thread and its connections. One timer sweeps them all, so a request sets no timer.
struct Worker {
  void sweep();

  std::unordered_set<Connection*> connections;
  asio::io_context context{1};
  asio::steady_timer timer{context};
  std::jthread thread;
};

// Lives for as long as an operation on it, or the Handler, holds it. Only respond() is called from
// outside its worker's thread.
class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, Worker& worker, Socket socket)
      : shared_(shared), worker_(worker), socket_(std::move(socket)) {}

  void start(const Tls* tls) {
    worker_.connections.insert(this);
    open_connections.with().add(1);
    Error ignored;
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    if (tls == nullptr) return await_request();
    SSL* state = tls->new_connection();
    if (state == nullptr) return close();
    enter(Phase::kHandshake);
    tls_.emplace(socket_, state);
    tls_->async_handshake(
        asio::ssl::stream_base::server,
        [self = shared_from_this(), tls](const Error& error) { self->on_handshake(error, *tls); });
  }

  const HttpRequest& request() const override { return request_; }

  void respond(HttpResponse response) override {
    asio::dispatch(worker_.context, [self = shared_from_this(), response = std::move(response)] {
      self->write(response);
    });
  }

  // Enforces the time limit of the phase.
  void check(Clock::time_point now) {
    const auto waited = now - since_;
    ServerOptions options = shared_.options;
    if (shared_.crowded) options.idle_timeout = options.io_timeout = kPatienceWhenCrowded;
    Error ignored;
    switch (phase_) {
      case Phase::kIdle:
        if (waited > options.idle_timeout ||
            (shared_.draining && waited > kQuietInDrain && socket_.available(ignored) == 0)) {
          cancel();
        }
        return;
      case Phase::kWaitingForRoom:
        if (waited <= options.io_timeout) return begin_body();
        parked_.reset();
        return refuse(503, "too many large requests are in flight");
      case Phase::kHandshake:
        if (waited > (shared_.draining ? kLinger : options.io_timeout)) cancel();
        return;
      case Phase::kReading:
      case Phase::kWriting:
        if (waited > options.io_timeout) cancel();
        return;
      case Phase::kLingering:
        if (waited > kLinger) cancel();
        return;
      case Phase::kHandling:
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
    kLingering
  };

  void enter(Phase phase) {
    phase_ = phase;
    since_ = Clock::now();
  }

  void on_handshake(const Error& error, const Tls& tls) {
    if (!error) {
      request_.trusted = tls.trusts(tls_->native_handle());
      return await_request();
    }
    if (error.category() == asio::error::get_ssl_category()) {
      failed_handshakes.with().add();
      log::debug("a TLS handshake failed", {{"error", error.message()}});
    }
    close();
  }

  void await_request() {
    parser_.emplace(request_);
    parser_->header_limit(kInputSize);
    parser_->body_limit(shared_.options.body_limit);
    enter(Phase::kIdle);
    if (filled_ == 0) return read();
    // Posted, so that a run of pipelined requests does not deepen the stack.
    asio::post(worker_.context, [self = shared_from_this()] { self->on_read({}, 0); });
  }

  void read() {
    const auto room = asio::buffer(input_) + filled_;
    auto done = [self = shared_from_this()](const Error& error, std::size_t count) {
      self->on_read(error, count);
    };
    tls_ ? tls_->async_read_some(room, std::move(done))
         : socket_.async_read_some(room, std::move(done));
  }

  void on_read(const Error& error, std::size_t count) {
    if (error) return close();
    if (phase_ == Phase::kLingering) return read();
    if (phase_ == Phase::kIdle) {
      enter(Phase::kReading);
      request_.received = since_;
    }
    filled_ += count;
    if (parser_->is_header_done()) return continue_body();
    if (!parse()) return;
    parser_->is_header_done() ? begin_body() : read();
  }

  // Feeds the parser, which stops after the header at first. False when the request was refused.
  bool parse() {
    Error error;
    std::size_t used = 0;
    while (used < filled_ && !error && !parser_->is_done()) {
      used += parser_->put(asio::buffer(input_.data() + used, filled_ - used), error);
      if (!parser_->eager()) break;
    }
    filled_ -= used;
    std::memmove(input_.data(), input_.data() + used, filled_);
    if (!error || (error == http::error::need_more && filled_ < input_.size())) return true;
    if (error == http::error::body_limit) {
      refuse(413, fmt::format("the body is longer than {} bytes", shared_.options.body_limit));
    } else {
      refuse(400, "malformed HTTP request: " + error.message());
    }
    return false;
  }

  void begin_body() {
    const auto self = shared_from_this();
    const std::size_t length = parser_->content_length().value_or(0);
    const std::size_t wanted = parser_->chunked() ? shared_.options.body_limit : length;
    if (wanted > 0 && !request_.trusted) {
      return refuse(403, "a review must come by TLS, from a client that usher trusts");
    }
    if (!shared_.reserve(wanted)) {
      phase_ = Phase::kWaitingForRoom;
      parked_ = self;
      return;
    }
    parked_.reset();
    phase_ = Phase::kReading;
    reserved_ = wanted;
    request_.body.reserve(length);
    parser_->eager(true);
    if (!parser_->expects_continue() || parser_->is_done()) return continue_body();
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    flush(&Connection::continue_body);
  }

  void continue_body() {
    if (!parse()) return;
    if (!parser_->is_done()) return read();
    phase_ = Phase::kHandling;
    keep_alive_ = parser_->keep_alive();
    shared_.handler.handle(shared_from_this());
  }

  void refuse(int status, const std::string& reason) {
    keep_alive_ = false;
    write({.status = status, .body = reason + "\n"});
  }

  void write(const HttpResponse& response) {
    release_body();
    if (response.status >= 400) refusals.with({std::to_string(response.status)}).add();
    if (shared_.shedding) keep_alive_ = false;
    const Text reason = http::obsolete_reason(static_cast<http::status>(response.status));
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

  void flush(void (Connection::*next)()) {
    auto done = [self = shared_from_this(), next](const Error& error, std::size_t /*count*/) {
      error ? self->close() : ((*self).*next)();
    };
    tls_ ? asio::async_write(*tls_, asio::buffer(output_), std::move(done))
         : asio::async_write(socket_, asio::buffer(output_), std::move(done));
  }

  void on_written() {
    if (output_.capacity() > kSmallBody) std::string().swap(output_);
    if (keep_alive_) return await_request();
    if (parser_->is_done()) return close();
    filled_ = 0;
    enter(Phase::kLingering);
    read();
  }

  void release_body() {
    shared_.bytes_in_flight -= std::exchange(reserved_, 0);
    request_.body.clear();
    if (request_.body.capacity() > kSmallBody) std::string().swap(request_.body);
  }

  // The pending operation then fails, and its handler calls close().
  void cancel() {
    Error ignored;
    std::ignore = socket_.close(ignored);
  }

  void close() {
    cancel();
    release_body();
    worker_.connections.erase(this);
    open_connections.with().add(-1);
    --shared_.connections;
    shared_.connections.notify_all();
  }

  Shared& shared_;
  Worker& worker_;
  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point since_;
  std::shared_ptr<Connection> parked_;  // itself, while no operation holds it

  std::array<char, kInputSize> input_;
  std::size_t filled_ = 0;
  HttpRequest request_;
  std::optional<RequestParser> parser_;
  std::size_t reserved_ = 0;
  bool keep_alive_ = false;
  std::string output_;
};

void Worker::sweep() {
  const auto now = Clock::now();
  std::vector<std::shared_ptr<Connection>> held;
  held.reserve(connections.size());
  for (Connection* connection : connections) held.push_back(connection->shared_from_this());
  for (const auto& connection : held) connection->check(now);
  timer.expires_after(kSweepPeriod);
  timer.async_wait([this](const Error& error) {
    if (!error) sweep();
  });
}

Result<tcp::endpoint> resolve(asio::io_context& context, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const auto port =
      colon == std::string::npos ? std::nullopt : parse_int(address.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) return fail("expected HOST:PORT, as in 127.0.0.1:9443");
  const std::string host(trim(std::string_view(address).substr(0, colon), "[]"));
  Error error;
  const auto found = tcp::resolver(context).resolve(
      host.empty() ? "0.0.0.0" : host, std::to_string(*port), tcp::resolver::passive, error);
  if (error) return fail(error.message());
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint();
  }
  return found.begin()->endpoint();
}

}  // namespace

class Server::State {
 public:
  State(Handler& handler, ServerOptions options) : shared_{handler, options} {
    workers_.resize(static_cast<std::size_t>(std::max(options.threads, 1)));
    for (auto& worker : workers_) {
      worker = std::make_unique<Worker>();
      worker->sweep();
      worker->thread = std::jthread([&context = worker->context] { context.run(); });
    }
  }

  Result<std::string> listen(const std::string& address, const Tls* tls) {
    USHER_TRY(const tcp::endpoint wanted, resolve(home(), address));
    try {
      Acceptor acceptor(home().get_executor(), wanted);
      acceptor.non_blocking(true);
      const tcp::endpoint bound = acceptor.local_endpoint();
      Listener& listener =
          listeners_.emplace_back(Listener{std::move(acceptor), asio::steady_timer(home()), tls});
      asio::post(home(), [this, &listener] { await_clients(listener); });
      const std::string host = bound.address().to_string();
      return (bound.address().is_v6() ? "[" + host + "]:" : host + ":") +
             std::to_string(bound.port());
    } catch (const boost::system::system_error& error) {
      return fail(error.code().message());
    }
  }

  void shed_connections() { shared_.shedding = true; }

  void drain() {
    shed_connections();
    if (shared_.draining.exchange(true)) return;
    // The listeners count as one connection until they are closed.
    ++shared_.connections;
    asio::post(home(), [this] {
      for (Listener& listener : listeners_) {
        accept_waiting(listener);
        Error ignored;
        std::ignore = listener.acceptor.close(ignored);
      }
      --shared_.connections;
      shared_.connections.notify_all();
    });
    while (const std::size_t open = shared_.connections) shared_.connections.wait(open);
    for (const auto& worker : workers_) {
      worker->context.stop();
      worker->thread.join();
    }
  }

 private:
  struct Listener {
    Acceptor acceptor;
    asio::steady_timer pause;
    const Tls* tls;
  };

  asio::io_context& home() { return workers_.front()->context; }

  void await_clients(Listener& listener) {
    if (!listener.acceptor.is_open()) return;
    shared_.crowded = !accept_waiting(listener);
    if (!shared_.crowded) {
      return listener.acceptor.async_wait(
          Acceptor::wait_read, [this, &listener](const Error&) { await_clients(listener); });
    }
    listener.pause.expires_after(kSweepPeriod);
    listener.pause.async_wait([this, &listener](const Error&) { await_clients(listener); });
  }

  // False when clients were left waiting, for want of room or of file descriptors.
  bool accept_waiting(Listener& listener) {
    while (shared_.connections < shared_.options.connection_limit) {
      Worker& worker = *workers_[accepted_ % workers_.size()];
      Socket socket(worker.context.get_executor());
      Error error;
      std::ignore = listener.acceptor.accept(socket, error);
      if (error) return error == asio::error::would_block;
      ++accepted_;
      ++shared_.connections;
      asio::post(worker.context,
                 [connection = std::make_shared<Connection>(shared_, worker, std::move(socket)),
                  tls = listener.tls] { connection->start(tls); });
    }
    return false;
  }

  Shared shared_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::list<Listener> listeners_;
  std::size_t accepted_ = 0;
};

Server::Server(Handler& handler, ServerOptions options)
    : state_(std::make_unique<State>(handler, options)) {}

Server::~Server() { drain(); }

Result<std::string> Server::listen(const std::string& address, const Tls* tls) {
  return state_->listen(address, tls).map_error([&address](Diagnostic error) {
    error.message = fmt::format("cannot listen on {}: {}", address, error.message);
    return error;
  });
}

void Server::shed_connections() { state_->shed_connections(); }

void Server::drain() { state_->drain(); }

}  // namespace usher::webhook
