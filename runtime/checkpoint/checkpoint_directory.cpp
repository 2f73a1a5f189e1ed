#include "checkpoint/checkpoint_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <utility>

#include "base/checksum.hpp"
#include "base/job_identity.hpp"
#include "checkpoint/lineage_digest.hpp"
#include "net/collectives.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRoundPrefix = "round-";

std::int64_t round_of(const fs::path& folder) {
  const std::string name = folder.filename();
  std::int64_t round = kNoRound;
  if (name.starts_with(kRoundPrefix)) {
    std::from_chars(name.data() + kRoundPrefix.size(), name.data() + name.size(), round);
  }
  return round;
}

fs::path folder_of_round(const fs::path& digest_folder, std::int64_t round) {
  return round == kNoRound ? digest_folder
                           : digest_folder / fmt::format("{}{:08}", kRoundPrefix, round);
}

// A pipe cannot be looked at without being used up.
bool has_stamp(const std::vector<std::string>& paths, std::uint64_t stamp) try {
  return std::ranges::none_of(paths, is_stream) && stamp_of(list_input_files(paths)) == stamp;
} catch (const Error&) {
  return false;
}

// One attempt may run a command several times, with differences that HMR cannot see. So each run
// claims a number by creating a folder, which only one of them can do. Returns the job's hash with
// that number, or an empty string outside hmr-retry and Slurm.
std::string claim_run_of_job(const fs::path& checkpoint_dir, std::uint64_t process) {
  const std::vector<JobAttempt> attempts = job_attempts();
  if (attempts.empty()) return {};
  const std::string job = fmt::format("{:016x}", checksum_of(attempts.back().job));
  const fs::path claims = checkpoint_dir / fmt::format(".runs-{}-{:016x}", job, process);
  make_private_folder(claims);
  std::string attempt = "attempt";
  for (const JobAttempt& each : attempts) attempt += fmt::format("-{}", each.number);
  for (int run = 0;; ++run) {
    const fs::path claim = claims / fmt::format("{}-run-{}", attempt, run);
    if (mkdir(claim.c_str(), S_IRWXU) == 0) return fmt::format("{}-{}", job, run);
    if (errno != EEXIST) throw_system_error("cannot make", claim.string());
  }
}

}  // namespace

struct CheckpointDirectory::Candidate {
  std::string folder;
  std::int64_t round = kNoRound;

  auto fields() { return std::tie(folder, round); }
};

std::string run_of_job(Engine& engine) {
  std::optional<std::string>& run = engine.checkpoint_state().run_of_job;
  if (run) return *run;
  const std::uint64_t process = digest_of(digest_process(engine.channel()));
  return run.emplace(on_root(engine.channel(), [&] {
    return claim_run_of_job(engine.context().settings.checkpoint_dir, process);
  }));
}

CheckpointName name_checkpoint(Engine& engine, const char* call, const std::string& name,
                               SourceLine line) {
  constexpr std::size_t kLongest = 200;
  const auto is_allowed = [](unsigned char c) { return c >= ' ' && c != '/' && c != 0x7f; };
  if (name.empty() || name.size() > kLongest || name.starts_with('.') ||
      !std::ranges::all_of(name, is_allowed)) {
    refuse_argument(call, line,
                    "the name must have 1 to 200 bytes, no slash, no control character, and no dot "
                    "at its start");
  }
  if (engine.context().settings.checkpoint_dir.empty()) return {name, line};
  return {name, line, engine.checkpoint_state().name_uses[checksum_of(name)]++};
}

bool has_checkpoints(const Engine& engine, const std::string& call) {
  static std::atomic_flag has_warned;
  if (!engine.context().settings.checkpoint_dir.empty()) return true;
  if (engine.rank() == 0 && !has_warned.test_and_set()) {
    print_warning(call + " stores nothing, since HMR_CHECKPOINT_DIR is not set");
  }
  return false;
}

CheckpointDirectory::CheckpointDirectory(Engine& engine, const CheckpointName& name,
                                         std::string call, LineageDigest digest)
    : engine_(engine),
      root_(fs::path(engine.context().settings.checkpoint_dir) / name.name),
      use_(name.use),
      call_(std::move(call)),
      digest_(std::move(digest)),
      own_folder_(root_ / folder_name()) {
  if (!digest_.is_opaque()) return;
  const std::string run = run_of_job(engine_);
  if (run.empty()) return;
  is_claimed_ = true;
  own_folder_ += "-" + run;
  const auto is_alike = [start = fmt::format("{:016x}", digest_of(digest_)),
                         job = run.substr(0, run.find('-'))](const fs::path& folder) {
    const std::string entry = folder.filename();
    return entry.starts_with(start) && entry.find(job) != std::string::npos;
  };
  is_only_use_of_job_ = on_root(engine_.channel(), [&] {
    make_private_folder(own_folder_);
    return std::ranges::count_if(entries_of(root_), is_alike) == 1;
  });
}

// Two uses of one name with an opaque digest may still differ, so each gets its own folder.
std::string CheckpointDirectory::folder_name() const {
  const std::string digest = fmt::format("{:016x}", digest_of(digest_));
  return digest_.is_opaque() ? fmt::format("{}-{:08}", digest, use_) : digest;
}

bool CheckpointDirectory::lock() {
  if (is_claimed_) return true;
  const bool is_free = on_root(engine_.channel(), [&] {
    make_private_folder(own_folder_);
    const fs::path path = own_folder_ / "lock";
    lock_ = std::make_unique<File>(
        open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR), path, "cannot write");
    // Any other error means that the file system has no locks. Checkpoints must still work there.
    return flock(lock_->descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  });
  if (is_free) return true;
  warn(fmt::format("another job is using {}, so this one stores nothing", own_folder_.string()));
  return false;
}

// Lists the best candidate first. Within a loop's folder that is the highest round, and between
// folders it is the one written last. By default, this job's own folder and then those with its
// digest come before all others.
std::vector<CheckpointDirectory::Candidate> CheckpointDirectory::list_candidates(
    std::int64_t last_round) const {
  // An early manifest has no time. It counts as older than any that has one, and is ordered by its
  // file's modification time.
  using Age = std::pair<std::uint64_t, fs::file_time_type>;
  const bool prefers_own = engine_.context().settings.resume == Resume::kMatching;
  std::vector<std::tuple<bool, bool, Age, std::int64_t, std::string>> ranked;
  for (const fs::path& digest_folder : entries_of(root_)) {
    const bool has_own_digest = digest_folder.filename().string().starts_with(folder_name());
    Age age{0, fs::file_time_type::min()};
    std::vector<fs::path> folders;
    for (const fs::path& folder :
         last_round == kNoRound ? std::vector{digest_folder} : entries_of(digest_folder)) {
      std::error_code error;
      const auto file_time = fs::last_write_time(folder / kManifestName, error);
      if (error || round_of(folder) > last_round) continue;
      Manifest manifest;
      try {
        manifest = decode_manifest(read_whole_file(folder / kManifestName), folder);
      } catch (const Error&) {
        manifest.use = use_;  // `find` reports the error if it comes to this one
      }
      if (!has_own_digest && manifest.use.value_or(use_) != use_) continue;
      age = std::max(age, {manifest.written_at, file_time});
      folders.push_back(folder);
    }
    for (const fs::path& folder : folders) {
      ranked.emplace_back(prefers_own && digest_folder == own_folder_,
                          prefers_own && has_own_digest, age, round_of(folder), folder);
    }
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<Candidate> candidates;
  candidates.reserve(ranked.size());
  for (const auto& [is_own, has_own_digest, age, round, folder] : ranked) {
    candidates.push_back({folder, round});
  }
  return candidates;
}

std::string CheckpointDirectory::difference_from(const Manifest& manifest) const {
  const auto [code, captures, inputs] = manifest.digest;
  if (code != digest_.code) return "it was made by other code";
  if (captures != digest_.captures) return "it was made with other captures or arguments";
  if (inputs != digest_.inputs) return "it was made from other input";
  return on_root(engine_.channel(), [&]() -> std::string {
    const auto& files_read = engine_.checkpoint_state().files_read;
    for (const auto& [paths, stamp] : manifest.files_read) {
      const auto known = files_read.find(paths);
      if (known != files_read.end() ? known->second != stamp : !has_stamp(paths, stamp)) {
        return fmt::format("it was made before {} changed", fmt::join(paths, ", "));
      }
    }
    return {};
  });
}

void CheckpointDirectory::warn(const std::string& message) const {
  if (engine_.rank() == 0) print_warning(call_ + ": " + message);
}

void CheckpointDirectory::reject(const fs::path& folder, const std::string& why) const {
  warn(fmt::format("{} is not used: {}; HMR_RESUME=latest would use it", folder.string(), why));
}

std::optional<Checkpoint> CheckpointDirectory::find(std::span<const Schema> schemas,
                                                    std::int64_t last_round) {
  const Resume resume = engine_.context().settings.resume;
  if (resume == Resume::kNone) return std::nullopt;
  const auto candidates = on_root(engine_.channel(), [&] { return list_candidates(last_round); });
  for (const auto& [folder, round] : candidates) {
    try {
      Checkpoint found{folder, round, Checkpoint::kSameLineage, read_manifest(engine_, folder)};
      std::string doubt = difference_from(found.manifest);
      if (is_only_use_of_job_ && folder == folder_of_round(own_folder_, round)) {
        found.basis = Checkpoint::kEarlierAttempt;
      } else if (doubt.empty() && digest_.is_opaque() &&
                 (round == kNoRound || resume == Resume::kLatest)) {
        doubt = digest_.why_opaque + ", so its inputs cannot be checked";
      }
      if (!doubt.empty() && resume == Resume::kMatching) {
        reject(folder, doubt);
        return std::nullopt;
      }
      found.datasets = read_snapshot(engine_, folder, found.manifest, schemas);
      if (!doubt.empty()) {
        found.basis = Checkpoint::kRequested;
        warn(fmt::format("resumes from {} as HMR_RESUME asks, though {}", folder, doubt));
      }
      return found;
    } catch (const LaterFormat&) {
      throw;
    } catch (const Error& error) {
      warn(fmt::format("{} cannot be used: {}", folder, error.what()));
    }
  }
  return std::nullopt;
}

std::optional<Checkpoint> CheckpointDirectory::find_round(const Checkpoint& later,
                                                          std::int64_t round,
                                                          std::span<const Schema> schemas) const
    try {
  const fs::path folder = folder_of_round(later.folder.parent_path(), round);
  Checkpoint found{folder, round, later.basis, read_manifest(engine_, folder)};
  found.datasets = read_snapshot(engine_, folder, found.manifest, schemas);
  return found;
} catch (const Error&) {
  return std::nullopt;
}

void CheckpointDirectory::save(Manifest manifest, const SnapshotContent& content,
                               std::int64_t round) const {
  manifest.digest = {digest_.code, digest_.captures, digest_.inputs};
  manifest.use = use_;
  manifest.written_at =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  write_snapshot(engine_, folder_of_round(own_folder_, round), std::move(manifest), content);
}

void CheckpointDirectory::remove_rounds_but(std::int64_t round, std::int64_t earlier_round) const {
  if (engine_.rank() != 0) return;
  for (const fs::path& folder : entries_of(own_folder_)) {
    const std::int64_t other = round_of(folder);
    if (other != kNoRound && other != round && other != earlier_round) remove_snapshot(folder);
  }
}

}  // namespace hmr::detail
