// The untyped side of hmr::Loop. All calls are collective.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

// A kept dataset, or a kept value as a dataset of one record.
struct LoopVariable {
  Schema schema;
  bool is_dataset;
  std::function<NodePtr()> read;  // null for a Dataset that has not been assigned
  std::function<void(NodePtr)> write;
};

struct LoopDefinition {
  std::string name;
  SourceLine line;
  std::uint64_t code;  // a hash of the loop's source file, or 0
  std::vector<LoopVariable> variables{};
  std::vector<NodePtr> given{};  // the arguments of depends_on
  std::int64_t period = 1;       // in rounds, between two checkpoints
};

// One run of a loop. It sets the loop's variables whenever it skips rounds.
class LoopRun {
 public:
  virtual ~LoopRun() = default;

  // Returns the round to run now, or the number of rounds when all are done.
  [[nodiscard]] virtual std::int64_t round() const = 0;
  virtual void finish_round() = 0;
  // Called after a `break` or a `return`. Throws if the variables differ from what all the rounds
  // up to this one would have made them.
  virtual void leave() = 0;
};

std::unique_ptr<LoopRun> start_loop(const EnginePtr& engine, LoopDefinition loop,
                                    std::int64_t rounds);

}  // namespace hmr::detail
