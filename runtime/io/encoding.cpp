#include "io/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <strings.h>

#include <cstdint>
#include <utility>

#include "base/fault.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {
namespace {

class Utf8Converter final : public ByteStream {
 public:
  Utf8Converter(std::unique_ptr<ByteStream> input, const std::string& encoding)
      : input_(std::move(input)),
        encoding_(encoding),
        state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(state_) == -1) {
      throw Error(
          fmt::format("the encoding {} is unknown: iconv --list names them", in_quotes(encoding)));
    }
  }
  ~Utf8Converter() override { iconv_close(state_); }

 private:
  // iconv writes whole characters only, and the reader may ask for half of one.
  std::size_t produce(char* out, std::size_t size) override {
    while (converted_.empty() && convert()) {
    }
    const std::size_t count = converted_.copy(out, size);
    converted_.remove_prefix(count);
    return count;
  }

  // Returns false at the end. Given no input, iconv writes a character that it has held back.
  bool convert() {
    constexpr std::size_t kLongestCharacter = 16;  // with an escape sequence before it
    const std::string_view bytes = input_->peek(kLongestCharacter);
    char* in = const_cast<char*>(bytes.data());
    std::size_t left = bytes.size();
    char* out = room_.chars();
    std::size_t free = room_.size();
    iconv(state_, bytes.empty() ? nullptr : &in, &left, &out, &free);
    converted_ = room_.text().substr(0, room_.size() - free);
    if (!bytes.empty() && left == bytes.size() && converted_.empty()) {
      throw InvalidText("this is not valid " + encoding_);
    }
    input_->skip(bytes.size() - left);
    return !bytes.empty();
  }

  std::unique_ptr<ByteStream> input_;
  std::string encoding_;
  Buffer room_{std::size_t{64} << 10};
  std::string_view converted_;  // in `room_`
  iconv_t state_;
};

}  // namespace

std::string encoding_of(std::string_view head, const std::string& chosen) {
  using namespace std::string_view_literals;
  if (head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return "UTF-16";
  return head.starts_with(kUtf8Mark) || strcasecmp(chosen.c_str(), "UTF-8") == 0 ? "" : chosen;
}

std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> input,
                                    const std::string& encoding) {
  return std::make_unique<Utf8Converter>(std::move(input), encoding);
}

}  // namespace hmr::detail
