#include "base/crash.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/exit_in_task.hpp"

namespace hmr::detail {
namespace {

struct FatalSignal {
  int number;
  const char* description;
  struct sigaction before{};
  bool is_programs = false;
};

std::array<FatalSignal, 5> fatal_signals{{{SIGSEGV, "a segmentation fault"},
                                          {SIGBUS, "a bus error"},
                                          {SIGFPE, "an arithmetic fault"},
                                          {SIGILL, "an illegal instruction"},
                                          {SIGABRT, "an abort"}}};
std::array<char, 128> crash_opening{};
bool reports_any_crash = false;
std::atomic_flag has_crashed;
thread_local const char* crash_place = nullptr;

// An alternate signal stack lets the handler run after a stack overflow.
class SpareStack {
 public:
  SpareStack() {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    bytes_ = std::make_unique_for_overwrite<char[]>(kBytes);
    stack = {.ss_sp = bytes_.get(), .ss_flags = 0, .ss_size = kBytes};
    sigaltstack(&stack, nullptr);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (bytes_) sigaltstack(&none, nullptr);
  }

 private:
  static constexpr std::size_t kBytes = std::size_t{64} << 10;

  std::unique_ptr<char[]> bytes_;
};

void print_crash(const char* description) {
  std::array<char, 1024> line{};
  std::size_t size = 0;
  const bool has_place = crash_place != nullptr;
  for (const std::string_view part :
       std::initializer_list<const char*>{crash_opening.data(), description,
                                          has_place ? ", in " : "", has_place ? crash_place : ""}) {
    size += part.copy(line.data() + size, line.size() - 1 - size);
  }
  line[size++] = '\n';
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), size);
}

void on_fatal_signal(int number, siginfo_t* cause, void* /*context*/) {
  for (const FatalSignal& each : fatal_signals) {
    if (each.number != number) continue;
    if ((reports_any_crash || crash_place != nullptr) && !has_crashed.test_and_set()) {
      print_crash(each.description);
    }
    sigaction(number, &each.before, nullptr);
  }
  // A faulting instruction faults again by itself, so a core file shows its true address.
  if (cause->si_code <= 0) raise(number);
}

}  // namespace

void note_programs_handlers() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (FatalSignal& each : fatal_signals) {
      struct sigaction now{};
      each.is_programs = sigaction(each.number, nullptr, &now) == 0 && now.sa_handler != SIG_DFL;
    }
  });
}

void report_crashes(int rank, int ranks) {
  if (crash_opening[0] != '\0') return;
  reports_any_crash = ranks > 1;
  fmt::format_to_n(crash_opening.data(), crash_opening.size() - 1,
                   "{:.64}: error: rank {} has crashed with ", program_invocation_short_name, rank);
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (FatalSignal& each : fatal_signals) {
    if (!each.is_programs) sigaction(each.number, &action, &each.before);
  }
}

CrashScope::CrashScope(const std::string& place) : outer_(crash_place) {
  if (crash_opening[0] != '\0') {
    static thread_local const SpareStack spare;
  }
  watch_for_exit(&crash_place);
  crash_place = place.c_str();
}

CrashScope::~CrashScope() { crash_place = outer_; }

}  // namespace hmr::detail
