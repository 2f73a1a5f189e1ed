#include "formats/parquet/schema.hpp"

#include <fmt/format.h>

#include <optional>
#include <span>
#include <utility>

#include <hmr/abi/spelling.hpp>

#include "formats/fields.hpp"

namespace hmr::detail::parquet_file {
namespace {

constexpr const char* kSchemaSubject = "the footer";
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
  bool is_map = false;
};

// Applies a ConvertedType, which is the older of Parquet's two kinds of annotation.
void apply_converted_type(std::int64_t converted, SchemaElement& element) {
  Column& column = element.column;
  const auto set = [&](Annotation annotation, TickPeriod period = {}) {
    column.annotation = annotation;
    column.period = period;
  };
  element.is_collection = converted >= 1 && converted <= 3;  // MAP, MAP_KEY_VALUE and LIST
  element.is_map = converted == 1 || converted == 2;
  column.is_unsigned = converted >= 11 && converted <= 14;  // UINT_8 to UINT_64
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

void read_time_type(ThriftReader& in, Column& column) {
  column.period = {};
  in.for_each_field([&](int field) {
    if (field == 1) column.is_local_time = !in.boolean();
    if (field != 2) return;
    in.for_each_field([&](int unit) {
      column.period = unit == 1 ? kMillis : unit == 2 ? kMicros : kNanos;
    });
  });
}

// Reads a LogicalType, the newer kind of annotation. It comes later in the element, and so
// overrides the ConvertedType.
void read_logical_type(ThriftReader& in, SchemaElement& element) {
  Column& column = element.column;
  in.for_each_field([&](int kind) {
    element.is_collection = kind == 2 || kind == 3;  // MAP and LIST
    element.is_map = kind == 2;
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
        read_time_type(in, column);
        break;
      case 10:  // INTEGER
        column.annotation = Annotation::kNone;
        return in.for_each_field([&](int field) {
          if (field == 2) column.is_unsigned = !in.boolean();
        });
      case 11: column.annotation = Annotation::kNull; break;  // UNKNOWN
      case 15: column.annotation = Annotation::kFloat16; break;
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
          throw Damaged(kSchemaSubject);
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

ColumnarType type_of_leaf(const Column& leaf) {
  using Type = ColumnarType;
  if (leaf.annotation == Annotation::kNull) return {.kind = Type::kNull};
  const bool is_bytes =
      leaf.type == PhysicalType::kByteArray || leaf.type == PhysicalType::kFixedByteArray;
  const bool is_short = leaf.type == PhysicalType::kInt32 || leaf.type == PhysicalType::kFloat;
  const auto bytes =
      static_cast<std::uint8_t>(is_bytes || leaf.type == PhysicalType::kInt96 ? sizeof(Int128)
                                : is_short                                    ? 4
                                                                              : 8);
  const bool is_integer = leaf.type == PhysicalType::kInt32 || leaf.type == PhysicalType::kInt64;
  if (leaf.annotation == Annotation::kDecimal) {
    const bool is_text = is_bytes && leaf.precision > kMostWideDigits;
    if ((!is_bytes && !is_integer) || leaf.scale < 0 ||
        leaf.scale > (is_text ? kMostDigits : kMostWideDigits))
      return {};
    return {.kind = is_text ? Type::kText : Type::kDecimal,
            .bytes = bytes,
            .scale = static_cast<int>(leaf.scale)};
  }
  if (leaf.annotation == Annotation::kFloat16) {
    const bool is_half = leaf.type == PhysicalType::kFixedByteArray && leaf.fixed_bytes == 2;
    return {.kind = is_half ? Type::kFloat : Type::kOther, .bytes = 2};
  }
  if (is_bytes) return {.kind = Type::kText};
  if (leaf.type == PhysicalType::kBoolean) return {.kind = Type::kBool, .bytes = 1};
  if (leaf.type == PhysicalType::kInt96)
    return {.kind = Type::kTimestamp, .bytes = bytes, .period = kNanos};
  if (!is_integer) return {.kind = Type::kFloat, .bytes = bytes};
  if (leaf.annotation == Annotation::kNone)
    return {.kind = leaf.is_unsigned ? Type::kUnsigned : Type::kSigned, .bytes = bytes};
  if (leaf.period.num == 0) return {};
  return {.kind = leaf.annotation == Annotation::kDate   ? Type::kDate
                  : leaf.annotation == Annotation::kTime ? Type::kTimeOfDay
                                                         : Type::kTimestamp,
          .bytes = bytes,
          .period = leaf.period,
          .is_utc = leaf.annotation == Annotation::kTimestamp && !leaf.is_local_time};
}

// Turns the elements, which list a tree in prefix order, into a ColumnarType.
class SchemaWalk {
 public:
  SchemaWalk(std::span<const SchemaElement> elements, FileSchema& schema)
      : rest_(elements), schema_(schema) {}

  ColumnarType root() { return as_declared(next(), {}, 0); }

 private:
  const SchemaElement& next() {
    if (rest_.empty()) throw Damaged(kSchemaSubject);
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  static bool is_leaf(const SchemaElement& element) {
    return element.has_type && element.children.value_or(0) == 0;
  }

  static NodeLevels within_list(const NodeLevels& list) {
    return {list.repetition + 1, list.defined + 1, list.defined + 1};
  }

  // `add_children()` returns the node's type, and may add leaves.
  template <class AddChildren>
  ColumnarType add_node(const SchemaElement& element, NodeLevels levels,
                        const AddChildren& add_children) {
    levels.first_leaf = schema_.leaves.size();
    ColumnarType type = add_children();
    levels.end_leaf = schema_.leaves.size();
    if (type.is_sequence() && levels.first_leaf == levels.end_leaf) throw Damaged(kSchemaSubject);
    type.name = element.column.name;
    type.id = schema_.levels.size();
    schema_.levels.push_back(levels);
    return type;
  }

  // A member of a struct, or the element in a list's wrapper. If it is repeated, it is a list by
  // itself.
  ColumnarType member(const SchemaElement& element, NodeLevels levels, int depth) {
    if (element.repetition == SchemaElement::kRepeated) {
      return add_node(element, levels, [&] {
        ColumnarType list{.kind = ColumnarType::kList};
        list.children.push_back(value(element, within_list(levels), depth));
        return list;
      });
    }
    const bool is_nullable = element.repetition != SchemaElement::kRequired;
    levels.defined += is_nullable ? 1 : 0;
    ColumnarType type = value(element, levels, depth);
    type.is_nullable = is_nullable;
    return type;
  }

  ColumnarType value(const SchemaElement& element, const NodeLevels& levels, int depth) {
    if (depth > kDeepestNesting)
      throw std::runtime_error(fmt::format("its schema is nested over {} deep", kDeepestNesting));
    const bool is_collection = element.is_collection && element.children == 1 && !rest_.empty() &&
                               rest_.front().repetition == SchemaElement::kRepeated;
    if (!is_collection) return as_declared(element, levels, depth);
    return add_node(element, levels, [&] {
      // The repeated group is only a wrapper of the element, except in the forms of older writers.
      const SchemaElement& repeated = next();
      const std::string& name = repeated.column.name;
      const bool is_wrapper = repeated.children == 1 && name != "array" &&
                              name != element.column.name + "_tuple" && !rest_.empty() &&
                              rest_.front().repetition != SchemaElement::kRepeated;
      ColumnarType list{.kind = element.is_map && repeated.children == 2 ? ColumnarType::kMap
                                                                         : ColumnarType::kList};
      list.children.push_back(is_wrapper ? member(next(), within_list(levels), depth + 2)
                                         : value(repeated, within_list(levels), depth + 1));
      return list;
    });
  }

  // A leaf or a struct.
  ColumnarType as_declared(const SchemaElement& element, const NodeLevels& levels, int depth) {
    return add_node(element, levels, [&] {
      if (depth != 0 && is_leaf(element)) {
        Column& leaf = schema_.leaves.emplace_back(element.column);
        leaf.leaf = schema_.leaves.size() - 1;
        leaf.max_definition_level = levels.defined;
        leaf.max_repetition_level = levels.repetition;
        return type_of_leaf(leaf);
      }
      ColumnarType type{.kind = ColumnarType::kStruct};
      for (std::uint64_t left = element.children.value_or(0); left != 0; --left)
        type.children.push_back(member(next(), levels, depth + 1));
      return type;
    });
  }

  std::span<const SchemaElement> rest_;
  FileSchema& schema_;
};

}  // namespace

FileSchema FileSchema::read(ThriftReader& in) {
  std::vector<SchemaElement> elements;
  in.for_each_element([&] { elements.push_back(read_schema_element(in)); });
  FileSchema schema;
  schema.root = SchemaWalk(elements, schema).root();
  for_each_column(schema.root, [&](const std::string& name, const ColumnPath& path) {
    const NodeLevels& levels = schema.levels[path.back()->id];
    Column& column = schema.columns.emplace_back(schema.leaves[levels.first_leaf]);
    column.name = name;
    column.path = path;
    column.is_nested = path.back()->is_sequence();
    column.max_definition_level = levels.defined;
  });
  return schema;
}

}  // namespace hmr::detail::parquet_file
