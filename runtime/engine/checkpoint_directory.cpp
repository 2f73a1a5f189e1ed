#include "engine/checkpoint_directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <utility>

#include "base/checksum.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRoundPrefix = "round-";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::int64_t round_of(const fs::path& folder) {
  const std::string name = folder.filename();
  std::int64_t round = CheckpointDirectory::kNoRound;
  if (name.starts_with(kRoundPrefix)) {
    std::from_chars(name.data() + kRoundPrefix.size(), name.data() + name.size(), round);
  }
  return round;
}

// A pipe cannot be looked at without being used up.
bool has_stamp(const std::vector<std::string>& paths, std::uint64_t stamp) try {
  const auto is_stream = [](const std::string& path) {
    std::error_code ignored;
    return path == "-" || path.starts_with("/dev/") || fs::is_other(path, ignored);
  };
  return std::ranges::none_of(paths, is_stream) && stamp_of(list_input_files(paths)) == stamp;
} catch (const Error&) {
  return false;
}

}  // namespace

bool has_checkpoints(const Engine& engine, const std::string& call) {
  static std::atomic_flag has_warned;
  if (!engine.facts().settings.checkpoint_dir.empty()) return true;
  if (engine.rank() == 0 && !has_warned.test_and_set()) {
    print_warning(call + " stores nothing, since HMR_CHECKPOINT_DIR is not set");
  }
  return false;
}

CheckpointDirectory::CheckpointDirectory(Engine& engine, const std::string& name, std::string call,
                                         Origin origin)
    : engine_(engine),
      folder_(fs::path(engine.facts().settings.checkpoint_dir) / name),
      call_(std::move(call)),
      origin_(std::move(origin)) {}

fs::path CheckpointDirectory::own_folder() const {
  return folder_ / fmt::format("{:016x}", checksum_of(origin_.inputs,
                                                      checksum_of(origin_.captures, origin_.code)));
}

// The best comes first.
std::vector<CheckpointDirectory::Candidate> CheckpointDirectory::list_candidates(
    std::int64_t last_round) const {
  std::vector<Candidate> all;
  for (const fs::path& of_origin : entries_of(folder_)) {
    for (const fs::path& folder :
         last_round == kNoRound ? std::vector{of_origin} : entries_of(of_origin)) {
      std::error_code error;
      const auto written = fs::last_write_time(folder / kManifestName, error);
      if (!error && round_of(folder) <= last_round) {
        all.push_back({folder, round_of(folder), written.time_since_epoch().count()});
      }
    }
  }
  const bool prefers_own = engine_.facts().settings.resume == Resume::kMatching;
  std::ranges::sort(all, std::greater(), [&](const Candidate& each) {
    const bool is_preferred = prefers_own && each.folder.starts_with(own_folder().string());
    return std::tuple(is_preferred, is_preferred ? each.round : each.written_at, each.round);
  });
  return all;
}

Manifest CheckpointDirectory::read_manifest(const std::string& folder) const {
  const std::string path = fs::path(folder) / kManifestName;
  const Buffers text = on_root(engine_.channel(), [&] {
    return Buffers{Buffer::copy_of(list_input_files({path}).front().head(SIZE_MAX))};
  });
  return decode_manifest(text.front().text(), path);
}

std::string CheckpointDirectory::difference_from(const Manifest& manifest) const {
  const auto [code, captures, inputs] = manifest.origin;
  if (code != origin_.code) return "by other code";
  if (captures != origin_.captures) return "with other captures or arguments";
  if (inputs != origin_.inputs) return "from other input";
  return std::string(on_root(engine_.channel(),
                             [&] {
                               for (const auto& [paths, stamp] : manifest.files_read) {
                                 const auto known = engine_.files_read().find(paths);
                                 if (known != engine_.files_read().end() ? known->second == stamp
                                                                         : has_stamp(paths, stamp))
                                   continue;
                                 return Buffers{Buffer::copy_of(
                                     fmt::format("before {} changed", fmt::join(paths, ", ")))};
                               }
                               return Buffers(1);
                             })
                         .front()
                         .text());
}

void CheckpointDirectory::warn(const std::string& message) const {
  if (engine_.rank() == 0) print_warning(call_ + ": " + message);
}

std::optional<CheckpointDirectory::Found> CheckpointDirectory::find(std::span<const Schema> schemas,
                                                                    std::int64_t last_round) {
  const Resume resume = engine_.facts().settings.resume;
  if (resume == Resume::kNone) return std::nullopt;
  const Buffers listed =
      on_root(engine_.channel(), [&] { return Buffers{pack(list_candidates(last_round))}; });
  for (const auto& [folder, round, written_at] : unpack<std::vector<Candidate>>(listed.front())) {
    try {
      const Manifest manifest = read_manifest(folder);
      const std::string difference = difference_from(manifest);
      if (!difference.empty() && resume == Resume::kMatching) {
        warn(fmt::format("{} was made {}, and is not used; HMR_RESUME=latest would use it", folder,
                         difference));
        return std::nullopt;
      }
      Found found{round, manifest.counters, read_snapshot(engine_, folder, manifest, schemas)};
      if (!difference.empty()) {
        warn(fmt::format("resumes from {} as HMR_RESUME asks, though that was made {}", folder,
                         difference));
      } else if (!origin_.unchecked.empty()) {
        warn(fmt::format("resumes from {}, but cannot tell whether {} has the same to go by",
                         folder, origin_.unchecked));
      }
      // What the job goes on to save depends on those files too.
      if (difference.empty()) {
        engine_.files_read().insert(manifest.files_read.begin(), manifest.files_read.end());
      }
      round_before_ = round;
      return found;
    } catch (const LaterFormat&) {
      throw;
    } catch (const Error& error) {
      warn(fmt::format("{} cannot be used: {}", folder, error.what()));
    }
  }
  return std::nullopt;
}

void CheckpointDirectory::save(std::span<const Stored* const> datasets,
                               std::map<std::uint64_t, std::uint64_t> counters,
                               std::int64_t round) {
  Manifest manifest{.origin = {origin_.code, origin_.captures, origin_.inputs},
                    .counters = std::move(counters)};
  if (round == kNoRound) {
    return write_snapshot(engine_, own_folder(), std::move(manifest), datasets);
  }
  manifest.files_read = engine_.files_read();
  write_snapshot(engine_, own_folder() / fmt::format("{}{:08}", kRoundPrefix, round),
                 std::move(manifest), datasets);
  for (const fs::path& folder :
       engine_.rank() == 0 ? entries_of(own_folder()) : std::vector<fs::path>()) {
    if (const std::int64_t other = round_of(folder);
        other == kNoRound || other == round || other == round_before_)
      continue;
    std::error_code ignored;
    fs::remove(folder / kManifestName,
               ignored);  // first, so that what is left is absent and not damaged
    fs::remove_all(folder, ignored);
  }
  round_before_ = round;
}

}  // namespace hmr::detail
