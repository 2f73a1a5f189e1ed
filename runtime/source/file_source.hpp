// The base of the sources that read files. Rank 0 lists the files, all workers inspect them and
// decode those that need it, and each file is cut into splits of one size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "io/input_file.hpp"
#include "source/decoded_files.hpp"
#include "source/map_tasks.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// What an action gives to a source of files when it opens it.
struct FileScan {
  const TaskRunner& runner;
  InputPaths& input;
  Schema schema;
  PathFilter admits{};
};

// A Layout is what inspecting one file has found. It is sent to all ranks with `pack`, and its
// member `start` is the offset of the file's first record.
template <class Layout>
class FileSource : public UncutSource {
 public:
  struct Part {
    InputFile file;
    Layout layout;

    auto fields() { return std::tie(file, layout); }
  };

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] bool has_locations() const override { return true; }

  [[nodiscard]] std::uint64_t bytes() const override {
    std::uint64_t total = 0;
    for (const Part& part : parts_) total += part.file.size;
    return total;
  }

  void cut(const SplitSizing& sizing) override {
    split_bytes_ = sizing.bytes_per_split(bytes());
    runs_.clear();
    for (const Part& part : parts_) {
      const std::uint64_t first = runs_.empty() ? 0 : runs_.back().splits.end;
      runs_.push_back({{first, first + count_splits(part)}, part.file.holder});
    }
  }

 protected:
  // A range of one file's bytes. It owns the records that start in that range.
  struct Split {
    const InputFile& file;
    const Layout& layout;
    std::uint64_t begin;
    std::uint64_t end;
  };

  // Collective. `inspect(file)` returns a Layout, and may be called on many threads at once.
  template <class Inspect>
  FileSource(const FileScan& scan, const Inspect& inspect) : schema_(scan.schema) {
    Channel& channel = scan.runner.channel();
    const auto examine = [&](Part part) {
      part.file.examine();
      part.file.examiner = channel.rank();
      part.file.is_encoded = needs_decoding(part.file, scan.input.decoding);
      if (!part.file.is_encoded) part.layout = inspect(part.file);
      return part;
    };
    const auto is_spread = [&] {
      const auto is_copied = [](const Part& part) { return part.file.is_copied(); };
      return parts_.size() > kMostFilesForOneRank && std::ranges::none_of(parts_, is_copied);
    };
    const auto listing = on_root(channel, [&] {
      for (InputFile& file : scan.input.names(scan.admits)) parts_.push_back({std::move(file), {}});
      if (!is_spread()) std::ranges::transform(parts_, parts_.begin(), examine);
      return channel.size() == 1 ? Buffers() : Buffers{pack(parts_)};
    });
    if (channel.rank() != 0) parts_ = unpack<std::vector<Part>>(listing[0]);
    if (is_spread()) {
      parts_ =
          map_tasks<Part>(scan.runner, "inspect files", equal_shares(parts_.size(), channel.size()),
                          {0, parts_.size()},
                          [&](std::uint64_t index) { return examine(std::move(parts_[index])); });
    }
    std::vector<InputFile*> files(parts_.size());
    std::ranges::transform(parts_, files.begin(), [](Part& part) { return &part.file; });
    adopt_versions(channel, files);
    decode_parts(scan, inspect);
  }

  [[nodiscard]] Schema schema() const { return schema_; }

  [[nodiscard]] virtual std::uint64_t count_splits(const Part& part) const {
    return divide_up(part.file.size - part.layout.start, split_bytes_);
  }

  // The part that has split number `index`, and which of its own splits that is.
  [[nodiscard]] std::pair<const Part&, std::uint64_t> find_part(std::uint64_t index) const {
    const auto run = std::ranges::upper_bound(runs_, index, {},
                                              [](const SplitRun& each) { return each.splits.end; });
    return {parts_[run - runs_.begin()], index - run->splits.begin};
  }

  [[nodiscard]] Split split_at(std::uint64_t index) const {
    const auto [part, within] = find_part(index);
    const std::uint64_t begin = part.layout.start + within * split_bytes_;
    return {part.file, part.layout, begin, begin + std::min(split_bytes_, part.file.size - begin)};
  }

 private:
  // Up to this many take less time than a phase does.
  static constexpr std::size_t kMostFilesForOneRank = 64;

  // Replaces each encoded part by the files that it holds, of which an archive has several. Their
  // content stays on the rank that has decoded them.
  template <class Inspect>
  void decode_parts(const FileScan& scan, const Inspect& inspect) {
    const TaskRunner& runner = scan.runner;
    std::vector<const InputFile*> encoded;
    std::vector<SplitRun> tasks;
    std::uint64_t encoded_bytes = 0;
    for (const auto& [file, layout] : parts_) {
      if (!file.is_encoded) continue;
      tasks.push_back({{encoded.size(), encoded.size() + 1}, file.holder});
      encoded.push_back(&file);
      encoded_bytes += file.size;
    }
    if (encoded.empty()) return;
    const FileDecoder decoder(scan.input.decoding, runner.buffer_manager(), runner.workers(),
                              encoded_bytes);
    const auto decode = [&](std::uint64_t task) {
      std::vector<Part> parts;
      for (InputFile& file : decoder.decode(*encoded[task], runner.channel().rank())) {
        // No filter has seen the folders within an archive, but they count like any others.
        file.given_bytes = encoded[task]->given_bytes;
        parts.push_back({file, inspect(file)});
      }
      return parts;
    };
    auto contents =
        map_tasks<std::vector<Part>>(runner, "decompress", tasks, {0, tasks.size()}, decode);
    auto content = contents.begin();
    for (Part& part : std::exchange(parts_, {})) {
      std::ranges::move(part.file.is_encoded ? std::span(*content++) : std::span(&part, 1),
                        std::back_inserter(parts_));
    }
  }

  Schema schema_;
  std::vector<Part> parts_;
  std::vector<SplitRun> runs_;  // one for each part
  std::uint64_t split_bytes_ = 0;
};

}  // namespace hmr::detail
