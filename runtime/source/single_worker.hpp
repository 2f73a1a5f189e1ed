#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "memory/buffer_manager.hpp"
#include "net/local_transport.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

// Runs a source's tasks on the calling thread, for a tool that reads files without a job.
class SingleWorker final : public TaskRunner {
 public:
  [[nodiscard]] Channel& channel() const override { return channel_; }
  [[nodiscard]] BufferManager& buffer_manager() const override { return buffer_manager_; }
  [[nodiscard]] int workers() const override { return 1; }
  void run(const std::string& /*name*/, std::vector<SplitRun> tasks,
           const std::function<void(std::uint64_t)>& work) const override {
    for (const SplitRun& each : tasks) {
      for (std::uint64_t task = each.splits.begin; task < each.splits.end; ++task) work(task);
    }
  }

 private:
  mutable Channel channel_{std::move(make_local_transports(1, 0).front()), {4096, 2}};
  mutable BufferManager buffer_manager_{Budget(), temporary_folder()};
};

}  // namespace hmr::detail
