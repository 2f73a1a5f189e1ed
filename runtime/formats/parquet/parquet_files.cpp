// read_parquet and write_parquet. The plugin does all that needs Apache Arrow.
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "formats/file_node.hpp"
#include "formats/output_format.hpp"
#include "formats/parquet/parquet_plugin.hpp"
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
  ParquetPieces(WritableFile& file, Schema schema, const std::vector<Field>& fields)
      : schema_(schema),
        writer_(call_plugin(kAction, [&] { return parquet_plugin().start_file(fields, file); })) {}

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
  [[nodiscard]] std::unique_ptr<PieceWriter> start(WritableFile& file) const override {
    return std::make_unique<ParquetPieces>(file, schema_, fields_);
  }

 private:
  Schema schema_;
  std::vector<Field> fields_;
};

struct ParquetLayout {
  std::uint64_t start = 0;
  std::vector<RowGroup> groups{};
  std::vector<std::uint64_t> columns{};  // by field
  std::vector<TickPeriod> periods{};     // by field

  auto fields() { return std::tie(groups, columns, periods); }
};

ParquetLayout inspect_parquet(const InputFile& file, const std::vector<Field>& fields) {
  // Spark leaves empty markers such as _SUCCESS beside its parts.
  if (file.size == 0 && file.name[file.name.rfind('/') + 1] == '_') return {};
  if (file.size == 0) throw Error(file.name + ": the file is empty");
  const auto footer =
      call_plugin(file.name, [&] { return parquet_plugin().read_footer(*file.open()); });
  const std::vector<std::string> names = footer->columns();
  const bool is_by_name = all_have_names(fields);
  if (!is_by_name && names.size() != fields.size()) {
    throw Error(
        fmt::format("{} has {} columns, but the record has {} fields, and no names to choose by",
                    file.name, names.size(), fields.size()));
  }
  ParquetLayout layout{.groups = footer->groups()};
  for (const Field& field : fields) {
    const std::size_t column =
        is_by_name ? find_column(field, names, file.name) : layout.columns.size();
    if (column == kNoColumn) {
      throw Error(
          fmt::format("{} has no column {}: choose one with the option `renamed`. It has {}",
                      file.name, in_quotes(field.name), fmt::join(names, ", ")));
    }
    layout.columns.push_back(column);
    layout.periods.push_back(footer->period_of(column));
  }
  return layout;
}

// Each row group is a split.
class ParquetSource final : public FileSource<ParquetLayout> {
 public:
  ParquetSource(const FileScan& scan, const std::vector<Field>& fields)
      : FileSource(scan, [&](const InputFile& file) { return inspect_parquet(file, fields); }),
        fields_(fields) {
    on_all_ranks(scan.runner.channel(), parquet_plugin);
    for (std::size_t field = 0; field < fields_.size(); ++field) require_one_unit(field);
    for (const Part& part : parts()) {
      groups_ += part.layout.groups.size();
      for (const RowGroup& group : part.layout.groups) bytes_ += group.bytes;
    }
  }

  std::uint64_t bytes() const override { return bytes_; }
  std::uint64_t split_bytes() const override {
    return std::max<std::uint64_t>(bytes_ / std::max<std::uint64_t>(groups_, 1), 1);
  }

  std::string locate(std::uint64_t split, std::uint64_t row) const override {
    const auto [part, group] = find_part(split);
    for (std::uint64_t earlier = 0; earlier < group; ++earlier)
      row += part.layout.groups[earlier].rows;
    return fmt::format("{}, row {}", part.file.name, row + 1);
  }

  SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    const Part& part = find_part(split).first;
    const std::uint64_t group = find_part(split).second;
    const auto file = part.file.open();
    const auto footer = call_plugin(part.file.name, [&] { return footer_of(part, *file); });

    std::vector<ParquetColumn> columns;
    std::vector<std::uint64_t> variable_bytes(schema().size);
    for (const Field& field : fields_) {
      const std::string where = fmt::format(
          "{}, row group {}, column {}, as {}{}", part.file.name, group + 1,
          field.name.empty() ? std::to_string(columns.size() + 1) : in_quotes(field.name),
          field.is_list() ? "lists of " : "", describe_type(field.type));
      columns.push_back(call_plugin(where, [&] {
        return footer->read(*file, group, part.layout.columns[columns.size()], field);
      }));
      variable_bytes[field.column] = columns.back().values.size();
    }
    Batch batch(schema(), part.layout.groups[group].rows, variable_bytes, false);
    // An optional is present if any column within it has a value.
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

 private:
  std::uint64_t count_splits(const Part& part) const override { return part.layout.groups.size(); }

  // A plain number takes a time as the file counts it, so all files must count alike.
  void require_one_unit(std::size_t field) const {
    const Field& wanted = fields_[field];
    if (wanted.period.num != 0 || wanted.is_text() ||
        wanted.type.logical_type == LogicalType::kDate)
      return;
    const Part* first = nullptr;
    for (const Part& part : parts()) {
      if (part.layout.periods.empty() || part.layout.periods[field].num == 0) continue;
      if (first == nullptr) first = &part;
      if (part.layout.periods[field] == first->layout.periods[field]) continue;
      throw Error(
          fmt::format("column {} counts {} in {}, but {} in {}: read it into a std::chrono time "
                      "point or duration",
                      wanted.name.empty() ? std::to_string(field + 1) : in_quotes(wanted.name),
                      unit_name(first->layout.periods[field]), first->file.name,
                      unit_name(part.layout.periods[field]), part.file.name));
    }
  }

  // A footer grows with the number of row groups, so the latest one is kept. Splits come mostly in
  // order.
  std::shared_ptr<const ParquetFooter> footer_of(const Part& part, const ReadableFile& file) const {
    const std::scoped_lock lock(mutex_);
    if (last_part_ != &part) last_footer_ = parquet_plugin().read_footer(file);
    last_part_ = &part;
    return last_footer_;
  }

  void fill(const Batch& batch, const Field& field, const ParquetColumn& column,
            std::uint64_t split) const {
    for (std::size_t row = 0; row < column.present.size(); ++row) {
      if (column.is_present(row) || !field.is_present(batch.view(), row)) continue;
      throw Error(fmt::format("{}: {} is null, which only a std::optional can be",
                              locate(split, row), in_quotes(field.name)));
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

  std::vector<Field> fields_;
  std::uint64_t groups_ = 0;
  std::uint64_t bytes_ = 0;
  mutable std::mutex mutex_;
  mutable const Part* last_part_ = nullptr;
  mutable std::shared_ptr<const ParquetFooter> last_footer_;
};

}  // namespace

NodePtr parquet_node(const EnginePtr& engine, std::vector<std::string> paths,
                     const NamedSchema& record, const ParquetOptions& options) {
  const auto& [renamed] = options;  // the digest has it by way of the fields
  return file_node<ParquetSource>(engine, "read_parquet", {std::move(paths), {.is_enabled = false}},
                                  record.schema, fields_to_read("read_parquet", record, renamed));
}

std::unique_ptr<OutputFormat> parquet_format(const Writing& writing) {
  return std::make_unique<ParquetFormat>(writing.record);
}

}  // namespace hmr::detail
