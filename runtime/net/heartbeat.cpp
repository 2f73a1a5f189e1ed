#include "net/heartbeat.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {

Heartbeat::Heartbeat(Ring ring, Seconds limit)
    : ring_(std::move(ring)), limit_(limit), thread_([this] { run(); }) {}

Heartbeat::~Heartbeat() {
  const std::scoped_lock lock(mutex_);
  is_ending_ = true;
  ends_.notify_one();
}

void Heartbeat::run() {
  const Seconds period = std::min(limit_ / 8, Seconds(0.25));
  Seconds pause = period / 1024;  // between polls for the last beat
  Seconds silence{};
  bool has_sent_last = false;
  bool is_listening = true;
  for (std::unique_lock lock(mutex_); !has_sent_last || is_listening;) {
    if (!has_sent_last) ring_.send(is_ending_ ? kLast : kAlive);
    has_sent_last = is_ending_;
    pause = has_sent_last ? std::min(2 * pause, period) : pause;
    const Seconds wait = has_sent_last ? pause : period;
    // The requested wait counts, and not the elapsed time, since the whole job may have been
    // suspended.
    if (!ends_.wait_for(lock, wait, [&] { return is_ending_ && !has_sent_last; })) silence += wait;
    while (const std::optional<Beat> beat = is_listening ? ring_.receive() : std::nullopt) {
      silence = {};
      is_listening = beat != kLast;
    }
    if (is_listening && silence >= limit_) {
      is_listening = false;
      ring_.on_silence();
    }
  }
}

}  // namespace hmr::detail
