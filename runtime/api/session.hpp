// Starts and ends an engine, which is one rank's part of a job.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/runtime/config.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

// Sizes that users do not set. Tests shrink them to reach the rare paths with little data.
struct Tuning {
  std::size_t frame_bytes = std::size_t{256} << 10;    // where TCP reaches its peak rate
  std::size_t credits = 8;                             // frames in flight to one peer
  std::size_t backlog_bytes = std::size_t{32} << 20;   // unsent data at which the map pauses
  std::size_t batch_bytes = std::size_t{1} << 20;      // stays in cache between two kernels
  std::size_t bundle_bytes = std::size_t{8} << 20;     // partitioned at one time
  std::size_t combiner_bytes = std::size_t{64} << 20;  // per worker; fits a language's vocabulary
  std::size_t least_worker_bytes = std::size_t{8} << 20;  // even if the budget is smaller

  std::size_t gpu_bytes = SIZE_MAX;                         // a cap on the share of each GPU
  std::size_t streamed_task_bytes = std::size_t{32} << 20;  // over half a millisecond on the bus
  std::size_t stored_task_bytes = std::size_t{2} << 30;  // reading it takes many launch latencies
  std::size_t staging_bytes = std::size_t{32} << 20;     // pinned memory for each stream slot
  std::uint64_t first_table_keys = std::uint64_t{1} << 20;  // caps the first guess of a GPU's table
  std::uint64_t device_hash_mask = UINT64_MAX;              // the hash bits that a GPU's tables use

  double unsaved_seconds = 1;  // a job stores nothing by itself before it has run this long
  double saving_share = 0.04;  // of a job's time, for what it stores by itself

  std::size_t parcel_bytes = std::size_t{32} << 10;   // thousands of messages, yet within a cache
  std::size_t mailbox_bytes = std::size_t{32} << 20;  // one mailbox's open parcels on one rank
  std::uint64_t narrow_vertices = UINT32_MAX;  // a graph with more stores 64 bits for each arc
};

// Joins the other ranks if a launcher started this process. Collective.
EnginePtr start_engine(const Config& config, const Tuning& tuning = {});
// The same among the ranks of a communicator of the program's, given as the address of an MPI_Comm.
EnginePtr start_guest_engine(const void* communicator, const Config& config);
// Writes the summary, if one was asked for.
void finish_engine(Engine& engine) noexcept;

int rank_of(const Engine& engine);
int size_of(const Engine& engine);
// Ids are the same on all ranks, if they create their counters in the same order.
std::uint64_t new_counter_id(Engine& engine);

}  // namespace hmr::detail
