// Handles the rows that a reader cannot convert, as its hmr::BadRows option says.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/counter_deltas.hpp"
#include "formats/field_texts.hpp"
#include "io/output_file.hpp"
#include "io/text_file.hpp"
#include "memory/buffer_manager.hpp"
#include "net/channel.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

// Rows that are set aside wait in the buffer manager until the stage ends, since their line numbers
// are known only then.
class BadRowLog {
 public:
  // Collective.
  BadRowLog(const TaskRunner& runner, const BadRows& rule);

  // A reader calls this for every split. It throws for the first row that must stop the job. The
  // rows lie in `lines`, and `file` must outlive the log. Any thread may call it, and a split that
  // is read again is not counted again.
  void note(std::uint64_t split, const InputFile& file, TextLayout layout, const TextSpan& lines,
            std::vector<BadRow> rows);
  // Collective. Writes the file of the rows that were set aside. If the action has read fewer than
  // all `splits`, as take does, an older log that starts with the same rows stays.
  CounterDeltas conclude(Channel& channel, std::uint64_t splits);

 private:
  // Some of a split's bad rows, which are few enough to be held and sent at once.
  struct RowGroup {
    const InputFile* file;
    TextLayout layout;
    std::uint64_t offset;  // of the first row; the line numbers of the others are relative to it
    std::uint64_t count;
    ManagedBuffer rows{};
  };
  class LineCounter;

  static std::string text_of(const RowGroup& group, LineCounter& lines);

  std::uint64_t counter_;
  std::string path_;
  std::unique_ptr<OutputFile> file_;  // on rank 0
  SpillArena arena_;
  std::mutex mutex_;
  std::vector<bool> is_read_;                                           // by split
  std::map<std::pair<std::uint64_t, std::uint64_t>, RowGroup> groups_;  // by split and first row
};

}  // namespace hmr::detail
