// A source and the steps that follow it with no shuffle between. A task takes one split through all
// of them. There is more than one step only where a chain was converted to a Dataset.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/phase.hpp"
#include "store/stored.hpp"

namespace hmr::detail {

struct Pipeline {
  std::shared_ptr<const Source> source;
  std::vector<Step> steps{};
};

// What becomes of the batches that come out.
struct Outlet {
  const char* name;
  std::function<void(Exchange&, Order, const Batch&)> take;
  // In a shuffle the tags of a CPU's batch are its keys' hashes, and a GPU's is in bucket order.
  std::uint32_t buckets = 0;
  std::function<Async<>(GpuLane&, Exchange&, Order, const DeviceOutput&)> take_buckets{};
  Residency* residency = nullptr;  // if the batches are stored: takes those of a GPU

  [[nodiscard]] bool is_shuffle() const { return buckets != 0; }
};

inline constexpr Partition kAllSplits{0, UINT64_MAX};

// The same on all ranks.
bool uses_gpus(const Engine& engine, std::uint64_t splits, std::uint64_t split_bytes);
DeviceUse demanded_use(const Engine& engine);

// Collective. Runs the splits within `window`.
Inbox run_pipeline(Engine& engine, const Pipeline& pipeline, const Outlet& outlet,
                   Partition window = kAllSplits);

// Collective. Each batch stays where it was made.
std::shared_ptr<const Stored> store(Engine& engine, const Pipeline& pipeline, Schema schema);

// Collective. A dataset of the batches that each rank has kept, and that its GPUs have made.
std::shared_ptr<const Stored> store(Engine& engine, const Inbox& kept, Schema schema,
                                    std::shared_ptr<Residency> residency);

}  // namespace hmr::detail
