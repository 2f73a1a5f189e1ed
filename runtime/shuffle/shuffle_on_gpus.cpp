// How GPUs write and read a Shuffle.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "shuffle/shuffle.hpp"

namespace hmr::detail {
namespace {

// Appends `next` to `part` if they are neighbouring slices of one batch.
bool try_to_extend(BatchPart& part, const BatchPart& next) {
  auto* const slice = std::get_if<DeviceSlice>(&part);
  const auto* const more = std::get_if<DeviceSlice>(&next);
  if (slice == nullptr || more == nullptr || slice->batch.memory != more->batch.memory ||
      slice->rows.end != more->rows.begin) {
    return false;
  }
  slice->extend(*more);
  return true;
}

}  // namespace

// A message from device memory shares its frames with no other, so small ones go through the host.
bool is_worth_sending_directly(const Engine& engine, ChannelKind channel,
                               const BucketSlices& rows) {
  const bool by_network = channel == ChannelKind::kNetwork || channel == ChannelKind::kAuto;
  return by_network && engine.channel().sends_from_devices() && !rows.slices.empty() &&
         rows.slices.front().batch.layout.size() / rows.slices.size() >=
             engine.tuning().frame_bytes / 4;
}

Async<> Shuffle::write_from_gpu(StreamSlot& stream_slot, Order order, const BucketSlices& rows,
                                Partition kept, bool sends_directly,
                                const std::function<void(std::size_t, ShuffleBlock)>& send) {
  // A slice stays on this GPU, or goes through the host, or goes straight to the network.
  struct Route {
    std::vector<std::size_t> buckets;
    std::vector<DeviceSlice> slices;
  } staying, staged, direct;
  std::optional<bool> has_room;
  for (std::size_t i = 0; i < rows.slices.size(); ++i) {
    const DeviceSlice& slice = rows.slices[i];
    const std::size_t bucket = rows.first_bucket + i;
    if (slice.rows.size() == 0) continue;
    const bool may_stay = owns(bucket) && bucket >= kept.begin && bucket < kept.end;
    if (may_stay && !has_room) has_room = on_gpus_.reserve(stream_slot.gpu().index, slice.batch);
    Route& route = may_stay && has_room == true      ? staying
                   : sends_directly && !owns(bucket) ? direct
                                                     : staged;
    route.buckets.push_back(bucket);
    route.slices.push_back(slice);
  }
  std::vector<Buffer> encoded;
  if (!direct.slices.empty()) encoded = co_await encode_on_device(stream_slot, direct.slices);
  const std::vector<Batch> downloaded = co_await download(stream_slot, staged.slices);
  co_await stream_slot.drained();

  for (std::size_t i = 0; i < encoded.size(); ++i) send(direct.buckets[i], {order, encoded[i]});
  for (std::size_t i = 0; i < downloaded.size(); ++i) {
    send(staged.buckets[i], {order, downloaded[i].bytes()});
  }
  if (staying.slices.empty()) co_return;
  const auto reader = std::make_shared<SliceReader>(staying.slices);
  for (std::size_t i = 0; i < staying.slices.size(); ++i) {
    on_gpus_.add(owned_before_[staying.buckets[i]], {order, staying.slices[i], reader});
  }
}

// Only a rank with one GPU receives into it.
void Shuffle::receive_on_gpu(std::size_t bucket, const ShuffleBlock& block) {
  const std::shared_ptr<MemoryPool> pool = first_gpu_.lock();
  const DeviceSlice slice = DeviceSlice::all_of(decode_on_device(*pool, schema_, block.bytes));
  if (on_gpus_.reserve(0, slice.batch)) {
    const auto reader = std::make_shared<SliceReader>(std::span(&slice, 1));
    on_gpus_.add(owned_before_[bucket], {block.order, slice, reader});
  } else {
    buffers_.add(owned_before_[bucket], {block.order, read_rows(slice).bytes()});
  }
}

std::vector<BatchPart> Shuffle::peek(Partition buckets, PartOrder part_order) const {
  using Place = std::pair<std::uint64_t, Order>;
  std::vector<std::pair<Place, BatchPart>> placed;
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    const std::uint64_t major = part_order == kByBucket ? bucket : 0;
    for (const BufferedBlock& block : buffers_.peek(owned_before_[bucket])) {
      placed.emplace_back(Place(major, block.order), Batch::decode(schema_, block.bytes.load()));
    }
    for (const DeviceBlocks::Block& block : on_gpus_.peek(owned_before_[bucket])) {
      placed.emplace_back(Place(major, block.order), block.slice);
    }
  }
  std::ranges::stable_sort(placed, {}, [](const auto& each) { return each.first; });
  std::vector<BatchPart> parts;
  for (auto& [place, part] : placed) {
    if (parts.empty() || !try_to_extend(parts.back(), part)) parts.push_back(std::move(part));
  }
  return parts;
}

DataSize Shuffle::size_of(Partition buckets) const {
  DataSize size;
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    for (const BufferedBlock& block : buffers_.peek(owned_before_[bucket])) {
      size = {size.rows + block.bytes.rows(), size.bytes + block.bytes.size()};
    }
    for (const DeviceBlocks::Block& block : on_gpus_.peek(owned_before_[bucket])) {
      size = {size.rows + block.slice.rows.size(), size.bytes + block.slice.layout().size()};
    }
  }
  return size;
}

Async<DeviceBatch> Shuffle::load(StreamSlot& stream_slot, Partition buckets,
                                 PartOrder part_order) const {
  if (size_of(buckets).bytes > most_loaded_bytes_) throw DoesNotFit();
  std::vector<BatchPart> parts = peek(buckets, part_order);
  co_return co_await assemble(stream_slot, schema_, std::move(parts));
}

void Shuffle::drop(Partition buckets) {
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    buffers_.take(owned_before_[bucket]);
    on_gpus_.take(owned_before_[bucket]);
  }
}

}  // namespace hmr::detail
