// What the sources over files share: rank 0 lists and inspects the files and tells the others, all
// workers unpack those that need it, and each file's data is cut into splits of one size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "io/input_file.hpp"
#include "net/collectives.hpp"
#include "source/source.hpp"
#include "source/decoded_files.hpp"

namespace hmr::detail {

// Layout is what inspecting a file found out; `data_start(layout)` is where its records begin.
template <class Layout>
class FileSource : public UncutSource {
 public:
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
    std::uint64_t splits = 0;
    for (const auto& [file, layout] : parts_) {
      const std::uint64_t count = divide_up(file.size - data_start(layout), split_bytes_);
      runs_.push_back({{splits, splits + count}, file.holder});
      splits += count;
    }
  }

 protected:
  struct Part {
    InputFile file;
    Layout layout;

    auto fields() { return std::tie(file, layout); }
  };

  struct Unpacked {
    std::uint64_t index = 0;
    std::vector<Part> parts;  // an archive has several

    auto fields() { return std::tie(index, parts); }
  };

  struct Extent {
    const InputFile& file;
    const Layout& layout;
    std::uint64_t begin;
    std::uint64_t end;
  };

  // Collective. `inspect(file)` gives a Layout, and may be called on many threads at once.
  template <class Inspect>
  FileSource(const TaskRunner& runner, InputPaths& input, const Inspect& inspect) {
    const DecodeOptions options{input.encoding, input.is_text};
    std::vector<std::uint64_t> packed;
    const auto listing = on_root(runner.channel(), [&] {
      for (const InputFile& file : input.list()) {
        const bool is_packed = needs_decoding(file, options);
        if (is_packed) packed.push_back(parts_.size());
        parts_.push_back({file, is_packed ? Layout() : inspect(file)});
      }
      return std::vector{pack(parts_), pack(packed)};
    });
    if (runner.channel().rank() != 0) {
      parts_ = unpack<std::vector<Part>>(listing[0]);
      packed = unpack<std::vector<std::uint64_t>>(listing[1]);
    }
    adopt_versions(runner.channel(), parts_);
    if (!packed.empty()) decode_parts(runner, packed, options, inspect);
  }

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  [[nodiscard]] Extent extent_of(std::uint64_t split) const {
    const auto run = std::ranges::upper_bound(runs_, split, {},
                                              [](const SplitRun& each) { return each.splits.end; });
    const auto& [file, layout] = parts_[run - runs_.begin()];
    const std::uint64_t begin = data_start(layout) + (split - run->splits.begin) * split_bytes_;
    return {file, layout, begin, begin + std::min(split_bytes_, file.size - begin)};
  }

 private:
  template <class Inspect>
  void decode_parts(const TaskRunner& runner, const std::vector<std::uint64_t>& packed,
                    const DecodeOptions& options, const Inspect& inspect) {
    std::vector<SplitRun> tasks;
    tasks.reserve(packed.size());
    std::uint64_t packed_bytes = 0;
    for (const std::uint64_t part : packed) {
      tasks.push_back({{tasks.size(), tasks.size() + 1}, parts_[part].file.holder});
      packed_bytes += parts_[part].file.size;
    }
    const FileDecoder unpacker(options, runner.buffer_manager(), runner.workers(), packed_bytes);
    const int rank = runner.channel().rank();
    std::mutex mutex;
    std::vector<Unpacked> mine;
    runner.run("unpack", std::move(tasks), [&](std::uint64_t task) {
      Unpacked unpacked{packed[task], {}};
      for (const InputFile& file : unpacker.unpack(parts_[packed[task]].file, rank)) {
        unpacked.parts.push_back({file, inspect(file)});
      }
      const std::scoped_lock lock(mutex);
      mine.push_back(std::move(unpacked));
    });

    // The content does not travel, so this rank's own parts replace those that come back.
    std::vector<std::vector<Unpacked>> by_rank = all_gather(runner.channel(), mine);
    by_rank[rank] = std::move(mine);
    std::vector<std::vector<Part>> contents(parts_.size());
    for (std::vector<Unpacked>& of_rank : by_rank) {
      for (auto& [index, parts] : of_rank) contents[index] = std::move(parts);
    }
    std::vector<Part> listed = std::exchange(parts_, {});
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (contents[i].empty()) parts_.push_back(std::move(listed[i]));
      for (Part& part : contents[i]) parts_.push_back(std::move(part));
    }
  }

  std::vector<Part> parts_;
  std::vector<SplitRun> runs_;  // one for each part
  std::uint64_t split_bytes_ = 0;
};

}  // namespace hmr::detail
