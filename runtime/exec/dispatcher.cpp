#include "exec/dispatcher.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/crash.hpp"
#include "gpu/start.hpp"

namespace hmr::detail {
namespace {

GpuSharing sharing_of(Engine& engine, const PhaseWork& work, const JobTracker& job) {
  if (!work.gpu) return {};
  GpuSharing sharing = work.gpu->sharing;
  sharing.slowness = engine.node_speeds().gpu_slowness();
  for (int rank = 0; rank < engine.rank(); ++rank) {
    sharing.gpu_first &= engine.ranks()[rank].gpus.empty() || job.opening(rank).partitions.empty();
  }
  return sharing;
}

}  // namespace

Dispatcher::Dispatcher(Engine& engine, const PhaseWork& work, Exchange& exchange, JobTracker job)
    : engine_(engine),
      work_(work),
      exchange_(exchange),
      gpus_(work.gpu ? work.gpu->sharing.gpus : 0),
      recorder_(engine.observer().recorder()),
      activity_(recorder_ != nullptr ? recorder_->activity(work.label.name) : 0),
      job_(std::move(job)),
      tasks_(engine.ranks()[engine.rank()].threads, job_.opening(engine.rank()),
             sharing_of(engine, work, job_), work.forecast),
      used_(engine.funnel().slots().size()) {
  for (Slot& slot : std::views::reverse(engine.funnel().slots())) idle_.push_back(&slot);
}

Dispatcher::~Dispatcher() {
  cancel();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_idle(); });
}

// The functions from here on run on the coordinator. An exception in the middle of handing a slot
// to a worker would lose the slot and hang the phase, so it terminates the process.

Dispatcher::Status Dispatcher::dispatch() try {
  std::unique_lock lock(mutex_);
  has_news_ = false;
  const double time = now();
  if (may_start_task(time)) {
    start_gpus(time);
    start_stream_slots(time);
    start_workers(time, lock);
  }
  return {.is_idle = is_idle(),
          .is_exhausted = tasks_.exhausted(),
          .may_reconsider = tasks_.may_reconsider(),
          .has_failed = failure_.has_value(),
          .owes_answers = engine_.rank() == 0 && !is_cancelled_ && job_.expects_requests(),
          .splits_done = splits_done_};
} catch (...) {
  std::terminate();
}

void Dispatcher::start_gpus(double now) {
  for (int gpu = 0; gpu < gpus_; ++gpu) {
    GpuExecutor& gpu_executor = engine_.gpu_executors()[gpu];
    tasks_.set_state(gpu, gpu_executor.state(), now);
    if (tasks_.start_gpu(gpu, now)) gpu_executor.start();
  }
}

// The GPUs take turns, so that even a few tasks are spread over all of them.
void Dispatcher::start_stream_slots(double now) {
  for (bool any = true; std::exchange(any, false);) {
    for (int gpu = 0; gpu < gpus_; ++gpu) {
      const std::optional<GpuTask> task = tasks_.take_for_gpu(gpu, now);
      if (!task) continue;
      engine_.gpu_executors()[gpu].launch([this, first = *task](StreamSlot& stream_slot) {
        return run_gpu_tasks(stream_slot, first);
      });
      any = may_start_task(now);
    }
  }
}

void Dispatcher::start_workers(double now, std::unique_lock<std::mutex>& lock) {
  while (!idle_.empty() && may_start_task(now)) {
    const bool runs_here = !has_woken_workers_ && tasks_.is_brief(now);
    const std::optional<CpuTask> task = tasks_.take(now);
    if (!task) return;
    Slot& slot = *idle_.back();
    idle_.pop_back();
    used_[slot.index] = true;
    if (runs_here) {
      lock.unlock();
      Funnel::run_here([&] { run_tasks(slot, *task, true); });
      return lock.lock();
    }
    has_woken_workers_ = true;
    engine_.funnel().launch(slot, [this, &slot, first = *task] { run_tasks(slot, first, false); });
  }
}

void Dispatcher::start_finishers() try {
  std::unique_lock lock(mutex_);
  if (!work_.finish || is_cancelled_) return;
  std::erase_if(idle_, [&](const Slot* slot) { return used_[slot->index]; });
  lock.unlock();
  for (Slot& slot : engine_.funnel().slots()) {
    if (!used_[slot.index]) continue;
    if (has_woken_workers_) {
      engine_.funnel().launch(slot, [this, &slot] { finish(slot); });
    } else {
      Funnel::run_here([&] { finish(slot); });
    }
  }
} catch (...) {
  std::terminate();
}

void Dispatcher::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_news_; });
}

void Dispatcher::wait(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return has_news_; });
}

std::optional<Request> Dispatcher::start_request() {
  const std::scoped_lock lock(mutex_);
  return engine_.rank() == 0 ? std::nullopt : tasks_.start_request(now());
}

void Dispatcher::take(const Grant& grant) {
  const std::scoped_lock lock(mutex_);
  tasks_.answer(grant);
}

Grant Dispatcher::answer(int node, const Request& request) {
  const std::scoped_lock lock(mutex_);
  return job_.next(node, request, now());
}

void Dispatcher::cancel() {
  const std::scoped_lock lock(mutex_);
  is_cancelled_ = true;
  tasks_.cancel();
}

Counters Dispatcher::counters() const {
  const NodeEffort effort = tasks_.effort();
  Counters counters;
  counters.partitions = tasks_.partitions();
  counters.cpu_tasks = effort.cpus.splits;
  counters.gpu_tasks = gpu_tasks_;
  counters.cpu_effort = effort.cpus;
  counters.gpu_effort = effort.gpus;
  counters.longest_task = longest_task_;
  return counters;
}

// The functions from here on run on a worker, or on the coordinator in its place.

template <class Task>
void Dispatcher::attempt(std::uint64_t split, const Task& task) {
  try {
    CounterDeltas deltas;
    const CounterScope scope(deltas);
    const CrashScope place(work_.label.name);
    task();
    if (deltas.sums.empty()) return;
    const std::scoped_lock lock(mutex_);
    deltas_ += deltas;
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    fail({current_fault(), split});
  }
}

// Runs tasks for as long as there are any, and then releases the slot without waiting.
void Dispatcher::run_tasks(Slot& slot, CpuTask task, bool while_brief) {
  while (true) {
    const double began = now();
    attempt(task.split, [&] { work_.run(task.split, slot, exchange_); });
    const double ended = now();
    const std::scoped_lock lock(mutex_);
    tasks_.finish(task, ended - began);
    note_cpu_task(slot, 1, began, ended);
    const bool goes_on = may_start_task(ended) && (!while_brief || tasks_.is_brief(ended));
    const std::optional<CpuTask> next = goes_on ? tasks_.take(ended) : std::nullopt;
    if (!next) return release(slot);
    if (!idle_.empty() && tasks_.has_cpu_task()) wake_coordinator();
    task = *next;
  }
}

void Dispatcher::finish(Slot& slot) {
  const double began = now();
  attempt(UINT64_MAX, [&] { work_.finish(slot, exchange_); });
  const std::scoped_lock lock(mutex_);
  note_cpu_task(slot, 0, began, now());
  release(slot);
}

// The functions from here on run on a GPU executor's thread.

Async<> Dispatcher::run_gpu_tasks(StreamSlot& stream_slot, GpuTask task) {
  if (!stream_slot.gpu().is_attached) {  // the plan demands this GPU, though it has not started
    const GpuState state = start_gpu(stream_slot) ? GpuState::kReady : GpuState::kFailed;
    const std::scoped_lock lock(mutex_);
    tasks_.set_state(task.gpu, state, now());
  }
  {
    const std::scoped_lock lock(mutex_);
    tasks_.note_running(task, now());
  }
  while (true) {
    const double began = now();
    const std::uint64_t range = stream_slot.gpu().driver.begin_range(work_.label.name.c_str());
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): this runs only if there is GPU work
    const GpuWork& work = *work_.gpu;
    const GpuOutcome outcome = co_await attempt_on_gpu(work, task.splits, stream_slot, exchange_);
    stream_slot.gpu().driver.end_range(range);
    const std::scoped_lock lock(mutex_);
    finish_gpu_task(task, outcome);
    wake_coordinator();
    const double time = now();
    note_gpu_task(stream_slot, outcome.ending == GpuEnding::kDone ? task.splits.size() : 0, began,
                  time);
    const std::optional<GpuTask> next =
        may_start_task(time) ? tasks_.take_for_gpu(task.gpu, time) : std::nullopt;
    if (!next) co_return;
    task = *next;
    tasks_.note_running(task, time);
  }
}

void Dispatcher::finish_gpu_task(const GpuTask& task, const GpuOutcome& outcome) {
  if (outcome.is_fatal) {
    fail({outcome.fault.value_or(Fault()), task.splits.begin});
  } else if (outcome.fault && !gpu_failure_) {
    gpu_failure_ = {*outcome.fault};
  }
  if (outcome.ending == GpuEnding::kDone) {
    ++gpu_tasks_;
    deltas_ += outcome.deltas;
  }
  tasks_.finish(task, outcome.ending, now());
}

// The functions from here on run on any thread, with the mutex held.

void Dispatcher::note_cpu_task(const Slot& slot, std::uint64_t splits, double began, double ended) {
  note_done(splits, ended - began);
  if (recorder_ == nullptr) return;
  const double start = recorder_->time_of(start_);
  recorder_->add_task(slot.index, splits, activity_, start + began, start + ended);
}

void Dispatcher::note_gpu_task(const StreamSlot& stream_slot, std::uint64_t splits, double began,
                               double ended) {
  note_done(splits, 0);  // a GPU's task is long by design, so it is not a straggler
  if (recorder_ == nullptr) return;
  const double start = recorder_->time_of(start_);
  recorder_->add_gpu_task(stream_slot.gpu().index, &stream_slot, splits, activity_, start + began,
                          start + ended);
}

void Dispatcher::note_done(std::uint64_t splits, double seconds) {
  splits_done_ += splits;
  longest_task_ = std::max(longest_task_, seconds);
  if (report::Progress* progress = engine_.observer().progress()) progress->advance(splits);
}

void Dispatcher::fail(Failure failure) {
  is_cancelled_ = true;
  tasks_.cancel(failure.split);
  if (!failure_ || failure.split < failure_->split) failure_ = std::move(failure);
  wake_coordinator();
}

bool Dispatcher::may_start_task(double now) {
  if (exchange_.is_congested()) return false;
  if (engine_.rank() != 0) return true;
  while (const std::optional<Request> request = tasks_.start_request(now)) {
    tasks_.answer(job_.next(0, *request, now));
  }
  return true;
}

void Dispatcher::release(Slot& slot) {
  idle_.push_back(&slot);
  wake_coordinator();
}

void Dispatcher::wake_coordinator() {
  has_news_ = true;
  changed_.notify_one();
}

}  // namespace hmr::detail
