#include "formats/parquet/open_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/fault.hpp"
#include "base/plugin.hpp"
#include "formats/parquet/nested_source.hpp"
#include "formats/parquet/page_bytes.hpp"
#include "io/error_context.hpp"

namespace hmr::detail::parquet_file {
namespace {

std::vector<std::size_t> match_columns(const Footer& footer, std::span<const Field> fields,
                                       const std::string& file, FieldOrigins& origins) {
  std::vector<std::string> names(footer.schema.columns.size());
  std::ranges::transform(footer.schema.columns, names.begin(), &Column::name);
  const bool is_by_name = all_have_names(fields);
  if (is_by_name)
    origins.drop_lacking(fields, [&](const Field& field) {
      return find_column(field.name, names, file) != kNoColumn;
    });
  if (!is_by_name) origins = FieldOrigins({}, fields);
  if (!is_by_name && names.size() != fields.size()) {
    throw Error(
        fmt::format("{} has {} columns, but the record has {} fields, and no names to choose by",
                    file, names.size(), fields.size()));
  }
  std::vector<std::size_t> columns;
  for (const Field& field : fields) {
    columns.push_back(is_by_name ? find_column(field.name, names, file) : columns.size());
    if (columns.back() != kNoColumn || !origins.holds(columns.size() - 1)) continue;
    throw Error(fmt::format("{} has no column {}: choose one with the option `renamed`. It has {}",
                            file, in_quotes(field.name), fmt::join(names, ", ")));
  }
  return columns;
}

// `cells` starts empty, and its bytes become the page's.
Page assemble_page(ColumnAssembler& assembler, std::uint32_t first, std::uint32_t count,
                   bool is_variable, WireBuffer& cells) {
  Page page{first, count};
  std::vector<std::size_t> ends{0};
  if (!assembler.put_scalars(first, count, cells)) {
    ends.reserve(count + 1);
    for (std::uint32_t row = first; row < first + count; ++row) {
      assembler.put_cell(row, cells);
      ends.push_back(cells.size());
    }
  }
  cells.reserve(kSlack);
  Values values{count, cells.bytes()};
  values.runs.resize(is_variable ? count : 0);
  for (std::size_t i = 0; i < values.runs.size(); ++i)
    values.runs[i] = cells.text().substr(ends[i], ends[i + 1] - ends[i]);
  page.values = std::make_shared<Values>(std::move(values));
  if (const auto present = assembler.presence(first, count); std::ranges::count(present, 0) != 0)
    page.is_present.assign(present.begin(), present.end());
  return page;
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
      footer_(with_error_context(input.name, [&] { return Footer::read(*file_); })),
      origins_(input, fields),
      columns_(match_columns(footer_, fields, input.name, origins_)) {
  for (std::size_t field = 0; field < fields.size(); ++field) {
    decoders_.push_back(origins_.holds(field)
                            ? PlainDecoder::between(footer_, column_of(field), fields[field])
                            : std::nullopt);
    // Only a nested column can lack members. A flat one is bound when it has rows to convert.
    if (!is_assembled(field) || (!column_of(field).is_nested && fields[field].is_single()))
      continue;
    NestedSource source(*this, 0, false);
    const std::vector<std::string> missing =
        with_error_context(input.name, [&] { return bind(field, source).missing(); });
    if (!origins_.missing) origins_.missing.emplace();
    origins_.missing->insert(origins_.missing->end(), missing.begin(), missing.end());
  }
}

ColumnAssembler OpenFile::bind(std::size_t field, ColumnarSource& source) const {
  const Field& wanted = fields_[field];
  return {wanted, wanted.name.empty() ? column_of(field).name : wanted.name,
          *column_of(field).path.back(), source};
}

std::span<const Chunk> OpenFile::chunks_of(std::size_t group, std::size_t field) const {
  if (!origins_.holds(field)) return {};
  const NodeLevels& node = footer_.schema.levels[column_of(field).path.back()->id];
  return std::span(footer_.groups[group].chunks)
      .subspan(node.first_leaf, node.end_leaf - node.first_leaf);
}

std::string OpenFile::locate(std::size_t group, std::uint64_t row) const {
  for (const RowGroup& earlier : std::span(footer_.groups).first(group)) row += earlier.rows;
  return fmt::format("{}, row {}", input_.name, row + 1);
}

std::string OpenFile::name_chunk(std::size_t group, std::size_t field) const {
  const Field& named = fields_[field];
  return fmt::format("{}, row group {}, column {}", input_.name, group + 1,
                     named.name.empty() ? std::to_string(field + 1) : in_quotes(named.name));
}

const ParquetFooter& OpenFile::arrow_footer() const {
  const std::scoped_lock lock(mutex_);
  if (!arrow_footer_)
    arrow_footer_ = with_error_context(input_.name, [&] { return plugin().read_footer(*file_); });
  return *arrow_footer_;
}

TickPeriod OpenFile::arrow_period_of(std::size_t leaf) const {
  return arrow_footer().period_of_leaf(leaf);
}

Leaf OpenFile::read_leaf(std::size_t group, std::size_t leaf, const ColumnarType& type,
                         bool wants_values) const {
  const Column& column = footer_.schema.leaves[leaf];
  const Chunk& chunk = footer_.groups[group].chunks[leaf];
  if (column.max_repetition_level == 0 && chunk.values != footer_.groups[group].rows)
    throw std::runtime_error("it has not as many rows as the footer says");
  try {
    return decode_leaf(*file_, column, type, chunk, wants_values);
  } catch (const NeedsPlugin&) {
    return decode_leaf(*file_, column, type, chunk, arrow_footer(), group);
  }
}

void OpenFile::check_assembled(std::size_t group, std::size_t field) const {
  in_column(group, field, [&] {
    NestedSource source(*this, group, false);
    ColumnAssembler assembler = bind(field, source);
    const bool has_nulls = std::ranges::any_of(chunks_of(group, field),
                                               [](const Chunk& chunk) { return chunk.nulls != 0; });
    if (assembler.may_fail(has_nulls)) assembler.load(0, footer_.groups[group].rows, {}, true);
  });
}

std::vector<std::uint8_t> OpenFile::struct_presence(std::size_t group, std::size_t field,
                                                    const std::string& name) const {
  const ColumnPath& path = column_of(field).path;
  std::string loose;
  for (const ColumnarType* node : path) {
    loose += loose_name(node->name);
    if (loose != loose_name(name) || node->kind != ColumnarType::kStruct) continue;
    return in_column(group, field, [&] {
      const std::size_t rows = footer_.groups[group].rows;
      ColumnarArray array =
          NestedSource(*this, group, false).load({*node, *path.back(), 0, rows, false});
      if (array.size != rows)
        throw std::runtime_error("it has not as many rows as the footer says");
      array.is_valid.resize(rows, 1);
      return std::move(array.is_valid);
    });
  }
  return {};
}

// The leaves are decoded now, and the rows of each page are put together when it is asked for.
Pages OpenFile::assembled_pages(std::size_t group, std::size_t field) const {
  const auto rows = static_cast<std::uint32_t>(footer_.groups[group].rows);
  const auto source = std::make_shared<NestedSource>(*this, group, true);
  const auto assembler = std::make_shared<ColumnAssembler>(bind(field, *source));
  assembler->load(0, rows, {}, false);
  return {rows, [source, assembler, is_variable = fields_[field].type.is_variable(),
                 expected = std::size_t{0}](std::uint32_t first, std::uint32_t count) mutable {
            WireBuffer cells;
            cells.reserve(expected);
            Page page = assemble_page(*assembler, first, count, is_variable, cells);
            expected = cells.size() * 3 / 4;
            return page;
          }};
}

// Every row has the value of a folder, or none.
Pages OpenFile::constant_pages(std::size_t group, std::size_t field) const {
  const FolderValue* const folder = origins_.folder_value(field);
  const ColumnType type = fields_[field].type;
  const std::string bytes = folder != nullptr
                                ? folder->bytes
                                : std::string(type.is_variable() ? 0 : type.row_bytes(), '\0');
  const auto values = std::make_shared<Values>(Values{1, copy_with_slack(bytes)});
  values->runs.push_back(values->bytes.text());
  const bool is_present = folder != nullptr && folder->text;
  return {static_cast<std::uint32_t>(footer_.groups[group].rows),
          [=](std::uint32_t first, std::uint32_t count) {
            Page page{first,
                      count,
                      values,
                      true,
                      with_slack(count * sizeof(std::uint32_t)),
                      std::vector<std::uint8_t>(is_present ? 0 : count)};
            std::fill_n(page.indices.data(), page.indices.size(), std::byte{0});
            return page;
          }};
}

Pages OpenFile::pages_of(std::size_t group, std::size_t field, bool converts_all) const {
  return in_column(group, field, [&] {
    if (!origins_.holds(field)) return constant_pages(group, field);
    if (is_assembled(field)) return assembled_pages(group, field);
    try {
      Pages pages(*file_, column_of(field), chunk_of(group, field), footer_.groups[group].rows,
                  *decoder_of(field));
      if (converts_all) pages.convert_all();
      return pages;
    } catch (const NeedsPlugin&) {
      return assembled_pages(group, field);
    } catch (const NeedsCast&) {
      return assembled_pages(group, field);
    }
  });
}

}  // namespace hmr::detail::parquet_file
