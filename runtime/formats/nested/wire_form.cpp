#include "formats/nested/wire_form.hpp"

#include <string>
#include <unordered_set>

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

void drop_repeated_elements(const ValueType& set, std::size_t place, WireBuffer& out) {
  const ValueType& element = set.members[0].type();
  WireCursor in(out.text().substr(place));
  std::vector<std::string> elements(in.take_length(set));
  if (elements.size() < 2) return;
  // Equal elements have equal bytes only where each starts at a cell's alignment.
  WireBuffer aligned;
  for (std::string& bytes : elements) {
    aligned.clear();
    copy_value(element, in, aligned);
    bytes = aligned.text();
  }
  out.truncate(place);
  out.put_count(0);
  std::unordered_set<std::string_view> seen;
  for (const std::string& bytes : elements) {
    if (!seen.insert(bytes).second) continue;
    aligned.clear();
    aligned.put(bytes);
    WireCursor one(aligned.text());
    copy_value(element, one, out);
  }
  out.set_count(place, seen.size());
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
