// HMR inside an MPI program with OpenMP, which must find all that is its own as it left it.
// REQUIRES: multicore
// RUN: %hmrc --gpu=none -fopenmp %s -o %t
// RUN: %mpirun --bind-to none -np 3 %t 2>&1 | FileCheck %s
// RUN: env HMR_HEARTBEAT=0 %mpirun --bind-to none -np 2 %t funneled 2>&1 | FileCheck %s
// RUN: %mpirun --bind-to none -np 2 %t funneled 2>&1 | FileCheck %s --check-prefix=DEAF
// RUN: env OMP_PROC_BIND=true OMP_PLACES=threads %t 2>&1 | FileCheck %s
// CHECK-NOT: {{wrong|error|heartbeat}}
// CHECK: done
// CHECK-NOT: {{wrong|error}}
// DEAF: warning: {{.*}}MPI_THREAD_MULTIPLE
#include <sched.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>
#include <iostream>
#include <thread>
#include <vector>

#include <hmr/mpi.hpp>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) std::cout << "wrong: " << what << "\n"
                        << std::flush;
}

int cores_of_this_thread() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

std::vector<void (*)(int)> handlers() {
  std::vector<void (*)(int)> all;
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    all.push_back(action.sa_handler);
  }
  return all;
}

void run_job(const hmr::Context& cx, long modulus) {
  const auto keys = cx.range(0, 100'000).map([=] HMR_FN(long i) { return i % modulus; }).distinct();
  expect(keys.sum() == modulus * (modulus - 1) / 2, "a result");
}

void check_between_actions(const hmr::Context& cx) {
  std::vector<long> ones(100'000);
#pragma omp parallel for
  for (long& one : ones) one = 1;
  std::atomic<int> cores = 0;
  const auto noting = [&](long one) {
    if (cores < 2) cores = cores_of_this_thread();
    return one;
  };
  expect(cx.view_local(ones).map(noting).sum() == 100'000L * cx.size(), "a sum");
  expect(cores > 1, "the workers share the core of OpenMP's first thread");

  // Workers that spun would use all of the time for which the program sleeps.
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  expect(std::clock() - before < CLOCKS_PER_SEC / 10, "HMR holds a core");
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  const auto handlers_before = handlers();
  const int cores_before = cores_of_this_thread();

  // This would take any message of HMR's that went over the program's communicator.
  MPI_Request request = MPI_REQUEST_NULL;
  int message = 0;
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
  for (int round = 0; round < 2; ++round) {
    const hmr::Context cx = hmr::make_context(half);
    expect(cx.rank() == rank / 2, "the rank");
    for (int job = 0; job <= rank % 2; ++job) run_job(cx, 1000 + rank % 2);
  }
  const int own = 42;
  MPI_Send(&own, 1, MPI_INT, rank / 2, 0, half);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect(message == own, "a message");

  const hmr::Context outlives_mpi = hmr::make_context(MPI_COMM_WORLD);
  check_between_actions(outlives_mpi);
  expect(handlers() == handlers_before, "the signal handlers");
  expect(cores_of_this_thread() == cores_before, "the affinity");
  MPI_Finalize();
  if (rank == 0) std::cout << "done\n";
}
