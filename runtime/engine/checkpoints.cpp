// The two uses of a shelf: `checkpoint`, and a loop.
#include "engine/checkpoints.hpp"

#include <fmt/format.h>

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include <hmr/runtime/loop.hpp>

#include "base/checksum.hpp"
#include "engine/act.hpp"
#include "engine/checkpoint_directory.hpp"
#include "engine/evaluate.hpp"
#include "engine/origins.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

using Sums = std::map<std::uint64_t, std::uint64_t>;
// What each checkpoint of an action has added to the counters.
using Gains = std::unordered_map<const Node*, Sums>;

Sums gains_of(Sums after, const Sums& before) {
  for (const auto& [id, sum] : before) after[id] -= sum;
  std::erase_if(after, [](const auto& counter) { return counter.second == 0; });
  return after;
}

void add_to_counters(Engine& engine, const Sums& sums) {
  for (const auto& [id, sum] : sums) engine.count({{{id, sum}}});
}

struct Pending {
  NodePtr node;
  std::string call;
  CheckpointDirectory shelf;
};

// Those that could not be read back, the last first. What only leads to one that could is not
// looked at.
std::vector<Pending> resume_checkpoints(const NodePtr& node, Gains& gains) {
  Engine& engine = *node->engine;
  std::vector<Pending> pending;
  std::unordered_set<const Node*> needed{node.get()};
  const std::vector<NodePtr> lineage = lineage_of(node);
  for (const NodePtr& each : std::views::reverse(lineage)) {
    if (!needed.contains(each.get())) continue;
    if (const std::optional<CheckpointName> named = each->checkpoint) {
      const std::string call = name_action("checkpoint", named->line);
      CheckpointDirectory shelf(engine, named->name, call, each->origin.value_or(Origin()));
      if (!has_checkpoints(engine, call)) {
        each->checkpoint.reset();
      } else if (const auto found = each->input ? shelf.find({&each->schema, 1}) : std::nullopt) {
        settle(*each, found->datasets.front());
        add_to_counters(engine, gains[each.get()] = found->counters);
        each->checkpoint.reset();
      } else {
        pending.push_back({each, call, std::move(shelf)});
      }
    }
    needed.insert({each->input.get(), each->other.get()});
  }
  return pending;
}

}  // namespace

void settle_checkpoints(const NodePtr& node) {
  Engine& engine = *node->engine;
  if (!engine.facts().settings.checkpoint_dir.empty()) trace_origins(node);
  Gains gains;
  for (std::vector<Pending> pending = resume_checkpoints(node, gains); !pending.empty();
       pending.pop_back()) {
    auto& [checkpoint, call, shelf] = pending.back();
    // A rerun that reads it back skips the checkpoints before it too, so it takes over their
    // counts.
    Sums before = engine.counters();
    for (const NodePtr& each : lineage_of(checkpoint)) {
      if (const auto earlier = gains.extract(each.get())) {
        before = gains_of(std::move(before), earlier.mapped());
      }
    }
    const Stored* const data = compute(checkpoint, call)->data.get();
    shelf.save({&data, 1}, gains[checkpoint.get()] = gains_of(engine.counters(), before));
    checkpoint->checkpoint.reset();
  }
}

class LoopRecord {
 public:
  LoopRecord(EnginePtr engine, std::string name, std::uint64_t code, SourceLine line)
      : engine_(std::move(engine)),
        name_(std::move(name)),
        code_(code),
        line_(line),
        call_(name_action("Loop", line)) {}

  [[nodiscard]] bool is_stored() const { return has_checkpoints(*engine_, call_); }

  std::int64_t resume(std::int64_t rounds, const std::vector<NodePtr>& given,
                      std::vector<NodePtr>& state, const std::vector<Schema>& schemas) {
    std::vector<NodePtr> all = given;
    std::ranges::copy_if(state, std::back_inserter(all),
                         [](const NodePtr& node) { return node != nullptr; });
    return act(rounds, all, [&]() -> std::int64_t {
      origin_ =
          joined({code_ + line_.line}, origin_of_process(engine_->channel(), code_ == 0, true));
      for (const NodePtr& node : all) origin_ = joined(origin_, trace_origins(node));
      before_ = engine_->counters();
      const auto found = shelf_.emplace(*engine_, name_, call_, origin_)
                             .find(schemas, std::max<std::int64_t>(rounds, 0));
      if (!found) return 0;
      for (std::size_t i = 0; i < state.size(); ++i) {
        state[i] = std::make_shared<Node>(engine_, nullptr, schemas[i],
                                          StoredOp{found->datasets[i], engine_->next_serial()});
      }
      set_origins(state, found->round);
      add_to_counters(*engine_, found->counters);
      if (engine_->rank() == 0) {
        print_note(fmt::format("{} resumes after {} rounds", call_, found->round));
      }
      return found->round;
    });
  }

  void save(std::int64_t rounds_done, std::vector<NodePtr>& state) {
    act(rounds_done, state, [&] {
      std::vector<const Stored*> datasets;
      for (NodePtr& node : state) {
        node = cache_node(node, line_);
        settle_checkpoints(node);
        datasets.push_back(compute(node, call_)->data.get());
      }
      set_origins(state, rounds_done);
      if (shelf_) shelf_->save(datasets, gains_of(engine_->counters(), before_), rounds_done);
      return rounds_done;
    });
  }

 private:
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::int64_t act(std::int64_t round, const std::vector<NodePtr>& nodes,
                   const std::function<std::int64_t()>& body) const {
    for (const NodePtr& node : nodes) {
      if (checked(node).engine != engine_) {
        throw Error(call_ + ": a dataset belongs to another Context");
      }
    }
    const auto marks = [&] {
      std::vector<Mark> all{{"its name or its round", checksum_of(name_, round)}};
      for (const NodePtr& node : nodes) {
        std::ranges::move(fingerprint(node), std::back_inserter(all));
      }
      return all;
    };
    return act_together(*engine_, call_, marks, body);
  }

  // The same whether the round was computed or read back.
  void set_origins(const std::vector<NodePtr>& state, std::int64_t round) const {
    std::uint64_t inputs = checksum_of(round, 0);
    for (const auto& [paths, stamp] : engine_->files_read()) inputs += stamp;
    for (const NodePtr& node : state) node->origin = joined(origin_, {.inputs = ++inputs});
  }

  EnginePtr engine_;
  std::string name_;
  std::uint64_t code_;
  SourceLine line_;
  std::string call_;
  Origin origin_;
  Sums before_;
  std::optional<CheckpointDirectory> shelf_;
};

std::shared_ptr<LoopRecord> make_loop(EnginePtr engine, const std::string& name, std::uint64_t code,
                                      SourceLine line) {
  check_checkpoint_name("Loop", name, line);
  return std::make_shared<LoopRecord>(std::move(engine), name, code, line);
}

bool is_stored(const LoopRecord& loop) { return loop.is_stored(); }

std::int64_t resume_loop(LoopRecord& loop, std::int64_t rounds, const std::vector<NodePtr>& given,
                         std::vector<NodePtr>& state, const std::vector<Schema>& schemas) {
  return loop.resume(rounds, given, state, schemas);
}

void save_loop(LoopRecord& loop, std::int64_t rounds_done, std::vector<NodePtr>& state) {
  loop.save(rounds_done, state);
}

}  // namespace hmr::detail
