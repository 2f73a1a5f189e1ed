#include "plan/lower.hpp"

#include <deque>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/fault.hpp"
#include "device/variants.hpp"
#include "plan/observed_order.hpp"

namespace hmr::detail::plan {
namespace {

template <class AnyWork>
AnyWork work_of(const Step& step) {
  return {.steps = {step}, .has_kernels = find_device_kernel(*step.kernel) != nullptr};
}

void override_with(StageConfig& config, const StageConfig& later) {
  const auto take = [](auto& field, const auto& given) {
    if (given) field = given;
  };
  take(config.devices, later.devices);
  take(config.split_bytes, later.split_bytes);
  take(config.reduce_devices, later.reduce_devices);
  take(config.combiner, later.combiner);
  take(config.gpu_task_bytes, later.gpu_task_bytes);
  take(config.channel, later.channel);
  take(config.join, later.join);
}

bool moves_rows(const Arrangement& how) {
  return !std::holds_alternative<Uniting>(how) && !std::holds_alternative<Indexing>(how) &&
         !std::holds_alternative<Sampling>(how);
}

bool is_union(const Node& node) {
  const auto* op = std::get_if<ArrangeOp>(&node.op);
  return op != nullptr && std::holds_alternative<Uniting>(op->how);
}

// The unions that only another union reads, and which can therefore be merged into that one.
std::unordered_set<const Node*> inner_unions_of(std::span<const NodePtr> lineage) {
  std::unordered_set<const Node*> inner;
  std::unordered_set<const Node*> read;
  for (const NodePtr& node : lineage) {
    for (const Node* input : {node->input.get(), node->other.get()}) {
      if (input == nullptr || !is_union(*input)) continue;
      if (read.insert(input).second && is_union(*node)) {
        inner.insert(input);
      } else {
        inner.erase(input);
      }
    }
  }
  return inner;
}

// A node that ends a stage is computed once, however many of the action's stages read it.
class Lowering {
 public:
  Lowering(std::span<const NodePtr> lineage, const Action& action, bool has_checkpoints)
      : observed_(
            nodes_with_observed_order(lineage, action.ending != Ending::kFold, has_checkpoints)),
        inner_unions_(inner_unions_of(lineage)) {}

  // After its inputs.
  void add(const NodePtr& node) {
    const Overloaded add_op{
        [&](const LocalOp& /*op*/) { add_stored(node); },
        [&](const StoredOp& /*op*/) { add_stored(node); },
        [&](const ReduceByKeyOp& op) {
          Stage stage = stage_up_to(node->input);
          stage.maps.push_back(work_of<MapWork>(op.combine));
          stage.schema = node->schema;
          stage.keying = op.keying;
          stage.order_is_observed = observed_.contains(node.get());
          stage.shuffle.emplace();
          stage.reduce = work_of<ReduceWork>(op.merge);
          made_[node.get()] = end(std::move(stage), Ending::kReduceByKey,
                                  "reduce_by_key at " + to_string(op.merge.line));
        },
        [&](const ArrangeOp& op) {
          if (inner_unions_.contains(node.get())) return;
          made_[node.get()] = is_union(*node) ? unite(node, op) : arrange(*node, op);
        },
        [&](const CacheOp& op) {
          Stage stage = stage_up_to(node->input);
          stage.cache = node;
          made_[node.get()] =
              end(std::move(stage), Ending::kCache, "cache at " + to_string(op.line));
        },
        [](const auto& /*op*/) {},  // a part of each stage that it leads to
    };
    std::visit(add_op, node->op);
  }

  Plan finish(const NodePtr& node, const Action& action) {
    Stage stage = stage_up_to(node);
    stage.shuffle = Shuffle{.route = Shuffle::kToRoot};
    if (action.merge) stage.reduce = ReduceWork{.steps = {*action.merge}};
    end(std::move(stage), action.ending, action.name);
    plan_.action = action.name;
    mark_joins_with_one_reader();
    return std::move(plan_);
  }

 private:
  using Records = std::shared_ptr<StageEdge>;

  void mark_joins_with_one_reader() {
    std::unordered_map<const StageEdge*, int> needs_to_store;
    for (const Stage& stage : plan_.stages) {
      needs_to_store[stage.input.get()] += stage.maps.empty() ? 2 : 1;
      needs_to_store[stage.other.get()] += 2;
    }
    for (Stage& stage : plan_.stages) {
      if (stage.join) stage.join->may_stream = needs_to_store[stage.result.get()] == 1;
    }
  }

  void add_stored(const NodePtr& node) {
    plan_.stored.emplace_back(node, made_[node.get()] = std::make_shared<StageEdge>());
  }

  static Stage reading(Records input, Schema schema) {
    return {.input = std::move(input), .scan = Scan{"stored records"}, .schema = schema};
  }

  // From the nearest source or stored records. It has no ending yet.
  Stage stage_up_to(const NodePtr& last) {
    std::vector<const Op*> narrow;
    NodePtr origin = last;
    for (; origin->input && !made_.contains(origin.get()); origin = origin->input) {
      narrow.push_back(&origin->op);
    }
    const auto* source = std::get_if<SourceOp>(&origin->op);
    Stage stage = source != nullptr
                      ? Stage{.source = origin, .scan = Scan{source->name}, .schema = last->schema}
                      : reading(made_.at(origin.get()), last->schema);
    for (const Op* op : std::views::reverse(narrow)) {
      if (const auto* map = std::get_if<MapOp>(op)) {
        stage.maps.push_back(work_of<MapWork>(map->step));
      } else {
        override_with(stage.config, std::get<ConfigureOp>(*op).config);
        stage.configured_at = std::get<ConfigureOp>(*op).line;
      }
    }
    return stage;
  }

  // What is meant for the shuffle is not for a stage that only stores one of its inputs.
  Records store_for(Stage& arranging, Stage stage, const std::string& name) {
    const StageConfig for_shuffle{.channel = std::exchange(stage.config.channel, {}),
                                  .join = std::exchange(stage.config.join, {})};
    override_with(arranging.config, for_shuffle);
    if (for_shuffle.channel || for_shuffle.join) arranging.configured_at = stage.configured_at;
    if (stage.input && stage.maps.empty()) return stage.input;
    return end(std::move(stage), Ending::kCache, "kept for " + name);
  }

  static std::string name_of(const ArrangeOp& op) {
    return fmt::format("{} at {}", op.name, to_string(op.line));
  }

  // Each union lists all the pieces of its inputs, so a chain of them would take quadratic time.
  // The parts are united in a balanced tree instead.
  Records unite(const NodePtr& node, const ArrangeOp& op) {
    Stage uniting = reading(nullptr, node->schema);
    std::deque<Records> parts;
    for (std::vector<NodePtr> pending{node->input, node->other}; !pending.empty();) {
      const NodePtr last = std::move(pending.back());
      pending.pop_back();
      if (inner_unions_.contains(last.get())) {
        pending.insert(pending.end(), {last->input, last->other});
      } else {
        parts.push_front(store_for(uniting, stage_up_to(last), name_of(op)));
      }
    }
    uniting.arrangement = op.how;
    uniting.arranged = node->schema;
    uniting.reduce.emplace();
    for (std::size_t gap = 1; gap < parts.size(); gap *= 2) {
      for (std::size_t first = 0; first + gap < parts.size(); first += 2 * gap) {
        Stage stage = uniting;
        stage.input = parts[first];
        stage.other = parts[first + gap];
        stage.result = std::make_shared<StageEdge>();
        parts[first] = end(std::move(stage), Ending::kArrange, name_of(op));
      }
    }
    return parts.front();
  }

  // Two inputs are stored first, so that the passes know their true sizes.
  Records arrange(Node& node, const ArrangeOp& op) {
    const std::string name = name_of(op);
    Stage stage = stage_up_to(node.input);
    if (node.other) {
      Stage left = std::exchange(stage, reading(nullptr, node.input->schema));
      stage.other = store_for(stage, stage_up_to(node.other), name);
      stage.input = store_for(stage, std::move(left), name);
    }
    stage.arrangement = op.how;
    stage.arranged = node.schema;
    stage.reduce.emplace();
    if (moves_rows(op.how)) stage.shuffle.emplace();
    if (std::holds_alternative<Joining>(op.how)) stage.join.emplace();
    stage.order_is_observed = observed_.contains(&node);
    if (stage.join && stage.order_is_observed) {
      if (!node.join_choices) node.join_choices = std::make_shared<JoinChoices>();
      stage.join_choices = node.join_choices;
    }
    return end(std::move(stage), Ending::kArrange, name);
  }

  Records end(Stage stage, Ending ending, std::string output) {
    const bool only_keeps = ending == Ending::kCache || ending == Ending::kArrange;
    if (stage.maps.empty() && !(only_keeps && stage.input)) stage.maps.emplace_back();
    stage.ending = ending;
    stage.output = std::move(output);
    stage.result->stage = plan_.stages.size() + 1;
    return plan_.stages.emplace_back(std::move(stage)).result;
  }

  std::unordered_set<const Node*> observed_;
  std::unordered_set<const Node*> inner_unions_;
  Plan plan_;
  std::unordered_map<const Node*, Records> made_;
};

}  // namespace

Plan lower(const NodePtr& node, const Action& action, bool has_checkpoints) {
  const std::vector<NodePtr> lineage = lineage_of(node);
  Lowering lowering(lineage, action, has_checkpoints);
  for (const NodePtr& each : lineage) lowering.add(each);
  return lowering.finish(node, action);
}

}  // namespace hmr::detail::plan
