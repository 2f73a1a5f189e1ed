// A resident block: its threads, its shared memory, and the choice of who runs next. That is the
// ready lanes of any warp, one after another in any order, for a seeded number of ticks each. Warps
// drift far apart, while a warp's lanes stay near enough to share the host's cache lines.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "machine/rendezvous.hpp"
#include "meter/warp_meter.hpp"

namespace hmr::emulator {

struct Launch {
  std::shared_ptr<const Program> program;
  Extent grid;
  Extent block;
  std::size_t dynamic_shared_bytes;
  std::vector<std::byte> parameters;
  Memory* memory;
  DeviceSet reachable;  // its device, and the peers that are enabled
  int capability;
};

// As "(1,0,0)".
std::string spelled(const Extent& position);

class Block {
 public:
  // A block can be started again, for any launch, and keeps its buffers.
  void start(Launch& launch, std::size_t index, Random& random);
  // Throws an Error if a thread faults, or if none can go on.
  void run(int ticks, Random& random);
  [[nodiscard]] bool finished() const { return live_ == 0; }

  void end_thread(Thread& thread, Thread::State how);
  Rendezvous& rendezvous() { return rendezvous_; }

  [[nodiscard]] Launch& launch() const { return *launch_; }
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] const Extent& position() const { return position_; }
  // One for each of the program's shared variables.
  [[nodiscard]] std::span<const std::span<std::byte>> segments() const { return segments_; }
  // Ticks since the block started.
  [[nodiscard]] std::uint64_t clock() const { return clock_; }
  void advance_clock(int ticks) { clock_ += ticks; }

 private:
  void lay_out_shared_memory(Random& random);
  void start_meters();
  void hand_in_counts() const;
  void run_lanes(unsigned warp, Lanes lanes, int ticks, Random& random);
  void take_turn(Thread& thread, int ticks);
  [[noreturn]] void report(const Thread& thread, const Fault& fault) const;
  [[noreturn]] void report_deadlock() const;

  Launch* launch_ = nullptr;
  std::vector<std::span<std::byte>> segments_;
  std::size_t index_ = 0;
  Extent position_{};
  std::uint64_t clock_ = 0;
  std::size_t live_ = 0;
  std::vector<Thread> threads_;  // may have spares from a larger launch
  ReadyThreads ready_;
  std::vector<std::byte> shared_;
  Rendezvous rendezvous_;
  std::vector<WarpMeter> meters_;  // one for each warp, and perhaps spares
};

}  // namespace hmr::emulator
