#pragma once
#include <atomic>
#include <chrono>
#include <thread>
#include <unordered_set>

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "webhook/server.h"

// The inside of a Server: what happens to a connection once it is accepted.
namespace usher::webhook {

inline constexpr std::chrono::milliseconds kSweepPeriod{100};

// What the threads of one server share.
struct ServerShared {
  Handler& handler;
  const ServerOptions options;
  std::atomic<std::size_t> bytes_in_flight{0};
  std::atomic<std::size_t> connections{0};  // notified when it falls
  std::atomic<bool> crowded{false};
  std::atomic<bool> shedding{false};
  std::atomic<bool> draining{false};
};

// One thread and its connections. One timer sweeps them all, so a request sets no timer.
class Worker {
 public:
  using Executor = boost::asio::io_context::executor_type;
  using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

  // Starts the thread.
  explicit Worker(ServerShared& shared);

  boost::asio::io_context& context() { return context_; }
  // Serves `socket`, which belongs to context(), in plain text when `tls` is null. From any thread.
  void adopt(Socket socket, const Tls* tls);
  // Ends the thread. Call it when no connection is left, and before the destructor.
  void stop();

 private:
  class Connection;
  void sweep();

  ServerShared& shared_;
  std::unordered_set<Connection*> connections_;
  boost::asio::io_context context_{1};
  boost::asio::steady_timer timer_{context_};
  std::jthread thread_;
};

}  // namespace usher::webhook
