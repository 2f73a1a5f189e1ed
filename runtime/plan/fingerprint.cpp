#include "plan/fingerprint.hpp"

#include <functional>
#include <string_view>

#include "base/fault.hpp"
#include "base/pack.hpp"

namespace hmr::detail {
namespace {

template <class T>
std::uint64_t hash_of(T value) {
  return std::hash<std::string_view>()(pack(std::move(value)).text());
}

Mark mark_of(const Step& step) {
  return {"the values captured by the stage that ends at " + to_string(step.line),
          step.kernel->digest(step.stage.get()) ^ schema_hash(step.kernel->output)};
}

}  // namespace

std::vector<Mark> fingerprint(const NodePtr& node) {
  const Overloaded mark{
      [](const RangeOp& op) { return Mark{"the bounds of a range", hash_of(op)}; },
      [](const LinesOp& op) { return Mark{"the paths of read_lines", hash_of(op.input.paths)}; },
      [](const TableOp& op) { return Mark{"the paths of read_table", hash_of(op.input.paths)}; },
      [](const LocalOp& op) { return Mark{"the vector given to parallelize", op.digest}; },
      [](const MapOp& op) { return mark_of(op.step); },
      [](const ReduceByKeyOp& op) { return mark_of(op.combine); },
      [](const SortOp& /*op*/) { return Mark{"a sort", 0}; },
      [](const CacheOp& /*op*/) { return Mark{"a cache", 0}; },
      [](const StoredOp& op) { return Mark{"the cached dataset that is read", op.serial}; },
  };
  std::vector<Mark> marks;
  for (const NodePtr& each : lineage_of(node)) marks.push_back(std::visit(mark, each->op));
  return marks;
}

}  // namespace hmr::detail
