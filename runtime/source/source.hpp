#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "base/buffer.hpp"
#include "base/counter_deltas.hpp"
#include "data/batch.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

// A split's records: raw for a range or for lines, and otherwise as a batch.
struct SplitData {
  Input raw{};
  std::optional<Batch> batch{};
};

// Describes a source whose splits a GPU takes just as they lie in the file.
struct VerbatimFormat {
  std::uint64_t row_bytes;    // of its one column; zero if the rows are lines
  std::size_t scratch_bytes;  // enough for a split, unless it ends in a long line
};

// How large splits are to be.
struct SplitSizing {
  std::optional<std::size_t> split_bytes;  // the user's choice
  std::size_t workers;                     // of all ranks
  std::uint64_t splits_per_worker = 16;

  // Enough splits to keep every worker busy, each small enough to stay in cache.
  [[nodiscard]] std::uint64_t bytes_per_split(std::uint64_t total_bytes) const;
  // The same for 8-byte records that are not read from anywhere. Their lambdas may take any time,
  // so a split can be a single record.
  [[nodiscard]] std::uint64_t records_per_split(std::uint64_t total_records) const;
};

// Where a stage's records come from, as numbered splits. It is the same on every rank, and many
// threads read it at once.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // They cover the splits from 0 up, in order.
  [[nodiscard]] virtual std::vector<SplitRun> runs() const = 0;
  // About how much a split holds. A record of a range counts as 8 bytes.
  [[nodiscard]] virtual std::uint64_t split_bytes() const = 0;
  // Raw text lies in `scratch`.
  [[nodiscard]] virtual SplitData read(std::uint64_t split, Buffer& scratch) const = 0;

  [[nodiscard]] virtual std::optional<VerbatimFormat> verbatim_format() const { return {}; }
  // If there is such a format: the bytes of a split's rows, which it reads into `scratch`.
  [[nodiscard]] virtual TextInput read_verbatim(std::uint64_t split, Buffer& scratch) const {
    return read(split, scratch).raw.text;
  }

  [[nodiscard]] virtual bool has_locations() const { return false; }
  // The file and line of a record, given its row in the split or its offset in raw text.
  [[nodiscard]] virtual std::string locate(std::uint64_t /*split*/,
                                          std::uint64_t /*position*/) const {
    return {};
  }

  [[nodiscard]] std::uint64_t splits() const {
    const std::vector<SplitRun> all = runs();
    return all.empty() ? 0 : all.back().splits.end;
  }
};

// An input that has been listed, and whose splits the plan has yet to size.
class UncutSource : public Source {
 public:
  // About how much it holds. A record of a range counts as 8 bytes.
  [[nodiscard]] virtual std::uint64_t bytes() const = 0;
  // Whether a device makes the records itself, so that nothing is uploaded.
  [[nodiscard]] virtual bool is_generated() const { return false; }
  // Comes before any call of Source's own. It talks to no other rank.
  virtual void cut(const SplitSizing& sizing) = 0;
  // Both are collective. The first comes before the splits below `end` are read, and the second
  // when the stage has ended well; it gives what is to be added to counters.
  virtual void prepare(const TaskRunner& /*runner*/, std::uint64_t /*end*/) {}
  virtual CounterDeltas conclude(Channel& /*channel*/) { return {}; }
};

}  // namespace hmr::detail
