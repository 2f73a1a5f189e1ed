#include "io/decoder_pool.hpp"

#include <algorithm>
#include <exception>

#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

constexpr std::size_t kFullDecoders = 3;  // two passes, and one for a worker that comes late
// A decoder remembers a few splits at least, and at most what a GPU's tasks may have in flight.
constexpr std::uint64_t kFewestLatestChunks = 16;
constexpr std::uint64_t kMostLatestChunks = 1024;

}  // namespace

void read_across_files(DecodingReader& reader, const Buffer& chunk) {
  for (std::size_t filled = 0; filled < chunk.size();) {
    const std::size_t count = reader.read(chunk.chars() + filled, chunk.size() - filled);
    if (count == 0 && !reader.next_file()) {
      throw Error(reader.name() + " has changed while it was being read");
    }
    filled += count;
  }
}

DecoderPool::DecoderPool(std::uint64_t bytes, int workers)
    : most_latest_(std::clamp(bytes / kFullDecoders / kDecodedChunkBytes, kFewestLatestChunks,
                              kMostLatestChunks)),
      most_decoders_(workers + kFullDecoders) {}

std::uint64_t DecoderPool::capacity() const {
  return kFullDecoders * most_latest_ * kDecodedChunkBytes;
}

std::uint64_t DecoderPool::read(const EncodedFile& file, std::uint64_t first, std::uint64_t end,
                                const std::function<void(std::uint64_t, const Buffer&)>& take) {
  std::uint64_t wasted = 0;
  std::unique_lock lock(mutex_);
  auto wanted = wanted_.emplace(file.id, first);
  std::exception_ptr failure;
  try {
    for (std::uint64_t index = first; index < end; ++index) {
      const Buffer chunk = fetch(file, index, lock, wasted);
      wanted_.erase(std::exchange(wanted, wanted_.emplace(file.id, index + 1)));
      changed_.notify_all();
      lock.unlock();
      take(index, chunk);
      lock.lock();
    }
  } catch (...) {
    failure = std::current_exception();
    if (!lock.owns_lock()) lock.lock();
  }
  wanted_.erase(wanted);
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return wasted;
}

Buffer DecoderPool::fetch(const EncodedFile& file, std::uint64_t index,
                          std::unique_lock<std::mutex>& lock, std::uint64_t& wasted) {
  const std::uint64_t start = file.start_for(index);
  while (true) {
    auto nearest = decoders_.end();
    for (auto each = decoders_.begin(); each != decoders_.end(); ++each) {
      if (each->file != file.id || each->next < start) continue;
      if (each->next <= index) {
        if (nearest == decoders_.end() || each->next > nearest->next) nearest = each;
      } else if (each->next - index <= each->latest.size()) {
        return each->latest[each->latest.size() - (each->next - index)];
      }
    }
    if (nearest == decoders_.end()) nearest = decoders_.insert(decoders_.begin(), {file.id, start});

    // A thread that has been held up would have to decode from the start, if its chunk were
    // dropped.
    const bool would_drop_wanted = nearest->latest.size() == most_latest_ &&
                                   wanted_.contains({file.id, nearest->next - most_latest_});
    if (nearest->is_busy || would_drop_wanted) {
      changed_.wait(lock);
    } else {
      if (index - nearest->next >= most_latest_) ++wasted;
      advance(file, nearest, lock);
    }
  }
}

// Decodes one chunk, without the lock.
void DecoderPool::advance(const EncodedFile& file, Decoders::iterator decoder,
                          std::unique_lock<std::mutex>& lock) {
  decoders_.splice(decoders_.begin(), decoders_, decoder);
  decoder->is_busy = true;
  if (decoder->latest.size() == most_latest_) decoder->latest.pop_front();
  close_least_recent();
  lock.unlock();
  try {
    const std::uint64_t left = file.size - decoder->next * kDecodedChunkBytes;
    const Buffer chunk(std::min<std::uint64_t>(left, kDecodedChunkBytes));
    if (!decoder->reader) decoder->reader = file.open_at(decoder->next);
    read_across_files(*decoder->reader, chunk);
    if (left == chunk.size()) decoder->reader.reset();
    lock.lock();
    decoder->latest.push_back(chunk);
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    decoders_.erase(decoder);
    throw;
  }
  ++decoder->next;
  decoder->is_busy = false;
  changed_.notify_all();
}

void DecoderPool::close_least_recent() {
  std::size_t decoders = 0;
  std::size_t chunks = 0;
  decoders_.remove_if([&](const Decoder& each) {
    chunks += each.latest.size();
    const bool fits = ++decoders <= most_decoders_ && chunks <= kFullDecoders * most_latest_;
    return !fits && !each.is_busy;
  });
}

}  // namespace hmr::detail
