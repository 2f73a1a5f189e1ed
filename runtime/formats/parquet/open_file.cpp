#include "formats/parquet/open_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/parquet/hybrid_encoding.hpp"
#include "base/plugin.hpp"

namespace hmr::detail::parquet_file {
namespace {

std::vector<std::size_t> match_columns(const Footer& footer, std::span<const Field> fields,
                                       const std::string& file) {
  std::vector<std::string> names(footer.columns.size());
  std::ranges::transform(footer.columns, names.begin(), &Column::name);
  const bool is_by_name = all_have_names(fields);
  if (!is_by_name && names.size() != fields.size()) {
    throw Error(
        fmt::format("{} has {} columns, but the record has {} fields, and no names to choose by",
                    file, names.size(), fields.size()));
  }
  std::vector<std::size_t> columns;
  for (const Field& field : fields) {
    columns.push_back(is_by_name ? find_column(field, names, file) : columns.size());
    if (columns.back() != kNoColumn) continue;
    throw Error(fmt::format("{} has no column {}: choose one with the option `renamed`. It has {}",
                            file, in_quotes(field.name), fmt::join(names, ", ")));
  }
  return columns;
}

}  // namespace

const ParquetPlugin& plugin() {
  static const auto* loaded = static_cast<const ParquetPlugin*>(load_plugin("parquet", "Parquet"));
  return *loaded;
}

OpenFile::OpenFile(const InputFile& input, std::span<const Field> fields)
    : input_(input),
      fields_(fields),
      file_(input.open()),
      footer_(call_plugin(input.name, [&] { return Footer::read(*file_); })),
      columns_(match_columns(footer_, fields, input.name)) {
  for (std::size_t field = 0; field < fields.size(); ++field) {
    conversions_.push_back(Conversion::between(footer_, column_of(field), fields[field]));
  }
}

std::string OpenFile::locate(std::size_t group, std::uint64_t row) const {
  for (const RowGroup& earlier : std::span(footer_.groups).first(group)) row += earlier.rows;
  return fmt::format("{}, row {}", input_.name, row + 1);
}

std::string OpenFile::name_chunk(std::size_t group, std::size_t field) const {
  const Field& named = fields_[field];
  return fmt::format("{}, row group {}, column {}, as {}{}", input_.name, group + 1,
                     named.name.empty() ? std::to_string(field + 1) : in_quotes(named.name),
                     named.is_list() ? "lists of " : "", describe_type(named.type));
}

const ParquetFooter& OpenFile::arrow_footer() const {
  const std::scoped_lock lock(mutex_);
  if (arrow_footer_) return *arrow_footer_;
  auto footer = call_plugin(input_.name, [&] { return plugin().read_footer(*file_); });
  if (!std::ranges::equal(footer->columns(), footer_.columns, {}, {}, &Column::name)) {
    throw Error(input_.name + ": its schema has a kind of nesting that HMR does not know");
  }
  return *(arrow_footer_ = std::move(footer));
}

TickPeriod OpenFile::arrow_period_of(std::size_t field) const {
  return arrow_footer().period_of(columns_[field]);
}

Page OpenFile::read_by_plugin(std::size_t group, std::size_t field) const {
  const Field& wanted = fields_[field];
  ParquetColumn column = arrow_footer().read(*file_, group, columns_[field], wanted);
  const std::size_t rows = footer_.groups[group].rows;
  const bool is_padded = !wanted.type.is_variable() && !column.offsets.empty();
  const std::size_t room = is_padded ? wanted.type.row_bytes() : 0;
  Values values{rows, Buffer((is_padded ? rows * room : column.values.size()) + kSlack)};
  std::fill_n(values.bytes.data(), values.bytes.size(), std::byte{0});
  if (!is_padded) std::ranges::copy(column.values, values.bytes.data());
  for (std::size_t row = 0; !column.offsets.empty() && row < rows; ++row) {
    const std::uint64_t start = column.offsets[row];
    const std::uint64_t size = column.offsets[row + 1] - start;
    if (!is_padded) values.runs.emplace_back(values.bytes.chars() + start, size);
    if (!is_padded || !column.is_present(row)) continue;
    if (size > room || (size < room && !wanted.is_text())) {
      throw Error(fmt::format("{}: {} has length {}, but the field's is {}", locate(group, row),
                              in_quotes(wanted.name), size / wanted.type.element_bytes,
                              wanted.type.elements));
    }
    std::ranges::copy(column.values.subspan(start, size), values.bytes.data() + row * room);
  }
  return {.rows = static_cast<std::uint32_t>(rows),
          .values = std::make_shared<Values>(std::move(values)),
          .is_present = std::move(column.present)};
}

Pages OpenFile::pages_of(std::size_t group, std::size_t field, bool converts_all) const {
  return in_column(group, field, [&] {
    try {
      const Conversion* conversion = conversion_of(field);
      if (conversion == nullptr) return Pages(read_by_plugin(group, field));
      Pages pages(*file_, column_of(field), chunk_of(group, field), footer_.groups[group].rows,
                  *conversion);
      if (converts_all) pages.convert_all();
      return pages;
    } catch (const NeedsPlugin&) {
      return Pages(read_by_plugin(group, field));
    }
  });
}

}  // namespace hmr::detail::parquet_file
