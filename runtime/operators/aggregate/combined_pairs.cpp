#include "operators/aggregate/combined_pairs.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/scatter.hpp"
#include "data/select_rows.hpp"
#include "exec/sink.hpp"

namespace hmr::detail {
namespace {

// A message from a GPU shares its frames with no other, so small ones are better staged.
std::size_t least_direct_bytes(const Engine& engine, ChannelKind channel) {
  const bool by_network = channel == ChannelKind::kNetwork || channel == ChannelKind::kAuto;
  return by_network && engine.channel().sends_from_devices() ? engine.tuning().frame_bytes / 4
                                                             : SIZE_MAX;
}

// No more than the workers' tables held a moment before.
std::uint64_t room_to_withhold(const Engine& engine, const plan::Stage& stage) {
  if (!stage.cpu_combiner || !stage.cpu_combiner->per_node) return stage.shuffle_node().tree_bytes;
  return std::min(engine.tuning().combiner_bytes, engine.budget().per_worker / 4) *
         engine.funnel().slots().size();
}

}  // namespace

Buckets::Buckets(const Engine& engine, const plan::Stage& stage)
    : schema_(stage.schema),
      count_(stage.shuffle_node().buckets),
      ranks_(engine.size()),
      owned_(owned_by(engine.rank())),
      for_gpus_{owned_.begin, owned_.begin},
      reserves_always_(stage.reduce_work().use() != DeviceUse::kFastest),
      least_direct_bytes_(least_direct_bytes(engine, stage.shuffle_node().channel)),
      withheld_(room_to_withhold(engine, stage)),
      on_host_(engine.buffer_manager(), owned_.size(), stage.scan.bytes / engine.sizing().workers),
      on_gpus_(owned_.size()) {
  if (!stage.fixes_order) {
    constexpr std::uint64_t kMostRunBytes = std::uint64_t{1} << 20;
    const std::uint64_t share =
        engine.budget().per_worker / 4 / std::max<std::uint64_t>(owned_.size(), 1);
    on_host_.join_spills(schema_, std::min(share, kMostRunBytes));
  }
  const plan::ReduceWork& reduce = stage.reduce_work();
  if (!reduce.gpu || engine.gpu_executors().empty()) return;
  for_gpus_.end += reduce.needs_both ? owned_.size() / 2 : owned_.size();
  if (const auto& map = stage.maps.back().gpu; map && map->keeps_output) {
    least_kept_bytes_ = reduce.gpu->least_kept_bytes;
  }
  // What waits for the merge cannot be evicted.
  for (const GpuExecutor& gpu_executor : engine.gpu_executors())
    room_.push_back(gpu_executor.budget() / 4);
}

Partition Buckets::owned_by(int rank) const {
  return {divide_up(std::uint64_t{count_} * rank, ranks_),
          divide_up(std::uint64_t{count_} * (rank + 1), ranks_)};
}

std::uint64_t Buckets::address_of(std::uint64_t bucket) const {
  return bucket * ranks_ + bucket * ranks_ / count_;
}

std::vector<SplitRun> Buckets::runs() const {
  std::vector<SplitRun> runs(ranks_);
  for (int rank = 0; rank < ranks_; ++rank) runs[rank] = {owned_by(rank), rank};
  return runs;
}

std::vector<Reservation> Buckets::reservations(std::uint64_t buckets_per_task) const {
  std::vector<Reservation> reserved;
  if (!reserves_always_ && !has_kept_) return reserved;
  for (std::uint64_t first = for_gpus_.begin; first < for_gpus_.end; first += buckets_per_task) {
    reserved.push_back({{first, std::min(first + buckets_per_task, for_gpus_.end)},
                        static_cast<int>(reserved.size() % room_.size())});
  }
  return reserved;
}

void Buckets::send(Exchange& exchange, Order order, std::span<const Batch> tagged) {
  // A table that has overflowed, or a combiner that is off, shows that merging would gain little.
  if (!is_gathered(order)) withheld_.refuse_more();
  std::uint64_t bytes = 0;
  std::size_t rows = 0;
  for (const Batch& batch : tagged) {
    bytes += batch.bytes().size();
    rows += batch.rows();
  }
  const bool withholds = withheld_.claim(bytes);
  const auto chosen = std::make_unique_for_overwrite<std::uint32_t[]>(rows);
  std::uint32_t* next = chosen.get();
  for (const Batch& batch : tagged) {
    next = std::transform(batch.tags(), batch.tags() + batch.rows(), next,
                          [count = count_](std::uint64_t tag) { return bucket_of(tag, count); });
  }
  scatter(tagged, {chosen.get(), rows}, count_,
          {[&](std::size_t bucket, const Batch& part) {
             post(exchange, bucket, {order, part.bytes()}, withholds);
           },
           [&](std::size_t bucket, std::size_t size) {
             const bool is_own = bucket >= owned_.begin && bucket < owned_.end;
             return is_own ? on_host_.room_for(bucket - owned_.begin, size) : Buffer();
           }});
}

void Buckets::send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock parcel) const {
  exchange.send(address_of(bucket), std::move(parcel));
}

void Buckets::post(Exchange& exchange, std::uint32_t bucket, ShuffleBlock parcel, bool withholds) {
  if (withholds && (bucket < owned_.begin || bucket >= owned_.end)) {
    withheld_.add(bucket, std::move(parcel.bytes));
  } else {
    send(exchange, bucket, std::move(parcel));
  }
}

bool Buckets::may_keep(const StreamSlot& stream_slot, const DeviceBatch& batch) {
  const std::scoped_lock lock(mutex_);
  // If CPUs merge some buckets, the task downloads those anyway. A small batch is then downloaded
  // whole, which takes no further copy.
  constexpr std::size_t kLeastSplitBytes = std::size_t{4} << 20;
  const std::size_t least = std::max(least_kept_bytes_, for_gpus_ == owned_ ? 0 : kLeastSplitBytes);
  if (for_gpus_.size() == 0 || batch.layout.size() < least) return false;
  std::size_t& room = room_[stream_slot.gpu().index];
  if (batch.allocated > room) return false;
  room -= batch.allocated;
  return has_kept_ = true;
}

Async<> Buckets::send(StreamSlot& stream_slot, Exchange& exchange, Order order,
                      const DeviceOutput& output) {
  const DeviceBatch& batch = output.batch;
  if (batch.rows() == 0) co_return;
  const std::vector<DeviceSlice>& slices = output.buckets;
  const bool direct = batch.layout.size() / count_ >= least_direct_bytes_;
  const Partition kept =
      may_keep(stream_slot, batch) ? for_gpus_ : Partition{owned_.begin, owned_.begin};

  // What leaves this GPU goes either through the host, or straight to the network.
  struct Leaving {
    std::vector<std::uint32_t> buckets;
    std::vector<DeviceSlice> slices;
  } staged, unstaged;
  for (std::uint32_t bucket = 0; bucket < count_; ++bucket) {
    if (slices[bucket].rows.size() == 0 || (bucket >= kept.begin && bucket < kept.end)) continue;
    const bool is_own = bucket >= owned_.begin && bucket < owned_.end;
    Leaving& way = direct && !is_own ? unstaged : staged;
    way.buckets.push_back(bucket);
    way.slices.push_back(slices[bucket]);
  }
  std::vector<Buffer> encoded;
  if (!unstaged.slices.empty()) encoded = co_await encode_on_device(stream_slot, unstaged.slices);
  const std::vector<Batch> downloaded = co_await download(stream_slot, staged.slices);
  co_await stream_slot.drained();

  const bool withholds = !direct && withheld_.claim(batch.layout.size());
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    post(exchange, unstaged.buckets[i], {order, encoded[i]}, withholds);
  }
  for (std::size_t i = 0; i < downloaded.size(); ++i) {
    post(exchange, staged.buckets[i], {order, downloaded[i].bytes()}, withholds);
  }
  if (kept.size() == 0) co_return;
  const auto reader =
      std::make_shared<SliceReader>(std::span(slices).subspan(kept.begin, kept.size()));
  const std::scoped_lock lock(mutex_);
  for (std::uint64_t bucket = kept.begin; bucket < kept.end; ++bucket) {
    on_gpus_[bucket - owned_.begin].push_back({slices[bucket], reader});
  }
}

Receiver Buckets::receiver() {
  return [this](std::uint64_t address, const ShuffleBlock& parcel) {
    on_host_.add(address / ranks_ - owned_.begin, parcel);
  };
}

void Buckets::receive(std::uint32_t bucket, const Buffer& batch) {
  if (bucket >= owned_.begin && bucket < owned_.end) on_host_.hold(bucket - owned_.begin, batch);
}

SpillableBatches Buckets::take(std::uint64_t bucket) {
  SpillableBatches pairs = on_host_.take_pile(bucket - owned_.begin, schema_);
  for (const auto& [slice, reader] : std::exchange(on_gpus_[bucket - owned_.begin], {})) {
    if (slice.rows.size() != 0) pairs.add(ManagedBuffer(reader->read(slice).bytes()));
  }
  return pairs;
}

std::vector<BatchPart> Buckets::parts(Partition buckets) const {
  std::vector<BatchPart> parts;
  // A GPU's output is in the order of the buckets, so its share of a run of them is one slice.
  std::map<const std::byte*, DeviceSlice> slices;
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    for (const BufferedBlock& parcel : on_host_.look_at(bucket - owned_.begin)) {
      parts.emplace_back(Batch::decode(schema_, parcel.bytes.load()));
    }
    for (const auto& [slice, reader] : on_gpus_[bucket - owned_.begin]) {
      const auto [known, is_new] = slices.try_emplace(slice.batch.memory.get(), slice);
      if (!is_new) known->second.extend(slice);
    }
  }
  for (auto& [batch, slice] : slices) parts.emplace_back(std::move(slice));
  return parts;
}

void Buckets::drop(Partition buckets) {
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    on_host_.take(bucket - owned_.begin);
    on_gpus_[bucket - owned_.begin].clear();
  }
}

}  // namespace hmr::detail
