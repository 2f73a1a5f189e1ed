#include "gpu/capture_cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace hmr::detail {

namespace {
// This is more than one round of a loop captures. The captures of earlier rounds are mostly stale.
constexpr std::size_t kMostEntries = 64;
}  // namespace

// The hash has 128 bits, so that the host need not keep a copy to rule out a collision.
CaptureCache::Key CaptureCache::key_of(std::uint64_t type, std::string_view wire) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(wire.data(), wire.size(), type);
  return {hash.low64, hash.high64};
}

DeviceMemory CaptureCache::find(Key key) {
  const auto found =
      std::ranges::find(entries_, key, [](const auto& entry) { return entry.first; });
  if (found == entries_.end()) return nullptr;
  std::shared_ptr<Resident> copy = std::move(found->second);
  entries_.erase(found);
  DeviceMemory memory = copy->use();
  if (memory) add(key, std::move(copy));
  return memory;
}

void CaptureCache::add(Key key, std::shared_ptr<Resident> copy) {
  if (entries_.size() == kMostEntries) entries_.pop_front();
  entries_.emplace_back(key, std::move(copy));
}

}  // namespace hmr::detail
