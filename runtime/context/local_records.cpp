// Implements parallelize and from_local, which copy the caller's records into pieces.
#include <algorithm>

#include "base/arithmetic.hpp"
#include "exec/engine.hpp"
#include "plan/node.hpp"

namespace hmr::detail {
namespace {

NodePtr node_of(const EnginePtr& engine, const LocalRecords& records, std::size_t begin,
                std::size_t end, std::uint64_t digest) {
  const SplitSizing sizing{engine->sizing().split_bytes, engine->funnel().slots().size()};
  const std::uint64_t per_piece = sizing.records_per_split(end - begin);
  std::vector<Piece> pieces;
  BatchBuilder builder(engine->tuning().batch_bytes);
  Output& output = builder.start(records.schema, false, [&](const Batch& batch) {
    pieces.emplace_back(Order{static_cast<std::uint64_t>(engine->rank()), pieces.size()},
                        records.schema, ManagedBuffer(batch.bytes()));
  });
  while (begin < end) {
    const std::size_t count = std::min<std::uint64_t>(per_piece, end - begin);
    records.write(records.container, begin, begin + count, output);
    builder.finish();
    begin += count;
  }
  return std::make_shared<Node>(engine, nullptr, records.schema,
                                LocalOp{std::move(pieces), digest});
}

}  // namespace

NodePtr replicated_node(const EnginePtr& engine, LocalRecords records, std::uint64_t digest) {
  return node_of(engine, records, share_start(records.size, engine->size(), engine->rank()),
                 share_start(records.size, engine->size(), engine->rank() + 1), digest);
}

NodePtr local_node(const EnginePtr& engine, LocalRecords records) {
  return node_of(engine, records, 0, records.size, 0);
}

}  // namespace hmr::detail
