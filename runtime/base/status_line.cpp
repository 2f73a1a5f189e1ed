#include "base/status_line.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <string>

#include "base/settings.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex status_mutex;
std::atomic<bool> is_drawn = false;
bool is_hushed_now = false;

void write_status(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

bool has_status_line() { return isatty(STDERR_FILENO) != 0 && variable_text("TERM") != "dumb"; }

void draw_status_line(std::string_view text) {
  constexpr std::size_t kUsualColumns = 80;
  const std::scoped_lock lock(status_mutex);
  const pid_t in_front = tcgetpgrp(STDERR_FILENO);
  if (is_hushed_now || (in_front > 0 && in_front != getpgrp())) return;
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0;
  // A line that wrapped could not be erased.
  std::size_t fits = (is_known ? size.ws_col : kUsualColumns) - 1;
  while (fits != 0 && fits < text.size() && (text[fits] & 0xc0) == 0x80) --fits;
  is_drawn = true;
  write_status("\r" + std::string(text.substr(0, fits)) + std::string(kEraseLine.substr(1)));
}

bool clear_status_line() {
  const std::scoped_lock lock(status_mutex);
  const bool was_drawn = is_drawn;
  clear_status_line_in_handler();
  return was_drawn;
}

void clear_status_line_in_handler() {
  if (is_drawn.exchange(false)) write_status(kEraseLine);
}

void hush_status_line(bool is_hushed) {
  struct stat output{};
  if (is_hushed && fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)) return;
  const std::scoped_lock lock(status_mutex);
  is_hushed_now = is_hushed;
  if (is_hushed) clear_status_line_in_handler();
}

}  // namespace hmr::detail
