#include "formats/binary/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "base/fault.hpp"
#include "formats/fields.hpp"
#include "formats/number_rows.hpp"
#include "formats/output_format.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = std::size_t{64} << 10;

[[noreturn]] void refuse(const InputFile& file, std::string_view why) {
  throw Error(fmt::format("{}: {}", file.name, why));
}

// The header is a Python dict such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2)}.
std::string_view text_after_key(const InputFile& file, std::string_view header,
                                std::string_view key) {
  const std::size_t value = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (value == std::string_view::npos) refuse(file, fmt::format("the .npy header has no {}", key));
  return header.substr(value);
}

void read_type(const InputFile& file, std::string_view text, NpyLayout& layout) {
  const std::string_view type = text.substr(1, text.find(text.front(), 1) - 1);
  constexpr std::string_view kKnown = " f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1 ";
  if (type.size() != 3 || kKnown.find(fmt::format(" {} ", type.substr(1))) == std::string::npos) {
    refuse(file, fmt::format("the element type {} is not supported: save integers, float32 or "
                             "float64",
                             in_quotes(type)));
  }
  layout.big_endian = type[0] == '>';
  layout.kind = type[1] == 'f'   ? ElementKind::kFloat
                : type[1] == 'i' ? ElementKind::kSigned
                                 : ElementKind::kUnsigned;
  layout.element_bytes = static_cast<std::uint8_t>(type[2] - '0');
}

void read_shape(const InputFile& file, std::string_view text, NpyLayout& layout) {
  text = text.substr(0, text.find(')'));
  std::vector<std::uint64_t> shape;
  for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(text.begin() + at, text.end(), shape.emplace_back());
    if (error != std::errc{}) refuse(file, "the .npy header has a damaged shape");
    at = end - text.begin();
  }
  if (shape.empty() || shape.size() > 2) {
    refuse(file, fmt::format("the array has {} dimensions, but a table has 1 or 2", shape.size()));
  }
  layout.rows = shape[0];
  layout.width = shape.size() == 2 ? shape[1] : 1;
  if (layout.width == 0 && layout.rows != 0) refuse(file, "the array's rows are empty");
}

// The header has the shape, and so is written again at the end.
class NpyWriter final : public PieceWriter {
 public:
  NpyWriter(WritableFile& file, Schema schema) : file_(file), schema_(schema) {
    if (!file.is_seekable()) {
      throw Error("write_npy needs a file of its own, since the array's shape is known last");
    }
    file_.write(header());
  }

  void add(const Buffer& piece) override {
    const Batch batch = Batch::decode(schema_, piece);
    const std::uint64_t numbers = batch.rows() * width_of_rows(batch, width_, "write_npy");
    file_.write({reinterpret_cast<const char*>(batch.values(0)),
                 numbers * schema_.columns[0].element_bytes});
    rows_ += batch.rows();
  }

  void finish() override { file_.write_at(0, header()); }

 private:
  [[nodiscard]] std::string header() const {
    using namespace std::string_view_literals;
    constexpr std::string_view kStart =
        "\x93NUMPY\x01\x00\x76\x00"sv;  // version 1; 118 bytes follow
    const ColumnType type = schema_.columns[0];
    const std::string width =
        type.elements == 1
            ? ""
            : fmt::format(" {}", width_.value_or(type.is_variable() ? 0 : type.elements));
    const std::string text =
        fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},{}), }}",
                    type.element_bytes == 1 ? '|' : '<', "iufb"[static_cast<int>(type.kind)],
                    type.element_bytes, rows_, width);
    return fmt::format("{}{:<117}\n", kStart, text);
  }

  WritableFile& file_;
  Schema schema_;
  std::uint64_t rows_ = 0;
  std::optional<std::uint64_t> width_;
};

class NpyFormat final : public OutputFormat {
 public:
  explicit NpyFormat(Schema schema) : schema_(schema) {}
  [[nodiscard]] const char* extension() const override { return "npy"; }
  [[nodiscard]] bool is_concatenated() const override { return false; }
  [[nodiscard]] std::unique_ptr<PieceWriter> start(WritableFile& file) const override {
    return std::make_unique<NpyWriter>(file, schema_);
  }

 private:
  Schema schema_;
};

}  // namespace

bool is_npy(const InputFile& file) { return file.head(kMagic.size()) == kMagic; }

NpyLayout inspect_npy(const InputFile& file) {
  const std::string head = file.head(kLongestHeader);
  const auto byte = [&](std::size_t at) -> std::uint64_t {
    if (at >= head.size()) refuse(file, "the .npy header is cut short");
    return static_cast<unsigned char>(head[at]);
  };
  const std::uint64_t version = byte(6);
  if (version < 1 || version > 3) refuse(file, fmt::format(".npy version {} is unknown", version));
  const std::size_t header_start = version == 1 ? 10 : 12;
  std::uint64_t header_size = 0;
  for (std::size_t at = header_start; at-- > 8;) header_size = header_size << 8 | byte(at);
  byte(header_start + header_size - 1);

  const auto header = std::string_view(head).substr(header_start, header_size);
  NpyLayout layout{.start = header_start + header_size};
  read_type(file, text_after_key(file, header, "descr"), layout);
  read_shape(file, text_after_key(file, header, "shape"), layout);
  layout.by_column = text_after_key(file, header, "fortran_order").starts_with("True");

  const std::uint64_t data_bytes = file.size - layout.start;
  std::uint64_t expected = 0;
  if (__builtin_mul_overflow(layout.rows, layout.width, &expected) ||
      __builtin_mul_overflow(expected, layout.element_bytes, &expected) || expected != data_bytes) {
    refuse(file, fmt::format("the header promises {} x {} numbers of {} bytes, but {} bytes follow",
                             layout.rows, layout.width, layout.element_bytes, data_bytes));
  }
  return layout;
}

void load_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                   std::uint64_t rows, std::byte* out) {
  const auto opened = file.open();
  const std::size_t element = layout.element_bytes;
  if (layout.by_column) {
    for (std::uint64_t column = 0; column < layout.width; ++column) {
      opened->read_at(layout.start + (column * layout.rows + first_row) * element,
                      out + column * rows * element, rows * element);
    }
  } else {
    opened->read_at(layout.start + first_row * layout.row_bytes(), out, rows * layout.row_bytes());
  }
  if (!layout.big_endian) return;
  for (std::size_t at = 0; at < rows * layout.row_bytes(); at += element) {
    std::reverse(out + at, out + at + element);
  }
}

Batch read_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                    std::uint64_t rows, Schema schema, Buffer& scratch) {
  Batch batch = make_number_rows(schema, rows, layout.width);
  if (layout.has_rows_of(schema)) {
    load_npy_rows(file, layout, first_row, rows, batch.values(0));
    return batch;
  }

  scratch.grow(rows * layout.row_bytes());
  load_npy_rows(file, layout, first_row, rows, scratch.data());
  const std::uint64_t converted = convert_numbers(
      {scratch.data(), {layout.kind, layout.element_bytes, 1}, layout.width, layout.by_column},
      batch);
  if (converted != rows) {
    refuse(file, fmt::format("row {} has a number that does not fit {}", first_row + converted + 1,
                             describe_type(schema.columns[0])));
  }
  return batch;
}

std::unique_ptr<OutputFormat> npy_format(const Writing& writing) {
  return std::make_unique<NpyFormat>(writing.record.schema);
}

}  // namespace hmr::detail
