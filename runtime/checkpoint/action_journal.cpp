#include "checkpoint/action_journal.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <utility>

#include "base/checksum.hpp"
#include "base/pack.hpp"
#include "checkpoint/snapshot.hpp"
#include "io/local/local_staged_file.hpp"

namespace hmr::detail {
namespace {

// A file is named by the checksum of its content.
constexpr std::string_view kJournalPrefix = "actions-";

std::string journal_name(std::string_view content) {
  return fmt::format("{}{:016x}", kJournalPrefix, checksum_of(content));
}

std::uint64_t bytes_of(const FinishedAction& action) {
  std::uint64_t bytes = sizeof(action);
  for (const std::string& part : action.result) bytes += part.size();
  return bytes;
}

}  // namespace

ActionJournal::ActionJournal(std::filesystem::path folder) : folder_(std::move(folder)) {
  try {
    for (const std::filesystem::path& path : entries_of(folder_)) {
      if (!path.filename().string().starts_with(kJournalPrefix)) continue;
      const std::string content = read_whole_file(path);
      if (path.filename() != journal_name(content)) throw Error(path.string() + " is damaged");
      all_bytes_ += content.size();
      for (FinishedAction& action : unpack<std::vector<FinishedAction>>(Buffer::copy_of(content))) {
        FinishedAction& known = earlier_[action.key];
        if (!known.is_revoked) known = std::move(action);
      }
    }
  } catch (const Error& error) {
    print_warning(fmt::format("the actions of an earlier run are repeated: {}", error.what()));
    earlier_.clear();
  }
}

std::optional<FinishedAction> ActionJournal::take(std::uint64_t key) {
  auto found = earlier_.extract(key);
  if (!found || found.mapped().is_revoked) return std::nullopt;
  return std::move(found.mapped());
}

void ActionJournal::add(FinishedAction action) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;  // a retry holds them in memory
  const std::uint64_t bytes = bytes_of(action);
  if (!action.is_revoked && all_bytes_ + bytes > kMostBytes) return;
  pending_bytes_ += bytes;
  all_bytes_ += bytes;
  pending_.push_back(std::move(action));
}

void ActionJournal::flush() {
  if (pending_.empty()) return;
  pending_bytes_ = 0;
  const Buffer content = pack(std::exchange(pending_, {}));
  make_private_folder(folder_);
  LocalStagedFile file(folder_ / journal_name(content.text()), S_IRUSR | S_IWUSR);
  file.write(content.text());
  file.commit();
}

}  // namespace hmr::detail
