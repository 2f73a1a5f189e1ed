#include "formats/parquet/footer.hpp"

#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "formats/parquet/thrift.hpp"

namespace hmr::detail::parquet_file {
namespace {

constexpr const char* kSubject = "the footer";
constexpr TickPeriod kDays{86'400, 1};
constexpr TickPeriod kMillis{1, 1000};
constexpr TickPeriod kMicros{1, 1'000'000};
constexpr TickPeriod kNanos{1, 1'000'000'000};

// A node of the schema, which lists its tree in prefix order.
struct SchemaElement {
  enum Repetition : std::uint8_t { kRequired, kOptional, kRepeated };

  Column column{};
  std::int64_t repetition = kRequired;
  std::optional<std::uint64_t> children{};
  bool has_type = false;
  bool is_collection = false;
};

// The older of the two kinds of annotation.
void apply_converted_type(std::int64_t converted, SchemaElement& element) {
  Column& column = element.column;
  const auto set = [&](Annotation annotation, TickPeriod period = {}) {
    column.annotation = annotation;
    column.period = period;
  };
  element.is_collection = converted >= 1 && converted <= 3;  // MAP, MAP_KEY_VALUE and LIST
  column.is_unsigned = converted >= 11 && converted <= 14;   // UINT_8 to UINT_64
  switch (converted) {
    case 0:                                  // UTF8
    case 4:                                  // ENUM
    case 19: return set(Annotation::kText);  // JSON
    case 5: return set(Annotation::kDecimal);
    case 6: return set(Annotation::kDate, kDays);
    case 7: return set(Annotation::kTime, kMillis);
    case 8: return set(Annotation::kTime, kMicros);
    case 9: return set(Annotation::kTimestamp, kMillis);
    case 10: return set(Annotation::kTimestamp, kMicros);
    default:
      return set(converted >= 11 && converted <= 18 ? Annotation::kNone : Annotation::kOther);
  }
}

TickPeriod read_time_unit(ThriftReader& in) {
  TickPeriod period;
  in.for_each_field([&](int field) {
    if (field != 2) return;
    in.for_each_field([&](int unit) {
      period = unit == 1 ? kMillis : unit == 2 ? kMicros : kNanos;
    });
  });
  return period;
}

// The newer kind, which is a union. It comes later, and so overrules the older.
void read_logical_type(ThriftReader& in, SchemaElement& element) {
  Column& column = element.column;
  in.for_each_field([&](int kind) {
    element.is_collection = kind == 2 || kind == 3;  // MAP and LIST
    switch (kind) {
      case 1:                                                 // STRING
      case 4:                                                 // ENUM
      case 12: column.annotation = Annotation::kText; break;  // JSON
      case 5:
        column.annotation = Annotation::kDecimal;
        return in.for_each_field([&](int field) {
          if (field <= 2) (field == 1 ? column.scale : column.precision) = in.integer();
        });
      case 6: return apply_converted_type(kind, element);  // DATE has this number in both
      case 7:
      case 8:
        column.annotation = kind == 7 ? Annotation::kTime : Annotation::kTimestamp;
        column.period = read_time_unit(in);
        break;
      case 10:  // INTEGER
        column.annotation = Annotation::kNone;
        return in.for_each_field([&](int field) {
          if (field == 2) column.is_unsigned = !in.boolean();
        });
      default: column.annotation = Annotation::kOther;
    }
  });
}

SchemaElement read_schema_element(ThriftReader& in) {
  SchemaElement element;
  Column& column = element.column;
  in.for_each_field([&](int field) {
    switch (field) {
      case 1: {
        const std::uint64_t type = in.count();
        if (type > static_cast<std::uint64_t>(PhysicalType::kFixedByteArray))
          throw Damaged(kSubject);
        column.type = static_cast<PhysicalType>(type);
        element.has_type = true;
        if (column.type == PhysicalType::kInt96) column.period = kNanos;
        break;
      }
      case 2: column.fixed_bytes = static_cast<std::uint64_t>(in.integer()); break;
      case 3: element.repetition = in.integer(); break;
      case 4: column.name = in.binary(); break;
      case 5: element.children = in.count(); break;
      case 6: apply_converted_type(in.integer(), element); break;
      case 7: column.scale = in.integer(); break;
      case 8: column.precision = in.integer(); break;
      case 10: read_logical_type(in, element); break;
      default: break;
    }
  });
  return element;
}

// Turns the schema's tree into columns, and lists its leaves.
class SchemaWalk {
 public:
  explicit SchemaWalk(std::span<const SchemaElement> elements) : rest_(elements) {
    add_children(next(), "", 0, 0, false);
  }

  std::vector<Column> columns;
  std::vector<const Column*> leaves;

 private:
  const SchemaElement& next() {
    if (rest_.empty()) throw Damaged(kSubject);
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  // Within a list or a map, only the leaves are listed.
  void add_children(const SchemaElement& parent, const std::string& prefix, int level, int depth,
                    bool is_within_list) {
    constexpr int kDeepest = 200;
    if (depth > kDeepest) throw std::runtime_error("its schema is nested over 200 deep");
    for (std::uint64_t left = parent.children.value_or(0); left != 0; --left) {
      const SchemaElement& element = next();
      const bool is_leaf = element.has_type && element.children.value_or(0) == 0;
      const bool is_list = element.is_collection || element.repetition == SchemaElement::kRepeated;
      const int own_level = level + (element.repetition != SchemaElement::kRequired ? 1 : 0);
      const std::string name = is_within_list ? "" : prefix + element.column.name;
      const std::size_t first_leaf = leaves.size();
      if (is_leaf) {
        leaves.push_back(&element.column);
      } else {
        add_children(element, name + ".", own_level, depth + 1, is_within_list || is_list);
      }
      if (is_within_list || !(is_leaf || is_list)) continue;
      if (first_leaf == leaves.size()) throw Damaged(kSubject);
      Column& column = columns.emplace_back(*leaves[first_leaf]);
      column.name = name;
      column.leaf = first_leaf;
      column.is_nested = is_list;
      column.max_definition_level = own_level;
    }
  }

  std::span<const SchemaElement> rest_;
};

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

RowGroup read_row_group(ThriftReader& in, std::span<const Column* const> leaves) {
  RowGroup group;
  group.chunks.reserve(leaves.size());
  in.for_each_field([&](int field) {
    if (field == 3) group.rows = in.count();
    if (field != 1) return;
    in.for_each_element([&] {
      if (group.chunks.size() == leaves.size()) throw Damaged(kSubject);
      group.chunks.push_back(read_chunk(in, *leaves[group.chunks.size()]));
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
  std::uint32_t length = 0;
  std::memcpy(&length, end.data(), sizeof(length));
  if (length > size - end.size() - kMagic.size()) throw Damaged(kSubject);
  Buffer bytes(length);
  file.read_at(size - end.size() - length, bytes.data(), length);
  return bytes;
}

}  // namespace

Footer Footer::read(const ReadableFile& file) {
  Footer footer{read_footer_bytes(file)};
  ThriftReader in(footer.bytes.text(), kSubject);
  std::vector<SchemaElement> elements;
  std::vector<const Column*> leaves;
  bool has_column_orders = false;
  std::string_view writer;
  in.for_each_field([&](int field) {
    if (field == 2 && elements.empty()) {
      in.for_each_element([&] { elements.push_back(read_schema_element(in)); });
      SchemaWalk walk(elements);
      footer.columns = std::move(walk.columns);
      leaves = std::move(walk.leaves);
    } else if (field == 4) {
      if (elements.empty()) throw Damaged(kSubject);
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
  if (elements.empty()) throw Damaged(kSubject);

  // Only a file that states its columns' orders gives a meaning to the newer bounds. Arrow before
  // version 4, which had this name, compared decimals in byte arrays wrongly.
  const bool misorders_decimals = writer.starts_with("parquet-cpp version");
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const bool is_decimal = leaves[leaf]->annotation == Annotation::kDecimal;
    if (has_signed_order(*leaves[leaf]) ||
        (has_column_orders && !(is_decimal && misorders_decimals)))
      continue;
    for (RowGroup& group : footer.groups) group.chunks[leaf].least = group.chunks[leaf].most = {};
  }
  return footer;
}

}  // namespace hmr::detail::parquet_file
