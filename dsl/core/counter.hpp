#pragma once

#include <cstdint>
#include <tuple>

#include <hmr/core/exact_integer.hpp>

namespace hmr {

class Context;

// A sum that lambdas add to on any device, like a Spark accumulator. Copies refer to the same sum.
// All ranks must create their counters in the same order, and use none after its Context has ended.
class Counter {
 public:
  explicit Counter(const Context& cx);

  HMR_PORTABLE void add(std::int64_t amount) const {
#ifdef __CUDA_ARCH__
    add_on_device(amount);
#else
    detail::add_to_counter(id_, amount);
#endif
  }
  HMR_PORTABLE void operator+=(std::int64_t amount) const { add(amount); }
  HMR_PORTABLE void operator++() const { add(1); }
  HMR_PORTABLE void operator++(int) const { add(1); }

  // Returns the sum over all ranks, for the stages that have ended.
  [[nodiscard]] std::int64_t value() const { return detail::counter_value(*engine_, id_); }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(id_); }

 private:
#ifdef __CUDACC__
  __device__ void add_on_device(std::int64_t amount) const {
    using Word = unsigned long long;
    if (detail::warp_is_repeating[threadIdx.x / detail::kWarpLanes]) return;
    detail::DeviceStatus& status = *detail::block_status;
#pragma unroll 1
    for (detail::CounterSum& counter : status.counters) {
      Word owner = static_cast<volatile std::uint64_t&>(counter.id);
      if (owner == 0) owner = atomicCAS(reinterpret_cast<Word*>(&counter.id), 0, id_);
      if (owner != 0 && owner != id_) continue;
      const Word before =
          atomicAdd(reinterpret_cast<Word*>(&counter.sum), static_cast<Word>(amount));
      std::int64_t sum = 0;
      detail::require(!detail::sum_overflows(static_cast<std::int64_t>(before), amount, sum),
                      "an hmr::Counter overflows its 64 bits");
      return;
    }
    detail::stop("a stage can add to at most 16 counters on a GPU");
  }
#endif

  const detail::Engine* engine_;
  std::uint64_t id_;
};

}  // namespace hmr
