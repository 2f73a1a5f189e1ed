#include "io/compression.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <new>
#include <utility>

#include "base/check.hpp"
#include "base/fault.hpp"

namespace hmr::detail {
namespace {

// zlib counts in 32 bits, so it gets no more than this at a time.
constexpr std::size_t kMostZlibBytes = std::size_t{1} << 30;
constexpr int kGzipWindowBits = MAX_WBITS + 16;  // the 16 selects gzip's header and trailer

// A file is a sequence of members, as `cat` leaves them, and must end where a member does.
class MemberDecoder : public ByteStream {
 protected:
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    bool ends_member;
  };

  MemberDecoder(std::unique_ptr<ByteStream> input, std::string name, bool is_in_member = false)
      : input_(std::move(input)), name_(std::move(name)), is_in_member_(is_in_member) {}

  virtual Step decode(std::string_view in, char* out, std::size_t size) = 0;
  // Returns false at the end of the file.
  virtual bool begin_member() { return !input_->peek(1).empty(); }

  std::unique_ptr<ByteStream> input_;
  std::string name_;
  bool is_in_member_;

 private:
  std::size_t produce(char* out, std::size_t size) final {
    while (is_in_member_ || begin_member()) {
      const std::string_view in = input_->peek(1);
      const auto [consumed, produced, ends_member] = decode(in, out, size);
      input_->skip(consumed);
      is_in_member_ = !ends_member;
      if (produced != 0) return produced;
      if (in.empty() && is_in_member_) {
        throw Error(name_ + " is cut short: its compressed stream does not end");
      }
    }
    return 0;
  }
};

class GzipDecoder final : public MemberDecoder {
 public:
  GzipDecoder(std::unique_ptr<ByteStream> input, const std::string& name)
      : MemberDecoder(std::move(input), name) {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(std::unique_ptr<ByteStream> input, const GzipDecoder& original)
      : MemberDecoder(std::move(input), original.name_, original.is_in_member_),
        is_bgzf_(original.is_bgzf_) {
    // inflateCopy only reads its source, but does not declare it const.
    auto* source = const_cast<z_stream*>(&original.stream_);
    if (inflateCopy(&stream_, source) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  [[nodiscard]] std::unique_ptr<ByteStream> copy() const override {
    std::unique_ptr<ByteStream> input = peeked_bytes() == 0 ? input_->copy() : nullptr;
    return input ? std::make_unique<GzipDecoder>(std::move(input), *this) : nullptr;
  }

 private:
  Step decode(std::string_view in, char* out, std::size_t size) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = size = std::min(size, kMostZlibBytes);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw Error(fmt::format("{} is damaged: gzip says {}", name_,
                              stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    return {in.size() - stream_.avail_in, size - stream_.avail_out, status == Z_STREAM_END};
  }

  bool begin_member() override {
    using namespace std::string_view_literals;
    const std::string_view head = input_->peek(16);
    if (head.empty() || head.front() == '\0') {
      end_file();
      return false;
    }
    // A BGZF block is a member whose header has an extra field with the subfield BC.
    is_bgzf_ = head.size() >= 16 && (head[3] & 4) != 0 && head.substr(12, 4) == "BC\2\0"sv;
    inflateReset(&stream_);
    return true;
  }

  // Zeros may pad the last member, as they do on a tape.
  void end_file() {
    for (std::string_view rest; !(rest = input_->peek(1)).empty(); input_->skip(rest.size())) {
      if (rest.find_first_not_of('\0') != std::string_view::npos) {
        throw Error(name_ + " is damaged: it has zeros where a gzip member should begin");
      }
    }
    if (is_bgzf_ && stream_.total_out != 0) {
      throw Error(name_ + " is cut short: it lacks the empty block that ends a BGZF file");
    }
  }

  z_stream stream_{};
  bool is_bgzf_ = false;  // of the latest member
};

class ZstdDecoder final : public MemberDecoder {
 public:
  ZstdDecoder(std::unique_ptr<ByteStream> input, const std::string& name)
      : MemberDecoder(std::move(input), name) {
    if (!context_) throw std::bad_alloc();
    // The window may be as large as `zstd --long` can make it.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  Step decode(std::string_view in, char* out, std::size_t size) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out, size, 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_isError(status) != 0) {
      throw Error(fmt::format("{} is damaged: zstd says {}", name_, ZSTD_getErrorName(status)));
    }
    return {source.pos, target.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

Buffer gzip_member(std::string_view bytes) {
  constexpr int kDefaultMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, kDefaultMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  const Buffer out(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  int status = Z_OK;
  while (status == Z_OK) {
    const std::size_t left = bytes.size() - stream.total_in;
    stream.avail_in = std::min(left, kMostZlibBytes);
    stream.avail_out = std::min(out.size() - stream.total_out, kMostZlibBytes);
    status = deflate(&stream, left == stream.avail_in ? Z_FINISH : Z_NO_FLUSH);
  }
  check(status == Z_STREAM_END, "a gzip member fits zlib's bound");
  return Buffer::copy_of(out.text().substr(0, stream.total_out));
}

Buffer zstd_frame(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const Buffer out(ZSTD_compressBound(bytes.size()));
  const std::size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error(fmt::format("zstd: {}", ZSTD_getErrorName(size)));
  return Buffer::copy_of(out.text().substr(0, size));
}

// The result is in lower case. The name of a folder may end with a slash.
std::string last_suffix(const std::string& path) {
  std::string suffix =
      std::filesystem::path(path.substr(0, path.find_last_not_of('/') + 1)).extension();
  for (char& c : suffix) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return suffix;
}

Compression compression_named(const std::string& suffix) {
  if (suffix == ".gz" || suffix == ".gzip") return Compression::kGzip;
  return suffix == ".zst" || suffix == ".zstd" ? Compression::kZstd : Compression::kNone;
}

bool is_unwritable_suffix(const std::string& suffix) {
  constexpr std::array kSuffixes{".7z",  ".bgz", ".br",   ".bz2", ".lz",  ".lz4", ".lzma", ".lzo",
                                 ".rar", ".tar", ".tbz2", ".tgz", ".txz", ".xz",  ".zip"};
  return std::ranges::find(kSuffixes, suffix) != kSuffixes.end();
}

}  // namespace

std::unique_ptr<ByteStream> gzip_decoder(std::unique_ptr<ByteStream> input,
                                         const std::string& name) {
  return std::make_unique<GzipDecoder>(std::move(input), name);
}

std::unique_ptr<ByteStream> zstd_decoder(std::unique_ptr<ByteStream> input,
                                         const std::string& name) {
  return std::make_unique<ZstdDecoder>(std::move(input), name);
}

bool decompress_zstd(std::string_view frames, void* out, std::size_t size) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), out, size, frames.data(), frames.size()) == size;
}

std::uint32_t crc32_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

Buffer compressed(Compression compression, std::string_view bytes) {
  if (compression == Compression::kNone) return Buffer::copy_of(bytes);
  return compression == Compression::kGzip ? gzip_member(bytes) : zstd_frame(bytes);
}

Compression compression_of_output(const std::string& path) {
  const Compression compression = compression_named(last_suffix(path));
  const std::string rest =
      compression == Compression::kNone ? path : path.substr(0, path.rfind('.'));
  if (const std::string suffix = last_suffix(rest); is_unwritable_suffix(suffix)) {
    throw Error(fmt::format(
        "cannot write {}: HMR writes no {} files; end the name with .gz or .zst", path, suffix));
  }
  return compression;
}

std::string_view suffix_of(Compression compression) {
  if (compression == Compression::kNone) return "";
  return compression == Compression::kGzip ? ".gz" : ".zst";
}

bool has_compressed_suffix(const std::string& path) {
  const std::string suffix = last_suffix(path);
  return compression_named(suffix) != Compression::kNone || is_unwritable_suffix(suffix);
}

}  // namespace hmr::detail
