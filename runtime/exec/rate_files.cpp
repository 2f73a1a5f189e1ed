#include "exec/rate_files.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/fault.hpp"
#include "io/decoding_reader.hpp"

namespace hmr::detail {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::uint64_t kMostFileBytes = std::uint64_t{16} << 20;  // enough for 50,000 stages

// Null if the file is missing or blank.
Json read_json(const std::string& path, const char* version_key) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  const std::string text = decoded_head(path, kMostFileBytes + 1);
  if (text.size() > kMostFileBytes) throw std::runtime_error("it is larger than 16 MiB");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return {};
  Json json = Json::parse(text);
  if (const auto version = json.at(version_key).get<int>(); version != kFormatVersion) {
    throw std::runtime_error(
        fmt::format("its format is {}, and this HMR knows only {}", version, kFormatVersion));
  }
  return json;
}

double rate_at(const Json& object, const char* name, bool may_be_zero) {
  if (!object.at(name).is_number()) {
    throw std::runtime_error(fmt::format("{} is not a number", name));
  }
  const auto rate = object.at(name).get<double>();
  if (rate < 0 || (rate == 0 && !may_be_zero)) {
    throw std::runtime_error(fmt::format("{} is {}", name, rate));
  }
  return rate;
}

std::uint64_t count_at(const Json& object, const char* name) {
  const Json& count = object.at(name);
  if (!count.is_number_unsigned()) {
    throw std::runtime_error(fmt::format("{} is not a count in digits alone", name));
  }
  return count.get<std::uint64_t>();
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

// Strips the library's own label, such as "[json.exception.parse_error.101]".
std::string_view cause_of(const std::exception& error) {
  const std::string_view what = error.what();
  return what.starts_with("[json.") ? what.substr(what.find("] ") + 2) : what;
}

}  // namespace

HostRates read_host_rates(const std::string& path) try {
  HostRates rates;
  const Json json = read_json(path, "hmr_calibration");
  if (json.is_null()) return rates;
  for (const auto& [name, gpu] : json.at("gpus").items()) {
    rates.by_gpu_name[name] = {rate_at(gpu, "start_seconds", false),
                               rate_at(gpu, "task_seconds", false),
                               rate_at(gpu, "bus_bytes_per_second", false),
                               rate_at(gpu, "kernel_bytes_per_second", false)};
  }
  rates.survey_key = json.value("survey_key", "");
  for (const Json& gpu : json.value("surveyed", Json::array())) {
    rates.surveyed.push_back({gpu.at("name").get<std::string>(),
                              std::to_string(rates.surveyed.size()),
                              gpu.at("memory").get<std::uint64_t>()});
  }
  return rates;
} catch (const std::exception&) {
  return {};
}

std::string to_json(const HostRates& rates) {
  Json json{{"hmr_calibration", kFormatVersion},
            {"gpus", Json::object()},
            {"survey_key", rates.survey_key},
            {"surveyed", Json::array()}};
  for (const auto& [name, gpu] : rates.by_gpu_name) {
    json["gpus"][name] = {{"start_seconds", gpu.start},
                          {"task_seconds", gpu.task},
                          {"bus_bytes_per_second", gpu.bus},
                          {"kernel_bytes_per_second", gpu.kernel}};
  }
  for (const GpuInfo& gpu : rates.surveyed) {
    json["surveyed"].push_back({{"name", gpu.name}, {"memory", gpu.memory}});
  }
  return text_of(json);
}

SavedProfile read_profile(const std::string& path) {
  std::string place;
  try {
    const Json json = read_json(path, "hmr_profile");
    if (json.is_null()) return {};
    SavedProfile profile{json.at("gpu").get<std::string>()};
    for (const auto& [key, work] : json.at("stages").items()) {
      place = fmt::format(", in the stage {}", in_quotes(key));
      profile.entries.push_back({key,
                                 {.cpu = rate_at(work, "cpu_seconds_per_byte", true),
                                  .gpu = rate_at(work, "gpu_seconds_per_byte", true),
                                  .gpu_runs = count_at(work, "gpu_runs"),
                                  .yield = rate_at(work, "output_per_byte", true),
                                  .keys_are_unique = work.at("keys_are_unique").get<bool>(),
                                  .expected_runs = count_at(work, "runs")}});
    }
    return profile;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(
        fmt::format("HMR_PROFILE: {} is not a profile: {}{}; remove it, or name another file", path,
                    cause_of(error), place));
  }
}

std::string to_json(const SavedProfile& profile) {
  Json json{{"hmr_profile", kFormatVersion}, {"gpu", profile.gpu_name}, {"stages", Json::object()}};
  for (const auto& [key, rates] : profile.entries) {
    json["stages"][key] = {{"cpu_seconds_per_byte", rates.cpu},
                           {"gpu_seconds_per_byte", rates.gpu},
                           {"gpu_runs", rates.gpu_runs},
                           {"output_per_byte", rates.yield},
                           {"keys_are_unique", rates.keys_are_unique},
                           {"runs", rates.expected_runs}};
  }
  return text_of(json);
}

}  // namespace hmr::detail
