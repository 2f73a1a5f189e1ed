#include "operators/execute_plan.hpp"

#include <cstdio>
#include <optional>
#include <utility>

#include "base/status_line.hpp"
#include "checkpoint/checkpoints.hpp"
#include "exec/maps.hpp"
#include "exec/phase_runner.hpp"
#include "operators/aggregate/reduce_by_key.hpp"
#include "operators/arrange.hpp"
#include "operators/write/protect_inputs.hpp"
#include "plan/optimizer.hpp"
#include "plan/passes.hpp"
#include "plan/passes/check_settings.hpp"
#include "plan/printer.hpp"

namespace hmr::detail {
namespace {

// A plan that can be run. All its sources are listed now, so that a missing file is known at once.
plan::Plan begin_plan(const NodePtr& node, const plan::Action& action) {
  Engine& engine = *node->engine;
  plan::Plan plan = plan::lower(node, action, !engine.context().settings.checkpoint_dir.empty());
  plan::refuse_the_impossible(plan, engine.context());
  for (const plan::Stage& stage : plan.stages) {
    if (!stage.config.channel) continue;
    try {
      check_exchange_options(engine.channel(), engine.exchange_options(*stage.config.channel));
    } catch (const Error& error) {
      throw Error(fmt::format("with ({}): {}", to_string(stage.configured_at), error.what()));
    }
  }
  for (const auto& [stored, records] : std::exchange(plan.stored, {})) {
    records->held = records_of(*stored);
  }
  const PhaseRunner runner(engine);
  for (plan::Stage& stage : plan.stages) {
    if (const NodePtr source = std::exchange(stage.source, nullptr)) {
      stage.scan.listed = std::get<SourceOp>(source->op).open(runner);
    }
  }
  return plan;
}

void refine_with_input(plan::Stage& stage, const plan::PlanContext& context, bool wants_reasons) {
  if (stage.input) stage.scan.held = stage.input->held;
  stage.wants_reasons = wants_reasons;
  stage.fixes_order = plan::must_fix_order(stage, context);
  plan::refine(stage, context);
}

void conclude(Engine& engine, const std::shared_ptr<UncutSource>& source) {
  if (source) engine.count(source->conclude(engine.channel()));
}

void execute(Engine& engine, plan::Stage stage) {
  const std::shared_ptr<UncutSource> source = stage.scan.listed;
  const std::shared_ptr<plan::StageEdge> result = stage.result;
  const NodePtr cache = stage.cache;
  stage.input.reset();
  result->held = stage.ending == plan::Ending::kReduceByKey
                     ? reduce_by_key(engine, std::move(stage))
                 : stage.ending == plan::Ending::kArrange ? arrange(engine, std::move(stage))
                                                          : store_maps(engine, stage);
  conclude(engine, source);
  if (cache) settle(*cache, result->held);
}

void show(const std::string& text) {
  clear_status_line();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void run_plan(const NodePtr& node, const plan::Action& action,
              const std::function<void(const plan::Stage&)>& finish) {
  Engine& engine = *node->engine;
  protect_inputs(node);
  plan::Plan plan = begin_plan(node, action);
  ++engine.checkpoint_state().plans_run;
  Observer& observer = engine.observer();
  observer.note_plan(node, action.reads_all);
  const std::size_t stages = plan.stages.size();
  std::optional<plan::Printer> printer;
  if (engine.explains() != Explain::kOff) {
    show(printer.emplace(engine.explains(), plan, engine.context()).opening());
  }
  // Each stage is let go in its turn, so that a cache which only fed a later one is freed at once.
  while (true) {
    plan::Stage stage = std::move(plan.stages.front());
    plan.stages.pop_front();
    if (stage.input && plan::must_fix_order(stage, engine.context())) {
      fix_cuts(engine, stage.output, *stage.input->held);
    }
    refine_with_input(stage, engine.context(), printer.has_value() || observer.draws_plan());
    observer.note_stage(stage, stages);
    if (printer) show(printer->next(stage));
    if (plan.stages.empty()) {
      if (printer) show(printer->closing());
      finish(stage);
      return conclude(engine, stage.scan.listed);
    }
    execute(engine, std::move(stage));
  }
}

}  // namespace

void settle(Node& node, std::shared_ptr<MaterializedDataset> held) {
  if (node.input) node.made_from_paths = input_paths_of(node.input);
  node.op = StoredOp{std::move(held), node.engine->next_serial()};
  node.input.reset();
}

std::shared_ptr<MaterializedDataset> records_of(Node& stored) {
  if (auto* local = std::get_if<LocalOp>(&stored.op)) {
    settle(stored, MaterializedDataset::of(std::make_shared<StoredBatches>(
                       stored.engine->channel(), stored.schema, std::move(local->pieces),
                       std::make_shared<Residency>())));
  }
  return std::get<StoredOp>(stored.op).held;
}

void evaluate(const NodePtr& node, const plan::Action& action,
              const std::function<void(const plan::Stage&)>& finish) {
  settle_checkpoints(node);
  run_plan(node, action, finish);
}

std::shared_ptr<MaterializedDataset> compute(const NodePtr& cache, const std::string& action) {
  run_plan(cache, {plan::Ending::kCollect, action}, [](const plan::Stage& /*last*/) {});
  return records_of(*cache);
}

std::string explain(const NodePtr& node, const plan::Action& action, Explain format) {
  const plan::PlanContext& context = node->engine->context();
  plan::Plan plan = begin_plan(node, action);
  if (format == Explain::kOff) return {};
  plan::Printer printer(format, plan, context);
  std::string text = printer.opening();
  for (plan::Stage& stage : plan.stages) {
    refine_with_input(stage, context, true);
    text += printer.next(stage);
    stage.result->held = plan::predict_records(stage, context);
  }
  return text + printer.closing();
}

}  // namespace hmr::detail
