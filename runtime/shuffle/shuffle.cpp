#include "shuffle/shuffle.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "data/scatter.hpp"

namespace hmr::detail {
namespace {

std::vector<std::uint32_t> count_owned_before(const BucketOwners& owners, int rank) {
  std::vector<std::uint32_t> counts{0};
  for (const int owner : owners) counts.push_back(counts.back() + (owner == rank ? 1 : 0));
  return counts;
}

}  // namespace

BucketOwners hash_bucket_owners(std::size_t buckets, int ranks) {
  check(buckets % ranks == 0, "every rank owns as many hash buckets");
  BucketOwners owners(buckets);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    owners[bucket] = static_cast<int>(bucket * ranks / buckets);
  }
  return owners;
}

BucketOwners round_robin_owners(std::size_t buckets, int ranks) {
  BucketOwners owners(buckets);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    owners[bucket] = static_cast<int>(bucket % ranks);
  }
  return owners;
}

Shuffle::Shuffle(const Engine& engine, Schema schema, BucketOwners owners,
                 std::uint64_t expected_bytes)
    : schema_(schema),
      rank_(engine.rank()),
      owners_(std::move(owners)),
      owned_before_(count_owned_before(owners_, rank_)),
      buffers_(engine.buffer_manager(), owned_before_.back(),
               expected_bytes / engine.sizing().workers),
      on_gpus_(engine.gpu_executors(), owned_before_.back()),
      expected_bytes_(expected_bytes),
      most_loaded_bytes_(engine.budget().for_records / 2) {
  if (!engine.gpu_executors().empty()) first_gpu_ = engine.gpu_executors().front().pool();
}

Receiver Shuffle::receiver() {
  return [this](std::uint64_t bucket, const ShuffleBlock& block) {
    if (block.bytes.is_on_device()) return receive_on_gpu(bucket, block);
    buffers_.add(owned_before_[bucket], block);
  };
}

void Shuffle::send(Exchange& exchange, std::size_t bucket, ShuffleBlock block) const {
  exchange.send(owners_[bucket], bucket, std::move(block));
}

void Shuffle::partition(std::span<const Batch> batches,
                        std::span<const std::uint32_t> bucket_of_row,
                        const std::function<void(std::size_t, const Batch&)>& take) {
  const auto allocate = [&](std::size_t bucket, std::size_t bytes) {
    return owns(bucket) ? buffers_.allocate(owned_before_[bucket], bytes) : Buffer();
  };
  scatter(batches, bucket_of_row, buckets(), {take, allocate});
}

void Shuffle::adopt(std::size_t bucket, BufferedBlock block) {
  check(owns(bucket), "a partitioned row lies on the owner of its key");
  buffers_.adopt(owned_before_[bucket], std::move(block));
}

void Shuffle::ignore_order(std::uint64_t buffer_bytes) {
  constexpr std::uint64_t kMostBlockBytes = std::uint64_t{1} << 20;
  const std::uint64_t share = buffer_bytes / std::max(owned_before_.back(), 1U);
  buffers_.merge_spills(schema_, std::min(share, kMostBlockBytes));
}

SpillableBatches Shuffle::take(std::size_t bucket) {
  for (const auto& [order, slice, reader] : on_gpus_.take(owned_before_[bucket])) {
    buffers_.adopt(owned_before_[bucket], {order, ManagedBuffer(reader->read(slice).bytes())});
  }
  return buffers_.take_batches(owned_before_[bucket], schema_);
}

void ShuffleWriter::write(std::size_t bucket, const Batch& batch) {
  shuffle_.send(exchange_, bucket, {order_, batch.bytes()});
  ++order_.part;
}

void ShuffleWriter::write(const Batch& batch, std::span<const std::uint32_t> bucket_of_row) {
  shuffle_.partition({&batch, 1}, bucket_of_row,
                     [&](std::size_t bucket, const Batch& part) { write(bucket, part); });
}

}  // namespace hmr::detail
