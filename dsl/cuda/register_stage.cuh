// Instantiates the kernels that a stage's sink needs, and hands them to the runtime.
#pragma once

#include <utility>

#include <hmr/core/stage_key.hpp>
#include <hmr/cuda/accumulate.cuh>
#include <hmr/cuda/combine.cuh>
#include <hmr/cuda/fold.cuh>
#include <hmr/cuda/lay_out.cuh>
#include <hmr/cuda/rows.cuh>

namespace hmr::detail {

static char this_file;

// How many numbers a T has, if hmr::plus adds each by itself. Otherwise it is too many for atomics.
template <class T>
constexpr std::size_t count_summed_numbers() {
  if constexpr (!SumsByField<T>) {
    return AtomicNumber<T> ? 1 : kMostAtomicFields + 1;
  } else if constexpr (Array<T>) {
    return ArrayShape<T>::kSize * count_summed_numbers<typename ArrayShape<T>::Element>();
  } else {
    std::size_t count = 0;
    for_each_part_type<T>(
        [&]<class Part>(std::type_identity<Part>) { count += count_summed_numbers<Part>(); });
    return count;
  }
}

template <std::size_t... Field>
FieldOps<(void(Field), FieldOp::kCheckedSum)...> checked_sums(std::index_sequence<Field...> fields);

// What a reducer does to each field of a V: what hmrc has found, unless it is one of HMR's own.
// Those order NaNs in their own way, so their minima and maxima count only for integers.
template <class V, class F, class Found>
auto field_ops() {
  if constexpr (std::is_same_v<F, Plus> || requires { requires F::kAddsFields; }) {
    constexpr std::size_t kNumbers = count_summed_numbers<V>();
    return decltype(checked_sums(
        std::make_index_sequence<(kNumbers <= kMostAtomicFields ? kNumbers : 0)>()))();
  } else if constexpr (std::is_same_v<F, AddCounts>) {
    return FieldOps<FieldOp::kSum>();
  } else if constexpr (std::is_same_v<F, Extreme<Least>> && std::is_integral_v<V>) {
    return FieldOps<FieldOp::kMinimum>();
  } else if constexpr (std::is_same_v<F, Extreme<Greatest>> && std::is_integral_v<V>) {
    return FieldOps<FieldOp::kMaximum>();
  } else {
    return Found();
  }
}

template <class Described, class Ops>
class CudaStage;

template <class Source, class Steps, class Sink, class Ops>
class CudaStage<Stage<Source, Steps, Sink>, Ops> {
 public:
  static DeviceKernel kernels() {
    DeviceKernel kernel{stage_key<Source, Steps, Sink>(), &this_file, lay_out_stage<Described>};
    kernel.yield = kYield<Steps>;
    kernel.rows.schema = kSchema<Written>;
    add_sink(kernel, static_cast<const Sink*>(nullptr));
    return kernel;
  }

 private:
  using Described = Stage<Source, Steps, Sink>;
  using Written = typename Sink::Written;

  // Sinks that do much for each record gain nothing from packs, and would be compiled for each of
  // its records.
  using Narrow = Feed<Source, Steps, 1>;
  using Wide = Feed<Source, Steps, kWidestPack<Source>>;

  template <class T>
  static void add_sink(DeviceKernel& kernel, const Store<T>* /*sink*/) {
    kernel.sink = DeviceSink::kStore;
    kernel.rows = row_kernel<Described, Source, Steps, T>();
  }

  // Count and Sum. To count records that pass no step, nothing need be read.
  static void add_sink(DeviceKernel& kernel, const void* /*sink*/) {
    constexpr bool kReadsNothing = std::is_same_v<Sink, Count> && std::is_same_v<Steps, NoSteps>;
    using Fed = std::conditional_t<kReadsNothing, Feed<RangeSource, NoSteps, 1>, Wide>;
    kernel.sink = DeviceSink::kSum;
    kernel.sink_code = code_of<Described, Fed>(add_up<Described, Fed, Sink>);
  }

  template <class T, class F>
  static void add_sink(DeviceKernel& kernel, const Reduce<T, F>* /*sink*/) {
    kernel.sink = DeviceSink::kReduce;
    kernel.sink_code = code_of<Described, Wide>(fold_in_order<Described, Wide, T>);
    kernel.value_bytes = sizeof(T);
    kernel.keeps_views = kHasViews<T>;
    if constexpr (kVariableColumns<T> != 0) {
      kernel.rows = row_kernel<NoSteps, EntrySource<T>, NoSteps, T>();
    }
  }

  template <class T, class F>
  static void add_sink(DeviceKernel& kernel, const Accumulate<T, F>* /*sink*/) {
    kernel.sink = DeviceSink::kAccumulate;
    kernel.sink_code = code_of<Described, Narrow>(accumulate_sums<Described, Narrow, T>);
    kernel.value_bytes = sizeof(T);
  }

  // Combine and Merge. A merge meets a key only a few times, so its blocks need no tables.
  template <template <class, class, class> class Keyed, class K, class V, class F>
  static void add_sink(DeviceKernel& kernel, const Keyed<K, V, F>* /*sink*/) {
    constexpr bool kMerges = kIsA<Sink, Merge>;
    constexpr unsigned kSlots = kMerges ? 0 : block_table_slots<K, V>();
    using Reducer = decltype(field_ops<V, F, Ops>());
    kernel.sink = kMerges ? DeviceSink::kMerge : DeviceSink::kCombine;
    kernel.sink_code =
        code_of<Described, Narrow>(combine_pairs<Described, Narrow, K, V, Reducer, kSlots>);
    if constexpr (kSlots != 0) kernel.sink_code.block_bytes = sizeof(BlockTable<K, V, kSlots>);
    kernel.key_bytes = sizeof(K);
    kernel.value_bytes = sizeof(V);
    kernel.keeps_views = kHasViews<Written>;
    kernel.rows = row_kernel<NoSteps, SlotSource<K, V>, NoSteps, Written, Yield::kAtMostOne>();
  }
};

// `Ops` says what the stage's reducer does to each field, if hmrc has recognized it.
template <class Described, class Ops = FieldOps<>>
static bool register_stage() {
  register_device_kernel(CudaStage<Described, Ops>::kernels());
  return true;
}

}  // namespace hmr::detail
