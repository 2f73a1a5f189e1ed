#include <hmr/runtime/distinct_sketch.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

namespace hmr::detail {
namespace {

constexpr int kIndexBits = 14;
constexpr int kRankBits = 64 - kIndexBits;
constexpr std::size_t kRegisters = std::size_t{1} << kIndexBits;
constexpr std::size_t kRegisterWords = kRegisters / sizeof(std::uint64_t);
constexpr std::size_t kMostListed = 1024;

bool has_registers(const DistinctSketch& sketch) { return sketch.size() == kRegisterWords; }

std::span<std::uint8_t> registers_of(DistinctSketch& sketch) {
  return {reinterpret_cast<std::uint8_t*>(sketch.data()), kRegisters};
}

std::span<const std::uint8_t> registers_of(const DistinctSketch& sketch) {
  return {reinterpret_cast<const std::uint8_t*>(sketch.data()), kRegisters};
}

// The hashes of neighbouring keys are spread more evenly than chance would, which would bias the
// estimate. So they are mixed again.
void add_to_registers(DistinctSketch& sketch, std::uint64_t hash) {
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  hash ^= hash >> 31;
  const int rank = std::min(std::countr_zero(hash), kRankBits) + 1;
  std::uint8_t& held = registers_of(sketch)[hash >> kRankBits];
  held = std::max(held, static_cast<std::uint8_t>(rank));
}

void change_to_registers(DistinctSketch& sketch) {
  const DistinctSketch listed = std::exchange(sketch, DistinctSketch(kRegisterWords));
  for (const std::uint64_t hash : listed) add_to_registers(sketch, hash);
}

// The series that accounts for the share of registers that are still empty.
double empty_term(double share) {
  double sum = share;
  for (double weight = 1, before = -1; std::exchange(before, sum) != sum; weight *= 2) {
    share *= share;
    sum += share * weight;
  }
  return sum;
}

}  // namespace

void add_to_sketch(DistinctSketch& sketch, std::uint64_t hash) {
  if (has_registers(sketch)) return add_to_registers(sketch, hash);
  const auto place = std::ranges::lower_bound(sketch, hash);
  if (place != sketch.end() && *place == hash) return;
  sketch.insert(place, hash);
  if (sketch.size() > kMostListed) change_to_registers(sketch);
}

void merge_sketches(DistinctSketch& sketch, const DistinctSketch& other) {
  if (!has_registers(other)) {
    for (const std::uint64_t hash : other) add_to_sketch(sketch, hash);
    return;
  }
  if (!has_registers(sketch)) change_to_registers(sketch);
  std::ranges::transform(registers_of(sketch), registers_of(other), registers_of(sketch).begin(),
                         std::ranges::max);
}

// This is the estimator of Otmar Ertl's "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017), which needs no table of biases. Registers of 50 bits never fill up, so its term
// for those is left out.
std::int64_t estimate_distinct(const DistinctSketch& sketch) {
  if (!has_registers(sketch)) return std::ssize(sketch);
  std::array<double, kRankBits + 2> by_rank{};
  for (const std::uint8_t rank : registers_of(sketch)) ++by_rank[rank];
  constexpr auto kCount = static_cast<double>(kRegisters);
  double sum = 0;
  for (std::size_t rank = by_rank.size() - 1; rank != 0; --rank) sum = (sum + by_rank[rank]) / 2;
  sum += kCount * empty_term(by_rank[0] / kCount);
  return std::llround(kCount * kCount / (2 * std::numbers::ln2 * sum));
}

}  // namespace hmr::detail
