#include "formats/arrow/record_exporter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hmr::detail {

RecordExporter::RecordExporter(std::span<const Field> fields)
    : fields_(fields), structs_(optional_structs(fields)) {
  add_members(0, "", root_, origin_);
}

// Takes the fields from `first` on whose names start with `path`, and returns the one after them.
std::size_t RecordExporter::add_members(std::size_t first, const std::string& path,
                                        ArrayBuilder& parent, Origin& origin) {
  std::size_t next = first;
  while (next < fields_.size() && fields_[next].name.starts_with(path)) {
    const Field& field = fields_[next];
    const std::string name = field.name.substr(0, field.name.find('.', path.size()));
    if (name == field.name) {
      const bool is_nullable =
          field.is_optional() &&
          std::ranges::count(structs_, field.flags.back(), &OptionalStruct::flag) == 0;
      const std::string whole = name.empty() ? fmt::format("column_{}", next + 1) : name;
      parent.members().emplace_back(whole.substr(path.size()), field.value, is_nullable, whole);
      origin.members.push_back({&field});
      ++next;
    } else {
      const auto optional = std::ranges::find(structs_, name, &OptionalStruct::name);
      Origin& inner = origin.members.emplace_back(
          Origin{nullptr, optional != structs_.end() ? optional->flag : kNoColumn});
      next = add_members(
          next, name + '.',
          parent.members().emplace_back(name.substr(path.size()), inner.flag != kNoColumn), inner);
    }
  }
  return next;
}

void RecordExporter::fill(const BatchView& batch, const Origin& origin, ArrayBuilder& builder) {
  if (origin.field == nullptr) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      builder.append_validity(origin.flag == kNoColumn ||
                              batch.columns[origin.flag].values[row] != std::byte{0});
    }
    for (std::size_t i = 0; i < origin.members.size(); ++i)
      fill(batch, origin.members[i], builder.members()[i]);
    return;
  }
  const Field& field = *origin.field;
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

Released<ArrowArray> RecordExporter::convert(std::span<const BatchView> batches) {
  for (const BatchView& batch : batches) fill(batch, origin_, root_);
  return root_.finish();
}

}  // namespace hmr::detail
