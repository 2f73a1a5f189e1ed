// Decides when a job saves its progress, such that saving takes a small share of its time. It has
// no clock: times are seconds since the job began.
#pragma once

#include <cstdint>

namespace hmr::detail {

class SavingBudget {
 public:
  // Nothing is saved in the first `unsaved_seconds`, so a short job writes no file.
  SavingBudget(double share, double unsaved_seconds)
      : share_(share), unsaved_seconds_(unsaved_seconds) {}

  // Whether to save so many bytes, which would take `work` seconds to compute again.
  [[nodiscard]] bool allows(double now, std::uint64_t bytes, double work) const {
    const double cost = weight_of(bytes) * seconds_ / weight_;
    return now >= unsaved_seconds_ && share_ * work >= kLeastRate * cost &&
           spent_ + cost <= share_ * now;
  }

  void note_saved(std::uint64_t bytes, double seconds) {
    spent_ += seconds;
    seconds_ += seconds;
    weight_ += weight_of(bytes);
  }

 private:
  // Creating and syncing files takes as long as writing this much.
  static constexpr double kFixedBytes = 2e6;
  // Until it is measured, the folder is taken to be on a slow network.
  static constexpr double kGuessedBytes = 8e6;
  static constexpr double kGuessedBytesPerSecond = 200e6;
  // One dataset may cost several times the usual share of its own work, if others have cost less.
  static constexpr double kLeastRate = 0.2;

  static double weight_of(std::uint64_t bytes) { return static_cast<double>(bytes) + kFixedBytes; }

  double share_;
  double unsaved_seconds_;
  double spent_ = 0;
  double seconds_ = kGuessedBytes / kGuessedBytesPerSecond;  // that `weight_` has taken
  double weight_ = kGuessedBytes;
};

}  // namespace hmr::detail
