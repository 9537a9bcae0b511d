#pragma once
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include <sys/epoll.h>

namespace usher::webhook {

// A thread that waits for sockets and runs tasks. A socket is announced for as long as it is ready,
// and stays watched from one request to the next. With Asio, each wait costs one more system call.
class EventLoop {
 public:
  enum class Interest : std::uint32_t { kNothing = 0, kInput = EPOLLIN, kRoom = EPOLLOUT };

  using OnReady = std::function<void(std::span<const int> sockets)>;

  // Starts the thread. Throws std::system_error when the process has no file descriptors left.
  explicit EventLoop(OnReady on_ready);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  // Ends the thread, after the tasks that have been posted.
  ~EventLoop();

  // False when the kernel has no room to watch it.
  bool watch(int socket, Interest before, Interest now) const;
  // From any thread. The sockets that are ready get a turn first.
  void post(std::function<void()> task);
  bool is_this_thread() const { return thread_.get_id() == std::this_thread::get_id(); }

 private:
  void run();
  void run_tasks();

  const OnReady on_ready_;
  const int poller_;
  const int bell_;  // readable while there are tasks
  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace usher::webhook
