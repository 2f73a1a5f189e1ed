#include "formats/parquet/footer.hpp"

#include <array>
#include <span>
#include <utility>

#include "formats/parquet/thrift.hpp"

namespace hmr::detail::parquet_file {
namespace {

constexpr const char* kSubject = "the footer";
// The older pair of bounds was compared as signed values, whatever the type.
void read_statistics(ThriftReader& in, Chunk& chunk, bool trusts_older) {
  in.for_each_field([&](int field) {
    if (field == 3) {
      if (const std::int64_t nulls = in.integer(); nulls >= 0) chunk.nulls = nulls;
    }
    if (field == 5 || (field == 1 && trusts_older)) chunk.most = in.binary();
    if (field == 6 || (field == 2 && trusts_older)) chunk.least = in.binary();
  });
}

bool has_signed_order(const Column& leaf) {
  return !leaf.is_unsigned && leaf.type != PhysicalType::kByteArray &&
         leaf.type != PhysicalType::kFixedByteArray;
}

Chunk read_chunk(ThriftReader& in, const Column& leaf) {
  Chunk chunk;
  const auto read_metadata = [&](int field) {
    switch (field) {
      case 4: chunk.codec = in.integer(); break;
      case 5: chunk.values = in.count(); break;
      case 6: chunk.decompressed_bytes = in.count(); break;
      case 7: chunk.bytes = in.count(); break;
      case 9: chunk.start = in.count(); break;
      case 11:  // the dictionary; some writers give zero if there is none
        if (const std::int64_t start = in.integer(); start > 0 && std::cmp_less(start, chunk.start))
          chunk.start = start;
        break;
      case 12: read_statistics(in, chunk, has_signed_order(leaf)); break;
      default: break;
    }
  };
  in.for_each_field([&](int field) {
    if (field == 1 && !in.binary().empty())
      throw std::runtime_error("its columns are in other files");
    if (field == 3) in.for_each_field(read_metadata);
    if (field == 8) throw std::runtime_error("it is encrypted");
  });
  return chunk;
}

RowGroup read_row_group(ThriftReader& in, std::span<const Column> leaves) {
  RowGroup group;
  group.chunks.reserve(leaves.size());
  in.for_each_field([&](int field) {
    if (field == 3) group.rows = in.count();
    if (field != 1) return;
    in.for_each_element([&] {
      if (group.chunks.size() == leaves.size()) throw Damaged(kSubject);
      group.chunks.push_back(read_chunk(in, leaves[group.chunks.size()]));
    });
  });
  if (group.chunks.size() != leaves.size()) throw Damaged(kSubject);
  if (group.rows >= UINT32_MAX)
    throw std::runtime_error("a row group must have fewer than 2^32 rows");
  return group;
}

// A file ends with its footer, the footer's length and the magic bytes.
Buffer read_footer_bytes(const ReadableFile& file) {
  const std::uint64_t size = file.status().size;
  std::array<char, 8> end{};
  if (size >= kMagic.size() + end.size()) file.read_at(size - end.size(), end.data(), end.size());
  const std::string_view magic(&end[4], kMagic.size());
  if (magic == "PARE") throw std::runtime_error("it is encrypted");
  if (magic != kMagic) throw std::runtime_error("it is not a Parquet file, or it is cut short");
  const auto length = load_unaligned<std::uint32_t>(end.data());
  if (length > size - end.size() - kMagic.size()) throw Damaged(kSubject);
  Buffer bytes(length);
  file.read_at(size - end.size() - length, bytes.data(), length);
  return bytes;
}

}  // namespace

Footer Footer::read(const ReadableFile& file) {
  Footer footer{read_footer_bytes(file)};
  ThriftReader in(footer.bytes.text(), kSubject);
  const std::vector<Column>& leaves = footer.schema.leaves;
  const auto has_schema = [&] { return !footer.schema.levels.empty(); };
  bool has_column_orders = false;
  std::string_view writer;
  in.for_each_field([&](int field) {
    if (field == 2 && !has_schema()) {
      footer.schema = FileSchema::read(in);
    } else if (field == 4) {
      if (!has_schema()) throw Damaged(kSubject);
      in.for_each_element([&] { footer.groups.push_back(read_row_group(in, leaves)); });
    } else if (field == 5) {
      in.for_each_element([&] {
        bool is_schema = false;
        in.for_each_field([&](int part) {
          if (part == 1) is_schema = in.binary() == "ARROW:schema";
          if (part == 2 && is_schema) footer.arrow_schema = in.binary();
        });
      });
    } else if (field == 6) {
      writer = in.binary();
    }
    has_column_orders |= field == 7;
  });
  if (!has_schema()) throw Damaged(kSubject);

  // Only a file that states its columns' orders gives a meaning to the newer bounds. Arrow before
  // version 4, which had this name, compared decimals in byte arrays wrongly.
  const bool misorders_decimals = writer.starts_with("parquet-cpp version");
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const bool is_decimal = leaves[leaf].annotation == Annotation::kDecimal;
    if (has_signed_order(leaves[leaf]) ||
        (has_column_orders && !(is_decimal && misorders_decimals)))
      continue;
    for (RowGroup& group : footer.groups) group.chunks[leaf].least = group.chunks[leaf].most = {};
  }
  return footer;
}

}  // namespace hmr::detail::parquet_file
