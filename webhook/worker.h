#pragma once
#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "webhook/event_loop.h"
#include "webhook/server.h"

// The inside of a Server: what happens to a connection once it is accepted.
namespace usher::webhook {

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

// One thread and its connections. A sweep enforces all their time limits, so a request sets no
// timer. Destroy it when no connection is left.
class Worker {
 public:
  explicit Worker(ServerShared& shared);

  // Serves and closes `socket`, in plain text when `tls` is null. Both are for any thread.
  void adopt(int socket, const Tls* tls);
  void sweep();

 private:
  class Connection;
  void serve(std::span<const int> ready);

  ServerShared& shared_;
  std::unordered_map<int, std::shared_ptr<Connection>> connections_;  // by socket
  std::vector<std::shared_ptr<Connection>> answering_;
  bool holds_answers_ = false;
  std::unique_ptr<char[]> spare_input_;
  EventLoop loop_;
};

}  // namespace usher::webhook
