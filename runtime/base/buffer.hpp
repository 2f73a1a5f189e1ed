#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace hmr::detail {

// Reference-counted bytes that are aligned to a cache line. Copies and slices share them.
class Buffer {
 public:
  static constexpr std::size_t kAlignment = 64;

  Buffer() = default;
  explicit Buffer(std::size_t size);  // not initialized
  static Buffer copy_of(std::string_view bytes);
  // `memory` starts on a cache line.
  static Buffer on_host(std::shared_ptr<std::byte> memory, std::size_t size);
  // The host cannot read such a buffer. It can be sliced, and sent by a CUDA-aware transport.
  static Buffer on_device(std::shared_ptr<std::byte> memory, std::size_t size);

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }
  [[nodiscard]] char* chars() const { return reinterpret_cast<char*>(data()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_on_device() const { return on_device_; }
  [[nodiscard]] std::string_view text() const { return {chars(), size_}; }
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t size) const;

  // Makes the buffer at least `size` bytes long, keeping its first `kept`.
  void grow(std::size_t size, std::size_t kept = 0);

 private:
  std::shared_ptr<std::byte> bytes_;
  std::size_t size_ = 0;
  bool on_device_ = false;
};

}  // namespace hmr::detail
