// The links by which one rank's workers reach all workers of the job. A worker fills one parcel for
// each link. A small job has a link to every worker. In a large job the ranks form a grid whose
// rows are whole hosts. A message then goes along its row, along a column, and finally to its
// worker within that rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hmr::detail {

struct MailSizes {
  std::size_t parcel_bytes;   // the largest size of a parcel
  std::size_t mailbox_bytes;  // for the open parcels of one mailbox on one rank
};

class Routes {
 public:
  Routes(std::span<const int> threads_by_rank, std::size_t ranks_per_host, int rank,
         MailSizes sizes);

  [[nodiscard]] int rank() const { return static_cast<int>(rank_); }
  [[nodiscard]] std::size_t workers() const { return firsts_.back(); }
  [[nodiscard]] std::size_t workers_of(std::size_t rank) const {
    return firsts_[rank + 1] - firsts_[rank];
  }
  [[nodiscard]] std::size_t workers_here() const { return workers_of(rank_); }
  [[nodiscard]] std::size_t first_here() const { return firsts_[rank_]; }
  [[nodiscard]] bool is_here(std::size_t worker) const {
    return worker - first_here() < workers_here();
  }
  [[nodiscard]] bool is_even() const { return even_threads_ != 0; }
  // By rank.
  [[nodiscard]] std::span<const std::uint32_t> first_workers() const {
    return {firsts_.data(), ranks()};
  }
  [[nodiscard]] std::size_t rank_of(std::size_t worker) const;

  // Whether link i leads directly to worker i.
  [[nodiscard]] bool is_direct() const { return columns_ == 0; }
  [[nodiscard]] std::size_t links() const;
  [[nodiscard]] std::size_t parcel_bytes() const { return parcel_bytes_; }

  [[nodiscard]] std::size_t link_to(std::size_t worker) const;
  // Whether the messages on a link must carry the number of their receiver.
  [[nodiscard]] bool is_relay(std::size_t link) const {
    return !is_direct() && link >= workers_here();
  }
  // The worker to which a link leads from this rank's worker `index`.
  [[nodiscard]] std::size_t far_end(std::size_t link, std::size_t index) const;

 private:
  [[nodiscard]] std::size_t ranks() const { return firsts_.size() - 1; }

  std::vector<std::uint32_t> firsts_{0};
  std::size_t rank_;
  std::size_t even_threads_ = 0;  // workers in each rank, or 0 if ranks differ
  std::size_t columns_ = 0;
  std::size_t parcel_bytes_;
};

}  // namespace hmr::detail
