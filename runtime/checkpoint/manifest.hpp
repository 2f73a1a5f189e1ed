// The table of contents of a checkpoint. docs/checkpoints.md gives the format, which every later
// version must be able to read.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "memory/block_file.hpp"

namespace hmr::detail {

struct Manifest {
  static constexpr int kVersion = 1;

  struct SavedPiece {
    std::uint64_t file = 0;  // its number in `files`
    Block block;
  };
  using Digests = std::array<std::uint64_t, 3>;  // of code, captures and inputs
  using Columns = std::vector<std::array<std::uint32_t, 3>>;

  // The earliest manifests lack the fields below that are optional or have a default.
  struct Dataset {
    Columns columns{};                       // kind, bytes of an element, elements
    std::optional<Columns> logical_types{};  // guarded columns, logical type, scale
    std::optional<Digests> digest{};         // of a loop's variable
    std::vector<SavedPiece> pieces{};
  };

  Digests digest{};
  std::uint64_t written_at = 0;  // in nanoseconds since 1970
  std::optional<std::uint64_t> use{};
  std::map<std::vector<std::string>, std::uint64_t> files_read{};
  std::map<std::uint64_t, std::uint64_t> counters{};
  std::uint64_t counters_made = 0;
  std::map<std::uint64_t, std::uint64_t> name_uses{};
  std::vector<std::uint64_t> counted_caches{};
  std::vector<std::string> files{};
  std::vector<Dataset> datasets{};
  std::optional<SavedPiece> round_log{};
};

// Thrown for an undamaged manifest that a later version of HMR wrote. Unlike a damaged one, it must
// not be replaced.
class LaterFormat : public Error {
  using Error::Error;
};

std::string encode_manifest(const Manifest& manifest);
// Throws if `text` is not the output of `encode_manifest`. `path` is for the message.
Manifest decode_manifest(std::string_view text, const std::string& path);

}  // namespace hmr::detail
