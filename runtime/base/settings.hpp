#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/config.hpp>

namespace hmr::detail {

inline constexpr int kMostThreads = 1024;

// The variables whose names start with HMR, in any case.
using Environment = std::map<std::string, std::string, std::less<>>;
Environment read_environment();

// Returns any environment variable. It is empty if the variable is not set.
std::string_view variable_text(const char* name);

// Returns `config` with its empty fields filled from the environment. Throws on a bad value in
// either.
Config resolve_settings(Config config, const Environment& environment);

// Returns a warning for each variable that looks like a setting but is none.
std::vector<std::string> setting_warnings(const Environment& environment);

inline bool demands_gpu(std::optional<Devices> devices) {
  return devices == Devices::kGpu || devices == Devices::kHybrid;
}

// These return a value as its environment variable spells it.
std::string_view name_of(Devices devices);
std::string_view name_of(Combiner combiner);
std::string_view name_of(ChannelKind channel);
std::string_view name_of(JoinMethod method);
std::string_view name_of(CpuVariant variant);

}  // namespace hmr::detail
