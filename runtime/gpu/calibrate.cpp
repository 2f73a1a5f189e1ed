#include "gpu/calibrate.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/seconds_since.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kFewestProbeBytes = std::size_t{4} << 10;
constexpr std::size_t kMostProbeBytes = std::size_t{16} << 20;
constexpr double kLongEnough = 1e-3;  // so that the launch overhead is negligible
constexpr int kRepeats = 3;

// Returns the best of a few runs, since noise can only make a run slower.
template <class Enqueue>
double seconds_for(Stream& stream, const Enqueue& enqueue) {
  double best = 0;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    stream.wait();
    best = repeat == 0 ? seconds_since(start) : std::min(best, seconds_since(start));
  }
  return best;
}

// The size grows until the time can be trusted, so that a slow device is not kept long.
template <class Enqueue>
double bytes_per_second(Stream& stream, std::size_t most, const Enqueue& enqueue) {
  const double idle = seconds_for(stream, [&] { enqueue(kWord); });
  for (std::size_t bytes = std::min(kFewestProbeBytes, most);; bytes = std::min(8 * bytes, most)) {
    const double seconds = seconds_for(stream, [&] { enqueue(bytes); });
    if (seconds >= kLongEnough + idle || bytes == most) {
      return static_cast<double>(bytes) / std::max(seconds - idle, seconds / 2);
    }
  }
}

}  // namespace

GpuRates calibrate(StreamSlot& stream_slot, std::chrono::steady_clock::time_point start) {
  Gpu& gpu = stream_slot.gpu();
  Stream& stream = stream_slot.stream();
  const std::size_t most =
      round_up(std::clamp(gpu.pool->budget() / 16, kWord, kMostProbeBytes), kWord);
  const DeviceMemory device = gpu.pool->allocate(most);
  auto* const words = reinterpret_cast<std::uint64_t*>(device.get());
  stream.clear(words, most);
  stream.run(IncrementWords{words, 1});
  stream.wait();

  GpuRates rates{.start = seconds_since(start)};
  PinnedBuffer buffer(gpu.driver);
  std::byte* const pinned = buffer.reserve(most).data();
  std::memset(pinned, 0, most);
  // A task waits at least twice: for its status, and for its output.
  rates.task = 2 * seconds_for(stream, [&] {
                 stream.clear(words, kWord);
                 stream.run(IncrementWords{words, 1});
                 stream.copy(pinned, words, kWord);
               });
  rates.bus =
      bytes_per_second(stream, most, [&](std::size_t bytes) { stream.copy(words, pinned, bytes); });
  // This kernel reads and writes each word, whereas a stage may only read.
  rates.kernel = 2 * bytes_per_second(stream, most, [&](std::size_t bytes) {
                   stream.run(IncrementWords{words, bytes / kWord});
                 });
  return rates;
}

}  // namespace hmr::detail
