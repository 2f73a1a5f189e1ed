// The kernels of gpu/kernels/key_kernels.hpp, but for the sorts, which are CUB's.
#include "cuda/keys.cuh"

namespace hmr::detail::steps {
namespace {

// Few warps improve on what the others have found, so most of them need no atomic.
__device__ void raise_to(std::uint64_t& greatest, std::uint64_t word) {
  word = all_reduce_lanes(word, [](std::uint64_t a, std::uint64_t b) { return max(a, b); });
  if (lane_id() == 0 && word > static_cast<volatile std::uint64_t&>(greatest)) {
    atomicMax(reinterpret_cast<unsigned long long*>(&greatest), word);
  }
}

HMR_KERNEL measure_order_words(HMR_ARGUMENT MeasureOrderWords task) {
  WordRange own{};
  for_each_in_grid(task.rows, [&](std::uint64_t row) {
    const std::uint64_t word = order_word(task.column, row);
    own = {max(own.inverted_least, ~word), max(own.most, word)};
  });
  raise_to(task.range->inverted_least, own.inverted_least);
  raise_to(task.range->most, own.most);
}

HMR_KERNEL write_order_words(HMR_ARGUMENT WriteOrderWords task) {
  for_each_in_grid(task.rows, [&](std::uint64_t i) {
    const std::uint64_t word = order_word(task.column, row_at(task.order, i)) - task.least;
    if (task.words.width == kWord) {
      static_cast<std::uint64_t*>(task.words.data)[i] = word;
    } else {
      static_cast<std::uint32_t*>(task.words.data)[i] = word;
    }
  });
}

HMR_KERNEL write_hash_words(HMR_ARGUMENT WriteHashWords task) {
  for_each_in_grid(task.key.rows, [&](std::uint64_t i) {
    task.words[i] = hash_order_word(hash_row(task.key, row_at(task.order, i)));
  });
}

HMR_KERNEL choose_first_of_keys(HMR_ARGUMENT ChooseFirstOfKeys task) {
  choose_rows(task.choices, [&](std::uint64_t i) {
    if (i == 0 || task.words[i] != task.words[i - 1]) return task.order[i];
    if (compare_rows(task.key, task.order[i], task.key, task.order[i - 1]) != 0) {
      *task.has_collision = 1;
    }
    return +RowChoices::kDropped;
  });
}

HMR_KERNEL bound_groups(HMR_ARGUMENT BoundGroups task) {
  for_each_in_grid(task.groups, [&](std::uint64_t group) {
    const std::uint32_t begin = task.begins[group];
    const std::uint32_t end = group + 1 < task.groups ? task.begins[group + 1] : task.rows;
    task.ends[group] = end;
    task.middles[group] = begin + partition_point(end - begin, [&](std::uint64_t i) {
                            return task.order[begin + i] < task.second_from;
                          });
  });
}

HMR_KERNEL find_hash_buckets(HMR_ARGUMENT FindHashBuckets task) {
  for_each_in_grid(task.key.rows, [&](std::uint64_t row) {
    task.bucket_of_row[row] = bucket_of(hash_row(task.key, row), task.buckets);
  });
}

HMR_KERNEL find_range_buckets(HMR_ARGUMENT FindRangeBuckets task) {
  for_each_in_grid(task.key.rows, [&](std::uint64_t row) {
    task.bucket_of_row[row] = partition_point(task.splitters.rows, [&](std::uint64_t splitter) {
      const int order = compare_rows(task.key, row, task.splitters, splitter);
      return order != 0 ? order > 0 : task.first_position + row >= task.positions[splitter];
    });
  });
}

HMR_KERNEL find_bucket_bounds(HMR_ARGUMENT FindBucketBounds task) {
  for_each_in_grid(task.buckets + 1, [&](std::uint64_t bucket) {
    task.bounds[bucket] =
        partition_point(task.rows, [&](std::uint64_t i) { return task.sorted[i] < bucket; });
  });
}

}  // namespace

HMR_DEFINE_LAUNCH(MeasureOrderWords, measure_order_words, kernel.rows)
HMR_DEFINE_LAUNCH(WriteOrderWords, write_order_words, kernel.rows)
HMR_DEFINE_LAUNCH(WriteHashWords, write_hash_words, kernel.key.rows)
HMR_DEFINE_LAUNCH(ChooseFirstOfKeys, choose_first_of_keys, threads_for(kernel.choices))
HMR_DEFINE_LAUNCH(BoundGroups, bound_groups, kernel.groups)
HMR_DEFINE_LAUNCH(FindHashBuckets, find_hash_buckets, kernel.key.rows)
HMR_DEFINE_LAUNCH(FindRangeBuckets, find_range_buckets, kernel.key.rows)
HMR_DEFINE_LAUNCH(FindBucketBounds, find_bucket_bounds, kernel.buckets + 1)

}  // namespace hmr::detail::steps
