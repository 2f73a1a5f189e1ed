// The base of the sources that read files. Rank 0 lists the files, all workers inspect them and
// decode those that need it, and each file is cut into splits of one size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "io/input_file.hpp"
#include "net/collectives.hpp"
#include "source/decoded_files.hpp"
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
    std::vector<std::uint64_t> encoded;  // the parts that must be decoded before they are inspected
    const auto examine = [&](std::uint64_t index) {
      Part& part = parts_[index];
      part.file.examine();
      part.file.examiner = channel.rank();
      if (needs_decoding(part.file, scan.input.decoding)) return true;
      part.layout = inspect(part.file);
      return false;
    };
    const auto is_spread = [&] {
      const auto is_copied = [](const Part& part) { return part.file.is_copied(); };
      return parts_.size() > kMostFilesForOneRank && std::ranges::none_of(parts_, is_copied);
    };
    const auto listing = on_root(channel, [&] {
      for (InputFile& file : scan.input.names(scan.admits)) parts_.push_back({std::move(file), {}});
      for (std::uint64_t i = 0, end = is_spread() ? 0 : parts_.size(); i < end; ++i) {
        if (examine(i)) encoded.push_back(i);
      }
      return channel.size() == 1 ? Buffers() : Buffers{pack(parts_), pack(encoded)};
    });
    if (channel.rank() != 0) {
      parts_ = unpack<std::vector<Part>>(listing[0]);
      encoded = unpack<std::vector<std::uint64_t>>(listing[1]);
    }
    if (is_spread()) encoded = examine_on_all_ranks(scan.runner, examine);
    std::vector<InputFile*> files(parts_.size());
    std::ranges::transform(parts_, files.begin(), [](Part& part) { return &part.file; });
    adopt_versions(channel, files);
    if (!encoded.empty()) decode_parts(scan, encoded, inspect);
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

  struct Examined {
    std::vector<Part> parts;
    std::vector<std::uint64_t> encoded;

    auto fields() { return std::tie(parts, encoded); }
  };

  // Each rank takes an equal range of the files. Returns those for which `examine` is true.
  template <class Examine>
  std::vector<std::uint64_t> examine_on_all_ranks(const TaskRunner& runner,
                                                  const Examine& examine) {
    Channel& channel = runner.channel();
    std::vector<SplitRun> shares;
    shares.reserve(channel.size());
    for (int rank = 0; rank < channel.size(); ++rank) {
      shares.push_back({{share_start(parts_.size(), channel.size(), rank),
                         share_start(parts_.size(), channel.size(), rank + 1)},
                        rank});
    }
    const Partition own = shares[channel.rank()].splits;
    std::vector<std::uint8_t> is_encoded(own.size());
    runner.run("inspect files", shares, [&](std::uint64_t index) {
      is_encoded[index - own.begin] = examine(index) ? 1 : 0;
    });
    Examined mine;
    for (std::uint64_t index = own.begin; index < own.end; ++index) {
      mine.parts.push_back(std::move(parts_[index]));
      if (is_encoded[index - own.begin] != 0) mine.encoded.push_back(index);
    }
    parts_.clear();
    std::vector<std::uint64_t> encoded;
    for (Examined& of_rank : all_gather(channel, std::move(mine))) {
      std::ranges::move(of_rank.parts, std::back_inserter(parts_));
      encoded.insert(encoded.end(), of_rank.encoded.begin(), of_rank.encoded.end());
    }
    return encoded;
  }

  struct Decoded {
    std::uint64_t index = 0;
    std::vector<Part> parts;  // an archive has several

    auto fields() { return std::tie(index, parts); }
  };

  template <class Inspect>
  void decode_parts(const FileScan& scan, const std::vector<std::uint64_t>& encoded,
                    const Inspect& inspect) {
    const TaskRunner& runner = scan.runner;
    std::vector<SplitRun> tasks;
    tasks.reserve(encoded.size());
    std::uint64_t encoded_bytes = 0;
    for (const std::uint64_t part : encoded) {
      tasks.push_back({{tasks.size(), tasks.size() + 1}, parts_[part].file.holder});
      encoded_bytes += parts_[part].file.size;
    }
    const FileDecoder decoder(scan.input.decoding, runner.buffer_manager(), runner.workers(),
                              encoded_bytes);
    const int rank = runner.channel().rank();
    std::mutex mutex;
    std::vector<Decoded> mine;
    runner.run("decompress", std::move(tasks), [&](std::uint64_t task) {
      Decoded decoded{encoded[task], {}};
      const InputFile& packed = parts_[encoded[task]].file;
      for (InputFile& file : decoder.decode(packed, rank)) {
        // No filter has seen the folders within an archive, but they count like any others.
        file.given_bytes = packed.given_bytes;
        decoded.parts.push_back({file, inspect(file)});
      }
      const std::scoped_lock lock(mutex);
      mine.push_back(std::move(decoded));
    });

    // The content is not sent, so this rank keeps its own parts in place of those that come back.
    std::vector<std::vector<Decoded>> by_rank = all_gather(runner.channel(), mine);
    by_rank[rank] = std::move(mine);
    std::vector<std::vector<Part>> contents(parts_.size());
    for (std::vector<Decoded>& of_rank : by_rank) {
      for (auto& [index, parts] : of_rank) contents[index] = std::move(parts);
    }
    std::vector<Part> listed = std::exchange(parts_, {});
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (contents[i].empty()) parts_.push_back(std::move(listed[i]));
      for (Part& part : contents[i]) parts_.push_back(std::move(part));
    }
  }

  Schema schema_;
  std::vector<Part> parts_;
  std::vector<SplitRun> runs_;  // one for each part
  std::uint64_t split_bytes_ = 0;
};

}  // namespace hmr::detail
