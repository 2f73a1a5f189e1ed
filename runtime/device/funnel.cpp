#include "device/funnel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "base/settings.hpp"

namespace hmr::detail {
namespace {

thread_local bool in_task = false;

// TBB reserves a core for the calling thread, but that thread only coordinates, and HMR_THREADS may
// exceed the cores. Threads are still created only as arenas need them.
void lift_worker_limit() {
  // The pointer must stay in memory, or a leak checker would report it.
  [[gnu::used]] static const auto* const for_good =
      new tbb::global_control(tbb::global_control::max_allowed_parallelism, kMostThreads + 1);
}

class Binder final : public tbb::task_scheduler_observer {
 public:
  Binder(tbb::task_arena& arena, Cpus cpus)
      : task_scheduler_observer(arena), cpus_(std::move(cpus)) {
    observe(true);
  }
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  ~Binder() override { observe(false); }

  // A thread of the program's that takes part keeps its own binding.
  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) bind_this_thread(cpus_);
  }
  void on_scheduler_exit(bool is_worker) override {
    if (is_worker) bind_this_thread(this_placement().cpus);
  }

 private:
  Cpus cpus_;
};

}  // namespace

class Funnel::Group {
 public:
  explicit Group(const CpuGroup& group) : arena_(group.threads, /*reserved_for_masters=*/0) {
    if (!group.cpus.empty()) binder_ = std::make_unique<Binder>(arena_, group.cpus);
  }

  void launch(std::function<void()> work) {
#ifdef __SANITIZE_THREAD__  // it cannot see how a oneTBB that was built without it hands work over
    std::thread(run_here, std::move(work)).detach();
#else
    arena_.enqueue([work = std::move(work)] { run_here(work); });
#endif
  }

 private:
  tbb::task_arena arena_;
  std::unique_ptr<Binder> binder_;
};

// The helpers have their own arena, since a group's workers may be busy until the phase ends.
class Funnel::Helpers : public tbb::task_arena {
 public:
  explicit Helpers(int threads) : task_arena(threads) {
    if (this_placement().is_thread_bound) binder_.emplace(*this, this_placement().cpus);
  }

 private:
  std::optional<Binder> binder_;
};

Funnel::Funnel(const std::vector<CpuGroup>& groups, std::size_t batch_bytes) {
  lift_worker_limit();
  for (const CpuGroup& group : groups) {
    for (int i = 0; i < group.threads; ++i) {
      slots_.push_back({slots_.size(), groups_.size(), BatchBuilder(batch_bytes)});
    }
    groups_.push_back(std::make_unique<Group>(group));
  }
  helpers_ = std::make_unique<Helpers>(static_cast<int>(slots_.size()));
}

Funnel::~Funnel() = default;

void Funnel::launch(const Slot& slot, std::function<void()> work) {
  groups_[slot.group]->launch(std::move(work));
}

void Funnel::run_here(const std::function<void()>& work) try { run_as_task(work); } catch (...) {
  // A task's own exceptions have been caught, so the scheduler has run out of memory.
  std::terminate();
}

void Funnel::run_as_task(const std::function<void()>& work) try {
  in_task = true;
  work();
  in_task = false;
} catch (...) {
  in_task = false;
  throw;
}

void Funnel::in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);
  helpers_->execute([&] { tbb::parallel_for(std::size_t{0}, count, work); });
}

bool is_worker_thread() { return in_task; }

}  // namespace hmr::detail
