#include "checkpoint/lineage_digest.hpp"

#include <array>
#include <numeric>
#include <unordered_map>

#include "base/checksum.hpp"
#include "base/program.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// The digest of code that hmrc has not checked. It includes the executable and its arguments, which
// are all that HMR can see of that code.
LineageDigest opaque_digest(const Node& node, const LineageDigest& known, std::string why) {
  LineageDigest digest = joined(known, digest_process(node.engine->channel()));
  digest.why_opaque = std::move(why);
  return digest;
}

LineageDigest digest_source(const Node& node, const SourceOp& op) {
  Engine& engine = *node.engine;
  LineageDigest digest{.code = checksum_of(op.name), .inputs = op.digest};
  if (op.is_custom) return opaque_digest(node, digest, "it reads a source of the program's own");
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
  std::unordered_map<const Node*, LineageDigest> digests{{nullptr, {}}};
  for (const NodePtr& each : lineage_of(node)) {
    const LineageDigest& input = digests[each->input.get()];
    const LineageDigest& other = digests[each->other.get()];
    LineageDigest digest = digest_node(*each);
    if (each->other) digest = joined(other, digest);
    if (each->input) digest = joined(input, digest);
    if (std::holds_alternative<CacheOp>(each->op)) each->digest = digest;
    digests[each.get()] = digest;
  }
  return digests[node.get()];
}

}  // namespace hmr::detail
