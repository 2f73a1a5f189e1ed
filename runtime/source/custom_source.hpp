// A program's own source. Its partitions are cut by arithmetic alone, so all ranks find the same
// splits without a word, and the program's code runs only where a split is read.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <hmr/runtime/source.hpp>

#include "data/batch_builder.hpp"
#include "source/custom_listing.hpp"
#include "source/source.hpp"

namespace hmr::detail {

class CustomSource final : public UncutSource {
 public:
  // Collective.
  CustomSource(Channel& channel, CustomReader reader);

  [[nodiscard]] std::uint64_t bytes() const override;
  void cut(const SplitSizing& sizing) override;

  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;

  [[nodiscard]] bool has_locations() const override { return true; }
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  void add_runs(Partition splits, std::vector<int> ranks, std::vector<std::uint64_t>& load);
  [[nodiscard]] SourceTask task_of(std::uint64_t split) const;
  [[nodiscard]] std::string name_of(const SourceTask& task) const;
  [[nodiscard]] std::unique_ptr<BatchBuilder> take_builder() const;

  CustomReader reader_;
  CustomListing listing_;
  std::vector<Partition> splits_;  // by partition
  std::vector<SplitRun> runs_;
  std::uint64_t split_bytes_ = 0;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<BatchBuilder>> idle_builders_;
};

}  // namespace hmr::detail
