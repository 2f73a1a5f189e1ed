#include "formats/parquet/parquet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/plugin.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

const ParquetPlugin& parquet_plugin() {
  static const auto* plugin = static_cast<const ParquetPlugin*>(load_plugin("parquet", "Parquet"));
  return *plugin;
}

const char* unit_name(TickPeriod period) {
  switch (period.den) {
    case 1: return period.num == 1 ? "seconds" : "days";
    case 1000: return "milliseconds";
    case 1'000'000: return "microseconds";
    default: return "nanoseconds";
  }
}

class ParquetPieces final : public PieceWriter {
 public:
  ParquetPieces(const File& file, Schema schema, const std::vector<Field>& fields)
      : schema_(schema), writer_(call_plugin(kAction, [&] {
          return parquet_plugin().write(fields,
                                        [&file](std::string_view bytes) { file.write(bytes); });
        })) {}

  void add(const Buffer& piece) override {
    call_plugin(kAction, [&] { writer_->add(Batch::decode(schema_, piece).view()); });
  }
  void finish() override {
    call_plugin(kAction, [&] { writer_->finish(); });
  }

 private:
  static constexpr const char* kAction = "write_parquet";

  Schema schema_;
  std::unique_ptr<ParquetWriter> writer_;
};

class ParquetFormat final : public OutputFormat {
 public:
  explicit ParquetFormat(const NamedSchema& record)
      : schema_(record.schema), fields_(list_fields(record)) {
    parquet_plugin();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].name.empty()) fields_[i].name = fmt::format("column_{}", i + 1);
    }
  }

  [[nodiscard]] const char* extension() const override { return "parquet"; }
  [[nodiscard]] bool is_concatenated() const override { return false; }
  [[nodiscard]] std::unique_ptr<PieceWriter> start(const File& file) const override {
    return std::make_unique<ParquetPieces>(file, schema_, fields_);
  }

 private:
  Schema schema_;
  std::vector<Field> fields_;
};

}  // namespace

ParquetSource::ParquetSource(const TaskRunner& runner, InputPaths& input, Schema schema,
                             std::vector<Field> fields)
    : schema_(schema), fields_(std::move(fields)) {
  on_all_ranks(runner.channel(), parquet_plugin);
  const auto listing = on_root(runner.channel(), [&] {
    for (const InputFile& file : input.list()) {
      // Spark leaves _SUCCESS and the like beside its parts.
      const bool is_marker = file.name[file.name.rfind('/') + 1] == '_' && file.size == 0;
      if (!is_marker) parts_.push_back(inspect(file));
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) require_one_unit(field);
    return std::vector{pack(parts_)};
  });
  if (runner.channel().rank() != 0) parts_ = unpack<std::vector<Part>>(listing[0]);
  adopt_versions(runner.channel(), parts_);

  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const std::vector<RowGroup>& groups = parts_[part].groups;
    runs_.push_back({{splits_.size(), splits_.size() + groups.size()}, parts_[part].file.holder});
    for (std::uint64_t group = 0, row = 0; group < groups.size(); row += groups[group++].rows) {
      splits_.push_back({part, group, row});
      bytes_ += groups[group].bytes;
    }
  }
}

ParquetSource::Part ParquetSource::inspect(const InputFile& file) const {
  const OpenedInput opened = file.open();
  const auto footer = call_plugin(
      file.name, [&] { return parquet_plugin().read_footer(opened.file->descriptor()); });
  const std::vector<std::string> names = footer->columns();
  const bool is_by_name = all_have_names(fields_);
  if (!is_by_name && names.size() != fields_.size()) {
    throw Error(
        fmt::format("{} has {} columns, but the record has {} fields, and no names to choose by",
                    file.name, names.size(), fields_.size()));
  }
  Part part{file, {}, footer->groups()};
  for (const Field& field : fields_) {
    const std::size_t column =
        is_by_name ? find_column(field, names, file.name) : part.columns.size();
    if (column == kNoColumn) {
      throw Error(
          fmt::format("{} has no column {}: choose one with the option `renamed`. It has {}",
                      file.name, in_quotes(field.name), fmt::join(names, ", ")));
    }
    part.columns.push_back(column);
    part.periods.push_back(footer->period_of(column));
  }
  return part;
}

// A plain number takes a time as the file counts it, so all files must count alike.
void ParquetSource::require_one_unit(std::size_t field) const {
  const Field& wanted = fields_[field];
  if (wanted.period.num != 0 || wanted.is_text() || wanted.type.logical_type == LogicalType::kDate)
    return;
  const Part* first = nullptr;
  for (const Part& part : parts_) {
    if (part.periods[field].num == 0) continue;
    if (first == nullptr) first = &part;
    if (part.periods[field] == first->periods[field]) continue;
    throw Error(
        fmt::format("column {} counts {} in {}, but {} in {}: read it into a std::chrono time "
                    "point or duration",
                    wanted.name.empty() ? std::to_string(field + 1) : in_quotes(wanted.name),
                    unit_name(first->periods[field]), first->file.name,
                    unit_name(part.periods[field]), part.file.name));
  }
}

std::uint64_t ParquetSource::split_bytes() const {
  return std::max<std::uint64_t>(bytes_ / std::max<std::size_t>(splits_.size(), 1), 1);
}

std::shared_ptr<const ParquetFooter> ParquetSource::footer_of(std::size_t part,
                                                              int descriptor) const {
  const std::scoped_lock lock(mutex_);
  if (!last_footer_ || last_part_ != part) {
    last_footer_ = parquet_plugin().read_footer(descriptor);
    last_part_ = part;
  }
  return last_footer_;
}

SplitData ParquetSource::read(std::uint64_t split, Buffer& /*scratch*/) const {
  const Split& at = splits_[split];
  const Part& part = parts_[at.part];
  const OpenedInput opened = part.file.open();
  const int descriptor = opened.file->descriptor();
  const auto footer = call_plugin(part.file.name, [&] { return footer_of(at.part, descriptor); });

  std::vector<ParquetColumn> columns;
  std::vector<std::uint64_t> variable_bytes(schema_.size);
  for (const Field& field : fields_) {
    const std::string where =
        fmt::format("{}, row group {}, column {}, as {}{}", part.file.name, at.group + 1,
                    field.name.empty() ? std::to_string(columns.size() + 1) : in_quotes(field.name),
                    field.is_list() ? "lists of " : "", describe_type(field.type));
    columns.push_back(call_plugin(where, [&] {
      return footer->read(descriptor, at.group, part.columns[columns.size()], field);
    }));
    variable_bytes[field.column] = columns.back().values.size();
  }
  opened.check_unchanged();
  Batch batch(schema_, part.groups[at.group].rows, variable_bytes, false);
  // An optional is there if any column within it has a value.
  clear_flags(fields_, batch);
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (const std::size_t flag : fields_[i].flags) {
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        batch.values(flag)[row] |= std::byte{columns[i].is_present(row)};
      }
    }
  }
  for (std::size_t i = 0; i < fields_.size(); ++i) fill(batch, fields_[i], columns[i], split);
  return {.batch = std::move(batch)};
}

void ParquetSource::fill(const Batch& batch, const Field& field, const ParquetColumn& column,
                         std::uint64_t split) const {
  for (std::size_t row = 0; row < column.present.size(); ++row) {
    if (column.is_present(row) || !field.is_present(batch.view(), row)) continue;
    throw Error(fmt::format("{}: {} is null, which only a std::optional can be", locate(split, row),
                            in_quotes(field.name)));
  }

  std::byte* values = batch.values(field.column);
  if (field.type.is_variable()) std::ranges::copy(column.offsets, batch.offsets(field.column));
  if (field.type.is_variable() || column.offsets.empty()) {
    std::ranges::copy(column.values, values);
    return;
  }
  const std::size_t room = field.type.row_bytes();
  std::fill_n(values, batch.rows() * room, std::byte{0});
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    if (!column.is_present(row)) continue;
    const auto cell =
        column.values.subspan(column.offsets[row], column.offsets[row + 1] - column.offsets[row]);
    if (cell.size() > room || (cell.size() < room && !field.is_text())) {
      throw Error(fmt::format("{}: {} has length {}, but the field's is {}", locate(split, row),
                              in_quotes(field.name), cell.size() / field.type.element_bytes,
                              field.type.elements));
    }
    std::ranges::copy(cell, values + row * room);
  }
}

std::string ParquetSource::locate(std::uint64_t split, std::uint64_t position) const {
  const Split& at = splits_[split];
  return fmt::format("{}, row {}", parts_[at.part].file.name, at.first_row + position + 1);
}

std::unique_ptr<OutputFormat> parquet_format(const NamedSchema& record) {
  return std::make_unique<ParquetFormat>(record);
}

}  // namespace hmr::detail
