#include "net/heartbeat.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace hmr::detail {
namespace {

void beat_and_listen(const std::stop_token& stop, const Heartbeat::Ring& ring,
                     Heartbeat::Seconds limit) {
  using Seconds = Heartbeat::Seconds;
  const Seconds period = std::min(limit / 8, Seconds(0.25));
  Seconds pause = period / 1024;  // between polls for the last beat
  Seconds silence{};
  bool has_sent_last = false;
  bool is_listening = true;
  std::mutex mutex;
  std::condition_variable_any sleeper;  // only the request to stop wakes it
  for (std::unique_lock lock(mutex); !has_sent_last || is_listening;) {
    if (!has_sent_last) {
      has_sent_last = stop.stop_requested();
      ring.send(has_sent_last ? Heartbeat::kLast : Heartbeat::kAlive);
    }
    pause = has_sent_last ? std::min(2 * pause, period) : pause;
    const Seconds wait = has_sent_last ? pause : period;
    const std::stop_token interruption = has_sent_last ? std::stop_token() : stop;
    sleeper.wait_for(lock, interruption, wait, [] { return false; });
    // The requested wait counts, and not the elapsed time, since the whole job may have been
    // suspended.
    if (!interruption.stop_requested()) silence += wait;
    while (const auto beat = is_listening ? ring.receive() : std::nullopt) {
      silence = {};
      is_listening = beat != Heartbeat::kLast;
    }
    if (is_listening && silence >= limit) {
      is_listening = false;
      ring.on_silence();
    }
  }
}

}  // namespace

Heartbeat::Heartbeat(Ring ring, Seconds limit) : thread_(beat_and_listen, std::move(ring), limit) {}

}  // namespace hmr::detail
