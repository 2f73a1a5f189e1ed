#include "io/byte_stream.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hmr::detail {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(InputFile file, std::uint64_t offset) : file_(std::move(file)), offset_(offset) {}

  [[nodiscard]] std::unique_ptr<ByteStream> copy() const override {
    return stream_of(file_, offset_ - peeked_bytes());
  }

 private:
  std::size_t produce(char* out, std::size_t size) override {
    if (offset_ >= file_.size) return 0;
    if (!opened_) opened_ = file_.open();
    const std::size_t count = std::min<std::uint64_t>(size, file_.size - offset_);
    opened_->read_at(offset_, out, count);
    offset_ += count;
    return count;
  }

  InputFile file_;
  std::shared_ptr<const ReadableFile> opened_;
  std::uint64_t offset_;
};

}  // namespace

std::size_t ByteStream::read(char* out, std::size_t size) {
  if (peeked_.empty()) return produce(out, size);
  const std::size_t count = peeked_.copy(out, size);
  skip(count);
  return count;
}

std::string_view ByteStream::peek(std::size_t size) {
  constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
  if (peeked_.size() >= size) return peeked_;
  if (!peeked_.empty()) std::memmove(buffer_.data(), peeked_.data(), peeked_.size());
  buffer_.grow(std::max(size, kBufferBytes), peeked_.size());
  peeked_ = buffer_.text().substr(0, peeked_.size());
  for (std::size_t count = 1; peeked_.size() < size && count != 0;) {
    count = produce(buffer_.chars() + peeked_.size(), buffer_.size() - peeked_.size());
    peeked_ = buffer_.text().substr(0, peeked_.size() + count);
  }
  return peeked_;
}

std::unique_ptr<ByteStream> stream_of(const InputFile& file, std::uint64_t offset) {
  return std::make_unique<FileStream>(file, offset);
}

}  // namespace hmr::detail
