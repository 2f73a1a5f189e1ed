#include "shuffle/memory_depot.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"
#include "shuffle/segment.hpp"

namespace hmr::detail {
namespace {

class MemoryDepot final : public Depot {
 public:
  explicit MemoryDepot(int rank) : rank_(rank) {}

  Receipt put(const Buffer& bytes) override try {
    const std::uint64_t offset = claim(bytes.size());
    segment_->write_at(offset, bytes.text());
    return {segment_->name(), offset, bytes.size()};
  } catch (const Error& error) {
    throw Error(fmt::format("rank {} cannot use shared memory: {}", rank_, error.what()));
  }

  [[nodiscard]] std::vector<Buffer> fetch(int sender,
                                          std::span<const Receipt> receipts) const override try {
    const Buffer segment = Segment::map(receipts.front().depot);
    std::vector<Buffer> parcels;
    for (const Receipt& receipt : receipts) {
      parcels.push_back(receipt.size == 0 ? Buffer() : segment.slice(receipt.offset, receipt.size));
    }
    return parcels;
  } catch (const Error& error) {
    throw Error(
        fmt::format("rank {} cannot map the memory of rank {}: {}", rank_, sender, error.what()));
  }

 private:
  std::uint64_t claim(std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    if (!segment_) segment_ = std::make_unique<Segment>();
    return std::exchange(end_, end_ + round_up(size, Buffer::kAlignment));
  }

  int rank_;
  std::mutex mutex_;
  std::unique_ptr<Segment> segment_;
  std::uint64_t end_ = 0;
};

}  // namespace

std::unique_ptr<Depot> make_memory_depot(int rank) { return std::make_unique<MemoryDepot>(rank); }

}  // namespace hmr::detail
