#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "net/channel.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

class BufferManager;

// Lets a source run parallel work on all ranks, such as decompressing, before its splits are read.
class TaskRunner {
 public:
  [[nodiscard]] virtual Channel& channel() const = 0;
  // The buffer manager and the number of workers of this rank.
  [[nodiscard]] virtual BufferManager& buffer_manager() const = 0;
  [[nodiscard]] virtual int workers() const = 0;
  // Collective. Runs each task once, on some worker. If one throws, all ranks do.
  virtual void run(const std::string& name, std::vector<SplitRun> tasks,
                   const std::function<void(std::uint64_t task)>& work) const = 0;

 protected:
  ~TaskRunner() = default;
};

}  // namespace hmr::detail
