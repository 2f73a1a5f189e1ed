#include "formats/nested/column_assembler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

[[noreturn]] void refuse_type(const std::string& path, const ColumnarType& column,
                              std::string_view wanted) {
  throw std::runtime_error(fmt::format("{} is {}, but its field needs {}", in_quotes(path),
                                       describe_type(column), wanted));
}

// The element of a run.
const ValueType& run_element() {
  static const ValueType element{ValueType::kScalar};
  return element;
}

struct RepeatedKey {};

}  // namespace

// An error within a value. As it unwinds, each parent sets `index` to its own and extends the path.
struct ColumnAssembler::BadPart {
  std::size_t index;
  std::string path;
  std::string why;
};

ColumnAssembler::ColumnAssembler(const Field& field, const std::string& name,
                                 const ColumnarType& column, ColumnarSource& source)
    : field_(field), source_(source), root_(bind(field.value, &column, name, name)) {
  root_.optionals += field.is_optional() ? 1 : 0;
}

ColumnAssembler::Node ColumnAssembler::bind(const ValueType& wrapped, const ColumnarType* column,
                                            const std::string& name, const std::string& path) {
  Node node{&wrapped, 0, name, column};
  for (; node.kind() == ValueType::kOptional; ++node.optionals)
    node.type = &node.type->members[0].type();
  if (column == nullptr || column->kind == ColumnarType::kNull) return node;
  const ValueType& type = *node.type;
  const bool is_top = &wrapped == &field_.value;
  // An enum over char is a number here.
  ScalarType scalar = type.scalar;
  if (type.kind != ValueType::kText && scalar.column.kind == ElementKind::kChar)
    scalar.column.kind = ElementKind::kUnsigned;
  if (type.kind == ValueType::kScalar || type.kind == ValueType::kText) {
    node.cast = cast_for(*column, scalar, path, is_top);
  } else if (type.kind == ValueType::kStruct || type.kind == ValueType::kTuple) {
    bind_members(node, path);
  } else if (!column->is_sequence()) {
    refuse_type(path, *column, type.kind == ValueType::kMap ? "a map" : "a list");
  } else if (const ColumnarType& element = column->children.front(); type.kind == ValueType::kRun) {
    node.children.push_back(
        {&run_element(), 0, "", &element, cast_for(element, scalar, path + "[]", is_top)});
  } else if (type.kind == ValueType::kList) {
    node.children.push_back(bind(type.members[0].type(), &element, "", path + "[]"));
  } else {
    if (element.kind != ColumnarType::kStruct || element.children.size() != 2)
      refuse_type(path, *column, "a map");
    Node& entries = node.children.emplace_back(Node{nullptr, 0, "", &element});
    for (const ValueType::Member& part : type.members) {
      entries.children.push_back(bind(part.type(), &element.children[entries.children.size()],
                                      part.name, path + "[]." + part.name));
    }
  }
  return node;
}

// A nested time cannot be read as a plain number, since the reader checks only for top-level
// columns that all files have the same unit.
ScalarCast ColumnAssembler::cast_for(const ColumnarType& column, const ScalarType& scalar,
                                     const std::string& path, bool is_top) const {
  ColumnarType from = column;
  if (scalar.period.num != 0 && column.kind == ColumnarType::kSigned &&
      column.bytes == sizeof(std::int64_t)) {
    from.period = source_.duration_unit(column);
    if (from.period.num != 0) from.kind = ColumnarType::kDuration;
  }
  const bool loses_unit = from.is_time() && scalar.period.num == 0 &&
                          scalar.column.logical_type != LogicalType::kDate &&
                          scalar.column.kind != ElementKind::kChar;
  const std::optional<ScalarCast> cast = ScalarCast::between(from, scalar);
  if (!cast || (loses_unit && !is_top)) refuse_type(path, column, describe_type(scalar));
  return *cast;
}

void ColumnAssembler::bind_members(Node& node, const std::string& path) {
  const ColumnarType& column = *node.column;
  const std::vector<ValueType::Member>& members = node.type->members;
  const bool is_by_name = node.kind() == ValueType::kStruct;
  if (column.kind != ColumnarType::kStruct ||
      (!is_by_name && column.children.size() != members.size())) {
    refuse_type(path, column,
                is_by_name ? "a struct" : fmt::format("a struct of {} members", members.size()));
  }
  std::vector<std::string> names(column.children.size());
  std::ranges::transform(column.children, names.begin(), &ColumnarType::name);
  for (const ValueType::Member& member : members) {
    const std::size_t found =
        is_by_name ? find_column(member.name, names, path) : node.children.size();
    const std::string inner = path + "." + member.name;
    if (found == kNoColumn && member.type().kind != ValueType::kOptional) {
      throw std::runtime_error(fmt::format("there is no {}. Its struct has {}", in_quotes(inner),
                                           fmt::join(names, ", ")));
    }
    if (found == kNoColumn) missing_.push_back(inner);
    node.children.push_back(bind(
        member.type(), found != kNoColumn ? &column.children[found] : nullptr, member.name, inner));
  }
}

bool ColumnAssembler::may_fail(const Node& node, bool has_nulls) {
  if (node.column == nullptr) return false;
  const bool has_length =
      node.type != nullptr && node.kind() != ValueType::kScalar && !node.type->has_count();
  return (has_nulls && node.optionals == 0 && node.column->is_nullable) || has_length ||
         (node.cast && !node.cast->is_infallible()) ||
         std::ranges::any_of(node.children,
                             [&](const Node& child) { return may_fail(child, has_nulls); });
}

const ColumnarType& ColumnAssembler::first_leaf(const Node& node) {
  const auto child =
      std::ranges::find_if(node.children, [](const Node& each) { return each.column != nullptr; });
  return child != node.children.end() ? first_leaf(*child) : *node.column;
}

void ColumnAssembler::load(std::size_t first, std::size_t count,
                           std::span<const std::uint8_t> is_used, bool only_checks) try {
  only_checks_ = only_checks;
  load(root_, first, count, is_used);
} catch (const BadPart& bad) {
  throw AssemblyError{bad.index, in_quotes(root_.name + bad.path) + bad.why};
}

void ColumnAssembler::load(Node& node, std::size_t first, std::size_t count,
                           std::span<const std::uint8_t> is_used) {
  if (node.column == nullptr) return;
  const bool has_text_length = node.kind() == ValueType::kText && !node.type->has_count();
  const bool wants_values =
      !only_checks_ || has_text_length || (node.cast && !node.cast->is_infallible());
  ColumnarArray& array = node.array =
      source_.load({*node.column, first_leaf(node), first, count, wants_values});
  if (array.size != count) throw std::runtime_error("its parts disagree on their lengths");
  node.is_used.assign(is_used.begin(), is_used.end());
  if (!array.is_valid.empty()) {
    if (is_used.empty()) node.is_used.assign(count, 1);
    if (node.optionals == 0) {
      const auto null = std::ranges::mismatch(node.is_used, array.is_valid, std::less_equal()).in1;
      if (null != node.is_used.end())
        throw BadPart{static_cast<std::size_t>(null - node.is_used.begin()), "",
                      " is null, which only a std::optional can be"};
    }
    std::ranges::transform(node.is_used, array.is_valid, node.is_used.begin(), std::bit_and());
  }
  if (node.column->kind == ColumnarType::kNull && !node.cast) return;
  try {
    if (node.cast && wants_values) node.cast->apply(array, node.is_used);
  } catch (const CastError& bad) {
    throw BadPart{bad.index, "", ": " + bad.why};
  }
  check_lengths(node);
  if (node.column->is_sequence()) return load_elements(node);
  for (Node& member : node.children) {
    try {
      load(member, array.first_of_children, count, node.is_used);
    } catch (BadPart& bad) {
      bad.path.insert(0, "." + member.name);
      throw;
    }
  }
}

void ColumnAssembler::load_elements(Node& node) {
  const std::vector<std::uint64_t>& offsets = node.array.offsets;
  // Arrow allows a null list to have elements.
  std::vector<std::uint8_t> is_used;
  for (std::size_t i = 0; i < node.is_used.size(); ++i) {
    if (node.is_used[i] != 0 || offsets[i] == offsets[i + 1]) continue;
    is_used.resize(offsets.back(), 1);
    std::fill_n(&is_used[offsets[i]], offsets[i + 1] - offsets[i], 0);
  }
  try {
    load(node.children.front(), node.array.first_of_children, offsets.back(), is_used);
  } catch (BadPart& bad) {
    const std::size_t list = std::ranges::upper_bound(offsets, bad.index) - offsets.begin() - 1;
    bad.path.insert(0, fmt::format("[{}]", bad.index - offsets[list]));
    bad.index = list;
    throw;
  }
}

void ColumnAssembler::check_lengths(const Node& node) {
  if (node.type == nullptr || node.kind() == ValueType::kScalar || node.type->has_count()) return;
  const ColumnarArray& array = node.array;
  for (std::size_t i = 0; i < array.size; ++i) {
    if (!node.is_used.empty() && node.is_used[i] == 0) continue;
    const bool is_text = node.kind() == ValueType::kText;
    const std::size_t length =
        is_text ? array.texts[i].size() : array.offsets[i + 1] - array.offsets[i];
    if (is_text ? length <= node.type->length : length == node.type->length) continue;
    throw BadPart{i, "",
                  fmt::format(" has length {}, but the field's is {}", length, node.type->length)};
  }
}

std::string_view ColumnAssembler::flat_bytes(const Node& node, std::size_t index) {
  if (node.kind() == ValueType::kText) return node.array.texts[index];
  const std::size_t width = node.type->scalar.column.element_bytes;
  if (node.kind() == ValueType::kScalar)
    return {reinterpret_cast<const char*>(node.array.numbers) + index * width, width};
  const std::uint64_t* offsets = &node.array.offsets[index];
  return {reinterpret_cast<const char*>(node.children.front().array.numbers) + offsets[0] * width,
          (offsets[1] - offsets[0]) * width};
}

void ColumnAssembler::put(Node& node, std::size_t index, WireBuffer& out) {
  if (node.optionals != 0) {
    if (node.column == nullptr || (!node.is_used.empty() && node.is_used[index] == 0))
      return out.put_flag(false);
    for (int i = 0; i < node.optionals; ++i) out.put_flag(true);
  }
  if (node.kind() <= ValueType::kRun) return put_flat(out, *node.type, flat_bytes(node, index));
  put_parts(node, index, out);
}

void ColumnAssembler::put_parts(Node& node, std::size_t index, WireBuffer& out) {
  if (node.kind() == ValueType::kStruct || node.kind() == ValueType::kTuple) {
    for (Node& member : node.children) put(member, index, out);
    return;
  }
  const std::uint64_t begin = node.array.offsets[index];
  const std::uint64_t end = node.array.offsets[index + 1];
  Node& elements = node.children.front();
  const std::size_t place = node.type->has_count() ? out.put_count(end - begin) : 0;
  if (node.kind() == ValueType::kList) {
    for (std::uint64_t i = begin; i < end; ++i) put(elements, i, out);
    if (node.type->is_set) drop_repeated_elements(*node.type, place, out);
    return;
  }
  node.keys.clear();
  for (std::uint64_t i = begin; i < end; ++i) {
    const std::size_t start = out.size();
    put(elements.children[0], i, out);
    node.keys.add(start, out.size());
    put(elements.children[1], i, out);
  }
  if (node.keys.find_repeated(out)) throw RepeatedKey();
}

bool ColumnAssembler::put_scalars(std::size_t first, std::size_t count, WireBuffer& out) const {
  if (field_.is_nested() || root_.kind() != ValueType::kScalar || !root_.cast) return false;
  const std::string_view cell = flat_bytes(root_, first);
  out.put({cell.data(), count * cell.size()});
  return true;
}

void ColumnAssembler::put_cell(std::size_t row, WireBuffer& out) try {
  const std::size_t end = out.size() + (field_.type.is_variable() ? 0 : field_.type.row_bytes());
  if (is_present(row) && !field_.is_nested()) {
    out.put(flat_bytes(root_, row));
  } else if (is_present(row)) {
    // An optional that a Serializer gives lies within the cell.
    for (int i = field_.is_optional() ? 1 : 0; i < root_.optionals; ++i) out.put_flag(true);
    root_.kind() <= ValueType::kRun ? put_flat(out, *root_.type, flat_bytes(root_, row))
                                    : put_parts(root_, row, out);
    out.align(kCellAlignment);
  } else if (field_.is_nested() && !field_.is_optional()) {
    out.put_zeros(kCellAlignment);
  }
  if (out.size() < end) out.put_zeros(end - out.size());
} catch (const RepeatedKey&) {
  throw AssemblyError{row, fmt::format("a map in {} has a key twice", in_quotes(root_.name))};
}

}  // namespace hmr::detail
