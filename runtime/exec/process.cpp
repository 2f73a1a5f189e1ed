#include "exec/process.hpp"

#include <fmt/core.h>

#include <cfenv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <iostream>

#include <mutex>
#include <thread>

#include "base/crash.hpp"
#include "base/settings.hpp"
#include "base/subnormals.hpp"
#include "base/temp_path.hpp"
#include "exec/engine.hpp"
#include "exec/recovery.hpp"
#include "net/local_transport.hpp"
#include "net/mpi_transport.hpp"

namespace hmr::detail {
namespace {

// How long a failing rank waits for the others to reach an action or their end.
constexpr std::chrono::seconds kExitTimeout{5};

struct MpiJob {
  std::shared_ptr<Cluster> cluster;
  std::thread::id thread;
};

// This is never freed, since the exit handlers need it after static objects are destroyed.
MpiJob* mpi_job = nullptr;

bool can_use_mpi() {
  return mpi_job != nullptr && mpi_job->thread == std::this_thread::get_id() && is_mpi_running();
}

// The engine of this thread's latest Context, for an exit that destroys no Context. It is never
// freed either.
thread_local std::weak_ptr<Engine>* latest_engine = nullptr;

EnginePtr remember(EnginePtr engine) {
  static std::mutex mutex;
  static auto& of_all_threads = *new std::deque<std::weak_ptr<Engine>>();
  if (engine->observer().recorder() == nullptr) return engine;
  const std::scoped_lock lock(mutex);
  if (latest_engine == nullptr) latest_engine = &of_all_threads.emplace_back();
  *latest_engine = engine;
  return engine;
}

EnginePtr recorded_engine() { return latest_engine == nullptr ? nullptr : latest_engine->lock(); }

std::string last_record() {
  const EnginePtr engine = recorded_engine();
  return engine ? engine->observer().own_record() : "";
}

void write_report(Engine& engine, const std::optional<std::string>& error,
                  bool is_unwinding = false) {
  if (engine.observer().recorder() == nullptr) return;
  if (error) engine.observer().note_error(*error);
  engine.observer().write(
      error || is_unwinding ? report::Job::State::kFailed : report::Job::State::kDone,
      engine.cluster().take_records());
}

void write_last_report(const std::optional<std::string>& error) {
  if (const EnginePtr engine = recorded_engine()) write_report(*engine, error);
}

void leave_at_exit() {
  if (can_use_mpi()) mpi_job->cluster->leave(std::nullopt, {}, last_record());
  write_last_report(std::nullopt);
  if (can_use_mpi()) finish_mpi();
}

[[noreturn]] void exit_with(const Error& error) {
  const std::string message = describe(error);
  std::cout.flush();
  std::fflush(nullptr);
  if (!can_use_mpi()) {
    print_error(message);
    write_last_report(message);
    std::_Exit(EXIT_FAILURE);
  }
  try {
    if (mpi_job->cluster->leave(message, std::chrono::steady_clock::now() + kExitTimeout,
                                last_record())) {
      print_error(message);
    }
  } catch (const Error&) {
    print_error(message);
    write_last_report(message);
    abort_mpi();
  }
  write_last_report(message);
  finish_mpi();  // waits for all, so the launcher kills no rank before it has printed
  std::_Exit(EXIT_FAILURE);
}

[[noreturn]] void on_terminate();
const std::terminate_handler next_handler = std::set_terminate(on_terminate);

void on_terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const Error& error) {
    exit_with(error);
  } catch (const std::bad_alloc&) {
    abandon_job();
  } catch (...) {
    write_last_report(current_fault().what);
    if (next_handler != nullptr) next_handler();
  }
  if (next_handler != nullptr) next_handler();
  std::abort();
}

void install_exit_handlers(int rank, int ranks) {
  static std::once_flag once;
  std::call_once(once, [&] {
    std::atexit(leave_at_exit);
    report_crashes(rank, ranks);
    clean_up_on_signals();
  });
}

// The others learn that this rank has left, so none waits for it at an action. If an exception is
// on its way, they may be in a call of the program's own, and are not waited for long.
void leave_as_guest(Engine& engine) {
  if (!is_mpi_running()) return write_report(engine, std::nullopt);
  const bool is_unwinding = std::uncaught_exceptions() != 0;
  const bool is_recorded = engine.observer().recorder() != nullptr;
  try {
    engine.cluster().leave(
        std::nullopt, is_unwinding ? std::chrono::steady_clock::now() + kExitTimeout : Deadline(),
        is_recorded ? engine.observer().own_record() : "");
    engine.channel().close();
  } catch (const Error&) {
    // MPI may still use the buffers of its messages, so they are never freed.
    [[gnu::used]] static auto& abandoned = *new std::vector<std::shared_ptr<const void>>();
    abandoned.push_back(engine.shared_cluster());
  }
  write_report(engine, std::nullopt, is_unwinding);
}

}  // namespace

EnginePtr start_engine(const Config& config, const Tuning& tuning) {
  if (is_worker_thread()) throw Error("a Context cannot be made inside a lambda");
  if (SubnormalScope::is_flushing()) std::fesetenv(FE_DFL_ENV);
  note_programs_handlers();
  if (!is_mpi_job()) {
    install_exit_handlers(0, 1);
    auto alone = std::make_shared<Cluster>(std::move(make_local_transports(1, 0).front()));
    return remember(std::make_shared<Engine>(std::move(alone), config, tuning));
  }
  if (mpi_job == nullptr) {
    const bool is_watched =
        config.heartbeat ? config.heartbeat != 0 : variable_text("HMR_HEARTBEAT") != "0";
    mpi_job =
        new MpiJob{std::make_shared<Cluster>(start_mpi(is_watched)), std::this_thread::get_id()};
    install_exit_handlers(mpi_job->cluster->channel().rank(), mpi_job->cluster->channel().size());
  }
  if (!can_use_mpi()) throw Error("under MPI, one thread must make every Context, while MPI runs");
  return remember(std::make_shared<Engine>(mpi_job->cluster, config, tuning));
}

EnginePtr start_guest_engine(const void* communicator, const Config& config) {
  if (is_worker_thread()) throw Error("a Context cannot be made inside a lambda");
  const SubnormalScope subnormals;
  const auto cluster = std::make_shared<Cluster>(join_mpi(communicator), Cluster::kGuest);
  try {
    return remember(std::make_shared<Engine>(cluster, config, Tuning()));
  } catch (const Error&) {  // it has been thrown on all ranks
    cluster->channel().close();
    throw;
  }
}

void finish_engine(Engine& engine) noexcept {
  engine.write_files();
  const CheckpointState& checkpoints = engine.checkpoint_state();
  if (checkpoints.recovery && !checkpoints.has_last_action_failed &&
      std::uncaught_exceptions() == 0) {
    checkpoints.recovery->finish();
  }
  if (engine.cluster().is_guest()) {
    try {
      return leave_as_guest(engine);
    } catch (...) {
      abandon_job();
    }
  }
  if (engine.observer().recorder() == nullptr) return;
  const bool uses_mpi = mpi_job != nullptr && mpi_job->cluster.get() == &engine.cluster();
  try {
    const bool can_ask_the_others = engine.size() > 1 && (!uses_mpi || can_use_mpi());
    write_report(engine,
                 can_ask_the_others ? engine.cluster().end_context(engine.observer().own_record())
                                    : std::nullopt,
                 std::uncaught_exceptions() != 0);
  } catch (...) {
    abandon_job();
  }
}

bool prints_for_the_job() { return mpi_job == nullptr || mpi_job->cluster->channel().rank() == 0; }

void abandon_job() {
  const int rank = mpi_job == nullptr ? 0 : mpi_job->cluster->channel().rank();
  const std::string message = fmt::format("rank {}: {}", rank, current_fault().what);
  print_error(message);
  write_last_report(message);
  if (can_use_mpi()) abort_mpi();
  std::_Exit(EXIT_FAILURE);
}

}  // namespace hmr::detail
