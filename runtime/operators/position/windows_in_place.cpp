#include "operators/position/windows_in_place.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "exec/engine.hpp"
#include "net/collectives.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

// The batches that a rank can read, by their first rows.
using BatchesByRow = std::map<std::uint64_t, Batch>;

// The input, with the pieces that this rank holds. The result's cells point into those.
struct WindowInput {
  WindowInput(Schema of, std::uint64_t all_rows, std::vector<SplitRun> all_runs)
      : schema(of), rows(all_rows), runs(std::move(all_runs)) {}

  void add(std::uint64_t split, std::uint64_t first_row, const Batch& batch) {
    rows_by_split[split] = {first_row, first_row + batch.rows()};
    batches.emplace(first_row, batch);
  }

  Schema schema;
  std::uint64_t rows;
  std::vector<SplitRun> runs;
  std::map<std::uint64_t, Partition> rows_by_split;
  BatchesByRow batches;
  std::vector<ManagedBuffer> buffers;  // so that stored pieces still count against the budget
};

// Collective. Adds the `halo` rows that follow each of this rank's runs of pieces.
void fetch_halos(Channel& channel, WindowInput& pieces, std::uint64_t halo) {
  BatchesByRow& batches = pieces.batches;
  std::vector<std::uint64_t> ends;
  for (const auto& [first, batch] : batches) {
    const std::uint64_t end = first + batch.rows();
    if (end < pieces.rows && !batches.contains(end)) ends.push_back(end);
  }
  const auto halo_after = [&](std::uint64_t end) {
    return Partition{end, std::min(end + halo, pieces.rows)};
  };
  const auto ends_by_rank = all_gather(channel, ends);
  Port port(channel);
  for (int rank = 0; rank < channel.size(); ++rank) {
    for (const std::uint64_t end : rank != channel.rank() ? ends_by_rank[rank] : decltype(ends)()) {
      const Partition wanted = halo_after(end);
      auto each = batches.lower_bound(wanted.begin);
      for (; each != batches.end() && each->first < wanted.end; ++each) {
        const auto& [first, batch] = *each;
        const Batch part = slice_rows(batch, 0, std::min(batch.rows(), wanted.end - first));
        // A batch of a view has no bytes of its own until it is copied.
        port.send(TrafficClass::kBulk,
                  {rank, {first}, concatenate(pieces.schema, {&part, 1}).bytes()});
      }
    }
  }
  // Two halos may overlap, and then the longer copy of a piece counts.
  std::uint64_t awaited = 0;
  for (const std::uint64_t end : ends) {
    const Partition wanted = halo_after(end);
    awaited += wanted.size();
    for (auto own = batches.lower_bound(end); own != batches.end() && own->first < wanted.end;
         ++own)
      awaited -= std::min(own->second.rows(), wanted.end - own->first);
  }
  poll_until(channel, [&] {
    while (const std::optional<Message> message = port.receive()) {
      const Batch part = Batch::decode(pieces.schema, message->body);
      awaited -= part.rows();
      Batch& known = batches[message->words[0]];
      if (part.rows() > known.rows()) known = part;
    }
    return awaited == 0 && channel.all_sent();
  });
}

Batch cell_in_place(const Batch& batch, std::uint64_t first, std::uint64_t rows) {
  return packed_cell_of(
      std::array{rows | kIsInPlace, std::bit_cast<std::uint64_t>(batch.view().columns), first});
}

Batch packed_cell(Schema schema, const BatchesByRow& batches, Partition rows) {
  std::vector<Batch> parts;
  for (auto each = std::prev(batches.upper_bound(rows.begin));
       each != batches.end() && each->first < rows.end; ++each) {
    const auto& [first, batch] = *each;
    parts.push_back(slice_rows(batch, std::max(rows.begin, first) - first,
                               std::min(batch.rows(), rows.end - first)));
  }
  const std::vector<RowRef> all = rows_between(0, rows.size());
  const std::span<const RowRef> list = all;
  return pack_rows(concatenate(schema, parts), 0, {&list, 1});
}

// In reproducible mode, the chunks must not depend on the pieces.
bool suits_pieces(const OperatorContext& context, std::uint64_t piece_rows, WindowSpec spec) {
  return !context.devices.uses_gpus() && !context.engine.context().settings.is_reproducible &&
         spec.length <= piece_rows;
}

DatasetPtr windows_over(const OperatorContext& context, const std::shared_ptr<WindowInput>& pieces,
                        WindowSpec spec) {
  fetch_halos(context.engine.channel(), *pieces, spec.length - 1);
  const BatchesByRow& batches = pieces->batches;

  // The number of windows that end at or before a row.
  const auto ending_by = [&](std::uint64_t end) {
    return end < spec.length ? 0 : (end - spec.length) / spec.step + 1;
  };
  const auto rows_of = [&](std::uint64_t first_window, std::uint64_t end_window) {
    return Partition{first_window * spec.step, (end_window - 1) * spec.step + spec.length};
  };
  // A piece has the windows that start in it.
  const auto make_chunks = [&](std::uint64_t split, const EmitBatch& emit) {
    const auto held = pieces->rows_by_split.find(split);
    if (held == pieces->rows_by_split.end()) return;
    const auto [first_row, end_row] = held->second;
    const std::uint64_t first = divide_up(first_row, spec.step);
    const std::uint64_t end = std::min(divide_up(end_row, spec.step), ending_by(pieces->rows));
    if (first >= end) return;
    const std::uint64_t crossing = std::clamp(ending_by(end_row), first, end);
    std::vector<Batch> cells;
    if (first != crossing) {
      const Partition rows = rows_of(first, crossing);
      cells.push_back(cell_in_place(batches.at(first_row), rows.begin - first_row, rows.size()));
    }
    if (crossing != end)
      cells.push_back(packed_cell(pieces->schema, batches, rows_of(crossing, end)));
    emit(concatenate(context.result, cells));
  };
  DatasetPtr result = context.produce(pieces->runs, make_chunks);
  result->is_anchored = true;
  result->anchor = pieces;
  return result;
}

}  // namespace

DatasetPtr windows_in_place(const OperatorContext& context, const StoredBatches& data,
                            WindowSpec spec) {
  const auto is_in_memory = [](const StoredBatches::Entry& entry) {
    return !entry.piece.is_spilled() && !entry.piece.is_on_device();
  };
  if (!suits_pieces(context, average_piece_rows(data), spec) ||
      !holds_on_all_ranks(context.engine.channel(),
                          std::ranges::all_of(data.entries().held(), is_in_memory))) {
    return nullptr;
  }
  const auto pieces = std::make_shared<WindowInput>(data.schema(), data.rows(), data.runs());
  for (const StoredBatches::Entry& entry : data.entries().held()) {
    if (entry.piece.rows == 0) continue;
    pieces->buffers.push_back(entry.piece.buffer());
    pieces->add(entry.split, entry.first_row, entry.piece.batch());
  }
  return windows_over(context, pieces, spec);
}

DatasetPtr windows_in_place(const OperatorContext& context, const MemoryView& view, Schema schema,
                            WindowSpec spec) {
  if (!view.is_read_in_place() || !suits_pieces(context, view.split_rows(), spec)) return nullptr;
  const auto pieces = std::make_shared<WindowInput>(schema, view.guess_rows(), view.runs());
  Buffer unused;
  for (const auto& [splits, holder] : pieces->runs) {
    if (holder != context.engine.rank()) continue;
    for (std::uint64_t split = splits.begin; split < splits.end; ++split) {
      pieces->add(split, view.first_row(split), view.read(split, unused).batch.value_or(Batch()));
    }
  }
  return windows_over(context, pieces, spec);
}

}  // namespace hmr::detail
