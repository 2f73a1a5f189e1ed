#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

namespace hmr::simulator {

// The simulated clock, and what is still to happen. Equal times keep their order.
class Events {
 public:
  [[nodiscard]] double now() const { return now_; }

  void at(double time, std::function<void()> action) {
    heap_.push_back({time, next_serial_++, std::move(action)});
    std::ranges::push_heap(heap_, is_later);
  }

  void run() {
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, is_later);
      const Event event = std::move(heap_.back());
      heap_.pop_back();
      now_ = event.time;
      event.action();
    }
  }

 private:
  struct Event {
    double time;
    std::uint64_t serial;
    std::function<void()> action;
  };

  static constexpr auto is_later = [](const Event& a, const Event& b) {
    return std::tie(a.time, a.serial) > std::tie(b.time, b.serial);
  };

  std::vector<Event> heap_;
  std::uint64_t next_serial_ = 0;
  double now_ = 0;
};

}  // namespace hmr::simulator
