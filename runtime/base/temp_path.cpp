#include "base/temp_path.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <mutex>
#include <string_view>

#include "base/status_line.hpp"

namespace hmr::detail {

// A signal handler may be reading any entry, so entries are reused and never freed.
struct TempPath::Entry {
  std::atomic<pid_t> owner;  // 0 while it is free; a forked child must leave its parent's alone
  std::array<char, PATH_MAX> path;
  std::array<char, PATH_MAX> discarded;  // the name that it gets before it is removed
  Entry* next;
};

namespace {

std::mutex temp_paths_mutex;
std::atomic<TempPath::Entry*> temp_paths = nullptr;

// This uses only async-signal-safe calls. It retries, since workers may still be adding files.
void remove_tree(int parent, const char* name) {
  constexpr int kMostTries = 100;
  if (unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
  for (int tries = 0; tries < kMostTries && unlinkat(parent, name, AT_REMOVEDIR) != 0; ++tries) {
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return;
    alignas(dirent64) std::array<char, 2048> listing{};
    for (ssize_t size = 0; (size = getdents64(folder, listing.data(), listing.size())) > 0;) {
      for (ssize_t at = 0; at < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(listing.data() + at);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") remove_tree(folder, entry->d_name);
        at += entry->d_reclen;
      }
    }
    close(folder);
  }
}

// NOLINTBEGIN(bugprone-signal-handler): all that it comes to is a system call or an atomic
void clean_up_and_end(int number) {
  clear_status_line_in_handler();
  remove_temp_paths();
  std::signal(number, SIG_DFL);
  std::raise(number);
  // The kernel drops a signal that process 1 does not handle.
  if (getpid() == 1) std::_Exit(128 + number);
}
// NOLINTEND(bugprone-signal-handler)

void clean_up_on(std::initializer_list<int> signals) noexcept {
  for (const int number : signals) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = clean_up_and_end;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

// Process 1, such as a container's command, ignores signals that have no handler. That matters
// before there is a Context too.
[[gnu::constructor]] void let_signals_end_process_one() {
  if (getpid() != 1) return;
  clean_up_on({SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU});
}

}  // namespace

// Each path is first renamed, so that no worker can add a file to it and no rank can commit what is
// left of it. All ranks that remove it use the same new name.
void remove_temp_paths() {
  for (const TempPath::Entry* entry = temp_paths; entry != nullptr; entry = entry->next) {
    if (entry->owner != getpid()) continue;
    std::rename(entry->path.data(), entry->discarded.data());
    remove_tree(AT_FDCWD, entry->discarded.data());
    remove_tree(AT_FDCWD, entry->path.data());
  }
}

void clean_up_on_signals() { clean_up_on({SIGINT, SIGTERM, SIGHUP, SIGPIPE}); }

void end_for_closed_pipe() {
  clean_up_and_end(SIGPIPE);
  std::_Exit(128 + SIGPIPE);  // the signal is blocked
}

TempPath::TempPath(const std::string& path) {
  const std::string whole = std::filesystem::absolute(path);
  const std::scoped_lock lock(temp_paths_mutex);
  for (entry_ = temp_paths; entry_ != nullptr && entry_->owner != 0;) entry_ = entry_->next;
  if (entry_ == nullptr) temp_paths = entry_ = new Entry{0, {}, {}, temp_paths};
  // A path that is cut short would name something else.
  const auto store = [](const std::string& text, std::array<char, PATH_MAX>& out) {
    out[text.copy(out.data(), text.size() < out.size() ? text.size() : 0)] = '\0';
  };
  store(whole, entry_->path);
  store(whole + "-discarded", entry_->discarded);
  entry_->owner = getpid();
}

TempPath::~TempPath() { entry_->owner = 0; }

}  // namespace hmr::detail
