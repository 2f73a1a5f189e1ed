// The interface between a stage and its input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "base/buffer.hpp"
#include "base/counter_deltas.hpp"
#include "base/parallel_for.hpp"
#include "base/plain_csv.hpp"
#include "data/batch.hpp"
#include "source/scan_spec.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

// A split's records: raw for a range or for lines, and otherwise as a batch.
struct SplitData {
  Input raw{};
  std::optional<Batch> batch{};
};

// Describes where the record at a position of a chunk came from, for an error message. It may be
// empty.
using Locate = std::function<std::string(std::uint64_t position)>;

// Takes a chunk: some consecutive records of a split. Both arguments last only for the call.
using ChunkVisitor = std::function<void(const SplitData& chunk, const Locate& locate)>;

// Describes a source whose splits a GPU takes just as they lie in the file.
struct VerbatimFormat {
  std::uint64_t row_bytes;    // of its one column; zero if the rows are lines
  std::size_t scratch_bytes;  // enough for a split, unless it ends in a long line
};

// What the size of a split is chosen from.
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

  // The ranges of splits, in order from split 0, each with the rank that holds it.
  [[nodiscard]] virtual std::vector<SplitRun> runs() const = 0;
  // The approximate size of a split. A record of a range counts as 8 bytes.
  [[nodiscard]] virtual std::uint64_t split_bytes() const = 0;
  // Reads one split. If the result is raw text, it points into `scratch`.
  [[nodiscard]] virtual SplitData read(std::uint64_t split, Buffer& scratch) const = 0;

  // Passes one split to `visit` in chunks, which a source may keep small enough for a core's cache.
  // By default the whole split is one chunk.
  virtual void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const;

  // Does in parallel the set-up that the first CPU to read a split would otherwise do alone.
  virtual void prepare_for_cpus(const ParallelFor& /*in_parallel*/) const {}
  // The source whose splits this one's first splits are made from, which may be itself.
  [[nodiscard]] virtual const Source& origin() const { return *this; }

  // A barrier is a split that can be read only once all ranks have read those before it, and have
  // then called `pass_barrier`, which is collective.
  [[nodiscard]] virtual std::vector<std::uint64_t> barriers() const { return {}; }
  virtual void pass_barrier(Channel& /*channel*/, std::uint64_t /*split*/) const {}

  [[nodiscard]] virtual std::optional<VerbatimFormat> verbatim_format() const { return {}; }
  // Reads a split's rows into `scratch` unparsed. Only for a source with a verbatim format.
  [[nodiscard]] virtual TextInput read_verbatim(std::uint64_t split, Buffer& scratch) const {
    return read(split, scratch).raw.text;
  }

  // A GPU can parse the plain rows of CSV. `plain_csv` describes a split's file, and is empty if
  // its dialect or the record allows for none. `read_verbatim` then returns the split's rows.
  [[nodiscard]] virtual bool is_csv() const { return false; }
  [[nodiscard]] virtual std::optional<PlainCsv> plain_csv(std::uint64_t /*split*/) const {
    return {};
  }

  [[nodiscard]] virtual bool has_locations() const { return false; }
  // The location of a record, such as its file and line, given its row in the split or its offset
  // in raw text.
  [[nodiscard]] virtual std::string locate(std::uint64_t /*split*/,
                                           std::uint64_t /*position*/) const {
    return {};
  }

  [[nodiscard]] std::uint64_t splits() const {
    const std::vector<SplitRun> all = runs();
    return all.empty() ? 0 : all.back().splits.end;
  }

 protected:
  // For a source that overrides `stream`: all the chunks of a split as one batch.
  [[nodiscard]] SplitData read_chunks(Schema schema, std::uint64_t split, Buffer& scratch) const;
};

// A source whose input has been listed, but whose split size the planner has yet to choose.
class UncutSource : public Source {
 public:
  // The approximate size of the input. A record of a range counts as 8 bytes.
  [[nodiscard]] virtual std::uint64_t bytes() const = 0;
  // Guesses the number of records, and the share of them that satisfy a predicate.
  [[nodiscard]] virtual std::uint64_t guess_rows() const;
  [[nodiscard]] virtual std::optional<double> guess_share(const Predicate& /*predicate*/) const {
    return std::nullopt;
  }

  // Whether `push_down` saves this source any work. The planner makes no key filter for another.
  [[nodiscard]] virtual bool takes_pushdown() const { return false; }
  // Lets the source leave out what the plan does not need.
  virtual void push_down(const ScanSpec& /*spec*/) {}
  // What it will leave out, as lines of the printed plan.
  [[nodiscard]] virtual std::vector<std::string> describe_pushdown() const { return {}; }

  // Whether a device makes the records itself, so that nothing is uploaded.
  [[nodiscard]] virtual bool is_generated() const { return false; }
  // Divides the input into splits, without communication. Call it before Source's methods.
  virtual void cut(const SplitSizing& sizing) = 0;
  // Both are collective. `prepare` is called before the splits below `end` are read. `conclude` is
  // called when the stage has succeeded, and returns the amounts to add to counters.
  virtual void prepare(const TaskRunner& /*runner*/, std::uint64_t /*end*/) {}
  virtual CounterDeltas conclude(Channel& /*channel*/) { return {}; }
};

}  // namespace hmr::detail
