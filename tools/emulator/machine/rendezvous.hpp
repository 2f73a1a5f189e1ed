// Where the threads of a block wait for each other: its barriers, and each warp's collectives.
// A waiting thread is not among the ready, and the last to arrive writes every member's result.
//
// A thread that ends by `exit` is excused from all of them. One that returns from the kernel is
// not: hardware would excuse it too, but it nearly always marks a barrier under a condition.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "machine/ready_threads.hpp"

namespace hmr::emulator {

// What the members of a collective brought to it.
struct Exchange {
  Lanes members;
  Lanes ayes;  // those whose offer is a true predicate
  const Word* offers;
};

// Writes one member's results. Two collectives are of a kind if they have the same completion.
using Completion = void (*)(const Instruction& in, Word* r, unsigned lane, const Exchange& all);

struct Arrival {
  unsigned barrier;
  unsigned expected;  // threads, or zero for the whole block
  bool aligned;       // all must arrive by the same instruction
  bool waits;
  bool vote;  // slot 0 of each waiting instruction gets the number of true ones
};

class Rendezvous {
 public:
  void reset(std::span<Thread> threads, ReadyThreads& ready);

  void join_warp(const Instruction* in, Thread& thread, Lanes mask, Word offer,
                 Completion completion);
  void arrive(const Instruction* in, Thread& thread, const Arrival& arrival);
  void excuse(const Thread& thread);

  // For activemask. Lanes that linger at one instruction at the same time count as converged:
  // the first to go on gives them all their mask, in slot 0.
  void linger(const Thread& thread);
  void converge(const Instruction* in, const Thread& thread);

  // Why a thread waits, once nothing in the block can run.
  [[nodiscard]] std::string explain_wait(const Thread& thread) const;

 private:
  struct Warp {
    Lanes excused = 0;  // they have exited, or lie beyond the end of the block
    Lanes waiting = 0;
    Lanes lingering = 0;
    std::array<Word, kWarpSize> offers;
    std::array<Lanes, kWarpSize> masks;
    std::array<Completion, kWarpSize> completions;
  };

  struct Barrier {
    unsigned arrivals = 0;
    unsigned expected = 0;
    const Instruction* first = nullptr;
    std::array<Lanes, kMostWarps> arrived{};
    std::array<Lanes, kMostWarps> waiting{};
    std::array<Lanes, kMostWarps> ayes{};
  };

  [[nodiscard]] Thread& thread_at(unsigned warp, unsigned lane) const {
    return threads_[warp * kWarpSize + lane];
  }
  void wake(Thread& thread);
  void try_to_complete(unsigned warp, unsigned lane);
  void try_to_release(Barrier& barrier);
  [[nodiscard]] const Thread* awaited_by(const Thread& thread) const;

  std::span<Thread> threads_;
  ReadyThreads* ready_ = nullptr;
  std::size_t excused_ = 0;
  std::vector<Warp> warps_;
  std::vector<Barrier> barriers_;  // up to the highest in use
};

}  // namespace hmr::emulator
