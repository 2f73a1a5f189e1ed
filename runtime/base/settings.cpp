#include "base/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::array kSettings{
    "HMR_CACHE_DIR"sv,     "HMR_CHANNEL"sv,        "HMR_CHANNEL_DIR"sv,    "HMR_CHECKPOINT_DIR"sv,
    "HMR_COMBINER"sv,      "HMR_CPU_VARIANT"sv,    "HMR_DEVICES"sv,        "HMR_DISABLED_PASSES"sv,
    "HMR_EXPLAIN"sv,       "HMR_GPU_TASK_BYTES"sv, "HMR_HEARTBEAT"sv,      "HMR_JOIN"sv,
    "HMR_MEMORY"sv,        "HMR_PROFILE"sv,        "HMR_REDUCE_DEVICES"sv, "HMR_REPRODUCIBLE"sv,
    "HMR_RESUME"sv,        "HMR_SPILL_DIR"sv,      "HMR_SPLIT_BYTES"sv,    "HMR_STATS"sv,
    "HMR_THREADS"sv,       "HMR_PROGRESS"sv,       "HMR_REPORT"sv,         "HMR_TRACE"sv,
    "HMR_CUDA_AWARE_MPI"sv};

// Variables that hmr-retry sets, or that other parts of HMR read.
constexpr std::array kOtherVariables{
    "HMR_ATTEMPT"sv, "HMR_JOB_ID"sv, "HMR_STANDALONE"sv, "HMR_EMULATOR_CARDS"sv,
    "HMR_EMULATOR_GPUS"sv, "HMR_EMULATOR_MEMORY"sv, "HMR_EMULATOR_METER"sv, "HMR_EMULATOR_SEED"sv,
    "HMR_SLOW_EMULATOR_TESTS"sv,
    // These are CMake's, and a build script may export them.
    "HMR_BUILD_SAMPLES"sv, "HMR_BUILD_TESTS"sv, "HMR_DIR"sv, "HMR_FLAGS"sv, "HMR_FORMATS_PREFIX"sv,
    "HMR_GPU"sv, "HMR_GPU_ARCH"sv, "HMR_LLVM_CONFIG"sv, "HMR_ROOT"sv, "HMR_SANITIZE"sv};

// In the order of their enums.
constexpr std::array kDevices{"auto"sv, "cpu"sv, "gpu"sv, "hybrid"sv};
constexpr std::array kVariants{"baseline"sv, "avx2"sv, "avx512"sv};
constexpr std::array kCombiners{"auto"sv, "on"sv, "off"sv};
constexpr std::array kChannels{"auto"sv, "shared_memory"sv, "network"sv, "files"sv};
constexpr std::array kJoins{"auto"sv, "hashed"sv, "broadcast"sv};
constexpr std::array kResuming{"matching"sv, "latest"sv, "none"sv};
constexpr std::array kTruths{"0"sv, "1"sv};
constexpr std::array kExplain{"0"sv, "1"sv, "graphviz"sv};

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <int Least, int Most>
std::optional<int> parse_between(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < Least || count > Most) return {};
  return count;
}

std::optional<std::size_t> parse_size(std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || count == 0) return {};
  if (end == text.end()) return count;
  const std::size_t power = "KMGT"sv.find(upper_case({end, text.end()}));
  if (end + 1 != text.end() || power == std::string_view::npos) return {};
  const std::size_t shift = 10 * (power + 1);
  return count > SIZE_MAX >> shift ? std::nullopt : std::optional(count << shift);
}

class Resolver {
 public:
  explicit Resolver(const Environment& environment) : environment_(environment) {}

  // A field that is set goes through the parser too, so that both ways share one rule.
  template <class T, class Parse>
  void resolve(std::optional<T>& field, std::string_view name, std::string_view valid,
               const Parse& parse) const {
    if constexpr (std::is_integral_v<T>) {
      if (field && !parse(std::to_string(*field))) {
        throw Error(fmt::format("Config: {} is not valid for {}: give {}", *field, name, valid));
      }
    }
    const auto variable = environment_.find(name);
    if (field || variable == environment_.end() || variable->second.empty()) return;
    field = parse(variable->second);
    if (!field) {
      throw Error(
          fmt::format("{}={} is not valid: give {}", name, in_quotes(variable->second), valid));
    }
  }

  template <class Enum, std::size_t N>
  void resolve(std::optional<Enum>& field, std::string_view name,
               const std::array<std::string_view, N>& choices) const {
    resolve(field, name, fmt::format("one of {}", fmt::join(choices, ", ")),
            [&](std::string_view text) -> std::optional<Enum> {
              const auto choice = std::ranges::find(choices, text);
              if (choice == choices.end()) return {};
              return static_cast<Enum>(choice - choices.begin());
            });
  }

  void resolve_size(std::optional<std::size_t>& field, std::string_view name) const {
    resolve(field, name, "a number of bytes from 1 up, such as 4096, 64K or 8M", parse_size);
  }

  void resolve_text(std::optional<std::string>& field, std::string_view name) const {
    resolve(field, name, "",
            [](std::string_view text) { return std::optional<std::string>(text); });
  }

 private:
  const Environment& environment_;
};

}  // namespace

Environment read_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos && upper_case(text.substr(0, 3)) == "HMR") {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string_view variable_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Config resolve_settings(Config config, const Environment& environment) {
  const Resolver resolver(environment);
  resolver.resolve(config.devices, "HMR_DEVICES", kDevices);
  resolver.resolve(config.cpu_variant, "HMR_CPU_VARIANT", kVariants);
  resolver.resolve(config.threads, "HMR_THREADS",
                   fmt::format("a whole number from 1 to {}", kMostThreads),
                   parse_between<1, kMostThreads>);
  resolver.resolve(config.reduce_devices, "HMR_REDUCE_DEVICES", kDevices);
  resolver.resolve(config.combiner, "HMR_COMBINER", kCombiners);
  resolver.resolve(config.channel, "HMR_CHANNEL", kChannels);
  resolver.resolve(config.join, "HMR_JOIN", kJoins);
  resolver.resolve(config.explain, "HMR_EXPLAIN", kExplain);
  resolver.resolve_size(config.split_bytes, "HMR_SPLIT_BYTES");
  resolver.resolve_size(config.gpu_task_bytes, "HMR_GPU_TASK_BYTES");
  resolver.resolve_text(config.stats, "HMR_STATS");
  resolver.resolve_text(config.channel_dir, "HMR_CHANNEL_DIR");
  resolver.resolve_text(config.disabled_passes, "HMR_DISABLED_PASSES");
  resolver.resolve_text(config.profile, "HMR_PROFILE");
  resolver.resolve_text(config.cache_dir, "HMR_CACHE_DIR");
  resolver.resolve_size(config.memory, "HMR_MEMORY");
  resolver.resolve_text(config.spill_dir, "HMR_SPILL_DIR");
  resolver.resolve_text(config.checkpoint_dir, "HMR_CHECKPOINT_DIR");
  resolver.resolve(config.resume, "HMR_RESUME", kResuming);
  resolver.resolve(config.reproducible, "HMR_REPRODUCIBLE", kTruths);
  resolver.resolve(config.heartbeat, "HMR_HEARTBEAT",
                   "a whole number of seconds, or 0 for no limit", parse_between<0, INT32_MAX>);
  resolver.resolve(config.progress, "HMR_PROGRESS",
                   "a whole number of seconds between lines, or 0 for none",
                   parse_between<0, INT32_MAX>);
  resolver.resolve_text(config.report, "HMR_REPORT");
  resolver.resolve_text(config.trace, "HMR_TRACE");
  resolver.resolve(config.cuda_aware_mpi, "HMR_CUDA_AWARE_MPI", kTruths);
  return config;
}

std::vector<std::string> setting_warnings(const Environment& environment) {
  std::vector<std::string_view> known(kSettings.begin(), kSettings.end());
  known.insert(known.end(), kOtherVariables.begin(), kOtherVariables.end());
  std::vector<std::string> warnings;
  for (const auto& variable : environment) {
    const std::string& name = variable.first;
    if (std::ranges::find(known, name) != known.end()) continue;
    const std::string upper = upper_case(name);
    auto meant = std::ranges::min_element(
        known, {}, [&](std::string_view setting) { return edit_distance(upper, setting); });
    if (edit_distance(upper, *meant) > 2) {
      const auto settings_end = known.begin() + kSettings.size();
      meant = std::find_if(known.begin(), settings_end, [&](std::string_view setting) {
        const std::string_view word = setting.substr(4, 5);  // as in HMR_NUM_THREADS or HMR_SPLIT
        return upper.find(word) != std::string::npos;
      });
      if (meant == settings_end) continue;
    }
    warnings.push_back(fmt::format("{} is not a setting; did you mean {}?", name, *meant));
  }
  return warnings;
}

std::string_view name_of(Devices devices) { return kDevices.at(static_cast<std::size_t>(devices)); }

std::string_view name_of(Combiner combiner) {
  return kCombiners.at(static_cast<std::size_t>(combiner));
}

std::string_view name_of(ChannelKind channel) {
  return kChannels.at(static_cast<std::size_t>(channel));
}

std::string_view name_of(JoinMethod method) { return kJoins.at(static_cast<std::size_t>(method)); }

std::string_view name_of(CpuVariant variant) {
  return kVariants.at(static_cast<std::size_t>(variant));
}

}  // namespace hmr::detail
