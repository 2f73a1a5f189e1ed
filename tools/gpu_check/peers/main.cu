// peers JOB BYTES ROUNDS: the jobs of rounds.cpp in hand-written CUDA, and the two copies.
//   few_keys_hash and many_keys_hash run the hash table alone, without the sort.
// peers card: the name of the GPU.
//
// A round ends when its result is on the host, as an action of HMR's does. Unlike HMR, these
// allocate before the clock starts, fuse multiply-adds, and know the shape of their data.
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>

#include "bandwidth.cuh"
#include "kmeans.cuh"
#include "logreg.cuh"
#include "sort_and_join.cuh"
#include "sum_by_key.cuh"

namespace gpu_check {
namespace {

void print_card() {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0));
  std::cout << card.name << " (sm_" << card.major << card.minor << ", "
            << (card.totalGlobalMem >> 20) << " MiB)\n";
}

Outcome run(const std::string& job, Workload load) {
  if (load.bytes < 1024 || load.bytes % 32 != 0 || load.rounds < 1) {
    throw std::runtime_error(
        "it takes a multiple of 32 bytes from 1024 up, and one round at least");
  }
  if (job == "copy") return copy_on_device(load);
  if (job == "pinned") return copy_from_pinned(load);
  if (job == "sum") return sum(load);
  if (job == "scale") return scale(load);
  if (job == "kmeans" || job == "kmeans_point_set") return kmeans(load);
  if (job == "logreg") return logreg(load);
  if (job == "few_keys" || job == "many_keys") return SumByKey(load, job == "many_keys").faster();
  if (job == "sort") return sort(load);
  if (job == "join") return join(load);
  if (job == "few_keys_hash") return SumByKey(load, false).hashed();
  if (job == "many_keys_hash") return SumByKey(load, true).hashed();
  throw std::runtime_error("there is no job '" + job + "'");
}

}  // namespace
}  // namespace gpu_check

int main(int argc, char** argv) try {
  if (argc == 2 && argv[1] == std::string("card")) {
    gpu_check::print_card();
  } else if (argc == 4) {
    gpu_check::run(argv[1], {std::stoull(argv[2]), std::stoi(argv[3])}).print();
  } else {
    throw std::runtime_error("usage: peers JOB BYTES ROUNDS, or peers card");
  }
} catch (const std::exception& error) {
  std::cerr << "peers: " << error.what() << '\n';
  return EXIT_FAILURE;
}
