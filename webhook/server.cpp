#include "webhook/server.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <list>
#include <optional>
#include <thread>
#include <tuple>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "engine/value/text.h"
#include "webhook/worker.h"

namespace usher::webhook {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Error = boost::system::error_code;
using Acceptor = asio::basic_socket_acceptor<tcp, asio::io_context::executor_type>;

constexpr std::chrono::milliseconds kSweepPeriod{100};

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

bool has_waiting_client(Acceptor& acceptor) {
  pollfd watched{.fd = acceptor.native_handle(), .events = POLLIN};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

// Its own thread accepts the clients, and keeps time for the workers.
class Server::State {
 public:
  State(Handler& handler, ServerOptions options) : shared_{handler, options} {
    workers_.resize(static_cast<std::size_t>(std::max(options.threads, 1)));
    for (auto& worker : workers_) worker = std::make_unique<Worker>(shared_);
    sweep();
    thread_ = std::jthread([this] { context_.run(); });
  }

  Result<std::string> listen(const std::string& address, const Tls* tls) {
    USHER_TRY(tcp::endpoint wanted, resolve(context_, address));
    try {
      Acceptor acceptor(context_.get_executor());
      // With no host: both families, or IPv4 on a machine that has no other.
      if (address.starts_with(':')) {
        Error lacks_v6;
        std::ignore = acceptor.open(tcp::v6(), lacks_v6);
        if (!lacks_v6) acceptor.set_option(asio::ip::v6_only(false));
        wanted = {lacks_v6 ? tcp::v4() : tcp::v6(), wanted.port()};
      }
      if (!acceptor.is_open()) acceptor.open(wanted.protocol());
      acceptor.set_option(Acceptor::reuse_address(true));
      acceptor.bind(wanted);
      acceptor.listen();
      acceptor.non_blocking(true);
      const tcp::endpoint bound = acceptor.local_endpoint();
      asio::post(context_, [this, acceptor = std::move(acceptor), tls]() mutable {
        listeners_.push_back({std::move(acceptor), asio::steady_timer(context_), tls});
        await_clients(listeners_.back());
      });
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
    asio::post(context_, [this] {
      for (Listener& listener : listeners_) {
        accept_waiting(listener);
        Error ignored;
        std::ignore = listener.acceptor.close(ignored);
      }
      shared_.crowded = false;
      --shared_.connections;
      shared_.connections.notify_all();
    });
    while (const std::size_t open = shared_.connections) shared_.connections.wait(open);
    context_.stop();
    thread_.join();
    workers_.clear();
  }

 private:
  struct Listener {
    Acceptor acceptor;
    asio::steady_timer pause;
    const Tls* tls;
    bool crowded = false;
  };

  void sweep() {
    for (const auto& worker : workers_) worker->sweep();
    timer_.expires_after(kSweepPeriod);
    timer_.async_wait([this](const Error&) { sweep(); });
  }

  void await_clients(Listener& listener) {
    if (!listener.acceptor.is_open()) return;
    listener.crowded = !accept_waiting(listener) && has_waiting_client(listener.acceptor);
    shared_.crowded = std::ranges::any_of(listeners_, &Listener::crowded);
    if (!listener.crowded) {
      return listener.acceptor.async_wait(
          Acceptor::wait_read, [this, &listener](const Error&) { await_clients(listener); });
    }
    listener.pause.expires_after(kSweepPeriod);
    listener.pause.async_wait([this, &listener](const Error&) { await_clients(listener); });
  }

  // False when it stopped for want of room or of file descriptors, whether or not a client waits.
  bool accept_waiting(Listener& listener) {
    while (shared_.connections < shared_.options.connection_limit) {
      const int socket =
          ::accept4(listener.acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (socket < 0 && errno == ECONNABORTED) continue;
      if (socket < 0) return errno == EAGAIN;
      workers_[accepted_++ % workers_.size()]->adopt(socket, listener.tls);
    }
    return false;
  }

  ServerShared shared_;
  std::vector<std::unique_ptr<Worker>> workers_;
  asio::io_context context_{1};
  asio::steady_timer timer_{context_};
  std::list<Listener> listeners_;  // used only on its own thread
  std::size_t accepted_ = 0;
  std::jthread thread_;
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
