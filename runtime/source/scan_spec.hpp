// What the rest of a plan needs of a source. A source may always deliver more.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <hmr/runtime/column_set.hpp>

#include "data/key_filter.hpp"
#include "source/predicate.hpp"

namespace hmr::detail {

// Rows whose value in `column` is not among `keys` will find no match in a join.
struct ColumnKeys {
  std::size_t column;
  std::shared_ptr<const KeyFilter> keys;
};

struct ScanSpec {
  ColumnSet columns{};
  Predicate predicate{};
  std::vector<ColumnKeys> join_keys{};
};

}  // namespace hmr::detail
