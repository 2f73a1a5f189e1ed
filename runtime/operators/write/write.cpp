#include "operators/write/write.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status_line.hpp"
#include "exec/gather_sink.hpp"
#include "exec/maps.hpp"
#include "formats/array/array_writer.hpp"
#include "formats/output_format.hpp"
#include "io/local/local_staged_folder.hpp"
#include "io/local_copy.hpp"
#include "io/output_file.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/write/write_partitions.hpp"

#include "io/local/local_staged_file.hpp"
#include "operators/write/protect_inputs.hpp"

namespace hmr::detail {
namespace {

using Pieces = std::vector<BufferedBlock>;

struct PieceLabel {
  Order order;
  std::uint64_t bytes;
  int rank;
};

// Collective. Lists the pieces of all ranks in order.
std::vector<PieceLabel> list_pieces(Channel& channel, const Pieces& mine) {
  std::vector<PieceLabel> labels;
  for (const BufferedBlock& piece : mine) {
    labels.push_back({piece.order, piece.bytes.size(), channel.rank()});
  }
  std::vector<PieceLabel> all;
  for (const auto& of_rank : all_gather(channel, std::move(labels))) {
    all.insert(all.end(), of_rank.begin(), of_rank.end());
  }
  std::ranges::sort(all, {}, &PieceLabel::order);
  return all;
}

// A file or folder that encoded pieces are written to. All calls are collective.
class Destination {
 public:
  virtual ~Destination() = default;
  // Whether rank 0 writes all pieces. Otherwise each rank writes those that it has produced.
  [[nodiscard]] virtual bool is_on_root() const { return false; }
  virtual void add(const Pieces& window) = 0;
  virtual void commit() = 0;
};

// A single output file. Each rank writes its own pieces if all ranks can open the file, and
// otherwise rank 0 writes them all.
class OneFile final : public Destination {
 public:
  OneFile(const Engine& engine, const std::string& path, const OutputFormat& format)
      : channel_(engine.channel()), end_(format.header().size()) {
    const SharedStagingFile draft = on_root(channel_, [&] {
      output_ = std::make_unique<OutputFile>(path);
      writer_ = format.start(output_->file());
      return output_->file().share(engine.context().machine.hosts > 1);
    });
    if (channel_.size() == 1 || !format.is_concatenated()) return;
    shared_ = open_shared_staging_file(draft, path);
    // The temporary file has a name.
    if (shared_ && draft.inode == 0) temp_path_.emplace(draft.path);
    if (holds_on_any_rank(channel_, !shared_)) shared_.reset();
  }

  [[nodiscard]] bool is_on_root() const override { return !shared_; }

  void add(const Pieces& window) override {
    if (!shared_) {
      return on_root(channel_, [&] {
        if (output_->file().is_standard_output()) hush_status_line(true);
        for (const BufferedBlock& piece : window) writer_->add(piece.bytes.load());
      });
    }
    const std::vector<PieceLabel> all = list_pieces(channel_, window);
    on_all_ranks(channel_, [&] {
      auto mine = window.begin();
      for (const PieceLabel& piece : all) {
        if (piece.rank == channel_.rank()) shared_->write_locked(end_, mine++->bytes.load().text());
        end_ += piece.bytes;
      }
    });
  }

  void commit() override {
    if (shared_) {
      on_all_ranks(channel_, [&] {
        shared_->sync();  // each host has its own cache of the file
        shared_->close();
      });
    }
    on_root(channel_, [&] {
      writer_->finish();
      output_->commit();
    });
  }

 private:
  Channel& channel_;
  std::unique_ptr<OutputFile> output_;  // this and `writer_` are set on rank 0
  std::unique_ptr<PieceWriter> writer_;
  std::unique_ptr<File> shared_;
  std::optional<TempPath> temp_path_;
  std::uint64_t end_;
};

// A folder with one part file for each run of pieces that one rank has produced. The parts' names
// sort in the order of the records.
class FolderOfParts final : public Destination {
 public:
  FolderOfParts(Engine& engine, const std::string& path, const OutputFormat& format,
                bool overwrites)
      : channel_(engine.channel()), format_(format), folder_(engine, path, overwrites) {}

  void add(const Pieces& window) override {
    const std::vector<PieceLabel> all = list_pieces(channel_, window);
    on_all_ranks(channel_, [&] {
      std::span<const BufferedBlock> mine = window;
      for (auto first = all.begin(); first != all.end(); ++parts_) {
        const auto last = std::find_if(
            first, all.end(), [&](const PieceLabel& each) { return each.rank != first->rank; });
        if (first->rank == channel_.rank()) {
          write_part(mine.first(last - first));
          mine = mine.subspan(last - first);
        }
        first = last;
      }
    });
  }

  void commit() override {
    on_root(channel_, [&] {
      if (parts_ == 0) write_part({});
    });
    folder_.commit();
  }

 private:
  void write_part(std::span<const BufferedBlock> pieces) const {
    folder_.write_part("", parts_, format_, [&](PieceWriter& writer) {
      for (const BufferedBlock& piece : pieces) writer.add(piece.bytes.load());
    });
  }

  Channel& channel_;
  const OutputFormat& format_;
  SharedOutputFolder folder_;
  std::uint64_t parts_ = 0;
};

// An array that rank 0 writes through the library of its format.
class ArrayDestination : public Destination {
 public:
  [[nodiscard]] bool is_on_root() const override { return true; }

  void add(const Pieces& window) override {
    on_root(channel_, [&] {
      for (const BufferedBlock& piece : window) writer().add(piece.bytes.load());
    });
  }

 protected:
  explicit ArrayDestination(Channel& channel) : channel_(channel) {}
  virtual PieceWriter& writer() = 0;

  Channel& channel_;
};

// ADIOS2 makes a folder, and writes it itself.
class AdiosFile final : public ArrayDestination {
 public:
  AdiosFile(Channel& channel, const std::string& path, const Writing& writing)
      : ArrayDestination(channel), path_(path) {
    on_root(channel, [&] {
      if (has_compressed_suffix(path)) {
        throw Error(fmt::format("cannot write {}: write_adios makes a plain folder", path));
      }
      folder_ = file_system_of(path).create_folder(path, false);
      draft_ = is_local(path) ? folder_->local_path() + "/draft.bp" : copy_.emplace().path();
      writer_ = array_writer(draft_, writing);
    });
  }

  void commit() override {
    on_root(channel_, [&] {
      writer_->finish();
      copy_ ? copy_->upload(*folder_) : move_files_up(draft_, path_);
      folder_->begin_commit();
      folder_->commit_files(one_by_one);
      folder_->end_commit();
    });
  }

 private:
  PieceWriter& writer() override { return *writer_; }

  std::string path_;
  std::unique_ptr<StagedFolder> folder_;
  std::optional<LocalCopy> copy_;  // if the folder is remote
  std::string draft_;              // where ADIOS2 writes

  std::unique_ptr<PieceWriter> writer_;
};

// The library writes to a temporary copy of the file, so a failure leaves the old one as it was.
class Hdf5File final : public ArrayDestination {
 public:
  Hdf5File(Channel& channel, const std::string& path, const Writing& writing)
      : ArrayDestination(channel) {
    on_root(channel, [&] {
      if (has_compressed_suffix(path) || path.ends_with('/')) {
        throw Error(fmt::format("cannot write {}: write_hdf5 makes one plain file", path));
      }
      output_ = file_system_of(path).create(path);
      const std::optional<FileStatus> old = is_stream(path) ? std::nullopt : try_status(path);
      const LocalCopy& copy = copy_.emplace();
      draft_ = old && old->size != 0 ? copy.download(path) : copy.path();
      try {
        writer_ = array_writer(draft_, writing);
      } catch (const Error& error) {
        throw Error(fmt::format("cannot write {}: {}", path, error.what()));
      }
    });
  }

  void commit() override {
    on_root(channel_, [&] {
      writer_->finish();
      copy_bytes(list_input_files({draft_}).front(), *output_);
      output_->commit();
    });
  }

 private:
  PieceWriter& writer() override { return *writer_; }

  std::unique_ptr<StagedFile> output_;
  std::optional<LocalCopy> copy_;
  std::string draft_;
  std::unique_ptr<PieceWriter> writer_;
};

std::uint64_t splits_per_window(const Engine& engine, const plan::Scan& scan, bool is_on_root) {
  // Each rank holds one run of a partitioned dataset, so a shorter window would leave ranks idle.
  // Their encoded pieces spill if they exceed the budget.
  if (engine.size() > 1 && !is_on_root && scan.stored && scan.stored->partitioning.is_by_key()) {
    return scan.splits;
  }
  // Text takes several times the bytes of its records.
  const std::uint64_t affordable =
      engine.budget().for_records / 8 / (scan.bytes / (scan.splits + 1) + 1);
  const std::uint64_t workers = engine.sizing().workers;
  return std::clamp(affordable, 2 * workers, std::max<std::uint64_t>(64, 8 * workers));
}

}  // namespace

void write_all(Engine& engine, const NodePtr& node, const std::string& path, const Writing& writing,
               const std::function<void(const RunLastStage&)>& evaluate) {
  const std::vector<Field> keys = partition_fields(writing);
  if (!keys.empty() && !path.ends_with('/')) {
    throw Error(fmt::format(
        "cannot write {}: `partition_by` makes a folder, so end the path with a slash", path));
  }
  std::unique_ptr<OutputFormat> format;
  if (writing.format != Writing::kAdios && writing.format != Writing::kHdf5) {
    // Each file of a partition has a worker to itself.
    Encoders encoders{.most_bytes = engine.budget().per_worker / 4};
    if (keys.empty()) {
      encoders = {std::bind_front(&Funnel::in_parallel, &engine.funnel()),
                  engine.funnel().slots().size(), engine.budget().for_records / 8};
    }
    on_all_ranks(engine.channel(), [&] { format = output_format(writing, path, encoders); });
  }
  const bool has_parts = format && path.ends_with('/');
  protect_inputs(node,
                 PlannedOutput{path, has_parts ? SharedOutputFolder::name_of_part(0, *format) : "",
                               has_parts && writing.folder.overwrite});
  if (!keys.empty()) {
    const SharedOutputFolder folder(engine, path, writing.folder.overwrite);
    evaluate(
        [&](const plan::Stage& stage) { write_partitions(engine, stage, keys, *format, folder); });
    return folder.commit();
  }

  std::unique_ptr<Destination> destination;
  if (writing.format == Writing::kHdf5) {
    destination = std::make_unique<Hdf5File>(engine.channel(), path, writing);
  } else if (!format) {
    destination = std::make_unique<AdiosFile>(engine.channel(), path, writing);
  } else if (has_parts) {
    destination = std::make_unique<FolderOfParts>(engine, path, *format, writing.folder.overwrite);
  } else {
    destination = std::make_unique<OneFile>(engine, path, *format);
  }

  const auto encode = [&](const Batch& batch) {
    return format ? format->encode(batch) : batch.bytes();
  };
  const bool is_on_root = destination->is_on_root();
  evaluate([&](const plan::Stage& stage) {
    const std::uint64_t window = splits_per_window(engine, stage.scan, is_on_root);
    for (std::uint64_t first = 0; first < stage.scan.splits; first += window) {
      GatherSink sink(engine, "write", is_on_root ? GatherSink::kRoot : GatherSink::kOwnRank,
                      encode);
      run_maps(engine, stage, sink, {first, first + window});
      destination->add(sink.take_blocks());
    }
  });
  destination->commit();
}

}  // namespace hmr::detail
