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

Work work_of(const Step& step) {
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

// Returns the calls of an associative operator whose only reader is another call of that operator.
// They are merged into their reader.
std::unordered_set<const Node*> nested_calls_in(std::span<const NodePtr> lineage) {
  std::unordered_set<const Node*> nested;
  std::unordered_set<const Node*> read;
  for (const NodePtr& node : lineage) {
    const auto* reader = std::get_if<OperatorCall>(&node->op);
    for (const Node* input : {node->input.get(), node->other.get()}) {
      const auto* call = input != nullptr ? std::get_if<OperatorCall>(&input->op) : nullptr;
      if (call == nullptr || !call->op->is_associative()) continue;
      if (read.insert(input).second && reader != nullptr &&
          reader->op->identity() == call->op->identity()) {
        nested.insert(input);
      } else {
        nested.erase(input);
      }
    }
  }
  return nested;
}

// A node that ends a stage is computed once, however many of the action's stages read it.
class Lowering {
 public:
  Lowering(std::span<const NodePtr> lineage, const Action& action, bool has_checkpoints)
      : observed_(
            nodes_with_observed_order(lineage, action.ending != Ending::kFold, has_checkpoints)),
        nested_(nested_calls_in(lineage)) {}

  // The node's inputs must have been added.
  void add(const NodePtr& node) {
    const Overloaded add_op{
        [&](const LocalOp& /*op*/) { add_stored(node); },
        [&](const StoredOp& /*op*/) { add_stored(node); },
        [&](const ReduceByKeyOp& op) {
          Stage stage = stage_up_to(node->input);
          stage.maps.push_back(work_of(op.combine));
          stage.schema = node->schema;
          stage.keying = op.keying;
          stage.last = node.get();
          stage.order_is_observed = observed_.contains(node.get());
          stage.shuffle.emplace();
          stage.reduce = work_of(op.merge);
          made_[node.get()] = end(std::move(stage), Ending::kReduceByKey,
                                  "reduce_by_key at " + to_string(op.merge.line));
        },
        [&](const OperatorCall& call) {
          if (nested_.contains(node.get())) return;
          made_[node.get()] =
              call.op->is_associative() ? add_tree(*node, call) : add_operator(*node, call);
        },
        [&](const CacheOp& op) {
          Stage stage = stage_up_to(node->input);
          stage.cache = node;
          stage.last = node.get();
          made_[node.get()] =
              end(std::move(stage), Ending::kCache, "cache at " + to_string(op.line));
        },
        [](const auto& /*op*/) {},  // it becomes a part of each stage that reads it
    };
    std::visit(add_op, node->op);
  }

  Plan finish(const NodePtr& node, const Action& action) {
    Stage stage = stage_up_to(node);
    stage.shuffle = Shuffle{.route = Shuffle::kToRoot};
    if (action.merge) stage.reduce = Work{.steps = {*action.merge}};
    if (stage.maps.empty()) stage.maps.push_back({.has_kernels = action.has_gpu_form});
    end(std::move(stage), action.ending, action.name);
    plan_.action = action.name;

    return std::move(plan_);
  }

 private:
  using Records = std::shared_ptr<StageEdge>;

  void add_stored(const NodePtr& node) {
    plan_.stored.emplace_back(node, made_[node.get()] = std::make_shared<StageEdge>());
  }

  static Stage reading(Records input, Schema schema) {
    return {.input = std::move(input), .scan = Scan{"stored records"}, .schema = schema};
  }

  // Returns a stage without an ending, from the nearest source or stored dataset up to `last`.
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
    stage.last = last.get();
    for (const Op* op : std::views::reverse(narrow)) {
      if (const auto* map = std::get_if<MapOp>(op)) {
        stage.maps.push_back(work_of(map->step));
      } else {
        override_with(stage.config, std::get<ConfigureOp>(*op).config);
        stage.configured_at = std::get<ConfigureOp>(*op).line;
      }
    }
    return stage;
  }

  // Ends `stage` by storing its records as an input of the stage `reader`. What `with` has said
  // about the shuffle is meant for the reader.
  Records store_for(Stage& reader, Stage stage, const OperatorCall& call) {
    const StageConfig for_shuffle{.reduce_devices = std::exchange(stage.config.reduce_devices, {}),
                                  .channel = std::exchange(stage.config.channel, {}),
                                  .join = std::exchange(stage.config.join, {})};
    override_with(reader.config, for_shuffle);
    if (for_shuffle.reduce_devices || for_shuffle.channel || for_shuffle.join) {
      reader.configured_at = stage.configured_at;
    }
    if (stage.input && stage.maps.empty()) return stage.input;
    return end(std::move(stage), Ending::kCache, "input of " + name_of(call));
  }

  static std::string name_of(const OperatorCall& call) {
    return fmt::format("{} at {}", call.name, to_string(call.line));
  }

  // Each union lists all the pieces of its inputs, so a chain of them would take quadratic time.
  // The operands of an associative operator are therefore combined in a balanced tree.
  Records add_tree(Node& node, const OperatorCall& call) {
    Stage prototype = reading(nullptr, node.schema);
    std::deque<Records> operands;
    for (std::vector<NodePtr> pending{node.input, node.other}; !pending.empty();) {
      const NodePtr last = std::move(pending.back());
      pending.pop_back();
      if (nested_.contains(last.get())) {
        pending.insert(pending.end(), {last->input, last->other});
      } else {
        operands.push_front(store_for(prototype, stage_up_to(last), call));
      }
    }
    for (std::size_t gap = 1; gap < operands.size(); gap *= 2) {
      for (std::size_t first = 0; first + gap < operands.size(); first += 2 * gap) {
        Stage stage = prototype;
        stage.input = operands[first];
        stage.other = operands[first + gap];
        stage.result = std::make_shared<StageEdge>();
        operands[first] = end_in_operator(std::move(stage), node, call);
      }
    }
    return operands.front();
  }

  // Two inputs are stored first, so that the passes know their true sizes.
  Records add_operator(Node& node, const OperatorCall& call) {
    Stage stage = stage_up_to(node.input);
    if (node.other) {
      Stage left = std::exchange(stage, reading(nullptr, node.input->schema));
      stage.other = store_for(stage, stage_up_to(node.other), call);
      stage.input = store_for(stage, std::move(left), call);
    }
    return end_in_operator(std::move(stage), node, call);
  }

  Records end_in_operator(Stage stage, Node& node, const OperatorCall& call) {
    stage.op = call.op;
    stage.last = call.op->is_associative() ? nullptr : &node;
    if (node.other) stage.other_schema = node.other->schema;
    stage.result_schema = node.schema;
    stage.reduce = Work{.has_kernels = call.op->why_not_on_gpus().empty()};
    if (call.op->required_distribution() != PhysicalOperator::Distribution::kAny) {
      stage.shuffle.emplace();
    }
    stage.order_is_observed = observed_.contains(&node);
    if (const std::optional<JoinSpec> join = call.op->join_spec()) {
      if (!node.join_choices) node.join_choices = std::make_shared<JoinChoices>();
      stage.join = {.kind = join->kind,
                    .choices = stage.order_is_observed ? node.join_choices : nullptr};
    }
    return end(std::move(stage), Ending::kOperator, name_of(call));
  }

  Records end(Stage stage, Ending ending, std::string output) {
    const bool only_keeps = ending == Ending::kCache || ending == Ending::kOperator;
    if (stage.maps.empty() && !(only_keeps && stage.input)) stage.maps.emplace_back();
    stage.ending = ending;
    stage.output = std::move(output);
    stage.result->stage = plan_.stages.size() + 1;
    return plan_.stages.emplace_back(std::move(stage)).result;
  }

  std::unordered_set<const Node*> observed_;
  std::unordered_set<const Node*> nested_;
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
