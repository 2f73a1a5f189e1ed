// The funnel feeds tasks to the CPU workers. Their threads are oneTBB's and live as long as the
// process, with one arena for each CPU group. A slot is the right to run one task, together with
// the memory that tasks reuse.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "base/topology.hpp"
#include "data/batch_builder.hpp"

namespace hmr::detail {

struct alignas(Buffer::kAlignment) Slot {
  std::size_t index;
  std::size_t group;
  BatchBuilder builder;
  Buffer scratch{};
};

class Funnel {
 public:
  Funnel(const std::vector<CpuGroup>& groups, std::size_t batch_bytes);
  Funnel(const Funnel&) = delete;
  Funnel& operator=(const Funnel&) = delete;
  ~Funnel();

  [[nodiscard]] std::deque<Slot>& slots() { return slots_; }
  [[nodiscard]] std::size_t groups() const { return groups_.size(); }

  // Returns at once. `work` must not throw, nor wait for the network.
  void launch(const Slot& slot, std::function<void()> work);
  // Runs `work` on this thread, which counts as a worker meanwhile.
  static void run_here(const std::function<void()>& work);
  // The same for work that may throw.
  static void run_as_task(const std::function<void()>& work);
  // A parallel loop for a GPU executor, which takes part and waits. The workers need no slot for
  // it.
  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

 private:
  class Arena;

  std::vector<std::unique_ptr<Arena>> groups_;
  std::deque<Slot> slots_;
  // `in_parallel` has its own arena, since a group's workers may be busy until the phase ends.
  std::unique_ptr<Arena> helpers_;
};

// Whether this thread is running a task.
bool is_worker_thread();

}  // namespace hmr::detail
