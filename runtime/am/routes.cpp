#include "am/routes.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kSmallestParcel = 256;
// Parcels may shrink by this factor before their overhead outweighs a second hop.
constexpr std::size_t kTolerableShrinkage = 4;

std::size_t columns_for(std::size_t ranks, std::size_t ranks_per_host, std::size_t threads) {
  if (ranks <= 2 * threads) return ranks;  // a grid would save fewer links than a rank has anyway
  const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(ranks))));
  const std::size_t whole_hosts = round_up(side, ranks_per_host);
  return whole_hosts <= 2 * side ? whole_hosts : side;
}

}  // namespace

Routes::Routes(std::span<const int> threads_by_rank, std::size_t ranks_per_host, int rank,
               MailSizes sizes)
    : rank_(rank) {
  for (const int threads : threads_by_rank) firsts_.push_back(firsts_.back() + threads);
  const std::size_t most = std::ranges::max(threads_by_rank);
  if (most * ranks() == workers()) even_threads_ = most;
  if (ranks() > 1 &&
      workers() * most * sizes.parcel_bytes > kTolerableShrinkage * sizes.mailbox_bytes) {
    columns_ = columns_for(ranks(), ranks_per_host, most);
  }
  const std::size_t affordable = sizes.mailbox_bytes / (workers_here() * links());
  parcel_bytes_ = std::min(sizes.parcel_bytes, std::max(affordable, kSmallestParcel));
}

std::size_t Routes::rank_of(std::size_t worker) const {
  if (is_even()) return worker / even_threads_;
  return std::ranges::upper_bound(firsts_, worker) - firsts_.begin() - 1;
}

// In a grid, the links lead to this rank's workers, the ranks of its row and those of its column.
std::size_t Routes::links() const {
  return is_direct() ? workers() : workers_here() + columns_ + divide_up(ranks(), columns_);
}

std::size_t Routes::link_to(std::size_t worker) const {
  if (is_direct()) return worker;
  if (is_here(worker)) return worker - first_here();
  const std::size_t goal = rank_of(worker);
  const std::size_t column = goal % columns_;
  const std::size_t corner = rank_ / columns_ * columns_ + column;
  // The last row may be short. From there, a message takes the column first.
  if (corner != rank_ && corner < ranks()) return workers_here() + column;
  return workers_here() + columns_ + goal / columns_;
}

std::size_t Routes::far_end(std::size_t link, std::size_t index) const {
  if (is_direct()) return link;
  if (link < workers_here()) return first_here() + link;
  const std::size_t place = link - workers_here();
  const std::size_t rank = place < columns_ ? rank_ / columns_ * columns_ + place
                                            : (place - columns_) * columns_ + rank_ % columns_;
  return firsts_[rank] + index % workers_of(rank);
}

}  // namespace hmr::detail
