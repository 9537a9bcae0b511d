#include "webhook/event_loop.h"

#include <array>
#include <cerrno>
#include <system_error>

#include <sys/eventfd.h>
#include <unistd.h>

namespace usher::webhook {

EventLoop::EventLoop(OnReady on_ready)
    : on_ready_(std::move(on_ready)),
      poller_(::epoll_create1(EPOLL_CLOEXEC)),
      bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (poller_ < 0 || bell_ < 0 || !watch(bell_, Interest::kNothing, Interest::kInput))
    throw std::system_error(errno, std::system_category(), "cannot wait for connections");
  thread_ = std::thread([this] { run(); });
}

EventLoop::~EventLoop() {
  post([this] { ended_ = true; });
  thread_.join();
  ::close(bell_);
  ::close(poller_);
}

// A socket of no interest is taken out, since a peer's reset is announced whatever was asked.
bool EventLoop::watch(int socket, Interest before, Interest now) const {
  if (before == now) return true;
  epoll_event event{.events = static_cast<std::uint32_t>(now), .data = {.fd = socket}};
  const int change = before == Interest::kNothing ? EPOLL_CTL_ADD
                     : now == Interest::kNothing  ? EPOLL_CTL_DEL
                                                  : EPOLL_CTL_MOD;
  return ::epoll_ctl(poller_, change, socket, &event) == 0;
}

void EventLoop::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  if (tasks_.empty()) ::eventfd_write(bell_, 1);
  tasks_.push_back(std::move(task));
}

void EventLoop::run() {
  std::array<epoll_event, 128> events{};
  std::vector<int> sockets;
  while (!ended_) {
    const int count = ::epoll_wait(poller_, events.data(), events.size(), -1);
    sockets.clear();
    for (int i = 0; i < count; ++i) {
      if (const int ready = events[i].data.fd; ready != bell_) sockets.push_back(ready);
    }
    on_ready_(sockets);
    if (std::ssize(sockets) < count) run_tasks();
  }
}

void EventLoop::run_tasks() {
  std::vector<std::function<void()>> due;
  {
    const std::scoped_lock lock(mutex_);
    eventfd_t rings = 0;
    ::eventfd_read(bell_, &rings);
    due.swap(tasks_);
  }
  for (const auto& task : due) task();
}

}  // namespace usher::webhook
