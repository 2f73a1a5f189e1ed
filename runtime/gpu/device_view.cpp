#include "gpu/device_view.hpp"

#include <utility>
#include <vector>

#include "gpu/load.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

// Returns the ordinal of the GPU that has the records, once its kernels have ended.
int wait_for_records(const RecordArray& array) {
  if (array.count == 0) return 0;
  if (hmr_cuda_driver == nullptr) {
    throw Error("view_device: the program was built without CUDA (see hmrc --gpu)");
  }
  const std::optional<int> gpu = hmr_cuda_driver()->wait_for_owner(array.records);
  if (!gpu) throw Error("view_device: the records are not in the memory of a GPU; use view_local");
  return *gpu;
}

class DeviceView final : public MemoryView, public DeviceSource {
 public:
  DeviceView(Channel& channel, RecordArray array)
      : MemoryView(channel, array.count, array.layout.record_bytes), array_(std::move(array)) {
    on_all_ranks(channel, [&] { gpu_ = wait_for_records(array_); });
  }

  [[nodiscard]] bool is_generated() const override { return true; }  // nothing is uploaded
  [[nodiscard]] bool has_kernels() const override { return true; }
  [[nodiscard]] bool takes_pushdown() const override { return !array_.is_one_column(); }
  void push_down(const ScanSpec& spec) override { wanted_ = spec.columns; }

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const Partition rows = own_records({split, split + 1});
    const std::size_t bytes = rows.size() * array_.layout.record_bytes;
    scratch.grow(bytes);
    const HostRead all{scratch.data(), address_of(rows.begin), bytes};
    hmr_cuda_driver()->read(gpu_, {&all, 1});
    return {.batch = array_.to_columns(scratch.data(), rows.size(), wanted_)};
  }

  Async<DeviceInput> load_on_gpu(StreamSlot& stream_slot, Partition splits) const override {
    const Partition rows = own_records(splits);
    const std::size_t bytes = rows.size() * array_.layout.record_bytes;
    const std::byte* first = address_of(rows.begin);
    if (stream_slot.gpu().ordinal != gpu_) {
      auto* const copy = stream_slot.allocate_array<std::byte>(bytes);
      stream_slot.stream().copy_from_peer(copy, first, gpu_, bytes);
      first = copy;
    }
    std::vector<std::uint64_t> sizes(array_.schema.size);
    // Kernels count on columns that are aligned and padded.
    const bool is_aligned =
        (reinterpret_cast<std::uintptr_t>(first) | bytes) % Buffer::kAlignment == 0;
    if (array_.is_one_column() && is_aligned) {
      const DeviceColumn column{const_cast<std::byte*>(first), nullptr, array_.layout.record_bytes};
      const DeviceBatch in_place{.layout = {array_.schema, rows.size(), sizes},
                                 .columns = {column},
                                 .allocated = bytes,
                                 .memory = {DeviceMemory(), column.values},
                                 .pool = stream_slot.gpu().pool.get(),
                                 .is_borrowed = true};
      co_return DeviceInput::of(in_place);
    }
    for (std::size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = wanted_.has(i) ? 0 : BatchLayout::kAbsent;
    const DeviceBatch batch = allocate_batch(stream_slot, {array_.schema, rows.size(), sizes});
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (!wanted_.has(i)) continue;
      stream_slot.run(CopyField{first + array_.layout.offsets[i], array_.layout.record_bytes,
                                array_.schema.columns[i].row_bytes(), rows.size(),
                                batch.columns[i].values});
    }
    co_return DeviceInput::of(batch);
  }

 private:
  [[nodiscard]] const std::byte* address_of(std::uint64_t record) const {
    return array_.records + record * array_.layout.record_bytes;
  }

  RecordArray array_;
  int gpu_ = 0;
  ColumnSet wanted_;
};

}  // namespace

std::shared_ptr<MemoryView> open_device_view(Channel& channel, RecordArray array) {
  return std::make_shared<DeviceView>(channel, std::move(array));
}

}  // namespace hmr::detail
