// Host code that rebuilds a stage's captures, from their wire form, as the kernels see them. A
// closure is never copied as bytes: where the host has a vector or a string, this side has a view.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <hmr/cuda/enter_kernel.cuh>

namespace hmr::detail {

// Memory for a T that no constructor has run on. The slice may have left all of them out.
template <class T>
struct Zeroed {
  alignas(T) std::byte bytes[sizeof(T)]{};
  T& operator*() { return *reinterpret_cast<T*>(bytes); }
};

// The mirror of write_wire. A view that is not inside another gets a block of the heap, which also
// takes what the views inside it point at. It notes where all those pointers lie, so that a kernel
// can move a block into shared memory.
class CaptureReader {
 public:
  // All that it is given to read lies within `stage`.
  CaptureReader(std::string_view wire, CaptureHeap& heap, const std::byte* stage,
                StageArgument& argument)
      : wire_(wire), heap_(heap), argument_(argument), object_{stage, 0} {}

  [[nodiscard]] bool has_read_all() const { return at_ == wire_.size(); }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_const_v<T>) {
      read(const_cast<std::remove_const_t<T>&>(value));
    } else if constexpr (Scalar<T>) {
      take(&value, sizeof(T));
    } else if constexpr (DeviceView<T>) {
      using Element = typename T::value_type;
      const std::uint64_t size = read_size();
      const std::uint32_t position = position_of_pointer(value);
      if (block_) block_->pointers.push_back(position);
      const std::byte* elements = block_ ? lay_out<Element>(size) : place<Element>(size, position);
      value = T(reinterpret_cast<const Element*>(elements), size);
    } else if constexpr (kIsText<T>) {
      const std::uint64_t size = read_size();
      if (fits(size)) value = T(wire_.data() + at_, size);
      at_ += size;
    } else if constexpr (Array<T>) {
      for (auto& element : value) read(element);
    } else if constexpr (Optional<T>) {
      read_alternatives(value, std::make_index_sequence<kAlternatives<T>>());
    } else {
      detail::apply_to([&](const auto&... fields) { (read(fields), ...); }, fields_of(value));
    }
  }

 private:
  struct Block {
    std::byte* host;  // null while it is only measured
    std::byte* device;
    std::size_t used = 0;
    std::vector<std::uint32_t> pointers{};  // their positions
  };

  // What is being read, and the position that it will have in its block or in the stage.
  struct Object {
    const std::byte* start;
    std::size_t position;
  };

  // Every view is a pointer and a size, in one order or the other.
  template <DeviceView T>
  std::uint32_t position_of_pointer(const T& view) const {
    const typename T::value_type* const none = nullptr;
    const bool comes_first = std::bit_cast<std::array<std::uint64_t, 2>>(T(none, 1))[0] == 0;
    return static_cast<std::uint32_t>(reinterpret_cast<const std::byte*>(&view) - object_.start +
                                      object_.position + (comes_first ? 0 : sizeof(std::size_t)));
  }

  template <class T, std::size_t... I>
  void read_alternatives(T& value, std::index_sequence<I...> /*indices*/) {
    (read_alternative<I>(value), ...);
  }

  template <std::size_t I, class T>
  void read_alternative(T& value) {
    bool present = false;
    read(present);
    if (!present) return;
    Zeroed<Alternative<I, T>> zeroed;
    if constexpr (kIsA<T, std::variant>) {
      read(value.template emplace<I>(*zeroed));
    } else {
      read(value.emplace(*zeroed));
    }
  }

  [[nodiscard]] bool fits(std::size_t bytes) const {
    return at_ <= wire_.size() && bytes <= wire_.size() - at_;
  }

  void take(void* to, std::size_t bytes) {
    if (to != nullptr && fits(bytes)) std::memcpy(to, wire_.data() + at_, bytes);
    at_ += bytes;
  }

  std::uint64_t read_size() {
    std::uint64_t size = 0;
    read(size);
    return size;
  }

  template <class Element>
  const std::byte* lay_out(std::uint64_t size) {
    const std::size_t start = aligned(block_->used, alignof(Element));
    constexpr bool kEndsInZero = std::is_same_v<Element, char>;  // for c_str()
    block_->used = start + size * sizeof(Element) + (kEndsInZero ? 1 : 0);
    std::byte* const host = block_->host == nullptr ? nullptr : block_->host + start;
    if constexpr (Scalar<Element>) {
      at_ = aligned(at_, alignof(Element));
      take(host, size * sizeof(Element));
      if (kEndsInZero && host != nullptr) host[size] = std::byte{0};
    } else {
      for (std::uint64_t i = 0; i < size && fits(0); ++i) {
        Zeroed<Element> element;
        const Object outer = std::exchange(object_, {element.bytes, start + i * sizeof(Element)});
        read(*element);
        object_ = outer;
        if (host != nullptr)
          std::memcpy(host + i * sizeof(Element), element.bytes, sizeof(Element));
      }
    }
    return host == nullptr ? nullptr : block_->device + start;
  }

  template <class Element>
  const std::byte* place(std::uint64_t size, std::uint32_t pointer_at) {
    const std::size_t start = at_;
    const auto lay_out_in = [&](Block block) {
      at_ = start;
      block_ = &block;
      lay_out<Element>(size);
      block_ = nullptr;
      if (!block.pointers.empty()) block.used = aligned(block.used, sizeof(std::uint32_t));
      return block;
    };
    const Block measured = lay_out_in({nullptr, nullptr});
    if (!fits(0)) return nullptr;
    const std::size_t content = Scalar<Element> ? at_ - size * sizeof(Element) : start;  // unpadded
    const std::size_t bytes = measured.used + measured.pointers.size() * sizeof(std::uint32_t);
    const std::byte* const address =
        heap_.place(type_number<Element>(), wire_.substr(content, at_ - content), bytes,
                    [&](std::byte* host, std::byte* device) {
                      lay_out_in({host, device});
                      std::ranges::copy(measured.pointers,
                                        reinterpret_cast<std::uint32_t*>(host + measured.used));
                    });
    if (bytes != 0 && bytes <= UINT32_MAX && argument_.block_count < argument_.blocks.size()) {
      argument_.blocks[argument_.block_count++] = {
          address, static_cast<std::uint32_t>(measured.used), pointer_at,
          static_cast<std::uint32_t>(measured.pointers.size())};
    }
    return address;
  }

  template <class T>
  static std::uint64_t type_number() {
    static char unique;
    return Scalar<T> && !std::is_same_v<T, char> ? 0 : reinterpret_cast<std::uintptr_t>(&unique);
  }

  static std::size_t aligned(std::size_t offset, std::size_t to) {
    return (offset + to - 1) / to * to;
  }

  std::string_view wire_;
  CaptureHeap& heap_;
  StageArgument& argument_;
  Object object_;
  std::size_t at_ = 0;
  Block* block_ = nullptr;
};

template <class Stage>
bool lay_out_stage(std::string_view wire, CaptureHeap& heap, StageArgument& argument) {
  const auto stage = std::make_unique<Zeroed<Stage>>();
  CaptureReader reader(wire, heap, stage->bytes, argument);
  const auto read = [&](auto& part) { reader.read(part); };
  for_each_argument(**stage, read, read);
  if constexpr (requires { (**stage).sink.size; }) argument.sums = (**stage).sink.size;

  if constexpr (Held<Stage>::kInline) {
    std::memcpy(argument.bytes.data(), stage->bytes, sizeof(Stage));
  } else {
    const std::string_view image(reinterpret_cast<const char*>(stage->bytes), sizeof(Stage));
    const std::byte* address = heap.place(0, image, image.size(), [&](std::byte* host, std::byte*) {
      std::memcpy(host, image.data(), image.size());
    });
    std::memcpy(argument.bytes.data(), &address, sizeof(address));
  }
  return reader.has_read_all();
}

}  // namespace hmr::detail
