#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "base/fault.hpp"
#include "formats/arrow/arrow_columns.hpp"
#include "formats/arrow/released.hpp"
#include "formats/arrow/streams.hpp"
#include "formats/column_buffers.hpp"
#include "formats/nested/column_assembler.hpp"
#include "io/error_context.hpp"

namespace hmr::detail {
namespace {

// Turns ranges of a record batch into batches.
class RecordImporter {
 public:
  RecordImporter(const NamedSchema& record, ArrowColumns& source)
      : schema_(record.schema),
        fields_(fields_to_read("from_arrow", record, {}, /*has_objects=*/true)),
        source_(source) {
    if (source.root().kind != ColumnarType::kStruct)
      throw std::runtime_error("the stream is not one of record batches");
    for_each_column(source.root(),
                    [&](const std::string& name, const ColumnPath& path) {
                      names_.push_back(name);
                      paths_.push_back(path);
                    },
                    "", {&source.root()});
    const bool is_by_name = all_have_names(fields_);
    if (!is_by_name && names_.size() != fields_.size()) {
      throw std::runtime_error(fmt::format(
          "the stream has {} columns, but the record has {} fields, and no names to choose by",
          names_.size(), fields_.size()));
    }
    for (const Field& field : fields_) {
      const std::size_t column = is_by_name ? column_of(field) : assemblers_.size();
      if (column == kNoColumn)
        throw std::runtime_error(fmt::format("the stream has no column {}. It has {}",
                                             in_quotes(field.name), fmt::join(names_, ", ")));
      columns_.push_back(column);
      const ColumnAssembler& assembler =
          assemblers_.emplace_back(field, names_[column], *paths_[column].back(), source);
      if (!assembler.missing().empty())
        throw std::runtime_error("the stream has no " + in_quotes(assembler.missing().front()));
    }
  }

  // Throws an AssemblyError.
  Batch convert(std::size_t first, std::size_t rows) {
    ColumnBuffers columns(schema_);
    std::vector<std::vector<std::uint8_t>> flags(schema_.size);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const Field& field = fields_[i];
      for (const std::size_t flag : field.flags) flags[flag].resize(rows);
      load(i, first, rows, flags);
      for (std::size_t row = 0; row < rows; ++row) {
        assemblers_[i].put_cell(row, columns[field.column]);
        if (field.type.is_variable()) columns[field.column].end_row();
        for (const std::size_t flag : field.flags)
          flags[flag][row] |= assemblers_[i].is_present(row) ? 1 : 0;
      }
    }
    Batch batch = columns.to_batch(rows);
    for (std::size_t column = 0; column < schema_.size; ++column)
      std::ranges::copy(flags[column], reinterpret_cast<std::uint8_t*>(batch.values(column)));
    require_values(batch);
    return batch;
  }

 private:
  // A column of Arrow's type null also stands for a struct that is never there.
  [[nodiscard]] std::size_t column_of(const Field& field) const {
    std::size_t column = find_column(field.name, names_, "from_arrow");
    for (std::size_t dot = field.name.find('.'); column == kNoColumn && dot != std::string::npos;
         dot = field.name.find('.', dot + 1)) {
      const std::size_t outer = find_column(field.name.substr(0, dot), names_, "from_arrow");
      if (outer != kNoColumn && paths_[outer].back()->kind == ColumnarType::kNull) column = outer;
    }
    return column;
  }

  // Goes down through the structs around a field's column. One that is valid makes its optional
  // present.
  void load(std::size_t index, std::size_t first, std::size_t rows,
            std::vector<std::vector<std::uint8_t>>& flags) {
    const Field& field = fields_[index];
    const ColumnPath& path = paths_[columns_[index]];
    std::vector<std::uint8_t> is_used(rows, 1);
    std::string name;
    for (const ColumnarType* outer : std::span(path).first(path.size() - 1)) {
      const ColumnarArray array = source_.load({*outer, *path.back(), first, rows, false});
      std::ranges::transform(array.is_valid, is_used, is_used.begin(), std::bit_and());
      first = array.first_of_children;
      name += outer != path.front() ? loose_name(outer->name) : "";
      for (const OptionalStruct& each : structs_) {
        const bool is_around = std::ranges::count(field.flags, each.flag) != 0;
        if (is_around && !each.needs_value && !name.empty() && loose_name(each.name) == name)
          flags[each.flag] = is_used;
      }
    }
    assemblers_[index].load(first, rows, is_used, false);
  }

  void require_values(const Batch& batch) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        if (assemblers_[i].is_present(row) || !fields_[i].is_present(batch.view(), row)) continue;
        throw AssemblyError{
            row, in_quotes(names_[columns_[i]]) + " is null, which only a std::optional can be"};
      }
    }
  }

  Schema schema_;
  std::vector<Field> fields_;
  std::vector<OptionalStruct> structs_ = optional_structs(fields_);
  ArrowColumns& source_;
  std::vector<std::string> names_;          // by column
  std::vector<ColumnPath> paths_;           // by column, from the root
  std::vector<std::size_t> columns_;        // by field
  std::deque<ColumnAssembler> assemblers_;  // by field
};

}  // namespace

void import_stream(ArrowArrayStream& stream, const NamedSchema& record, const BatchSink& take) {
  constexpr std::size_t kRowsPerBatch = 16 << 10;
  if (stream.release == nullptr)
    throw Error("from_arrow: the stream is null, or has been released");
  const auto require_success = [&](int status) {
    if (status == 0) return;
    const char* why = stream.get_last_error(&stream);
    throw std::runtime_error("the stream has failed: " +
                             (why != nullptr ? why : std::generic_category().message(status)));
  };
  std::uint64_t rows_before = 0;
  try {
    with_error_context("from_arrow", [&] {
      Released<ArrowSchema> schema;
      require_success(stream.get_schema(&stream, &schema));
      ArrowColumns source(schema);
      RecordImporter importer(record, source);
      while (true) {
        Released<ArrowArray> array;
        require_success(stream.get_next(&stream, &array));
        if (array.release == nullptr) return;
        source.start(array);
        for (std::size_t first = 0, rows = array.length; first < rows; first += kRowsPerBatch) {
          const Batch batch = importer.convert(first, std::min(kRowsPerBatch, rows - first));
          rows_before += batch.rows();
          take(batch);
        }
      }
    });
  } catch (const AssemblyError& bad) {
    throw Error(fmt::format("from_arrow: row {}: {}", rows_before + bad.row + 1, bad.why));
  }
}

}  // namespace hmr::detail
