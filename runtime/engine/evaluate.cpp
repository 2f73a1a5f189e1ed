#include "engine/evaluate.hpp"

#include <cstdio>
#include <optional>
#include <utility>

#include "engine/maps.hpp"
#include "engine/reduce_by_key.hpp"
#include "engine/sample_sort.hpp"
#include "plan/printer.hpp"
#include "plan/refine.hpp"
#include "plan/refuse.hpp"

namespace hmr::detail {
namespace {

// From now on the node is its data, and no longer keeps its inputs alive.
void settle(Node& node, std::shared_ptr<Held> held) {
  node.op = StoredOp{std::move(held), node.engine->next_serial()};
  node.input.reset();
}

void open_origin(Engine& engine, Node& origin, plan::Scan& scan) {
  if (auto* local = std::get_if<LocalOp>(&origin.op)) {
    settle(origin, Held::of(std::make_shared<Stored>(engine.channel(), origin.schema,
                                                     std::move(local->pieces),
                                                     std::make_shared<Residency>())));
  }
  if (const auto* source = std::get_if<SourceOp>(&origin.op)) {
    scan.listed = source->open(engine.channel());
  } else {
    scan.held = std::get<StoredOp>(origin.op).held;
  }
}

// A plan that can be run, with the input of its first stage.
plan::Plan begin_plan(const NodePtr& node, const plan::Action& action) {
  Engine& engine = *node->engine;
  plan::Plan plan = plan::lower(node, action);
  plan::refuse_the_impossible(plan, engine.facts());
  for (const plan::Stage& stage : plan.stages) {
    if (!stage.config.channel) continue;
    try {
      check_carriage(engine.channel(), engine.carriage(*stage.config.channel));
    } catch (const Error& error) {
      throw Error(fmt::format("with ({}): {}", to_string(stage.configured_at), error.what()));
    }
  }
  open_origin(engine, *std::exchange(plan.origin, nullptr), plan.stages.front().scan);
  return plan;
}

std::shared_ptr<Held> execute(Engine& engine, plan::Stage stage) {
  if (stage.ending == plan::Ending::kReduceByKey) return reduce_by_key(engine, std::move(stage));
  if (stage.ending == plan::Ending::kSort) return sample_sort(engine, std::move(stage));
  std::shared_ptr<Held> held = store_maps(engine, stage);
  settle(*stage.cache, held);
  return held;
}

void show(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

plan::Stage evaluate(const NodePtr& node, const plan::Action& action) {
  Engine& engine = *node->engine;
  plan::Plan plan = begin_plan(node, action);
  std::optional<plan::Printer> printer;
  if (engine.explains() != Explain::kOff) {
    show(printer.emplace(engine.explains(), plan, engine.facts()).opening());
  }
  // Each stage is let go in its turn, so that a cache which only fed a later one is freed at once.
  while (true) {
    plan::Stage stage = std::move(plan.stages.front());
    plan.stages.pop_front();
    stage.wants_reasons = printer.has_value();
    plan::refine(stage, engine.facts());
    if (printer) show(printer->next(stage));
    if (plan.stages.empty()) {
      if (printer) show(printer->closing());
      return stage;
    }
    plan.stages.front().scan.held = execute(engine, std::move(stage));
  }
}

std::string explain(const NodePtr& node, const plan::Action& action, Explain format) {
  const plan::Facts& facts = node->engine->facts();
  plan::Plan plan = begin_plan(node, action);
  if (format == Explain::kOff) return {};
  plan::Printer printer(format, plan, facts);
  std::string text = printer.opening();
  std::shared_ptr<Held> input = plan.stages.front().scan.held;
  for (plan::Stage& stage : plan.stages) {
    stage.scan.held = std::move(input);
    stage.wants_reasons = true;
    plan::refine(stage, facts);
    text += printer.next(stage);
    input = plan::predict_records(stage, facts);
  }
  return text + printer.closing();
}

}  // namespace hmr::detail
