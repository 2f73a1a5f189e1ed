#include "base/pack.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace hmr::detail {

// The packed list of sizes comes first. It and each part are padded to the alignment.

Buffer join_buffers(const std::vector<Buffer>& parts) {
  std::vector<std::uint64_t> sizes(parts.size());
  std::ranges::transform(parts, sizes.begin(), &Buffer::size);
  std::vector<Buffer> all{pack(sizes)};
  all.insert(all.end(), parts.begin(), parts.end());

  std::size_t total = 0;
  for (const Buffer& part : all) total += round_up(part.size(), Buffer::kAlignment);
  Buffer joined(total);
  char* out = joined.chars();
  for (const Buffer& part : all) {
    out += part.text().copy(out, part.size());
    out = std::fill_n(out, round_up(part.size(), Buffer::kAlignment) - part.size(), 0);
  }
  return joined;
}

std::vector<Buffer> split_buffers(const Buffer& joined) {
  const auto sizes = unpack<std::vector<std::uint64_t>>(joined);
  std::size_t offset = (sizes.size() + 1) * sizeof(std::uint64_t);
  std::vector<Buffer> parts;
  for (const std::uint64_t size : sizes) {
    offset = round_up(offset, Buffer::kAlignment);
    parts.push_back(joined.slice(offset, size));
    offset += size;
  }
  return parts;
}

}  // namespace hmr::detail
