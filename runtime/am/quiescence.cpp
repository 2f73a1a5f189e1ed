#include "am/quiescence.hpp"

#include <utility>

#include "net/tree.hpp"

namespace hmr::detail {

Quiescence::Quiescence(Channel& channel)
    : port_(channel), rank_(channel.rank()), children_(children_of(rank_, channel.size())) {}

void Quiescence::poll() {
  while (const std::optional<Message> message = port_.receive()) {
    switch (static_cast<Word>(message->words[0])) {
      case Word::kJoined:
        ++children_joined_;
        flags_below_ |= message->words[1];
        break;
      case Word::kWaveEnded: end_wave(message->words[1]); break;
      case Word::kAlarm: spread_alarm(message->peer); break;
    }
  }
}

void Quiescence::join(Flags flags) {
  has_joined_ = true;
  if (rank_ == 0) return end_wave(flags | flags_below_);
  tell(parent_of(rank_), Word::kJoined, flags | flags_below_);
}

void Quiescence::tell(int rank, Word word, Flags flags) {
  port_.send(TrafficClass::kControl,
             {.peer = rank, .words = {static_cast<std::uint64_t>(word), flags}});
}

void Quiescence::end_wave(Flags flags) {
  for (const int child : children_) tell(child, Word::kWaveEnded, flags);
  if ((flags & kWasActive) == 0) {
    outcome_ = flags;
    return;
  }
  has_joined_ = false;
  children_joined_ = 0;
  flags_below_ = 0;
}

void Quiescence::spread_alarm(int from) {
  if (std::exchange(is_alarmed_, true)) return;
  if (rank_ != 0 && parent_of(rank_) != from) tell(parent_of(rank_), Word::kAlarm);
  for (const int child : children_) {
    if (child != from) tell(child, Word::kAlarm);
  }
}

}  // namespace hmr::detail
