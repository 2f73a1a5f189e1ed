// The base of a source that makes each of its splits from the same split of another, as it is read.
#pragma once

#include <memory>
#include <utility>

#include "source/source.hpp"

namespace hmr::detail {

class DerivedSource : public Source {
 public:
  DerivedSource(std::shared_ptr<const Source> input, Schema schema)
      : input_(std::move(input)), schema_(schema) {}

  [[nodiscard]] std::vector<SplitRun> runs() const override { return input_->runs(); }
  [[nodiscard]] std::uint64_t split_bytes() const override { return input_->split_bytes(); }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override {
    return read_chunks(schema_, split, scratch);
  }
  void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const override = 0;

  void prepare_for_cpus(const ParallelFor& in_parallel) const override {
    input_->prepare_for_cpus(in_parallel);
  }
  [[nodiscard]] const Source& origin() const override { return input_->origin(); }

  [[nodiscard]] std::vector<std::uint64_t> barriers() const override { return input_->barriers(); }
  void pass_barrier(Channel& channel, std::uint64_t split) const override {
    input_->pass_barrier(channel, split);
  }

 protected:
  [[nodiscard]] const Source& input() const { return *input_; }

 private:
  std::shared_ptr<const Source> input_;
  Schema schema_;
};

}  // namespace hmr::detail
