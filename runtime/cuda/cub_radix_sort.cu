// The radix sort. It has a file of its own, since it is slow to compile and to load.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/launch.cuh"

namespace hmr::detail::steps {
namespace {

// CUB works through a whole tile of thousands of keys, however few there are. Up to this many, each
// thread finds its key's place by counting the keys before it.
constexpr std::uint64_t kFewKeys = 384;

template <class Key>
HMR_KERNEL sort_by_counting(HMR_ARGUMENT RadixSort sort) {
  const auto* const keys = static_cast<const Key*>(sort.keys.data);
  const auto count = static_cast<unsigned>(sort.count);
  const unsigned own = grid_thread();
  if (own >= count) return;
  const Key key = keys[own];
  unsigned place = 0;
  for (unsigned i = 0; i < own; ++i) place += keys[i] <= key ? 1 : 0;
  for (unsigned i = own + 1; i < count; ++i) place += keys[i] < key ? 1 : 0;
  static_cast<Key*>(sort.sorted_keys)[place] = key;
  const auto words = static_cast<unsigned>(sort.values.width / 4);
  for (unsigned i = 0; i < words; ++i) {
    static_cast<std::uint32_t*>(sort.sorted_values)[place * words + i] =
        static_cast<const std::uint32_t*>(sort.values.data)[own * words + i];
  }
}

template <class Key, class Value>
cudaError_t sort_pairs(Queue queue, const RadixSort& sort) {
  return cub::DeviceRadixSort::SortPairs(
      sort.scratch.memory, *sort.scratch.bytes, static_cast<const Key*>(sort.keys.data),
      static_cast<Key*>(sort.sorted_keys), static_cast<const Value*>(sort.values.data),
      static_cast<Value*>(sort.sorted_values), static_cast<std::uint32_t>(sort.count), 0,
      static_cast<int>(sort.bits), queue.stream);
}

template <class Key>
cudaError_t sort_by(Queue queue, const RadixSort& sort) {
  if (sort.count <= kFewKeys) {
    if (sort.scratch.memory != nullptr) launch_over(sort_by_counting<Key>, queue, sort.count, sort);
    return cudaSuccess;
  }
  if (sort.values.width == 4) return sort_pairs<Key, std::uint32_t>(queue, sort);
  if (sort.values.width == 8) return sort_pairs<Key, std::uint64_t>(queue, sort);
  return cub::DeviceRadixSort::SortKeys(
      sort.scratch.memory, *sort.scratch.bytes, static_cast<const Key*>(sort.keys.data),
      static_cast<Key*>(sort.sorted_keys), static_cast<std::uint32_t>(sort.count), 0,
      static_cast<int>(sort.bits), queue.stream);
}

}  // namespace

template <>
void launch(Queue queue, const RadixSort& kernel) {
  check_cuda(kernel.keys.width == 4 ? sort_by<std::uint32_t>(queue, kernel)
                                    : sort_by<std::uint64_t>(queue, kernel),
             "cub::DeviceRadixSort");
}

}  // namespace hmr::detail::steps
