// Serializes values for messages and collectives. Host only.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <hmr/core/columns.hpp>
#include <hmr/core/wire.hpp>
#include <hmr/runtime/mail.hpp>

namespace hmr::detail {

// Whether a T is sent as its own bytes, and handled in place.
template <class T>
constexpr bool is_plain_message() {
  static_assert(sizeof(StoredRecord<T>) != 0);  // for hmrc to find
  const Contents contents = contents_of<T>();
  return std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
         alignof(T) <= 64 && !contents.views && !contents.containers && !contents.hooked;
}

// Any other message is its size and then its wire form, padded so that the next one is aligned.
class FrameWriter {
 public:
  // Valid until this thread frames another.
  template <class T>
  static std::string_view frame(const T& message) {
    thread_local FrameWriter writer;
    std::string& bytes = writer.bytes_;
    bytes.assign(sizeof(FrameSize), '\0');
    detail::write_wire(writer, message);
    writer.align(kWireAlignment);
    const auto size = static_cast<FrameSize>(bytes.size());
    std::memcpy(bytes.data(), &size, sizeof(size));
    return bytes;
  }

  void put(const void* data, std::size_t size) {
    if (size != 0) bytes_.append(static_cast<const char*>(data), size);
  }
  void align(std::size_t to) { bytes_.resize((bytes_.size() + to - 1) / to * to); }

 private:
  std::string bytes_;
};

template <class T, class Visit>
void for_each_message(std::span<const std::byte> parcel, const Visit& visit) {
  if constexpr (is_plain_message<T>()) {
    for (const T& message : plain_messages<T>(parcel)) visit(message);
  } else {
    for (FrameSize size = 0; !parcel.empty(); parcel = parcel.subspan(size)) {
      std::memcpy(&size, parcel.data(), sizeof(size));
      WireReader<> in{parcel.data() + sizeof(size)};
      visit(detail::read_new<T>(in));
    }
  }
}

template <class T>
std::string to_wire(const T& value) {
  static_assert(sizeof(StoredRecord<T>) != 0);  // for hmrc to find
  static_assert(!contents_of<T>().views,
                "a collective cannot return a view: use std::string for hmr::Str, and std::vector "
                "for hmr::Span");
  WireWriter out;
  detail::write_wire(out, value);
  return std::move(out).bytes();
}

template <class T>
T from_wire(std::string_view bytes) {
  WireReader<> in{reinterpret_cast<const std::byte*>(bytes.data())};
  return detail::read_new<T>(in);
}

}  // namespace hmr::detail
