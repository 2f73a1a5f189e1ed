#include "formats/arrow/record_exporter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hmr::detail {
namespace {

void add_builders(const FieldNode& node, std::span<const Field> fields, ArrayBuilder& builder) {
  const std::vector<OptionalStruct> structs = optional_structs(fields);
  for (const FieldNode& member : node.members) {
    const Field* const field = member.field;
    if (field == nullptr) {
      add_builders(member, fields,
                   builder.members().emplace_back(member.name, member.flag != kNoColumn));
      continue;
    }
    // If the innermost optional is a struct, the struct is nullable instead of its member.
    const bool is_nullable =
        field->is_optional() &&
        std::ranges::count(structs, field->flags.back(), &OptionalStruct::flag) == 0;
    const std::string position =
        field->name.empty() ? fmt::format("column_{}", field - fields.data() + 1) : "";
    builder.members().emplace_back(member.name + position, field->value, is_nullable,
                                   field->name + position);
  }
}

void fill(const BatchView& batch, const FieldNode& node, ArrayBuilder& builder) {
  if (node.field == nullptr) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      builder.append_validity(!node.is_absent_struct(batch, row));
    for (std::size_t i = 0; i < node.members.size(); ++i)
      fill(batch, node.members[i], builder.members()[i]);
    return;
  }
  const Field& field = *node.field;
  if (field.value.kind == ValueType::kScalar && !field.is_optional() && !field.is_nested()) {
    return builder.append_scalars(
        {reinterpret_cast<const char*>(batch.columns[field.column].values),
         batch.rows * field.type.row_bytes()});
  }
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (!field.is_present(batch, row)) {
      builder.append_absent();
    } else if (field.is_nested()) {
      WireCursor in(field.bytes(batch, row));
      builder.append(in);
    } else {
      builder.append_flat(field.bytes(batch, row));
    }
  }
}

}  // namespace

RecordExporter::RecordExporter(std::span<const Field> fields) : record_(nest_fields(fields)) {
  add_builders(record_, fields, root_);
}

Released<ArrowArray> RecordExporter::convert(std::span<const BatchView> batches) {
  for (const BatchView& batch : batches) fill(batch, record_, root_);
  return root_.finish();
}

}  // namespace hmr::detail
