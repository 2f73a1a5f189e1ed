// Records what one round of an hmr::Loop does, or checks it against the record of an earlier run.
//
// A round is ordinary host code, which may depend on anything. HMR sees only a sequence of steps:
// the round's actions, and the variables that it leaves. A rerun runs the round again and compares
// those. An action with the same lineage digest gets the stored result and is not computed. So the
// check is quick, and rounding that depends on the number of ranks cannot fail it. All calls are
// collective.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "exec/engine.hpp"
#include "net/collectives.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

struct RoundRecord {
  struct Step {
    std::uint64_t digest = 0;
    std::optional<std::vector<std::string>> result{};  // encoded batches
    std::vector<CounterSum> gains{};

    auto fields() { return std::tie(digest, result, gains); }
  };

  std::int64_t round = 0;
  std::vector<Step> steps{};

  auto fields() { return std::tie(round, steps); }
};

// The caches that are declared before a loop and computed by one of its rounds. A rerun computes
// them whenever it needs them, so their counts are kept apart from those of the rounds.
struct OuterCaches {
  std::uint64_t declared_before = 0;  // a Node::number
  CounterSums gains{};
  std::vector<std::uint64_t> digests{};  // of the caches that have added to a counter
};

class RoundLog {
 public:
  // Without `expected`, the log only records. `is_late` means that the earlier rounds were skipped,
  // so this round is discarded if it differs.
  RoundLog(Engine& engine, OuterCaches& outer, std::int64_t round,
           std::optional<RoundRecord> expected = std::nullopt, bool is_late = false);

  // Runs or replays an action that returns batches of `schema`.
  Buffers gather(const NodePtr& node, const std::string& action, Schema schema,
                 const std::function<Buffers()>& run);
  // Runs an action that writes files. A check skips it, as it skips the writes of other rounds.
  void write(const NodePtr& node, const std::string& action, const std::function<void()>& run);
  // Records the loop's variables. A node may be null.
  void note_variables(std::span<const NodePtr> nodes, const std::string& call);

  [[nodiscard]] const RoundRecord& record() const { return record_; }
  // Names the first step that was not as expected. Empty if there is none.
  [[nodiscard]] const std::string& difference() const { return difference_; }
  // Whether the round has had all the effects that it would have had without a check.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  LineageDigest digest_for(const NodePtr& node, const std::string& action);
  void compute_caches(const NodePtr& node, const std::string& action,
                      const std::function<bool(const Node&)>& test);
  // Returns the expected step if this one and all before it were as expected, and else null.
  const RoundRecord::Step* add_step(std::uint64_t digest, const std::string& what);

  Engine& engine_;
  OuterCaches& outer_;
  RoundRecord record_;
  std::optional<RoundRecord> expected_;
  std::string difference_;
  bool is_complete_;
  std::uint64_t result_bytes_ = 0;
};

}  // namespace hmr::detail
