// Reads one row group into batches. It filters first, column by column, and then reads the wanted
// columns for the rows that are left.
//
// Skipping data must not hide a value that its field cannot hold. So a chunk is left unread only if
// its type or its statistics show that all its values convert, and that it has no forbidden null.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/parquet/open_file.hpp"
#include "source/column_filter.hpp"
#include "source/source.hpp"

namespace hmr::detail::parquet_file {

// A condition on one field: its part of the predicate, or a join's keys.
struct FieldFilter {
  std::size_t field;
  std::optional<ColumnFilter> predicate{};
  std::shared_ptr<const KeyFilter> keys{};
  double selectivity = 1;
};

// What is read from every row group of a source.
struct ScanPlan {
  Schema schema;
  std::span<const Field> fields;
  std::vector<OptionalStruct> structs = optional_structs(fields);
  ColumnSet columns{};
  std::vector<FieldFilter> filters{};
};

// Whether the statistics of the row group allow a row to pass the filters.
bool may_have_rows(const ScanPlan& plan, const OpenFile& file, std::size_t group);

void scan_row_group(const ScanPlan& plan, const OpenFile& file, std::size_t group,
                    const ChunkVisitor& visit);

}  // namespace hmr::detail::parquet_file
