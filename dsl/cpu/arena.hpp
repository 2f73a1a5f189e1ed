// Copies the bytes that a record's views point to, so that the record can outlive its input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include <hmr/core/record.hpp>

namespace hmr::detail {

class Arena {
 public:
  [[nodiscard]] const void* copy(const void* data, std::size_t bytes, std::size_t alignment) {
    used_ = (used_ + alignment - 1) / alignment * alignment;
    if (chunks_.empty() || used_ + bytes > chunks_.back().size) add_chunk(bytes);
    std::byte* place = chunks_.back().bytes.get() + used_;
    if (bytes != 0) std::memcpy(place, data, bytes);
    used_ += bytes;
    return place;
  }

  [[nodiscard]] bool holds(const void* data) const {
    for (std::size_t i = chunks_.size(); i-- > 0;) {
      const auto first = reinterpret_cast<std::uintptr_t>(chunks_[i].bytes.get());
      if (reinterpret_cast<std::uintptr_t>(data) - first < chunks_[i].size) return true;
    }
    return false;
  }

  // Discards the contents, and keeps the largest chunk for reuse.
  void reuse() {
    if (chunks_.size() > 1) chunks_.erase(chunks_.begin(), chunks_.end() - 1);
    bytes_ = chunks_.empty() ? 0 : chunks_.back().size;
    used_ = 0;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Chunk {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t size;
  };

  // Chunks grow with the total, so that `holds` has few to look at.
  HMR_COLD void add_chunk(std::size_t at_least) {
    const std::size_t size = at_least + bytes_ / 2 + 1024;
    chunks_.push_back({std::make_unique_for_overwrite<std::byte[]>(size), size});
    bytes_ += size;
    used_ = 0;
  }

  std::vector<Chunk> chunks_;
  std::size_t used_ = 0;
  std::size_t bytes_ = 0;
};

// Afterwards every view in `value` points into `arena`.
template <class T>
void keep_views(T& value, Arena& arena) {
  if constexpr (!kHasViews<T>) {
    return;
  } else if constexpr (View<T>) {
    using Element = typename T::value_type;
    if (arena.holds(value.data())) return;
    const void* copy = arena.copy(value.data(), value.size() * sizeof(Element), alignof(Element));
    value = T(static_cast<const Element*>(copy), value.size());
    if constexpr (kHasViews<Element>) {
      for (const Element& element : value) keep_views(const_cast<Element&>(element), arena);
    }
  } else if constexpr (Container<T> || Array<T>) {
    // The key of a set or map is const, but it stays equal to what it was.
    for (const auto& element : value) {
      keep_views(const_cast<std::remove_cvref_t<decltype(element)>&>(element), arena);
    }
  } else if constexpr (Optional<T>) {
    for_each_index<kAlternatives<T>>([&](auto index) {
      using Held = Alternative<decltype(index)::value, T>;
      const Held* held = detail::alternative<decltype(index)::value>(value);
      if (held != nullptr) keep_views(const_cast<Held&>(*held), arena);
    });
  } else {
    for_each_writable_field(value, [&](auto& field) { keep_views(field, arena); });
  }
}

}  // namespace hmr::detail
