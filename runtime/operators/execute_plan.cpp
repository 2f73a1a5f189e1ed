#include "operators/execute_plan.hpp"

#include <cstdio>
#include <optional>
#include <utility>

#include "base/status_line.hpp"
#include "exec/maps.hpp"
#include "exec/phase_runner.hpp"
#include "exec/recovery.hpp"
#include "operators/aggregate/reduce_by_key.hpp"
#include "operators/join/join_keys.hpp"
#include "operators/position/row_ranges.hpp"
#include "operators/write/protect_inputs.hpp"
#include "plan/optimizer.hpp"
#include "plan/passes.hpp"
#include "plan/predict.hpp"
#include "plan/printer.hpp"
#include "source/memory_view.hpp"

namespace hmr::detail {
namespace {

// All sources are listed here, so that a missing file is reported before any stage runs.
plan::Plan prepare_plan(const NodePtr& node, const plan::Action& action) {
  Engine& engine = *node->engine;
  plan::Plan plan = plan::lower(node, action, !engine.context().settings.checkpoint_dir.empty());

  for (const plan::Stage& stage : plan.stages) {
    if (!stage.config.channel) continue;
    try {
      check_exchange_options(engine.channel(), engine.exchange_options(*stage.config.channel));
    } catch (const Error& error) {
      throw Error(fmt::format("with ({}): {}", to_string(stage.configured_at), error.what()));
    }
  }
  for (const auto& [stored, edge] : std::exchange(plan.stored, {})) {
    edge->stored = records_of(*stored);
  }
  const auto reads_files = [](const plan::Stage& stage) {
    return stage.source && std::get<SourceOp>(stage.source->op).files;
  };
  // A scan's predicate can spare it the listing of some files. Pushdown runs again among the
  // passes, since the filters by a join's keys depend on the sizes of the listed files.
  if (std::ranges::any_of(plan.stages, reads_files) &&
      plan::is_enabled("pushdown", engine.context())) {
    plan::push_down(plan, engine.context());
  }
  const PhaseRunner runner(engine);
  for (plan::Stage& stage : plan.stages) {
    if (const NodePtr source = std::exchange(stage.source, nullptr)) {
      stage.scan.listed = std::get<SourceOp>(source->op).open(runner, stage.scan.spec.predicate);
    }
  }
  plan::optimize_plan(plan, engine.context());
  return plan;
}

void prepare_stage(Engine& engine, plan::Stage& stage, bool wants_reasons) {
  const plan::PlanContext& context = engine.context();
  push_spec_down(engine, stage.scan, wants_reasons);
  if (stage.input) stage.scan.stored = stage.input->stored;
  stage.wants_reasons = wants_reasons;
  stage.is_reproducible = plan::must_fix_order(stage, context);
  plan::optimize_stage(stage, context);
}

// Whether the stage is a join that cannot take its streamed side as it is.
bool must_store_side(const plan::Stage& stage, const plan::PlanContext& context) {
  return stage.join && stage.second_side()->stored->streamed &&
         !plan::can_probe_stream(stage, context);
}

// The listed sources that have been read once the stage has run, unless its result is streamed.
std::vector<std::shared_ptr<UncutSource>> sources_of(const plan::Stage& stage) {
  if (stage.scan.listed) return {stage.scan.listed};
  const std::optional<StreamedRecords>& streamed = stage.scan.stored->streamed;
  return streamed && !stage.join ? streamed->inputs : std::vector<std::shared_ptr<UncutSource>>();
}

OperatorInput input_of(const DatasetPtr& dataset, Partitioning partitioning) {
  return dataset ? OperatorInput{dataset->data, partitioning, dataset->streamed, dataset}
                 : OperatorInput();
}

// Returns the view that the stage reads, unless it applies a lambda to its records.
const MemoryView* bare_view_of(const plan::Stage& stage) {
  const bool is_bare =
      std::ranges::all_of(stage.maps, [](const plan::Work& map) { return map.steps.empty(); });
  return is_bare ? dynamic_cast<const MemoryView*>(stage.scan.listed.get()) : nullptr;
}

DatasetPtr run_operator(Engine& engine, plan::Stage stage) {
  OperatorContext context{
      engine,
      stage.output,
      stage.result_schema,
      engine.exchange_options(stage.shuffle ? stage.shuffle->channel : ChannelKind::kNetwork),
      stage.order_is_observed || engine.context().settings.is_reproducible,
      stage.join.value_or(plan::Join()),
      stage.wanted,
      stage.reduce_work()};
  const OperatorPtr op = stage.op;
  const Partitioning expected = stage.expected_partitioning();
  const bool may_stream = stage.result->may_stream;
  if (const MemoryView* view = bare_view_of(stage)) {
    if (DatasetPtr result = op->execute_on_view(context, *view, stage.schema)) return result;
  }
  DatasetPtr first = store_maps(engine, stage);
  context.input = plan::input_of_operator(
      stage, plan::input_of({.name = {}, .stored = first, .bytes = first->bytes}));
  context.input.stored = nullptr;  // it is about to be freed

  OperatorInput left = input_of(std::exchange(first, nullptr), stage.input_partitioning[0]);
  OperatorInput right =
      input_of(stage.other ? stage.other->stored : nullptr, stage.input_partitioning[1]);
  stage = {};  // so that `left` and `right` may be the last owners of the inputs

  DatasetPtr result = op->execute(context, std::move(left), std::move(right));
  if (op->result_partitioning() == PhysicalOperator::ResultPartitioning::kAsInputs) {
    result->partitioning = expected;
  }
  return may_stream ? result : store_streamed(context, result);
}

DatasetPtr run_stage(Engine& engine, plan::Stage stage) {
  stage.input.reset();  // the scan has it
  switch (stage.ending) {
    case plan::Ending::kReduceByKey: return reduce_by_key(engine, std::move(stage));
    case plan::Ending::kOperator: return run_operator(engine, std::move(stage));
    default: return stage.is_streamed() ? stream_maps(engine, stage) : store_maps(engine, stage);
  }
}

void show(const std::string& text) {
  clear_status_line();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void execute_plan(const NodePtr& node, const plan::Action& action,
                  const RunLastStage& run_last_stage) {
  Engine& engine = *node->engine;
  protect_inputs(node);
  plan::Plan plan = prepare_plan(node, action);
  ++engine.checkpoint_state().plans_run;
  Recovery* const job = engine.checkpoint_state().recovery.get();
  const std::unique_ptr<PlanRecovery> recovery = job != nullptr ? job->resume(node, plan) : nullptr;
  Observer& observer = engine.observer();
  observer.note_plan(node, action.reads_all);
  const std::size_t stages = plan.stages.size();
  std::optional<plan::Printer> printer;
  if (engine.explains() != Explain::kOff) {
    show(printer.emplace(engine.explains(), plan, engine.context()).opening());
  }

  // Each stage leaves the plan as it starts, so a dataset is freed with the last stage that reads
  // it.
  while (true) {
    plan::Stage stage = std::move(plan.stages.front());
    plan.stages.pop_front();
    if (stage.input && plan::must_fix_order(stage, engine.context())) {
      fix_cuts(engine, stage.output, *stage.input->stored);
    }
    if (must_store_side(stage, engine.context())) {
      DatasetPtr& side = stage.second_side()->stored;
      side = store_streamed(engine, side, "input of " + stage.output);
    }
    prepare_stage(engine, stage, printer.has_value() || observer.draws_plan());
    observer.note_stage(stage, stages);
    if (printer) show(printer->next(stage));

    const auto sources = sources_of(stage);
    if (plan.stages.empty()) {
      if (printer) show(printer->closing());
      run_last_stage(stage);
      return conclude_sources(engine, sources);
    }
    const std::shared_ptr<plan::StageEdge> result = stage.result;
    const NodePtr cache = stage.cache;
    const auto run = [&] {
      DatasetPtr made = run_stage(engine, std::move(stage));
      if (made->streamed) {
        made->bytes = scaled(MaterializedDataset::kGuessedRowBytes, result->estimate.rows);
      } else {
        conclude_sources(engine, sources);
      }
      return made;
    };
    result->stored = recovery ? recovery->run_stage(*result, run) : run();
    if (cache) materialize(*cache, result->stored);
  }
}

std::string explain(const NodePtr& node, const plan::Action& action, Explain format) {
  const plan::PlanContext& context = node->engine->context();
  plan::Plan plan = prepare_plan(node, action);
  if (format == Explain::kOff) return {};
  plan::Printer printer(format, plan, context);
  std::string text = printer.opening();
  for (plan::Stage& stage : plan.stages) {
    if (must_store_side(stage, context)) stage.second_side()->stored->streamed.reset();
    prepare_stage(*node->engine, stage, true);
    text += printer.next(stage);
    stage.result->stored = plan::predict_result(stage, context);
  }
  return text + printer.closing();
}

DatasetPtr compute(const NodePtr& cache, const std::string& action) {
  execute_plan(cache, {plan::Ending::kCollect, action}, [](const plan::Stage& /*last*/) {});
  return records_of(*cache);
}

DatasetPtr records_of(Node& stored) {
  if (auto* local = std::get_if<LocalOp>(&stored.op)) {
    materialize(stored, MaterializedDataset::of(std::make_shared<StoredBatches>(
                            stored.engine->channel(), stored.schema, std::move(local->pieces),
                            std::make_shared<Residency>())));
  }
  return std::get<StoredOp>(stored.op).dataset;
}

void materialize(Node& node, DatasetPtr dataset) {
  if (node.input) node.made_from_paths = input_paths_of(node.input);
  node.op = StoredOp{std::move(dataset), node.engine->next_serial()};
  node.input.reset();
}

}  // namespace hmr::detail
