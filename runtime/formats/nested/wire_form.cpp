#include "formats/nested/wire_form.hpp"

namespace hmr::detail {

void copy_value(const ValueType& type, WireCursor& in, WireBuffer& out) {
  if (type.kind <= ValueType::kRun) return put_flat(out, type, in.take_flat(type));
  std::uint64_t times = 1;
  if (type.kind == ValueType::kOptional) {
    times = in.take_flag() ? 1 : 0;
    out.put_flag(times != 0);
  } else if (type.kind == ValueType::kList || type.kind == ValueType::kMap) {
    times = in.take_length(type);
    if (type.has_count()) out.put_count(times);
  }
  for (; times != 0; --times) {
    for (const ValueType::Member& member : type.members) copy_value(member.type(), in, out);
  }
}

std::optional<std::string_view> MapKeys::find_repeated(const WireBuffer& buffer) {
  if (keys_.size() < 2) return std::nullopt;
  const auto bytes_of = [&](const auto& key) {
    return buffer.text().substr(key.first, key.second);
  };
  if (keys_.size() > 2) std::ranges::sort(keys_, {}, bytes_of);
  const auto repeated = std::ranges::adjacent_find(keys_, {}, bytes_of);
  return repeated != keys_.end() ? std::optional(bytes_of(*repeated)) : std::nullopt;
}

}  // namespace hmr::detail
