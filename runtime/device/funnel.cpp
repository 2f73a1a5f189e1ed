#include "device/funnel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <exception>
#include <future>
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
  [[gnu::used]] static const auto* const limit =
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

class Funnel::Arena : public tbb::task_arena {
 public:
  // `callers` is how many of its slots are reserved for outside threads that call `execute`.
  Arena(const CpuGroup& group, unsigned callers) : task_arena(group.threads, callers) {
    if (!group.cpus.empty()) binder_.emplace(*this, group.cpus);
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
    groups_.push_back(std::make_unique<Arena>(group, 0));
  }
  const Cpus cpus = this_placement().is_thread_bound ? this_placement().cpus : Cpus();
  helpers_ = std::make_unique<Arena>(CpuGroup{static_cast<int>(slots_.size()), cpus}, 1);
}

Funnel::~Funnel() = default;

void Funnel::launch([[maybe_unused]] const Slot& slot, std::function<void()> work) {
#ifdef __SANITIZE_THREAD__  // it cannot see how a oneTBB that was built without it hands work over
  std::thread(run_here, std::move(work)).detach();
#else
  groups_[slot.group]->enqueue([work = std::move(work)] { run_here(work); });
#endif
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
#ifdef __SANITIZE_THREAD__  // as in `launch`
  const auto every_second = [&](std::size_t first) {
    for (std::size_t i = first; i < count; i += 2) work(i);
  };
  std::future<void> odd = std::async(std::launch::async, every_second, 1);
  every_second(0);
  odd.get();
#else
  helpers_->execute([&] { tbb::parallel_for(std::size_t{0}, count, work); });
#endif
}

bool is_worker_thread() { return in_task; }

}  // namespace hmr::detail
