// Infers the fields of Parquet files from their footers. Writers declare nearly every column as
// nullable, so a field is optional only if the statistics allow it a null.
#include <fmt/format.h>

#include <algorithm>

#include "formats/fields.hpp"
#include "formats/parquet/footer.hpp"
#include "io/error_context.hpp"
#include "io/input_file.hpp"
#include "struct_printer/inferred_type.hpp"

namespace hmr::detail {
namespace {

using parquet_file::Footer;

std::string chrono_unit(TickPeriod period) { return "std::chrono::" + describe_unit(period); }

// Empty for a type that HMR does not read.
std::string spelling_of(const ColumnarType& type, const parquet_file::Column& leaf) {
  constexpr int kMostDecimalDigits = 18;
  switch (type.kind) {
    case ColumnarType::kBool: return "bool";
    case ColumnarType::kSigned: return type.bytes == 4 ? "int" : "long";
    case ColumnarType::kUnsigned: return type.bytes == 4 ? "unsigned" : "unsigned long";
    case ColumnarType::kFloat: return type.bytes <= 4 ? "float" : "double";
    case ColumnarType::kDecimal:
      if (type.scale > kMostDecimalDigits) return "double";
      return fmt::format("hmr::{}Decimal<{}>",
                         leaf.precision > kMostDecimalDigits + 1 ? "Wide" : "", type.scale);
    case ColumnarType::kDate: return "hmr::Date";
    case ColumnarType::kTimestamp:
      return fmt::format("std::chrono::{}_time<{}>", leaf.is_local_time ? "local" : "sys",
                         chrono_unit(type.period));
    case ColumnarType::kTimeOfDay: return chrono_unit(type.period);
    case ColumnarType::kText: return "hmr::Str";
    default: return {};
  }
}

bool may_have_null(const Footer& footer, const ColumnarType& type) {
  const parquet_file::NodeLevels& node = footer.schema.levels[type.id];
  // A null counts in every leaf within it.
  const auto is_in_all_leaves = [&](const parquet_file::RowGroup& group) {
    const auto chunks =
        std::span(group.chunks).subspan(node.first_leaf, node.end_leaf - node.first_leaf);
    return std::ranges::all_of(chunks,
                               [](const parquet_file::Chunk& chunk) { return chunk.nulls != 0; });
  };
  return type.is_nullable && std::ranges::any_of(footer.groups, is_in_all_leaves);
}

// Of two files' types, the one that holds the values of both. If neither does, the reader says so.
std::string wider_of(const std::string& first, const std::string& second) {
  const std::vector<std::vector<std::string_view>> widenings{
      {"int", "long", "double"},
      {"unsigned", "long"},
      {"unsigned", "unsigned long"},
      {"float", "double"},
      {"milliseconds", "microseconds", "nanoseconds"}};
  for (const auto& widening : widenings) {
    const auto step_of = [&](const std::string& spelling) {
      return std::ranges::find_if(widening, [&](std::string_view step) {
        return spelling == step ||
               (step.ends_with("seconds") && spelling.find(step) != std::string::npos);
      });
    };
    if (step_of(first) < step_of(second) && step_of(second) != widening.end()) return second;
  }
  return first;
}

// The first file decides the shapes. A member that some file lacks is optional.
void add_node(const Footer& footer, const ColumnarType& node, InferredType& type) {
  type.is_optional |= may_have_null(footer, node);
  if (type.instances++ == 0 || (type.kind == InferredType::kScalar && type.spelling.empty())) {
    type.kind = node.kind == ColumnarType::kStruct ? InferredType::kStruct
                : node.kind == ColumnarType::kMap  ? InferredType::kMap
                : node.kind == ColumnarType::kList ? InferredType::kList
                                                   : InferredType::kScalar;
  }
  if (type.kind == InferredType::kScalar && node.children.empty() &&
      (node.kind != ColumnarType::kNull)) {
    const std::string spelling =
        spelling_of(node, footer.schema.leaves[footer.schema.levels[node.id].first_leaf]);
    type.spelling = type.spelling.empty() ? spelling : wider_of(type.spelling, spelling);
  }
  const std::vector<ColumnarType>& children =
      node.kind == ColumnarType::kMap ? node.children.front().children : node.children;
  for (const ColumnarType& child : children) {
    if (child.kind == ColumnarType::kOther && type.kind == InferredType::kStruct) continue;
    const std::string name =
        type.kind == InferredType::kStruct ? child.name : std::to_string(&child - children.data());
    add_node(footer, child, type.member_named(name));
  }
  for (InferredType& member : type.members) member.is_optional |= member.instances < type.instances;
}

}  // namespace

InferredType infer_parquet(const std::string& path) {
  InferredType record;
  for (const InputFile& file : list_input_files({path})) {
    const Footer footer = with_error_context(file.name, [&] { return Footer::read(*file.open()); });
    add_node(footer, footer.schema.root, record);
  }
  return record;
}

}  // namespace hmr::detail
