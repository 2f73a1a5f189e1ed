// The data and the clock that HMR's rounds and the hand-written ones share. A record is a function
// of its position, so each side makes the same data on its own device.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

// Null unless the program is linked with the emulator.
extern "C" [[gnu::weak]] void hmr_emulator_restart_meter();
extern "C" [[gnu::weak]] void hmr_emulator_stop_meter();

namespace gpu_check {

inline constexpr int kCentres = 16;
inline constexpr int kAxes = 16;
inline constexpr int kFeatures = 32;
inline constexpr std::uint32_t kFewKeys = 100;
inline constexpr float kFactor = 1.5F;

constexpr std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
  return bits ^ (bits >> 32);
}

// From 0 up to 1.
constexpr float uniform(std::uint64_t position) {
  return static_cast<float>(scrambled(position) >> 48) / 65536;
}

// The clusters lie far apart, so no rounding moves a point to another. Each has one of the first
// points, from which k-means starts.
constexpr float coordinate(std::uint64_t point, int axis) {
  const std::uint64_t cluster = point < kCentres ? point : scrambled(~point) % kCentres;
  return 16 * uniform(cluster * kAxes + axis) + uniform(point * kAxes + axis);
}

constexpr double feature(std::uint64_t example, int number) {
  return uniform(example * kFeatures + number) - 0.5;
}

constexpr double label(std::uint64_t example) {
  return feature(example, 0) - feature(example, 1) + 2 * uniform(~example) > 1 ? 1 : -1;
}

// Keys are spread over all 32 bits, so that none can serve as an index. None is zero.
constexpr std::uint32_t key(std::uint64_t pair, std::uint32_t keys) {
  return static_cast<std::uint32_t>(scrambled(pair) % keys + 1) * 0x9e3779b9U;
}

constexpr std::uint32_t value(std::uint64_t pair) { return scrambled(~pair) % 256; }

constexpr std::uint32_t many_keys(std::uint64_t pairs) { return pairs / 512 + 2 * kFewKeys; }

// The keys of the sort differ in all their 32 bits.
constexpr std::uint32_t sort_key(std::uint64_t pair) { return scrambled(pair) >> 32; }

// What a sorted pair adds to the answer, at this position.
constexpr std::uint64_t sorted_checksum(std::uint32_t key, std::uint32_t value,
                                        std::uint64_t position) {
  return scrambled((std::uint64_t{key} << 32 | value) + position) >> 48;
}

// The join has one build row for every seven probe rows, and half of those find a match.
constexpr std::uint32_t build_rows(std::uint64_t pairs) { return pairs / 8; }
// A bijection, so the keys are unique and not zero. They collide in a table as random ones would.
constexpr std::uint32_t build_key(std::uint64_t row) {
  auto bits = static_cast<std::uint32_t>(row + 1);
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 16) * 0x9e3779b9U;
  return bits ^ bits >> 16;
}
constexpr std::uint32_t probe_key(std::uint64_t row, std::uint64_t pairs) {
  return build_key(scrambled(row) % (std::uint64_t{2} * build_rows(pairs)));
}

// What a key and its sum add to the answer.
constexpr std::uint64_t checksum(std::uint32_t key, std::uint32_t sum) {
  return scrambled(std::uint64_t{key} << 32 | sum) >> 48;
}

using Centres = std::array<float, kCentres * kAxes>;

inline Centres first_centres() {
  Centres centres{};
  for (int i = 0; i < kCentres * kAxes; ++i) centres[i] = coordinate(i / kAxes, i % kAxes);
  return centres;
}

// `sums` holds, for each centre, the sum of its points and then their number.
inline void move_centres(Centres& centres, const std::vector<double>& sums) {
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const double* row = &sums[i / kAxes * (kAxes + 1)];
    centres[i] = static_cast<float>(row[i % kAxes] / row[kAxes]);
  }
}

// A step of gradient descent. `sums` holds the gradient, and then the loss.
inline void move_weights(double* weights, const std::vector<double>& sums, std::uint64_t examples) {
  for (int i = 0; i < kFeatures; ++i) weights[i] -= 10 * sums[i] / static_cast<double>(examples);
}

struct Workload {
  std::uint64_t bytes;  // of the input
  int rounds;

  // The median seconds of a round, after one that warms up.
  template <class Round>
  double time(const Round& round) const {  // NOLINT(modernize-use-nodiscard)
    round();
    std::vector<double> seconds;
    for (int i = 0; i < rounds; ++i) {
      if (hmr_emulator_restart_meter != nullptr) hmr_emulator_restart_meter();
      const auto start = std::chrono::steady_clock::now();
      round();
      seconds.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    if (hmr_emulator_stop_meter != nullptr) hmr_emulator_stop_meter();
    std::sort(seconds.begin(), seconds.end());
    return seconds[seconds.size() / 2];
  }
};

struct Outcome {
  double seconds;
  std::vector<double> answer;

  // The seconds on the first line, and the answer on the rest.
  void print() const {
    std::printf("%.9f\n", seconds);
    for (const double number : answer) std::printf("%.17g\n", number);
  }
};

}  // namespace gpu_check
