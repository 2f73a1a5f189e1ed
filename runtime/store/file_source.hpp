// What the sources over files share: rank 0 lists and inspects the files and tells the others, and
// each file's data is cut into splits of one size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/arithmetic.hpp"
#include "net/collectives.hpp"
#include "store/input_file.hpp"
#include "store/source.hpp"

namespace hmr::detail {

// Paths to be listed anew for each action, unless a pipe is among them: that cannot be read again.
struct InputPaths {
  std::vector<std::string> paths;
  std::vector<InputFile> kept{};  // on rank 0

  std::vector<InputFile> list() {
    if (!kept.empty()) return kept;
    std::vector<InputFile> files = list_input_files(paths);
    if (std::ranges::any_of(files, &InputFile::is_spooled)) kept = files;
    return files;
  }
};

// Layout is what inspecting a file found out; `data_start(layout)` is where its records begin.
template <class Layout>
class FileSource : public UncutSource {
 public:
  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] bool has_places() const override { return true; }

  [[nodiscard]] std::uint64_t bytes() const override {
    std::uint64_t total = 0;
    for (const Part& part : parts_) total += part.file.size;
    return total;
  }

  void cut(const Grain& grain) override {
    split_bytes_ = grain.bytes_per_split(bytes());
    runs_.clear();
    std::uint64_t splits = 0;
    for (const auto& [file, layout] : parts_) {
      const std::uint64_t count = divide_up(file.size - data_start(layout), split_bytes_);
      runs_.push_back({{splits, splits + count}, file.is_spooled ? 0 : kAnyNode});
      splits += count;
    }
  }

 protected:
  struct Part {
    InputFile file;
    Layout layout;

    auto fields() { return std::tie(file, layout); }
  };

  struct Extent {
    const InputFile& file;
    const Layout& layout;
    std::uint64_t begin;
    std::uint64_t end;
  };

  // Collective.
  template <class Inspect>
  FileSource(Channel& channel, InputPaths& input, Inspect inspect) {
    const auto listing = on_root(channel, [&] {
      for (const InputFile& file : input.list()) parts_.push_back({file, inspect(file)});
      return std::vector{pack(parts_)};
    });
    if (channel.rank() != 0) parts_ = unpack<std::vector<Part>>(listing.front());
  }

  [[nodiscard]] Extent extent_of(std::uint64_t split) const {
    const auto run = std::ranges::upper_bound(runs_, split, {},
                                              [](const SplitRun& each) { return each.splits.end; });
    const auto& [file, layout] = parts_[run - runs_.begin()];
    const std::uint64_t begin = data_start(layout) + (split - run->splits.begin) * split_bytes_;
    return {file, layout, begin, begin + std::min(split_bytes_, file.size - begin)};
  }

 private:
  std::vector<Part> parts_;
  std::vector<SplitRun> runs_;  // one for each part
  std::uint64_t split_bytes_ = 0;
};

}  // namespace hmr::detail
