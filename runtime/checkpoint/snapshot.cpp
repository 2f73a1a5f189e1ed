#include "checkpoint/snapshot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "exec/operator_context.hpp"
#include "exec/phase_runner.hpp"
#include "io/local/local_staged_file.hpp"
#include "net/on_all_ranks.hpp"
#include "source/map_tasks.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

// Records may be confidential, and the user has not chosen a mode for these files.
constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;

// A new file name survives a power cut only after its folder has been synced.
void sync_folder(const fs::path& folder) {
  File(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder, "cannot write").sync();
}

void make_synced_folder(const fs::path& folder, mode_t mode) {
  std::error_code ignored;
  if (fs::is_directory(folder, ignored)) return;
  make_synced_folder(folder.parent_path(), ACCESSPERMS);
  if (mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) {
    throw_system_error("cannot make", folder.string());
  }
  sync_folder(folder.parent_path());
}

BlockFile open_part(const fs::path& folder, const Manifest& manifest,
                    const Manifest::SavedPiece& piece) {
  const fs::path path = folder / manifest.files[piece.file];
  return BlockFile(
      std::make_shared<File>(open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot read"));
}

template <class Test>
void remove_files(const fs::path& folder, const Test& is_unwanted) {
  std::error_code ignored;
  for (const fs::path& entry : entries_of(folder)) {
    if (is_unwanted(entry.filename().string())) fs::remove(entry, ignored);
  }
}

void describe_columns(Schema schema, Manifest::Dataset& saved) {
  Manifest::Columns& logical_types = saved.logical_types.emplace();
  for (const auto& [kind, element_bytes, elements, guarded, logical_type, scale] :
       columns_of(schema)) {
    saved.columns.push_back({static_cast<std::uint32_t>(kind), element_bytes, elements});
    logical_types.push_back({guarded, static_cast<std::uint32_t>(logical_type), scale});
  }
}

bool has_types(const Manifest::Dataset& saved, Schema schema) {
  Manifest::Dataset wanted;
  describe_columns(schema, wanted);
  return saved.columns == wanted.columns &&
         (!saved.logical_types || saved.logical_types == wanted.logical_types);
}

// Writes a part file on each rank, and lists the files and their pieces in `manifest`.
void write_parts(Engine& engine, const fs::path& folder, const std::string& prefix,
                 Manifest& manifest, const SnapshotContent& content) {
  for (int rank = 0; rank < engine.size(); ++rank) {
    manifest.files.push_back(fmt::format("{}{}", prefix, rank));
  }
  std::shared_ptr<File> file;
  on_all_ranks(engine.channel(), [&] {
    const fs::path path = folder / manifest.files[engine.rank()];
    file = std::make_shared<File>(
        open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kOwnerOnly), path,
        "all ranks must see HMR_CHECKPOINT_DIR, but one cannot write");
  });
  BlockFile part(file);
  manifest.datasets.resize(content.datasets.size());
  for (std::size_t dataset = 0; dataset < content.datasets.size(); ++dataset) {
    const StoredBatches& data = *content.datasets[dataset];
    const auto write = [&](std::uint64_t split) {
      return Manifest::SavedPiece{static_cast<std::uint64_t>(engine.rank()),
                                  part.append(data.entries()[split].piece.batch().bytes())};
    };
    describe_columns(data.schema(), manifest.datasets[dataset]);
    manifest.datasets[dataset].pieces = map_tasks<Manifest::SavedPiece>(
        PhaseRunner(engine), "write a checkpoint", data.runs(), {0, data.splits()}, write);
  }
  on_all_ranks(engine.channel(), [&] {
    if (engine.rank() == 0 && content.round_log.size() != 0) {
      manifest.round_log = {0, part.append(content.round_log)};
    }
    file->sync();
    file->close();
  });
}

}  // namespace

void make_private_folder(const fs::path& folder) {
  make_synced_folder(fs::absolute(folder), S_IRWXU);
}

void write_snapshot(Engine& engine, const fs::path& folder, Manifest manifest,
                    const SnapshotContent& content) {
  // Each attempt names its part files at random, so it never overwrites those of a valid manifest.
  const std::string prefix = on_root(engine.channel(), [&] {
    make_private_folder(folder);
    return fmt::format("part-{:08x}-", std::random_device()());
  });
  bool may_be_named = false;
  try {
    write_parts(engine, folder, prefix, manifest, content);
    on_root(engine.channel(), [&] {
      sync_folder(folder);
      LocalStagedFile draft(folder / kManifestName, kOwnerOnly);
      draft.write(encode_manifest(manifest));
      draft.file().sync();
      draft.commit_without_sync();
      may_be_named = true;
      sync_folder(folder);
      remove_files(folder, [&](const std::string& name) {
        const bool is_draft = name.starts_with('.');
        return is_draft || (name.starts_with("part-") && !name.starts_with(prefix));
      });
    });
  } catch (const Error&) {
    if (engine.rank() == 0 && !may_be_named) {
      remove_files(folder, [&](const std::string& name) { return name.starts_with(prefix); });
    }
    throw;
  }
}

void remove_snapshot(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / kManifestName, ignored);
  remove_files(folder, [](const std::string& /*name*/) { return true; });
  fs::remove(folder, ignored);
}

Manifest read_manifest(Engine& engine, const fs::path& folder) {
  const fs::path path = folder / kManifestName;
  return decode_manifest(on_root(engine.channel(), [&] { return read_whole_file(path); }), path);
}

Buffer read_round_log(Engine& engine, const fs::path& folder, const Manifest& manifest) {
  if (!manifest.round_log) return {};
  const Manifest::SavedPiece& log = *manifest.round_log;
  return on_root(engine.channel(),
                 [&] { return Buffers{open_part(folder, manifest, log).read(log.block)}; })
      .front();
}

std::vector<std::shared_ptr<MaterializedDataset>> read_snapshot(Engine& engine,
                                                                const fs::path& folder,
                                                                const Manifest& manifest,
                                                                std::span<const Schema> schemas) {
  if (!std::ranges::equal(manifest.datasets, schemas, has_types)) {
    throw Error(folder.string() + " has records of other types");
  }
  std::vector<std::shared_ptr<MaterializedDataset>> datasets;
  for (const Schema schema : schemas) {
    const std::vector<Manifest::SavedPiece>& pieces = manifest.datasets[datasets.size()].pieces;
    const OperatorContext context{engine, "read a checkpoint", schema};
    datasets.push_back(context.produce(
        equal_shares(pieces.size(), engine.size()),
        [&](std::uint64_t piece, const EmitBatch& emit) {
          emit(Batch::decode(schema,
                             open_part(folder, manifest, pieces[piece]).read(pieces[piece].block)));
        }));
  }
  return datasets;
}

}  // namespace hmr::detail
