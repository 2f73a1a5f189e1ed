#include "meter/meter.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <optional>

#include "meter/report.hpp"
#include "ptx/module.hpp"

namespace hmr::emulator {
namespace {

// Which process loaded the emulator, and in which folder.
struct Origin {
  pid_t process;
  std::filesystem::path folder;
};

// It has a mutex of its own, since the process may exit while a thread holds the API's.
struct Meter {
  std::string path;
  std::mutex mutex{};
  ProcessCounts counts{};
  std::optional<ProcessCounts> counts_at_stop{};
  std::map<std::string, KernelCounts*, std::less<>> by_mangled_name{};
};

// These two are used before main and after it, so they are made on demand and never destroyed.
const Origin& origin() {
  std::error_code ignored;
  static const Origin& origin = *new Origin{getpid(), std::filesystem::current_path(ignored)};
  return origin;
}

Meter* meter() {
  static Meter* const meter = [] {
    const char* path = std::getenv("HMR_EMULATOR_METER");
    return path == nullptr || *path == '\0' ? nullptr : new Meter{path};
  }();
  return meter;
}

template <class Change>
void with_meter(Change change) {
  if (meter() == nullptr) return;
  const std::scoped_lock lock(meter()->mutex);
  change(*meter());
}

[[gnu::constructor]] void note_origin() { origin(); }

// A forked child holds a copy of its parent's counts, and must not write them.
[[gnu::destructor]] void report_at_exit() {
  if (getpid() != origin().process) return;
  with_meter([](const Meter& meter) {
    write_report(meter.counts_at_stop.value_or(meter.counts), origin().folder, meter.path);
  });
}

}  // namespace

bool metering() { return meter() != nullptr; }

void count_kernel(std::string_view mangled_name, const KernelCounts& counts) {
  with_meter([&](Meter& meter) {
    auto known = meter.by_mangled_name.find(mangled_name);
    if (known == meter.by_mangled_name.end()) {
      KernelCounts* entry = &meter.counts.kernels[demangled(mangled_name)];
      known = meter.by_mangled_name.emplace(mangled_name, entry).first;
    }
    *known->second += counts;
  });
}

void count_copy() {
  with_meter([](Meter& meter) { ++meter.counts.copies; });
}

void count_wait() {
  with_meter([](Meter& meter) { ++meter.counts.waits; });
}

extern "C" void hmr_emulator_restart_meter() {
  with_meter([](Meter& meter) {
    meter.by_mangled_name.clear();
    meter.counts = {};
  });
}

extern "C" void hmr_emulator_stop_meter() {
  with_meter([](Meter& meter) {
    if (!meter.counts_at_stop) meter.counts_at_stop = meter.counts;
  });
}

}  // namespace hmr::emulator
