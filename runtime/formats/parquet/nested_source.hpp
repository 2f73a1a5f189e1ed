// Loads the columns of one row group for a ColumnAssembler. Parquet stores only leaves, whose
// repetition and definition levels say where lists end and which values are null. One thread uses
// it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "formats/nested/columnar.hpp"
#include "formats/parquet/leaf.hpp"
#include "formats/parquet/open_file.hpp"

namespace hmr::detail::parquet_file {

// A node is always loaded for the whole row group.
class NestedSource final : public ColumnarSource {
 public:
  // Without `wants_values`, it decodes the values of a leaf only if the request for that leaf wants
  // them.
  NestedSource(const OpenFile& file, std::size_t group, bool wants_values)
      : file_(file), group_(group), wants_values_(wants_values) {}

  ColumnarArray load(const Request& request) override;
  TickPeriod duration_unit(const ColumnarType& leaf) override;

 private:
  [[nodiscard]] const NodeLevels& levels_of(const ColumnarType& node) const {
    return file_.footer().schema.levels[node.id];
  }
  Leaf& leaf_within(const ColumnarType& node, bool wants_values);

  const OpenFile& file_;
  std::size_t group_;
  bool wants_values_;
  // The nodes on the way to a leaf are loaded just before it, so one leaf is kept.
  std::optional<std::size_t> kept_leaf_;
  bool has_values_ = false;
  Leaf leaf_;
};

}  // namespace hmr::detail::parquet_file
