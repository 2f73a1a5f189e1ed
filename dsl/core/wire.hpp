// The wire form of a value is one run of bytes without padding. It is used for nested containers
// inside a column, and for captures when ranks compare them or a GPU is given them. Host only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include <hmr/core/hash.hpp>
#include <hmr/core/read.hpp>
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

// Writes a view as its address, so that what is read back points at the same bytes.
class ShallowWireWriter : public WireWriter {};

template <class Writer, class T>
void write_wire(Writer& out, const T& value);

// Never inlined: a stage's flattened loop would hold all of a nested type, once for each variant.
template <class Writer, class T>
__attribute__((noinline)) void write_elements(Writer& out, const T& elements) {
  detail::write_wire(out, std::uint64_t{elements.size()});
  if constexpr (Unordered<T> && std::is_same_v<Writer, WireDigest>) {
    std::uint64_t sum = 0;  // equal tables need not be in the same order
    for (const auto& element : elements) {
      WireDigest one;
      detail::write_wire(one, element);
      sum += one.value();
    }
    detail::write_wire(out, sum);
  } else {
    for (const auto& element : elements) detail::write_wire(out, element);
  }
}

// Whether all of its bytes may be written. Some of a long double's are padding, and would give
// equal values different digests.
template <class T, class Writer>
concept WrittenWhole =
    Scalar<T> && !(std::is_same_v<T, long double> && std::is_same_v<Writer, WireDigest>);

template <class Writer, class T>
void write_wire(Writer& out, const T& value) {
  if constexpr (WrittenWhole<T, Writer> || (View<T> && std::is_same_v<Writer, ShallowWireWriter>)) {
    out.put(&value, sizeof(T));
  } else if constexpr (Scalar<T>) {
    detail::write_wire(out, static_cast<double>(value));
  } else if constexpr (Hooked<T>) {
    detail::write_wire(out, Serializer<T>::save(value));
  } else if constexpr (Run<T> &&
                       requires { requires WrittenWhole<typename T::value_type, Writer>; }) {
    using Element = typename T::value_type;
    detail::write_wire(out, std::uint64_t{value.size()});
    out.align(alignof(Element));
    out.put(value.data(), value.size() * sizeof(Element));
  } else if constexpr (Container<T> || View<T>) {
    detail::write_elements(out, value);
  } else if constexpr (Array<T>) {
    for (const auto& element : value) detail::write_wire(out, element);
  } else if constexpr (Optional<T>) {
    for_each_index<kAlternatives<T>>([&](auto index) {
      const auto* held = detail::alternative<decltype(index)::value>(value);
      detail::write_wire(out, held != nullptr);
      if (held != nullptr) detail::write_wire(out, *held);
    });
  } else if constexpr (Owning<T>) {
    detail::write_wire(out, value.hmr_records());
  } else {
    detail::for_each(detail::fields_of(value),
                     [&](const auto& field) { detail::write_wire(out, field); });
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

// A reader for <hmr/core/read.hpp>. The views that it makes point into the bytes that it reads.
template <bool Shallow = false>
struct WireReader {
  const std::byte* at;

  template <class T>
  static constexpr bool kTakes = Scalar<T> || Run<T> || Container<T>;

  template <class T>
  void take(T& value) {
    if constexpr (Scalar<T> || (Shallow && View<T>)) {
      std::memcpy(&value, at, sizeof(T));
      at += sizeof(T);
    } else if constexpr (Run<T>) {
      using Element = typename T::value_type;
      const auto size = detail::read_new<std::uint64_t>(*this);
      at += (0 - reinterpret_cast<std::uintptr_t>(at)) % alignof(Element);
      value = make_run<T>(reinterpret_cast<const Element*>(at), size);
      at += size * sizeof(Element);
    } else {
      take_elements(value);
    }
  }

  template <class T>
  void skip() {}  // what is absent was not written

 private:
  template <class T>
  __attribute__((noinline)) void take_elements(T& container) {
    using Element = typename Insertable<typename T::value_type>::Type;
    auto size = detail::read_new<std::uint64_t>(*this);
    container.clear();
    if constexpr (requires { container.reserve(size); }) container.reserve(size);
    for (; size != 0; --size) {
      if constexpr (requires { typename T::key_type; }) {
        container.emplace_hint(container.end(), detail::read_new<Element>(*this));
      } else {
        container.push_back(detail::read_new<Element>(*this));
      }
    }
  }
};

// Advances `in`.
template <class T>
void read_wire(const std::byte*& in, T& value) {
  WireReader<> reader{in};
  detail::read_into(reader, value);
  in = reader.at;
}

// A hooked type need not have a copy constructor, and if it has, its copies may share memory.
template <class T>
T copy_of(const T& record) {
  if constexpr (kInAnalysis) {
    return blank<T>();
  } else if constexpr (contents_of<T>().hooked || contents_of<T>().move_only) {
    ShallowWireWriter out;
    detail::write_wire(out, record);
    WireReader<true> in{reinterpret_cast<const std::byte*>(out.bytes().data())};
    return detail::read_new<T>(in);
  } else {
    return record;
  }
}

}  // namespace hmr::detail
