#include "io/decoding_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include "base/fault.hpp"
#include "io/compression.hpp"
#include "io/encoding.hpp"
#include "io/path_pattern.hpp"

namespace hmr::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kTarHeaderBytes = 512;  // no other format takes more to recognize
constexpr int kMostLayers = 8;                // a file can be made to decompress to itself

constexpr auto kSignatures = std::to_array<std::pair<std::string_view, const char*>>({
    {"\x1f\x8b", "gzip"},
    {"\x28\xb5\x2f\xfd", "zstd"},
    {"\3757zXZ", "xz"},
    {"\x5d\0\0"sv, "lzma"},
    {"\x04\x22\x4d\x18", "lz4"},
    {"\x02\x21\x4c\x18", "lz4"},
    {"PK\3\4", "zip"},
    {"PK\5\6", "zip"},
});

struct OtherFormat {
  std::string_view signature;
  std::string_view suffix;  // for a format that has no signature
  const char* description;
};

// These are refused, because their bytes would otherwise be read as lines of text.
constexpr std::array<OtherFormat, 14> kOtherFormats{{
    {"7z\xbc\xaf\x27\x1c", "", "a 7z archive"},
    {"Rar!\x1a\x07", "", "a RAR archive"},
    {"\x1f\x9d", "", "compressed with compress"},
    {"LZIP\1", "", "compressed with lzip"},
    {"\x89LZO", "", "compressed with lzop"},
    {"\xff\6\0\0sNaPpY"sv, "", "compressed with Snappy"},
    {"\x78\x9c", "", "compressed with zlib"},
    {"PAR1\x15", "", "a Parquet file"},
    {"Obj\1", "", "an Avro file"},
    {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "", "an Office document"},
    {"", ".br", "compressed with Brotli"},
    {"", ".snappy", "compressed with Snappy"},
    {"", ".deflate", "compressed with zlib"},
    {"\0"sv, ".lz4", "compressed with Hadoop's kind of LZ4"},
}};

// The oldest kind of tar has no signature, but every kind has a checksum of its header.
bool is_tar_header(std::string_view head) {
  constexpr std::size_t kChecksumAt = 148;
  constexpr std::size_t kChecksumBytes = 8;
  if (head.size() < kTarHeaderBytes || head[kTarHeaderBytes - 1] != '\0') return false;
  if (head.substr(257, 5) == "ustar") return true;
  unsigned sum = 0;
  for (std::size_t i = 0; i < kTarHeaderBytes; ++i) {
    const bool is_checksum = i >= kChecksumAt && i < kChecksumAt + kChecksumBytes;
    sum += is_checksum ? ' ' : static_cast<unsigned char>(head[i]);
  }
  std::string_view digits = head.substr(kChecksumAt, kChecksumBytes);
  while (digits.starts_with(' ')) digits.remove_prefix(1);
  unsigned stated = 0;
  std::from_chars(digits.begin(), digits.end(), stated, 8);
  return stated == sum;
}

// The name of the compression or archive that starts with `head`, or an empty one.
std::string_view layer_of(std::string_view head) {
  for (const auto& [signature, layer] : kSignatures) {
    if (head.starts_with(signature)) return layer;
  }
  // pzstd starts with a frame that decoders skip.
  if (head.size() >= 4 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18") {
    return "zstd";
  }
  // Text may start with these letters too, so the mark of the first block or of the end must
  // follow.
  if (head.starts_with("BZh") && head.size() >= 10 &&
      (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\x17\x72\x45\x38\x50\x90")) {
    return "bzip2";
  }
  return is_tar_header(head) ? "tar" : "";
}

[[noreturn]] void refuse_format(const std::string& name, std::string_view description) {
  throw Error(fmt::format("{} is {}: give it as plain text, gzip or zstd", name, description));
}

// A file's suffix describes only its outermost layer, so it is ignored once a layer is decoded.
void refuse_other_formats(std::string_view head, const std::string& name, bool is_decoded) {
  for (const auto& [signature, suffix, description] : kOtherFormats) {
    const bool fits_name = suffix.empty() || (!is_decoded && name.ends_with(suffix));
    if (!head.empty() && head.starts_with(signature) && fits_name) refuse_format(name, description);
  }
}

// An archive hides the same names as a folder does. macOS also adds a folder of attributes to the
// archives that it makes.
bool is_hidden_member(const std::filesystem::path& path) {
  return std::ranges::any_of(path, [](const std::string& part) {
    return (part.starts_with('.') && part != "." && part != "..") || part == "__MACOSX" ||
           is_job_metadata(part);
  });
}

// Excel's and LibreOffice's files are zip archives of XML.
bool shows_office_document(const std::string& member) {
  return member == "[Content_Types].xml" || member == "mimetype";
}

}  // namespace

bool needs_decoding(const InputFile& file, const DecodeOptions& options) {
  if (!options.is_enabled || (!options.is_text && !has_compressed_suffix(file.name))) return false;
  const std::string head = file.head(kTarHeaderBytes);
  if (!layer_of(head).empty()) return true;
  refuse_other_formats(head, file.name, false);
  return options.is_text && !head.empty() && !encoding_of(head, options.encoding).empty();
}

std::optional<std::string> DecodingReader::next_file() {
  stream_.reset();
  if (!std::exchange(has_begun_, true)) {
    open(stream_of(file_), file_.name, 0);
    if (stream_) return file_.name;
  }
  while (!archives_.empty()) {
    std::optional<Archive::Member> member = archives_.back().members->next();
    if (!member) {
      archives_.pop_back();
      continue;
    }
    if (shows_office_document(member->path)) {
      refuse_format(archives_.back().name, "a workbook or another Office document");
    }
    const std::filesystem::path path = std::filesystem::path(member->path).lexically_normal();
    if (is_hidden_member(path)) continue;
    std::string name = archives_.back().name + "/" + path.relative_path().native();
    if (member->is_link) throw Error(name + " is a link: extract the archive, and read its folder");
    open(std::move(member->contents), name, archives_.back().depth);
    if (stream_) return name;
  }
  return std::nullopt;
}

// Sets `stream_`, or else adds an archive.
void DecodingReader::open(std::unique_ptr<ByteStream> stream, const std::string& name, int depth) {
  bool is_decoded = false;
  // Binary records may start with a short signature by accident. So unless the name says that they
  // are compressed, only a tar header counts as a layer.
  for (bool is_sure = options_.is_text || has_compressed_suffix(name);;
       is_sure = options_.is_text) {
    const std::string_view layer = layer_of(stream->peek(kTarHeaderBytes));
    if (layer.empty() || (!is_sure && layer != "tar")) break;
    if (++depth > kMostLayers) {
      throw Error(fmt::format("{} is packed more than {} times over", name, kMostLayers));
    }
    if (layer == "zip" && depth > 1) refuse_format(name, "a zip archive within another file");
    if (layer == "tar" || layer == "zip") {
      archives_.push_back(
          {name, depth, layer == "tar" ? open_tar(std::move(stream), name) : open_zip(file_)});
      return;
    }
    stream = layer == "gzip"   ? gzip_decoder(std::move(stream), name)
             : layer == "zstd" ? zstd_decoder(std::move(stream), name)
                               : filter_decoder(layer, std::move(stream), name);
    is_decoded = true;
  }
  if (options_.is_text) refuse_other_formats(stream->peek(kTarHeaderBytes), name, is_decoded);
  const std::string encoding =
      options_.is_text ? encoding_of(stream->peek(4), options_.encoding) : "";
  stream_ = encoding.empty() ? std::move(stream) : as_utf8(std::move(stream), encoding);
}

std::unique_ptr<DecodingReader> DecodingReader::copy() const {
  std::unique_ptr<ByteStream> stream = stream_ && archives_.empty() ? stream_->copy() : nullptr;
  if (!stream) return nullptr;
  auto reader = std::make_unique<DecodingReader>(file_, options_);
  reader->has_begun_ = true;
  reader->stream_ = std::move(stream);
  return reader;
}

std::string DecodingReader::read_text(std::size_t size) {
  std::string text;
  while (stream_ && text.size() < size) {
    const std::string_view piece = stream_->peek(1).substr(0, size - text.size());
    if (piece.empty()) break;
    text += piece;
    stream_->skip(piece.size());
  }
  return text;
}

std::string decoded_head(const std::string& path, std::size_t bytes) try {
  DecodingReader reader(list_input_files({path}).front(), {});
  reader.next_file();
  return reader.read_text(bytes);
} catch (const InvalidText& error) {
  throw Error(fmt::format("{}: {}", path, error.what()));
}

}  // namespace hmr::detail
