// One folder of a checkpoint: a part from each rank, and a manifest. The manifest takes its name
// last, when all else is on the disk, so a folder that has one is complete. The calls that
// take an Engine are collective.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "checkpoint/manifest.hpp"
#include "exec/engine.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

inline constexpr const char* kManifestName = "manifest";

struct SnapshotContent {
  std::span<const StoredBatches* const> datasets;
  Buffer round_log{};  // empty unless it is a loop's
};

// Empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// Makes a folder that only its owner can enter, so that it lasts through a power cut.
void make_private_folder(const std::filesystem::path& folder);

// Fills in the files, columns and pieces of `manifest`. What the folder had before stays valid
// until the end.
void write_snapshot(Engine& engine, const std::filesystem::path& folder, Manifest manifest,
                    const SnapshotContent& content);

// Empty if it has none. Throws if it is damaged.
Buffer read_round_log(Engine& engine, const std::filesystem::path& folder,
                      const Manifest& manifest);

// Reads and checks every byte, on any number of ranks. Throws if they are damaged, or of other
// types.
std::vector<std::shared_ptr<MaterializedDataset>> read_snapshot(Engine& engine,
                                                                const std::filesystem::path& folder,
                                                                const Manifest& manifest,
                                                                std::span<const Schema> schemas);

}  // namespace hmr::detail
