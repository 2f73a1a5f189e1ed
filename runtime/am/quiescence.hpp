// Detects the termination of an epoch, by waves along the tree of ranks. A rank joins a wave when
// it has no unfinished work, and reports whether it has begun any since the previous wave. If no
// rank has, all were idle at once when the wave started, and only work can create more work. No
// call blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "net/channel.hpp"

namespace hmr::detail {

class Quiescence {
 public:
  // A wave computes the union of the ranks' flags. All bits but kWasActive belong to the caller.
  using Flags = std::uint64_t;
  static constexpr Flags kWasActive = 1;

  explicit Quiescence(Channel& channel);

  // Receives what the neighbours in the tree have sent.
  void poll();

  [[nodiscard]] bool awaits_this_rank() const {
    return !has_joined_ && children_joined_ == children_.size();
  }
  void join(Flags flags);
  // The flags of the last wave, once the epoch is over.
  [[nodiscard]] std::optional<Flags> outcome() const { return outcome_; }

  // Tells every rank of a failure, without waiting for a wave.
  void raise_alarm() { spread_alarm(rank_); }
  [[nodiscard]] bool is_alarmed() const { return is_alarmed_; }

 private:
  enum class Word : std::uint8_t { kJoined, kWaveEnded, kAlarm };

  void tell(int rank, Word word, Flags flags = 0);
  void end_wave(Flags flags);
  void spread_alarm(int from);

  Port port_;
  int rank_;
  std::vector<int> children_;
  std::size_t children_joined_ = 0;
  Flags flags_below_ = 0;
  bool has_joined_ = false;
  bool is_alarmed_ = false;
  std::optional<Flags> outcome_;
};

}  // namespace hmr::detail
