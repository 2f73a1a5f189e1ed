// Reads and writes one folder of a checkpoint, which holds a part file from each rank and a
// manifest. The manifest gets its name last, when everything else is on the disk, so a folder that
// has one is complete. The calls that take an Engine are collective.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "checkpoint/manifest.hpp"
#include "exec/engine.hpp"
#include "io/local/local_file_system.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

inline constexpr const char* kManifestName = "manifest";

struct SnapshotContent {
  std::span<const StoredBatches* const> datasets;
  Buffer round_log{};  // a loop's log, or what a job has noted with its saved progress
};

// Creates a folder that only its owner can enter, and syncs it so that it survives a power cut.
void make_private_folder(const std::filesystem::path& folder);

// Fills in the files, columns and pieces of `manifest`. The folder's previous checkpoint stays
// valid until the new one is complete.
void write_snapshot(Engine& engine, const std::filesystem::path& folder, Manifest manifest,
                    const SnapshotContent& content);

// The manifest goes first, so that what is left is absent and not damaged.
void remove_snapshot(const std::filesystem::path& folder);

// Throws if the folder has no manifest, or a damaged one.
Manifest read_manifest(Engine& engine, const std::filesystem::path& folder);

// Returns an empty buffer if the checkpoint has no log. Throws if the log is damaged.
Buffer read_round_log(Engine& engine, const std::filesystem::path& folder,
                      const Manifest& manifest);

// Reads and checks every byte, on any number of ranks. Throws if the records are damaged or have
// other types.
std::vector<std::shared_ptr<MaterializedDataset>> read_snapshot(Engine& engine,
                                                                const std::filesystem::path& folder,
                                                                const Manifest& manifest,
                                                                std::span<const Schema> schemas);

}  // namespace hmr::detail
