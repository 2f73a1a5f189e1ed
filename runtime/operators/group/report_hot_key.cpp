#include "operators/group/report_hot_key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include <hmr/runtime/support.hpp>

#include "base/arithmetic.hpp"
#include "data/element_type.hpp"
#include "data/key_index.hpp"
#include "net/on_all_ranks.hpp"
#include "shuffle/broadcast_rows.hpp"

namespace hmr::detail {
namespace {

std::string spell_key_part(const Batch& batch, std::size_t column, std::size_t row) {
  const ColumnType type = batch.schema().columns[column];
  if (type.is_variable() && type.kind == ElementKind::kChar) {
    const std::uint64_t* range = batch.offsets(column) + row;
    return in_quotes(
        {reinterpret_cast<const char*>(batch.values(column)) + range[0], range[1] - range[0]});
  }
  const std::size_t size = type.element_bytes;
  if (type.elements != 1 || size > kWord || type.kind == ElementKind::kOpaque) return "...";
  return with_number_type(type.kind, size, [&]<class T>(T number) {
    std::memcpy(&number, batch.values(column) + row * size, sizeof(number));
    if (type.kind == ElementKind::kChar)
      return in_quotes(std::string(1, static_cast<char>(number)));
    if (type.logical_type == LogicalType::kDecimal) {
      return decimal_text(static_cast<std::int64_t>(number), type.scale);
    }
    return type.logical_type == LogicalType::kDate ? date_text(static_cast<std::int32_t>(number))
                                                   : fmt::to_string(number);
  });
}

}  // namespace

void report_hot_key(const OperatorContext& context, const Keying& keying,
                    const StoredBatches& data) {
  constexpr std::uint64_t kFewRows = 50'000;  // they take no time, however they are spread
  Engine& engine = context.engine;
  const std::uint64_t workers = engine.context().machine.cores;
  if (engine.observer().recorder() == nullptr || data.rows() < kFewRows || workers == 1) return;
  const Batch sample = broadcast_sample(context, data, std::max<std::uint64_t>(workers, 8)).rows;
  on_all_ranks(engine.channel(), [&] {
    const KeyIndex index(sample, keying);
    std::span<const RowRef> most;
    for (std::uint32_t key = 0; key < index.keys(); ++key) {
      if (index.rows_of(key).size() > most.size()) most = index.rows_of(key);
    }
    const double share = ratio(most.size(), sample.rows());
    if (most.size() < 8 || share < std::min(0.4, 1.5 / static_cast<double>(workers))) return;
    std::vector<std::string> parts(keying.columns);
    for (std::size_t column = 0; column < keying.columns; ++column) {
      parts[column] = spell_key_part(sample, column, most.front().row);
    }
    engine.observer().note({report::Finding::Kind::kHotKey, context.name,
                            fmt::to_string(fmt::join(parts, ", ")), share});
  });
}

}  // namespace hmr::detail
