#include "gpu/device_step.hpp"

#include <utility>

#include "base/check.hpp"
#include "device/variants.hpp"
#include "gpu/hand_kernel.hpp"
#include "gpu/kernel_run.hpp"
#include "plan/lambdas.hpp"

namespace hmr::detail {
namespace {

class Uploader final : public CaptureHeap {
 public:
  Uploader(StreamSlot& stream_slot, std::vector<DeviceMemory>& used)
      : stream_slot_(stream_slot), used_(used) {}

  std::byte* place(std::uint64_t type, std::string_view wire, std::size_t bytes,
                   const Fill& fill) override {
    Gpu& gpu = stream_slot_.gpu();
    const CaptureCache::Key key = CaptureCache::key_of(type, wire);
    DeviceMemory memory = gpu.captures.find(key);
    if (!memory) {
      memory = stream_slot_.allocate(bytes);
      std::vector<std::byte> image(bytes);
      fill(image.data(), memory.get());
      stream_slot_.stream().copy(memory.get(), image.data(), bytes);
      stream_slot_.stream().wait();  // the other streams read it too
      gpu.traffic.host_to_device_bytes += bytes;
      gpu.captures.add(key, gpu.pool->make_resident(memory));
    }
    return used_.emplace_back(std::move(memory)).get();
  }

 private:
  StreamSlot& stream_slot_;
  std::vector<DeviceMemory>& used_;
};

}  // namespace

DeviceStep::DeviceStep(const Step& step, std::size_t gpus)
    : host_kernel_(*step.kernel),
      wanted_(step.wanted),
      kernel_(*find_device_kernel(host_kernel_)),
      prepared_(gpus) {
  step.kernel->capture(step.stage.get(), captured_);
  if (captured_.lambdas.empty()) captured_.lambdas.push_back(step.line);
}

const StageArgument& DeviceStep::prepare(StreamSlot& stream_slot) {
  std::unique_ptr<Prepared>& known = prepared_[stream_slot.gpu().index];
  if (!known) {
    known = std::make_unique<Prepared>();
    Uploader heap(stream_slot, known->captures);
    try {
      check(kernel_.lay_out(captured_.wire, heap, known->argument),
            "a stage and its kernels agree on what it captures");
    } catch (...) {
      *known = {.fits = false};  // a smaller task would fare no better
      throw;
    }
  }
  if (!known->fits) throw DoesNotFit();
  return known->argument;
}

DeviceBatch DeviceStep::borrow_output(const DeviceBatch& input) const {
  std::vector<BatchColumn> columns;
  for (const int source : std::span(host_kernel_.flow.sources, host_kernel_.flow.outputs)) {
    columns.push_back({&input, static_cast<std::size_t>(source)});
  }
  return borrow_columns(host_kernel_.output, columns, wanted_);
}

Async<DeviceOutput> DeviceStep::run(StreamSlot& stream_slot, DeviceInput input,
                                    std::uint32_t buckets) {
  if (kernel_.by_hand != nullptr)
    co_return co_await kernel_.by_hand->run(stream_slot, prepare(stream_slot), input);
  if (input.batch && plan::only_copies(host_kernel_))
    co_return DeviceOutput{borrow_output(*input.batch)};
  KernelRun kernels(stream_slot, kernel_, prepare(stream_slot), lines());
  DeviceOutput output = co_await kernels.run(input, buckets);
  if (kernel_.sink == DeviceSink::kStore) prune_columns(output.batch, wanted_);
  co_return output;
}

}  // namespace hmr::detail
