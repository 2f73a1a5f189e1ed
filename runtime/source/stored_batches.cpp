#include "source/stored_batches.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

struct HeldPieceRun {
  PieceRun piece_run;
  int holder;
};

// The header that is sent before a piece's batch when the piece moves.
struct PieceHeader {
  std::uint64_t split;
  std::uint64_t first_row;
  Order order;
};

struct MovedRun {
  Partition splits;
  std::uint64_t first_row;
};

// Pieces from one split, or from neighbouring ones, seldom have another rank's between them.
std::vector<PieceRun> piece_runs_of(const std::vector<Piece>& sorted, bool joins) {
  std::vector<PieceRun> piece_runs;
  for (const Piece& piece : sorted) {
    if (!joins || piece_runs.empty() || piece.order.split - piece_runs.back().last.split > 1) {
      piece_runs.push_back({.first = piece.order});
    }
    PieceRun& piece_run = piece_runs.back();
    piece_run.last = piece.order;
    ++piece_run.pieces;
    piece_run.rows += piece.rows;
    piece_run.bytes += piece.bytes;
    piece_run.spilled_pieces += piece.is_spilled() ? 1 : 0;
  }
  return piece_runs;
}

// Collective. Returns the runs of all ranks in order. If two overlap, each piece becomes a run.
std::vector<HeldPieceRun> gather_piece_runs(Channel& channel, const std::vector<Piece>& sorted,
                                            bool joins = true) {
  std::vector<HeldPieceRun> all;
  const auto by_rank = all_gather(channel, piece_runs_of(sorted, joins));
  for (int rank = 0; rank < channel.size(); ++rank) {
    for (const PieceRun& piece_run : by_rank[rank]) all.push_back({piece_run, rank});
  }
  std::ranges::stable_sort(all, {}, [](const HeldPieceRun& held) { return held.piece_run.first; });
  const auto overlap = [](const HeldPieceRun& a, const HeldPieceRun& b) {
    return b.piece_run.first < a.piece_run.last;
  };
  if (std::ranges::adjacent_find(all, overlap) == all.end()) return all;
  return gather_piece_runs(channel, sorted, false);
}

}  // namespace

const StoredBatches::Entry& StoredBatches::Entries::operator[](std::uint64_t split) const {
  const auto found = std::ranges::lower_bound(held_, split, {}, &Entry::split);
  check(found != held_.end() && found->split == split,
        "a rank reads only the pieces that it holds");
  return *found;
}

const StoredBatches::Entry& StoredBatches::Entries::with_row(std::uint64_t row) const {
  return *std::prev(std::ranges::upper_bound(held_, row, {}, &Entry::first_row));
}

const StoredBatches::Entry* StoredBatches::Entries::with_order(Order order) const {
  const auto found = std::ranges::lower_bound(held_, order, {},
                                              [](const Entry& entry) { return entry.piece.order; });
  return found != held_.end() && found->piece.order == order ? &*found : nullptr;
}

std::uint64_t StoredBatches::Entries::split_after(Order last, std::uint64_t first,
                                                  std::uint64_t end) const {
  while (first < end && (*this)[first].piece.order <= last) ++first;
  return first;
}

StoredBatches::StoredBatches(Channel& channel, Schema schema, std::vector<Piece> mine,
                             std::shared_ptr<Residency> residency)
    : schema_(schema), residency_(std::move(residency)) {
  std::ranges::stable_sort(mine, {}, &Piece::order);
  std::vector<Entry>& held = entries_.held_;
  std::uint64_t& splits = entries_.size_;
  std::uint64_t bytes = 0;
  for (const auto& [piece_run, holder] : gather_piece_runs(channel, mine)) {
    add_run({{splits, splits + piece_run.pieces}, holder}, rows_);
    if (holder == channel.rank()) {
      for (std::uint64_t i = 0, row = rows_; i < piece_run.pieces; ++i) {
        held.push_back({splits + i, row, std::move(mine[held.size()])});
        row += held.back().piece.rows;
      }
    }
    splits += piece_run.pieces;
    rows_ += piece_run.rows;
    bytes += piece_run.bytes;
    has_spilled_ |= piece_run.spilled_pieces != 0;
  }
  if (splits != 0) split_bytes_ = bytes / splits;
}

void StoredBatches::forget(std::uint64_t split) const {
  std::ranges::lower_bound(entries_.held_, split, {}, &Entry::split)->piece.free_rows();
}

int StoredBatches::holder_of_row(std::uint64_t row) const {
  return runs_[std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1].holder;
}

bool StoredBatches::rebalance(Channel& channel, const BufferManager& buffer_manager,
                              std::span<const NodeCapacity> nodes, const Forecast& forecast) const {
  if (has_spilled_) return false;
  const std::vector<Move> moves = balancer_.plan(runs_, nodes, forecast);
  if (moves.empty()) return false;
  move_pieces(channel, buffer_manager, moves);
  list_runs(channel);
  return true;
}

void StoredBatches::move_pieces(Channel& channel, const BufferManager& buffer_manager,
                                std::span<const Move> moves) const {
  std::vector<Entry>& held = entries_.held_;
  Port port(channel);
  std::uint64_t awaited = 0;
  for (const auto& [splits, from, to] : moves) {
    if (to == channel.rank()) awaited += splits.size();
    if (from != channel.rank()) continue;
    const auto first = std::ranges::lower_bound(held, splits.begin, {}, &Entry::split);
    const auto last = std::ranges::lower_bound(held, splits.end, {}, &Entry::split);
    for (const auto& [split, first_row, piece] : std::span(first, last)) {
      port.send(TrafficClass::kBulk,
                {.peer = to, .body = pack(PieceHeader{split, first_row, piece.order})});
      port.send(TrafficClass::kBulk, {.peer = to, .body = piece.batch().bytes()});
    }
    held.erase(first, last);
  }

  // Each rank's messages come in order: a header, and then its batch.
  std::map<int, PieceHeader> headers;
  poll_until(channel, [&] {
    while (std::optional<Message> message = port.receive()) {
      if (const auto header = headers.extract(message->peer)) {
        const auto [split, first_row, order] = header.mapped();
        held.push_back({split, first_row, {order, schema_, buffer_manager.hold(message->body)}});
        --awaited;
      } else {
        headers.emplace(message->peer, unpack<PieceHeader>(message->body));
      }
    }
    return awaited == 0;
  });
  std::ranges::sort(held, {}, &Entry::split);
}

// Only a piece's holder knows at which row it starts.
void StoredBatches::list_runs(Channel& channel) const {
  std::vector<MovedRun> mine;
  for (const Entry& entry : entries_.held_) {
    if (mine.empty() || mine.back().splits.end != entry.split) {
      mine.push_back({{entry.split, entry.split}, entry.first_row});
    }
    ++mine.back().splits.end;
  }
  std::vector<std::pair<MovedRun, int>> all;
  const auto by_rank = all_gather(channel, std::move(mine));
  for (int rank = 0; rank < channel.size(); ++rank) {
    for (const MovedRun& run : by_rank[rank]) all.emplace_back(run, rank);
  }
  std::ranges::sort(all, {}, [](const auto& held) { return held.first.splits.begin; });
  runs_.clear();
  first_rows_.clear();
  for (const auto& [run, holder] : all) add_run({run.splits, holder}, run.first_row);
}

void StoredBatches::add_run(SplitRun run, std::uint64_t first_row) const {
  if (!runs_.empty() && runs_.back().holder == run.holder) {
    runs_.back().splits.end = run.splits.end;
    return;
  }
  runs_.push_back(run);
  first_rows_.push_back(first_row);
}

DataSize held_size(const StoredBatches& data) {
  DataSize size;
  for (const StoredBatches::Entry& entry : data.entries().held()) {
    size = {size.rows + entry.piece.rows, size.bytes + entry.piece.bytes};
  }
  return size;
}

}  // namespace hmr::detail
