#include "checkpoint/round_log.hpp"

#include <utility>

#include "base/checksum.hpp"
#include "checkpoint/checkpoints.hpp"
#include "checkpoint/lineage_digest.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// A round's results are stored with its checkpoint up to this size. A check recomputes the rest.
constexpr std::uint64_t kMostResultBytes = std::uint64_t{16} << 20;

std::uint64_t digest_of_result(Schema schema, const Buffers& result) {
  std::uint64_t sum = 0;
  std::uint64_t rows = 0;
  for (const Buffer& bytes : result) {
    const Batch batch = Batch::decode(schema, bytes);
    sum += digest_of_rows(batch, rows);
    rows += batch.rows();
  }
  return checksum_of(rows, sum);
}

bool has_opaque_digest(const Node& node) { return node.digest && node.digest->is_opaque(); }

}  // namespace

RoundLog::RoundLog(Engine& engine, OuterCaches& outer, std::int64_t round,
                   std::optional<RoundRecord> expected, bool is_late)
    : engine_(engine),
      outer_(outer),
      record_{round},
      expected_(std::move(expected)),
      is_complete_(!is_late) {}

Buffers RoundLog::gather(const NodePtr& node, const std::string& action, Schema schema,
                         const std::function<Buffers()>& run) {
  const LineageDigest lineage = digest_for(node, action);
  const RoundRecord::Step* known = add_step(checksum_of(action, digest_of(lineage)), action);
  Buffers result;
  if (known != nullptr && known->result) {
    const CounterSums gains = summed(known->gains);
    engine_.restore_counters(engine_.counters() + gains);
    // A cache that this action would have filled would add to the counters again when it is filled.
    is_complete_ &= gains.empty();
    for (const std::string& batch : *known->result) result.push_back(Buffer::copy_of(batch));
    record_.steps.back() = *known;
    return result;
  }

  compute_caches(node, action,
                 [&](const Node& cache) { return cache.number < outer_.declared_before; });
  const CounterSums before = engine_.counters();
  result = run();
  if (lineage.is_opaque()) {
    add_step(digest_of_result(schema, result), "the result of " + action);
    return result;
  }
  for (const Buffer& batch : result) result_bytes_ += batch.size();
  if (result_bytes_ > kMostResultBytes) return result;
  RoundRecord::Step& step = record_.steps.back();
  auto& stored = step.result.emplace();
  for (const Buffer& batch : result) stored.emplace_back(batch.text());
  step.gains = listed(engine_.counters() - before);
  return result;
}

void RoundLog::write(const NodePtr& node, const std::string& action,
                     const std::function<void()>& run) {
  const LineageDigest lineage = digest_for(node, action);
  if (expected_ && lineage.is_opaque() && difference_.empty()) {
    difference_ = action + ", which has code without HMR_FN and cannot be checked";
  }
  if (add_step(checksum_of(action, digest_of(lineage)), action) != nullptr) is_complete_ = false;
  if (!is_complete_) return;
  compute_caches(node, action,
                 [&](const Node& cache) { return cache.number < outer_.declared_before; });
  run();
}

void RoundLog::note_variables(std::span<const NodePtr> nodes, const std::string& call) {
  std::uint64_t digest = nodes.size();
  for (const NodePtr& node : nodes) {
    if (!node) continue;
    LineageDigest lineage = digest_for(node, call);
    if (lineage.is_opaque()) {
      // The variable is computed only to be compared, so that must not add to the counters.
      const NodePtr copy = cache_node(node, {});
      const CounterSums gains = compute_cache(copy, call);
      engine_.restore_counters(engine_.counters() - gains);
      lineage = digest_content(*copy);
    }
    digest = checksum_of(digest_of(lineage), digest);
  }
  add_step(digest, "the loop's variables");
}

// A cache that was computed by code without HMR_FN is identified by its records instead.
LineageDigest RoundLog::digest_for(const NodePtr& node, const std::string& action) {
  LineageDigest lineage = digest_lineage(node);
  if (!lineage.is_opaque()) return lineage;
  compute_caches(node, action, has_opaque_digest);
  for (const NodePtr& each : lineage_of(node)) {
    if (has_opaque_digest(*each)) each->digest = digest_content(*each);
  }
  return digest_lineage(node);
}

void RoundLog::compute_caches(const NodePtr& node, const std::string& action,
                              const std::function<bool(const Node&)>& test) {
  for (const NodePtr& cache : last_caches_of(node, test)) {
    const std::vector<std::uint64_t> digests = pending_caches_of(cache);
    const CounterSums gains = compute_cache(cache, action);
    if (gains.empty() || cache->number >= outer_.declared_before) continue;
    outer_.gains = outer_.gains + gains;
    outer_.digests.insert(outer_.digests.end(), digests.begin(), digests.end());
  }
}

const RoundRecord::Step* RoundLog::add_step(std::uint64_t digest, const std::string& what) {
  const std::size_t index = record_.steps.size();
  record_.steps.push_back({digest});
  if (!expected_ || !difference_.empty()) return nullptr;
  if (index < expected_->steps.size() && expected_->steps[index].digest == digest) {
    return &expected_->steps[index];
  }
  difference_ = what;
  return nullptr;
}

}  // namespace hmr::detail
