// A value as one run of bytes, with no padding of its own: the form of nested containers inside a
// column, and of captures when ranks compare them or a GPU is given them. Host only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include <hmr/core/hash.hpp>
#include <hmr/core/record.hpp>

namespace hmr::detail {

// Runs start at multiples of this, so that a Span can point straight at one.
inline constexpr std::size_t kWireAlignment = alignof(std::max_align_t);

class WireWriter {
 public:
  void put(const void* data, std::size_t size) {
    if (size != 0) bytes_.append(static_cast<const char*>(data), size);
  }
  void align(std::size_t to) { bytes_.resize((bytes_.size() + to - 1) / to * to); }
  [[nodiscard]] const std::string& bytes() const& { return bytes_; }
  [[nodiscard]] std::string bytes() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Takes the place of a WireWriter where only a hash is wanted.
class WireDigest {
 public:
  void put(const void* data, std::size_t size) {
    hash_ = hash_text(hash_, static_cast<const char*>(data), size);
  }
  void align(std::size_t /*to*/) {}
  [[nodiscard]] std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = kHashSeed;
};

template <class Writer, class T>
void write_wire(Writer& out, const T& value) {
  if constexpr (std::is_same_v<T, long double> && std::is_same_v<Writer, WireDigest>) {
    write_wire(out, static_cast<double>(value));  // the rest of its bytes may be padding
  } else if constexpr (Scalar<T>) {
    out.put(&value, sizeof(T));
  } else if constexpr (Run<T>) {
    using Element = typename T::value_type;
    write_wire(out, std::uint64_t{value.size()});
    out.align(alignof(Element));
    out.put(value.data(), value.size() * sizeof(Element));
  } else if constexpr (Container<T> || Array<T>) {
    if constexpr (Container<T>) write_wire(out, std::uint64_t{value.size()});
    for (const auto& element : value) write_wire(out, element);
  } else if constexpr (Optional<T>) {
    write_wire(out, value.has_value());
    if (value) write_wire(out, *value);
  } else if constexpr (Owning<T>) {
    write_wire(out, value.hmr_records());
  } else {
    detail::for_each(fields_of(value), [&](const auto& field) { write_wire(out, field); });
  }
}

// What a container is filled with: for a map, a pair whose key is not const.
template <class T>
struct Insertable {
  using Type = T;
};
template <class K, class V>
struct Insertable<std::pair<const K, V>> {
  using Type = std::pair<K, V>;
};

// Advances `in`. Views in `value` point into the bytes that were read.
template <class T>
void read_wire(const std::byte*& in, T& value) {
  if constexpr (Scalar<T>) {
    std::memcpy(&value, in, sizeof(T));
    in += sizeof(T);
  } else if constexpr (Run<T>) {
    using Element = typename T::value_type;
    std::uint64_t size = 0;
    read_wire(in, size);
    in += (0 - reinterpret_cast<std::uintptr_t>(in)) % alignof(Element);
    value = make_run<T>(reinterpret_cast<const Element*>(in), size);
    in += size * sizeof(Element);
  } else if constexpr (Container<T>) {
    std::uint64_t size = 0;
    read_wire(in, size);
    value.clear();
    for (; size != 0; --size) {
      auto element = blank<typename Insertable<typename T::value_type>::Type>();
      read_wire(in, element);
      value.insert(value.end(), std::move(element));
    }
  } else if constexpr (Array<T>) {
    for (auto& element : value) read_wire(in, element);
  } else if constexpr (Optional<T>) {
    bool present = false;
    read_wire(in, present);
    value.reset();
    if (present) read_wire(in, value.emplace(blank<typename T::value_type>()));
  } else {
    for_each_writable_field(value, [&](auto& field) { read_wire(in, field); });
  }
}

}  // namespace hmr::detail
