// The actions, by which records leave a plan: they are gathered, folded or written.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <iostream>
#include <utility>

#include <hmr/runtime/mail.hpp>

#include "base/status_line.hpp"
#include "checkpoint/checkpoints.hpp"
#include "checkpoint/round_log.hpp"
#include "checkpoint/saved_progress.hpp"
#include "context/stored_records.hpp"
#include "data/select_rows.hpp"
#include "exec/collective_call.hpp"
#include "exec/gather_sink.hpp"
#include "formats/arrow/released.hpp"
#include "formats/arrow/streams.hpp"
#include "formats/table_text.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/aggregate/fold.hpp"
#include "operators/execute_plan.hpp"
#include "operators/position/row_ranges.hpp"
#include "operators/sort/top_k.hpp"
#include "operators/write/write.hpp"
#include "plan/argument_digest.hpp"

namespace hmr::detail {
namespace {

std::uint64_t digest_of_options(const Writing& writing) {
  const CsvOutput& csv = writing.csv;
  return digest_of_all(writing.format, writing.record.names, writing.folder.partition_by,
                       csv.separator, csv.header, csv.columns, csv.for_spreadsheet);
}

template <class Body>
auto run_action(const NodePtr& node, const std::string& name, SourceLine line, const Body& body) {
  Engine& engine = *checked(node).engine;
  const std::string action = name_action(name, line);
  return run_collective(
      engine, action, [&] { return fingerprint(node); }, [&] { return body(engine, action); });
}

Rows rows_of(Schema schema, const std::vector<Buffer>& encoded) {
  const auto batches = std::make_shared<std::vector<Batch>>();
  for (const Buffer& bytes : encoded) batches->push_back(Batch::decode(schema, bytes));
  Rows rows{{}, batches};
  for (const Batch& batch : *batches) rows.batches.push_back(batch.view());
  return rows;
}

// Computes the records, unless they are stored already.
DatasetPtr store(const NodePtr& node, const std::string& action, SourceLine line) {
  const bool is_kept = std::holds_alternative<StoredOp>(node->op) ||
                       std::holds_alternative<CacheOp>(node->op) ||
                       std::holds_alternative<LocalOp>(node->op);
  const NodePtr kept = is_kept ? node : cache_node(node, line);
  resolve_checkpoints(reads_view(node) ? node : kept);  // a view is digested only if it must be
  return compute(kept, action);
}

Rows own_rows(const Engine& engine, const StoredBatches& stored) {
  std::vector<Buffer> mine;
  on_all_ranks(engine.channel(), [&] {
    for (const StoredBatches::Entry& entry : stored.entries().held()) {
      mine.push_back(entry.piece.batch().bytes());
    }
  });
  return rows_of(stored.schema(), mine);
}

// Runs windows of splits that grow fourfold, until they have yielded `limit` records.
Buffers gather_first(Engine& engine, const plan::Stage& stage, std::uint64_t limit) {
  const std::uint64_t splits = stage.scan.splits;
  std::vector<Buffer> gathered;
  std::uint64_t missing = limit;
  std::uint64_t gathered_bytes = 0;
  std::atomic<std::uint64_t> sent_bytes = 0;
  const auto encode = [&](const Batch& batch) {
    if (limit == kAllRows) {
      check_result_size(engine, stage.output, sent_bytes += batch.bytes().size());
    }
    return slice_rows(batch, 0, std::min<std::uint64_t>(missing, batch.rows())).bytes();
  };
  const auto take = [&](const Batch& batch, std::uint64_t /*first_row*/) {
    if (missing == 0) return;
    const Batch wanted = slice_rows(batch, 0, std::min<std::uint64_t>(missing, batch.rows()));
    check_result_size(engine, stage.output, gathered_bytes += wanted.bytes().size());
    gathered.push_back(wanted.bytes());
    missing -= wanted.rows();
  };
  for (Partition window{0, limit == kAllRows ? splits : 1};
       missing != 0 && window.begin < splits;) {
    GatherSink sink(engine, "gather", GatherSink::kRoot, encode);
    run_maps(engine, stage, sink, window);
    missing = on_root(engine.channel(), [&] {
      sink.take_batches(stage.schema).for_each(0, take);
      return missing;
    });
    window = {window.end, window.end + std::min(3 * window.end, splits - window.end)};
  }
  return on_root(engine.channel(), [&] { return std::move(gathered); });
}

// `finish(engine, last_stage)` returns the action's result as batches of `schema`.
template <class Finish>
Rows result_of(const NodePtr& node, const std::string& name, SourceLine line, plan::Action action,
               Schema schema, const Finish& finish) {
  return run_action(node, name, line, [&](Engine& engine, const std::string& with_line) {
    action.name = with_line;
    const auto compute_result = [&] {
      Buffers result;
      execute_plan(node, action, [&](const plan::Stage& stage) { result = finish(engine, stage); });
      return result;
    };
    const auto run = [&] {
      resolve_checkpoints(node);
      SavedProgress* const progress = saved_progress_for(node);
      return progress != nullptr ? progress->gather(node, with_line, compute_result)
                                 : compute_result();
    };
    RoundLog* const log = engine.checkpoint_state().round_log;
    return rows_of(schema, log != nullptr ? log->gather(node, with_line, schema, run) : run());
  });
}

}  // namespace

Rows gather(const NodePtr& node, std::uint64_t limit, SourceLine line) {
  const std::string name = limit == kAllRows ? "collect" : fmt::format("take of {}", limit);
  return result_of(
      node, name, line, {plan::Ending::kCollect, {}, {}, limit == kAllRows}, checked(node).schema,
      [&](Engine& engine, const plan::Stage& stage) { return gather_first(engine, stage, limit); });
}

Rows gather_top(const NodePtr& node, std::uint64_t limit, const Ordering& ordering, Schema result,
                SourceLine line) {
  return result_of(
      node, fmt::format("top_k of {}", limit), line,
      {.ending = plan::Ending::kCollect, .name = {}, .has_gpu_form = ordering.layout.suits_gpus()},
      result, [&](Engine& engine, const plan::Stage& stage) {
        const Batch top = top_rows(engine, stage, limit, ordering, result);
        return Buffers{broadcast(engine.channel(), top.bytes())};
      });
}

Rows fold(const NodePtr& partials, const Step& merge, SourceLine line) {
  const char* name = std::get<MapOp>(partials->op).step.kernel->name;
  return result_of(partials, name, line, {plan::Ending::kFold, {}, merge}, merge.kernel->output,
                   run_fold);
}

void write_rows(const NodePtr& node, const std::string& path, const Writing& writing,
                SourceLine line) {
  refuse_credentials(path);
  run_action(node, writing.action, line, [&](Engine& engine, const std::string& action) {
    const auto write = [&] {
      write_all(engine, node, path, writing, [&](const RunLastStage& write_stage) {
        execute_plan(node, {plan::Ending::kWrite, action}, write_stage);
      });
    };
    const auto run = [&] {
      resolve_checkpoints(node);
      SavedProgress* const progress = saved_progress_for(node);
      progress != nullptr ? progress->write(node, action, path, digest_of_options(writing), write)
                          : write();
    };
    RoundLog* const log = engine.checkpoint_state().round_log;
    log != nullptr ? log->write(node, fmt::format("{} to {}", action, path), run) : run();
  });
}

void show_rows(const NodePtr& node, const NamedSchema& record, std::uint64_t limit,
               SourceLine line) {
  const Rows rows = gather(node, limit, line);
  const std::string table = table_text(record, rows.batches);
  if (node->engine->rank() != 0) return;
  clear_status_line();
  std::cout << table << std::flush;
}

NodePtr import_rows(const EnginePtr& engine, ArrowArrayStream* stream, const NamedSchema& record,
                    SourceLine line) {
  // The stream is released whatever happens.
  using Stream = Released<ArrowArrayStream>;
  Stream input = stream != nullptr ? Stream(stream) : Stream();
  std::vector<Piece> pieces;
  const auto add = [&](const Batch& batch) {
    pieces.emplace_back(Order{static_cast<std::uint64_t>(engine->rank()), pieces.size()},
                        record.schema, ManagedBuffer(batch.bytes()));
  };
  run_collective(
      *engine, name_action("from_arrow", line), [] { return std::vector<Mark>(); },
      [&] { on_all_ranks(engine->channel(), [&] { import_stream(input, record, add); }); });
  return std::make_shared<Node>(engine, nullptr, record.schema, LocalOp{std::move(pieces), 0});
}

void export_rows(const NodePtr& node, ArrowArrayStream* stream, const NamedSchema& record,
                 SourceLine line) {
  const Engine& engine = *checked(node).engine;
  const Rows rows = local_rows(engine, node, {"to_arrow", line});
  on_all_ranks(engine.channel(), [&] { export_stream(record, rows.batches, stream); });
}

std::string plan_of(const NodePtr& node, Explain format, SourceLine line) {
  return run_action(node, "explain", line, [&](Engine& /*engine*/, const std::string& /*action*/) {
    return explain(node, {plan::Ending::kCollect, fmt::format("collect ({})", to_string(line))},
                   format);
  });
}

void print_plan_of(const NodePtr& node, Explain format, SourceLine line) {
  const std::string text = plan_of(node, format, line);
  if (node->engine->rank() == 0) std::fwrite(text.data(), 1, text.size(), stderr);
}

std::shared_ptr<const StoredBatches> stored_records(const Engine& engine, const NodePtr& node,
                                                    const Call& call) {
  return run_action(node, call.name, call.line,
                    [&](const Engine& owner, const std::string& action) {
                      if (&owner != &engine)
                        throw Error(action + ": the dataset belongs to another Context");
                      return store(node, action, call.line)->data;
                    });
}

Rows local_rows(const Engine& engine, const NodePtr& node, const Call& call) {
  return own_rows(engine, *stored_records(engine, node, call));
}

Rows gather_local(const NodePtr& node, SourceLine line) {
  return run_action(node, "collect_local", line, [&](Engine& engine, const std::string& action) {
    return own_rows(engine, *in_rank_order(engine, action, store(node, action, line))->data);
  });
}

void retain(const NodePtr& node, const Rows& rows) { node->engine->retain(rows.owner); }

}  // namespace hmr::detail
