// One CUDA thread: its place in the code, its registers and its stack. It is plain data with no
// host stack of its own, so to switch threads is to pick another pointer.
#pragma once

#include <vector>

#include "base/hardware.hpp"
#include "machine/copies_in_flight.hpp"
#include "machine/program.hpp"

namespace hmr::emulator {

class Block;
class WarpMeter;

// What a handler throws. The block adds who and where.
struct Fault {
  Error error;
  const Instruction* at;
};

[[noreturn]] void fault(const Instruction* at, cudaError_t code, Message detail);

// What a turn is measured in. A jump or an access to memory that others can see costs one tick.
// An atomic or a poll costs more, which moves switches to where they matter and starves spinning.
inline constexpr int kPollTicks = 16;
inline constexpr int kSleepTicks = 1024;

struct Thread {
  enum State : std::uint8_t { kReady, kAtWarp, kAtBarrier, kExited, kReturned };

  void start(const Function& kernel);
  Next call(const Instruction* in, const Function& callee, const Signature& site);
  // Null if there is no caller.
  Next return_to_caller();

  [[nodiscard]] unsigned lane() const { return index % kWarpSize; }
  [[nodiscard]] unsigned warp() const { return index / kWarpSize; }
  // The bytes of a .param variable of the running function.
  std::byte* place_of(const Parameter& parameter) {
    return local.data() + (registers[kFramePointer] + parameter.offset);
  }

  Next pc = nullptr;
  Word* registers = nullptr;  // slot 0 of the running function
  Block* block = nullptr;
  int ticks = 0;  // left in this turn
  State state = kReady;
  unsigned index = 0;
  Extent position{};
  std::size_t local_bytes = 0;  // in use
  std::vector<std::byte> local;
  CopiesInFlight copies;
  WarpMeter* meter = nullptr;  // null unless the meter is on

 private:
  struct Caller {
    const Instruction* call;
    const Signature* site;
    const Function* callee;
    std::size_t registers;
    std::size_t words;
    std::size_t local_bytes;
  };

  void push_frame(const Function& function);

  std::size_t words_ = 0;  // in use
  std::vector<Word> stack_;
  std::vector<Caller> callers_;
};

// Ends a handler at a point where the thread may lose its turn.
inline Next proceed_or_yield(const Instruction* in, Word* r, Thread& thread, int ticks = 1) {
  thread.ticks -= ticks;
  if (thread.ticks <= 0) return in + 1;
  return proceed(in, r, thread);
}

// Ends a handler and the turn.
inline Next yield(const Instruction* in, Thread& thread) {
  thread.ticks = 0;
  return in + 1;
}

}  // namespace hmr::emulator
