#include "store/stored.hpp"

#include <algorithm>
#include <utility>

#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

struct Listing {
  Order order;
  std::int64_t holder;
  std::uint64_t index;  // among the holder's pieces
  std::uint64_t rows;
  std::uint64_t bytes;
};

}  // namespace

Stored::Stored(Channel& channel, Schema schema, std::vector<Piece> mine,
               std::shared_ptr<Residency> residency)
    : schema_(schema), residency_(std::move(residency)) {
  std::vector<Listing> listed;
  listed.reserve(mine.size());
  for (const Piece& piece : mine) {
    listed.push_back({piece.order, channel.rank(), listed.size(), piece.rows, piece.bytes});
  }
  std::vector<Listing> all;
  for (const auto& of_rank : all_gather(channel, std::move(listed))) {
    all.insert(all.end(), of_rank.begin(), of_rank.end());
  }
  std::ranges::sort(all, {}, &Listing::order);

  std::uint64_t bytes = 0;
  for (const Listing& piece : all) {
    bytes += piece.bytes;
    const auto holder = static_cast<int>(piece.holder);
    if (runs_.empty() || runs_.back().holder != holder) {
      runs_.push_back({{entries_.size(), entries_.size()}, holder});
    }
    ++runs_.back().splits.end;
    entries_.push_back({holder, rows(),
                        holder == channel.rank()
                            ? std::move(mine[piece.index])
                            : Piece(piece.order, piece.rows, piece.bytes, nullptr)});
  }
  if (!all.empty()) split_bytes_ = bytes / all.size();
}

}  // namespace hmr::detail
