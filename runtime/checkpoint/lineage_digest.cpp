#include "checkpoint/lineage_digest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "base/checksum.hpp"
#include "base/program.hpp"
#include "exec/phase_runner.hpp"
#include "exec/recovery.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"
#include "source/memory_view.hpp"

namespace hmr::detail {
namespace {

// The digest of code that hmrc has not checked. It includes the executable and its arguments, which
// are all that HMR can see of that code.
LineageDigest opaque_digest(const Node& node, const LineageDigest& known, std::string why) {
  LineageDigest digest = joined(known, digest_process(node.engine->channel()));
  digest.why_opaque = std::move(why);
  return digest;
}

// A view is identified by the records that it has now.
std::uint64_t digest_of_view(Engine& engine, const SourceOp& op) {
  const PhaseRunner runner(engine);
  const auto view = std::static_pointer_cast<MemoryView>(op.open(runner, {}));
  view->cut(engine.sizing());
  std::atomic<std::uint64_t> sum = 0;
  runner.run("digest " + op.name, view->runs(), [&](std::uint64_t split) {
    Buffer scratch;
    sum +=
        digest_of_rows(view->read(split, scratch).batch.value_or(Batch()), view->first_row(split));
  });
  const std::vector<std::uint64_t> sums = all_gather(engine.channel(), sum.load());
  return checksum_of(view->guess_rows(), std::reduce(sums.begin(), sums.end()));
}

LineageDigest digest_source(const Node& node, const SourceOp& op) {
  Engine& engine = *node.engine;
  LineageDigest digest{.code = checksum_of(op.name), .inputs = op.digest};
  if (op.is_custom) return opaque_digest(node, digest, "it reads a source of the program's own");
  if (op.is_view) return joined(digest, {.inputs = digest_of_view(engine, op)});
  if (!op.files) return digest;
  const std::uint64_t stamp = on_root(engine.channel(), [&] { return stamp_of(op.files->list()); });
  engine.checkpoint_state().files_read.insert_or_assign(op.files->paths, stamp);
  digest.inputs = checksum_of(stamp, digest.inputs);
  return digest;
}

LineageDigest digest_code(const Node& node, const CodeMark& code, SourceLine line) {
  LineageDigest digest{code.key, mark_of(node).hash};
  if (!code.is_opaque) return digest;
  return opaque_digest(node, digest,
                       "the stage that ends at " + to_string(line) + " has code without HMR_FN");
}

// Returns the digest of a node without its inputs.
LineageDigest digest_node(Node& node) {
  const auto of_stored = [&] {
    return node.digest ? *node.digest : node.digest.emplace(digest_content(node));
  };
  const Overloaded digest_op{
      [&](const SourceOp& op) { return joined(digest_source(node, op), {digest_of(node.schema)}); },
      [&](const MapOp& op) { return digest_code(node, op.step.kernel->mark(), op.step.line); },
      [&](const ReduceByKeyOp& op) {
        const std::uint64_t is_reproducible =
            node.engine->context().settings.is_reproducible ? 1 : 0;
        return joined(digest_code(node, op.combine.kernel->mark(), op.combine.line),
                      {.captures = is_reproducible});
      },
      [&](const OperatorCall& call) {
        return joined(digest_code(node, call.op->identity().code, call.line),
                      {checksum_of(call.name)});
      },
      [&](const LocalOp& /*op*/) { return of_stored(); },
      [&](const StoredOp& /*op*/) { return of_stored(); },
      [](const CacheOp& /*op*/) { return LineageDigest(); },
      [](const ConfigureOp& /*op*/) { return LineageDigest(); },
  };
  return std::visit(digest_op, node.op);
}

bool is_skipped_cache(const NodePtr& node) {
  return node->is_skipped && std::holds_alternative<CacheOp>(node->op);
}

// The node's inputs must have been updated.
void update_digest(Node& node) {
  LineageDigest digest = digest_node(node);
  if (node.other) digest = joined(node.other->last_digest, digest);
  if (node.input) digest = joined(node.input->last_digest, digest);
  if (const auto* cache = std::get_if<CacheOp>(&node.op)) {
    if (node.is_skipped && digest_of(digest) != digest_of(node.last_digest)) {
      throw Error(fmt::format(
          "the input of the cache at {} has changed since this run skipped it, as an earlier run "
          "had done that work: run the job again, which will start from the beginning",
          to_string(cache->line)));
    }
    node.digest = digest;
  }
  node.last_digest = std::move(digest);
}

}  // namespace

std::uint64_t digest_of_rows(const Batch& batch, std::uint64_t first_row) {
  std::uint64_t sum = 0;
  for (std::size_t column = 0; column < batch.schema().size; ++column) {
    const ColumnType type = batch.schema().columns[column];
    const auto start_of = [&](std::size_t row) {
      return type.is_variable() ? batch.offsets(column)[row] : row * type.row_bytes();
    };
    const char* const values = reinterpret_cast<const char*>(batch.values(column));
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      sum += checksum_of({values + start_of(row), values + start_of(row + 1)},
                         (first_row + row) * batch.schema().size + column);
    }
  }
  return sum;
}

LineageDigest digest_content(Node& stored) {
  const StoredBatches& data = *records_of(stored)->data;
  const auto sums = gather_from_all_ranks(stored.engine->channel(), [&] {
    std::uint64_t sum = 0;
    for (const StoredBatches::Entry& entry : data.entries().held()) {
      sum += digest_of_rows(entry.piece.batch(), entry.first_row);
    }
    return sum;
  });
  return {.code = digest_of(stored.schema),
          .inputs = checksum_of(data.rows(), std::reduce(sums.begin(), sums.end()))};
}

LineageDigest joined(LineageDigest first, const LineageDigest& second) {
  // Zero changes nothing, so that a message can say whether code, captures or inputs differ.
  const auto add = [](std::uint64_t& digest, std::uint64_t more) {
    digest = more == 0 ? digest : checksum_of(more, digest);
  };
  add(first.code, second.code);
  add(first.captures, second.captures);
  add(first.inputs, second.inputs);
  if (first.why_opaque.empty()) first.why_opaque = second.why_opaque;
  return first;
}

LineageDigest digest_process(Channel& channel) {
  const auto own = [] { return pack(std::array{digest_of_program(), digest_of_arguments()}); };
  const auto [code, captures] = unpack<std::array<std::uint64_t, 2>>(
      broadcast(channel, channel.rank() == 0 ? own() : Buffer()));
  return {code, captures};
}

LineageDigest digest_lineage(const NodePtr& node) {
  const std::vector<NodePtr> lineage = lineage_of(node);
  try {
    for (const NodePtr& each : lineage) update_digest(*each);
  } catch (const Error&) {
    // The next attempt must compute a skipped cache at its proper time, while its input is there.
    if (std::ranges::any_of(lineage, is_skipped_cache)) {
      node->engine->checkpoint_state().recovery->finish();
    }
    throw;
  }
  return node->last_digest;
}

}  // namespace hmr::detail
