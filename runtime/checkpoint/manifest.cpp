#include "checkpoint/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/checksum.hpp"

namespace hmr::detail {
namespace {

using Json = nlohmann::json;
using PieceRow = std::array<std::uint64_t, 5>;
// A path may hold any bytes, but a JSON string must be valid UTF-8.
using PathBytes = std::vector<std::uint8_t>;

std::string checksum_line_of(std::string_view json) {
  return fmt::format("\n{:016x}\n", checksum_of(json));
}

bool is_part_name(const std::string& name) {
  return name.starts_with("part-") && name.find('/') == std::string::npos;
}

PieceRow row_of(const Manifest::SavedPiece& piece) {
  const auto& [file, block] = piece;
  return {file, block.offset, block.stored_bytes, block.bytes, block.checksum};
}

Manifest::SavedPiece piece_of(const PieceRow& row) {
  const auto [file, offset, stored_bytes, bytes, checksum] = row;
  return {file, {offset, stored_bytes, bytes, checksum}};
}

template <class T>
std::optional<T> optional_at(const Json& json, const char* key) {
  return json.contains(key) ? std::optional(json.at(key).get<T>()) : std::nullopt;
}

Manifest manifest_of(const Json& json) {
  Manifest manifest{.digest = json.at("origin"),
                    .written_at = json.value("written_at", std::uint64_t{0}),
                    .use = optional_at<std::uint64_t>(json, "use"),
                    .counters = json.at("counters"),
                    .counters_made = json.value("counters_made", std::uint64_t{0}),
                    .name_uses = json.value("name_uses", Json::array()),
                    .counted_caches = json.value("counted_caches", Json::array()),
                    .files = json.at("files")};
  if (const auto log = optional_at<PieceRow>(json, "round_log"))
    manifest.round_log = piece_of(*log);
  for (const Json& read : json.at("files_read")) {
    std::vector<std::string> paths;
    for (const PathBytes& path : read.at("paths").get<std::vector<PathBytes>>()) {
      paths.emplace_back(path.begin(), path.end());
    }
    manifest.files_read[paths] = read.at("stamp");
  }
  for (const Json& saved : json.at("datasets")) {
    Manifest::Dataset& dataset = manifest.datasets.emplace_back(
        Manifest::Dataset{saved.at("columns"), optional_at<Manifest::Columns>(saved, "meanings"),
                          optional_at<Manifest::Digests>(saved, "origin")});
    std::ranges::transform(saved.at("pieces").get<std::vector<PieceRow>>(),
                           std::back_inserter(dataset.pieces), piece_of);
  }
  return manifest;
}

}  // namespace

std::string encode_manifest(const Manifest& manifest) {
  Json json{{"hmr_checkpoint", Manifest::kVersion}, {"origin", manifest.digest},
            {"counters", manifest.counters},        {"files", manifest.files},
            {"files_read", Json::array()},          {"datasets", Json::array()},
            {"written_at", manifest.written_at},    {"counters_made", manifest.counters_made},
            {"name_uses", manifest.name_uses},      {"counted_caches", manifest.counted_caches}};
  if (manifest.use) json["use"] = *manifest.use;
  if (manifest.round_log) json["round_log"] = row_of(*manifest.round_log);
  for (const auto& [paths, stamp] : manifest.files_read) {
    std::vector<PathBytes> as_bytes;
    as_bytes.reserve(paths.size());
    for (const std::string& path : paths) as_bytes.emplace_back(path.begin(), path.end());
    json["files_read"].push_back({{"paths", as_bytes}, {"stamp", stamp}});
  }
  for (const auto& [columns, logical_types, digest, pieces] : manifest.datasets) {
    std::vector<PieceRow> rows(pieces.size());
    std::ranges::transform(pieces, rows.begin(), row_of);
    Json saved{{"columns", columns}, {"pieces", rows}};
    if (logical_types) saved["meanings"] = *logical_types;
    if (digest) saved["origin"] = *digest;
    json["datasets"].push_back(saved);
  }
  const std::string text = json.dump();
  return text + checksum_line_of(text);
}

Manifest decode_manifest(std::string_view text, const std::string& path) try {
  const std::string_view line = text.substr(0, text.find('\n'));
  if (text.substr(line.size()) != checksum_line_of(line)) {
    throw Error(path + " is damaged: its checksum is wrong");
  }
  const Json json = Json::parse(line);
  if (const int version = json.at("hmr_checkpoint"); version != Manifest::kVersion) {
    throw LaterFormat(
        fmt::format("{} has format {}, and this HMR reads only format {}: use a later HMR, or "
                    "another HMR_CHECKPOINT_DIR",
                    path, version, Manifest::kVersion));
  }
  Manifest manifest = manifest_of(json);
  const auto has_its_file = [&](const Manifest::SavedPiece& piece) {
    return piece.file < manifest.files.size();
  };
  const auto has_its_files = [&](const Manifest::Dataset& dataset) {
    return std::ranges::all_of(dataset.pieces, has_its_file);
  };
  if (!std::ranges::all_of(manifest.files, is_part_name) ||
      !std::ranges::all_of(manifest.datasets, has_its_files) ||
      (manifest.round_log && !has_its_file(*manifest.round_log))) {
    throw Error(path + " is damaged: a piece lies in none of its parts");
  }
  return manifest;
} catch (const Json::exception& error) {
  throw Error(fmt::format("{} is damaged: {}", path, error.what()));
}

}  // namespace hmr::detail
