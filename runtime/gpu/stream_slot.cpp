#include "gpu/stream_slot.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kLeastStaging = std::size_t{1} << 20;
// One block copies this much in about the time that a launch takes.
constexpr std::uint64_t kMostSegmentBytes = std::uint64_t{128} << 10;
constexpr std::size_t kBytesPerCore = std::size_t{256} << 10;  // long enough to be worth a task

std::size_t total_size(std::span<const HostPart> parts) {
  std::size_t size = 0;
  for (const HostPart& part : parts) size += part.size;
  return size;
}

void copy_shifted(std::byte* to, const std::byte* from, std::size_t size, std::uint64_t shift) {
  if (shift == 0) {
    std::memcpy(to, from, size);
    return;
  }
  const auto* words = reinterpret_cast<const std::uint64_t*>(from);
  std::transform(words, words + size / kWord, reinterpret_cast<std::uint64_t*>(to),
                 [&](std::uint64_t word) { return word + shift; });
}

// Walks through host parts, one window of pinned memory at a time. One core cannot copy as fast as
// the bus, so several share each window.
class PartCursor {
 public:
  PartCursor(std::span<const HostPart> parts, const ParallelFor& in_parallel)
      : parts_(parts), in_parallel_(in_parallel) {}

  // Copies the next bytes of the parts into `window` for an upload, or else out of it.
  void advance(std::span<std::byte> window, bool is_upload) {
    std::vector<std::pair<HostPart, std::byte*>> pieces;
    for (std::size_t done = 0; done < window.size();) {
      const HostPart& part = parts_.front();
      const std::size_t size = std::min({part.size - at_, window.size() - done, kBytesPerCore});
      if (size != 0 && part.data != nullptr) {
        pieces.emplace_back(HostPart{part.data + at_, size, part.shift}, &window[done]);
      }
      done += size;
      at_ += size;
      if (at_ == part.size) {
        parts_ = parts_.subspan(1);
        at_ = 0;
      }
    }
    const auto copy_piece = [&](std::size_t i) {
      const auto& [part, pinned] = pieces[i];
      is_upload ? copy_shifted(pinned, part.data, part.size, part.shift)
                : copy_shifted(part.data, pinned, part.size, 0 - part.shift);
    };
    if (window.size() > kBytesPerCore) return in_parallel_(pieces.size(), copy_piece);
    for (std::size_t i = 0; i < pieces.size(); ++i) copy_piece(i);
  }

 private:
  std::span<const HostPart> parts_;
  const ParallelFor& in_parallel_;
  std::size_t at_ = 0;  // in the first part
};

}  // namespace

Stream& StreamSlot::stream() {
  if (!stream_) stream_ = gpu_.driver.make_stream(gpu_.ordinal);
  return *stream_;
}

void StreamSlot::release(const void* array) {
  std::erase_if(held_, [&](const DeviceMemory& memory) { return memory.get() == array; });
}

void StreamSlot::release_since(std::size_t held, const void* kept) {
  const auto is_released = [&](const DeviceMemory& memory) { return memory.get() != kept; };
  held_.erase(
      std::remove_if(held_.begin() + static_cast<std::ptrdiff_t>(held), held_.end(), is_released),
      held_.end());
}

void StreamSlot::end_task() noexcept {
  try {
    if (stream_) stream_->wait();
  } catch (const GpuError&) {  // NOLINT(bugprone-empty-catch): the next call on this GPU reports it
  }
  staged_ = 0;
  held_.clear();
}

void StreamSlot::Drained::await_resume() const {
  stream_slot->staged_ = 0;
  if (stream_slot->failure_) std::rethrow_exception(std::exchange(stream_slot->failure_, nullptr));
}

bool StreamSlot::poll() {
  try {
    if (!stream().is_idle()) return false;
  } catch (const GpuError&) {
    failure_ = std::current_exception();
  }
  std::exchange(waiting_, nullptr).resume();
  return true;
}

Async<std::span<std::byte>> StreamSlot::take_staging(std::size_t wanted) {
  // The buffer is used in quarters, so that the host fills one while the bus drains another.
  const std::size_t size = std::min(wanted, gpu_.tuning.staging_bytes / 4 / kWord * kWord);
  const std::size_t needed = staged_ + round_up(size, kWord);
  if (needed > staging_.bytes().size()) {
    if (staged_ != 0) co_await drained();
    staging_.reserve(
        std::min(std::bit_ceil(std::max(needed, kLeastStaging)), gpu_.tuning.staging_bytes));
  }
  const std::size_t start = std::exchange(staged_, staged_ + round_up(size, kWord));
  co_return staging_.bytes().subspan(start, size);
}

template <class T>
Async<std::span<const T>> StreamSlot::stage_some(std::span<const T>& items) {
  const std::span<std::byte> window = co_await take_staging(items.size_bytes());
  const std::size_t count = window.size() / sizeof(T);
  std::memcpy(window.data(), items.data(), count * sizeof(T));
  items = items.subspan(count);
  co_return std::span(reinterpret_cast<const T*>(window.data()), count);
}

Async<> StreamSlot::upload(std::byte* to, std::span<const HostPart> parts) {
  PartCursor cursor(parts, gpu_.in_parallel);
  for (std::size_t left = total_size(parts); left != 0;) {
    const std::span<std::byte> window = co_await take_staging(left);
    cursor.advance(window, /*is_upload=*/true);
    stream().copy(to, window.data(), window.size());
    gpu_.traffic.host_to_device_bytes += window.size();
    to += window.size();
    left -= window.size();
  }
}

Async<> StreamSlot::download(const std::byte* from, std::span<const HostPart> parts) {
  PartCursor cursor(parts, gpu_.in_parallel);
  for (std::size_t left = total_size(parts); left != 0;) {
    const std::span<std::byte> window = co_await take_staging(left);
    stream().copy(window.data(), from, window.size());
    co_await drained();
    cursor.advance(window, /*is_upload=*/false);
    gpu_.traffic.device_to_host_bytes += window.size();
    from += window.size();
    left -= window.size();
  }
}

Async<> StreamSlot::copy_segments(std::span<const Segment> segments) {
  std::vector<Segment> pieces;
  for (const auto& [to, from, bytes, shift, step] : segments) {
    for (std::uint64_t at = 0; at < bytes; at += kMostSegmentBytes) {
      pieces.push_back({to + at, from != nullptr ? from + at : nullptr,
                        std::min(bytes - at, kMostSegmentBytes), shift + at / kWord * step, step});
    }
  }
  for (std::span<const Segment> left = pieces; !left.empty();) {
    const std::span<const Segment> staged = co_await stage_some(left);
    run(CopySegments{staged});
  }
}

Async<> StreamSlot::join_lines(std::span<const TextPiece> pieces, std::byte* text,
                               std::uint64_t* offsets) {
  while (!pieces.empty()) {
    const std::span<const TextPiece> staged = co_await stage_some(pieces);
    run(JoinLines{staged, text, offsets});
  }
}

}  // namespace hmr::detail
