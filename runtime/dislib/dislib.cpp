// The C interface. C cannot catch an exception, so one that reaches these functions ends the job.
#include "dislib/dislib.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "dislib/session.hpp"
#include "exec/process.hpp"

namespace hmr::detail {
namespace {

using Collective = DislibSession::Collective;

// This is never freed, since a program may ask for its rank after shmem_finalize and in exit
// handlers.
DislibSession* session = nullptr;
bool is_finalized = false;

template <class Call>
auto or_end_job(const Call& call) noexcept {
  try {
    return call();
  } catch (...) {
    std::fflush(nullptr);
    abandon_job();
  }
}

DislibSession& session_for(const char* function) noexcept {
  if (session == nullptr) {
    or_end_job([&] { throw Error(fmt::format("{} was called before shmem_init", function)); });
  }
  return *session;
}

__attribute__((noinline)) void send_slowly(const void* data, int id, int size, int pe) noexcept {
  or_end_job([&] { session_for("shmem_send").send(data, id, size, pe); });
}

template <class T>
T add(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(a, b, &a)) throw Error("a sum over the ranks overflows its type");
    return a;
  } else {
    return a + b;
  }
}

template <class T, class Combine>
void reduce(Collective collective, T* value, const Combine& combine) noexcept {
  or_end_job([&] {
    if (value == nullptr) throw Error("a reduction was given a null pointer");
    T combined = *value;
    session_for("a reduction").run_collective(collective, [&](Channel& channel) {
      all_reduce_each(channel, std::span(&combined, 1), combine);
      *value = combined;
    });
  });
}

// The other ranks may be anywhere, so a rank that exits with an error must not wait for them.
void on_program_exit(int status, void* /*argument*/) {
  if (is_finalized) return;
  if (status == EXIT_SUCCESS && !session->is_in_handler()) return hmr_shmem_finalize();
  if (session->size() == 1) return;
  std::fflush(nullptr);
  if (status != EXIT_SUCCESS) std::_Exit(status);
  or_end_job([] { throw Error("a handler has called exit"); });
}

}  // namespace
}  // namespace hmr::detail

using namespace hmr::detail;

void hmr_shmem_init(int* /*argc*/, char*** /*argv*/) {
  or_end_job([] {
    if (session != nullptr) throw hmr::Error("shmem_init was called twice");
    session = new DislibSession(start_engine({.devices = hmr::Devices::kCpu, .threads = 1}));
    on_exit(on_program_exit, nullptr);
  });
}

void hmr_shmem_finalize() {
  or_end_job([] { session_for("shmem_finalize").run_collective(Collective::kFinalize); });
  is_finalized = true;
}

int hmr_shmem_my_pe() { return session_for("my_pe").rank(); }
int hmr_shmem_n_pes() { return session_for("num_pes").size(); }

double hmr_shmem_time() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void hmr_shmem_register_handler(void (*handler)(int from, void* data, int size), int id) {
  or_end_job([&] { session_for("shmem_register_handler").register_handler(handler, id); });
}

void hmr_shmem_send(const void* data, int id, int size, int pe) {
  if (session == nullptr || !session->try_send(data, id, size, pe)) send_slowly(data, id, size, pe);
}

void hmr_shmem_sendnb(const void* data, int id, int size, int pe, void* /*request*/,
                      int /*flags*/) {
  hmr_shmem_send(data, id, size, pe);
}

void hmr_shmem_barrier_all() {
  or_end_job([] { session_for("shmem_barrier_all").run_collective(Collective::kBarrier); });
}

void hmr_shmem_int_allsum(int* value) { reduce(Collective::kIntSum, value, add<int>); }
void hmr_shmem_long_allsum(long* value) { reduce(Collective::kLongSum, value, add<long>); }
void hmr_shmem_long_allmin(long* value) { reduce(Collective::kLongMin, value, std::ranges::min); }
void hmr_shmem_long_allmax(long* value) { reduce(Collective::kLongMax, value, std::ranges::max); }
void hmr_shmem_double_allsum(double* value) { reduce(Collective::kDoubleSum, value, add<double>); }
void hmr_shmem_double_allmin(double* value) {
  reduce(Collective::kDoubleMin, value, std::ranges::min);
}
void hmr_shmem_double_allmax(double* value) {
  reduce(Collective::kDoubleMax, value, std::ranges::max);
}
