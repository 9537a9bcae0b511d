#pragma once
#include <functional>
#include <utility>

namespace usher::cluster {

// Keeps a handler subscribed. Once it is destroyed the handler is not running and never runs again,
// so declare it after whatever the handler uses. Never destroy it from within that handler.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::function<void()> cancel) : cancel_(std::move(cancel)) {}
  Subscription(Subscription&& other) noexcept : cancel_(std::exchange(other.cancel_, nullptr)) {}
  Subscription& operator=(Subscription&& other) noexcept {
    const Subscription ended(std::exchange(cancel_, std::exchange(other.cancel_, nullptr)));
    return *this;
  }
  ~Subscription() {
    if (cancel_) cancel_();
  }

 private:
  std::function<void()> cancel_;
};

}  // namespace usher::cluster
