#include "operators/group/group_on_gpu.hpp"

#include <array>
#include <deque>
#include <vector>

#include "gpu/assemble.hpp"
#include "gpu/operators/sort.hpp"

namespace hmr::detail {
namespace {

// Returns the keys of all sides, one side after the other.
Async<DeviceBatch> keys_of_sides(StreamSlot& stream_slot, Schema schema,
                                 std::span<const DeviceBatch> sides) {
  std::vector<BatchPart> parts;
  for (const DeviceBatch& side : sides) {
    std::vector<BatchColumn> columns;
    list_columns(columns, side, 0, schema.size);
    parts.emplace_back(DeviceSlice::all_of(borrow_columns(schema, columns)));
  }
  co_return co_await assemble(stream_slot, schema, std::move(parts));
}

}  // namespace

Async<DeviceBatch> group_on_gpu(StreamSlot& stream_slot, Schema result, const GroupSpec& spec,
                                std::span<const DeviceBatch> sides) {
  const Schema key_schema{result.columns, spec.keying.columns};
  const DeviceBatch keys = co_await keys_of_sides(stream_slot, key_schema, sides);
  if (keys.rows() == 0) co_return empty_batch(stream_slot, result);
  const std::uint32_t* by_rank = nullptr;
  if (spec.order) {
    const DeviceKey rank = key_of(sides.front(), spec.order->layout);
    by_rank = co_await order_by_key(stream_slot, rank);
  }
  const DeviceKey key = key_of(keys, spec.keying.layout);
  const HashOrder sorted = co_await order_by_hash(stream_slot, key, by_rank);

  // The sort is stable, so within a group the rows of the first side come before the others.
  const RowLists firsts = list_rows(stream_slot, sorted.keys);
  const auto first_side_rows = static_cast<std::uint32_t>(sides.front().rows());
  const BoundGroups bounds{firsts.count,
                           firsts.rows[0],
                           sorted.order,
                           static_cast<std::uint32_t>(keys.rows()),
                           first_side_rows,
                           stream_slot.allocate_array<std::uint32_t>(firsts.count),
                           stream_slot.allocate_array<std::uint32_t>(firsts.count)};
  stream_slot.run(bounds);
  const std::array<const std::uint32_t*, 3> edges{bounds.begins, bounds.middles, bounds.ends};

  const ResultRows key_rows = ResultRows::listed(firsts.rows[1], firsts.count);
  const DeviceBatch group_keys = co_await gather_rows(stream_slot, keys, key_rows);
  std::deque<DeviceBatch> cells;
  std::vector<BatchColumn> columns;
  list_columns(columns, group_keys, 0, key_schema.size);
  const std::size_t skipped = spec.keying.columns + spec.order_columns;
  const ResultRows in_order{{keys.rows(), {sorted.order}}, std::nullopt, sides.size() > 1};
  const ColumnSet all;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const Schema schema{sides[i].schema().columns + skipped, sides[i].schema().size - skipped};
    ResultColumns of_side;
    of_side.copy(sides[i], skipped, schema.size, 0, i == 0 ? 0 : first_side_rows);
    const DeviceBatch values = co_await gather_columns(stream_slot, schema, of_side, in_order, all);
    const PackedRanges ranges{firsts.count, edges.at(i), edges.at(i + 1)};
    const DeviceBatch packed = co_await pack_ranges(stream_slot, values, ranges);
    list_columns(columns, cells.emplace_back(packed), 0, 1);
  }
  co_return borrow_columns(result, columns);
}

}  // namespace hmr::detail
