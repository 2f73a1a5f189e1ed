// Runs jobs one after another over one folder of checkpoints, as reruns of a program would.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "support/pairs.hpp"

namespace hmr::test {

// While it lives, the process is this attempt of a job under hmr-retry.
class AsAttempt {
 public:
  AsAttempt(const char* job, int attempt) {
    setenv("HMR_JOB_ID", job, 1);
    setenv("HMR_ATTEMPT", std::to_string(attempt).c_str(), 1);
  }
  AsAttempt(const AsAttempt&) = delete;
  AsAttempt& operator=(const AsAttempt&) = delete;
  ~AsAttempt() {
    unsetenv("HMR_JOB_ID");
    unsetenv("HMR_ATTEMPT");
  }
};

// So that no test depends on whether a job lasts long enough to save its progress.
inline constexpr detail::Tuning kUnsaved = [] {
  detail::Tuning tuning = kTiny;
  tuning.saving_share = 0;
  return tuning;
}();

class Checkpoints : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  // What it prints on standard error.
  std::string run(int ranks, const std::function<void(const Context&)>& job,
                  Resume resume = Resume::kMatching, const detail::Tuning& tuning = kUnsaved) {
    testing::internal::CaptureStderr();
    const std::string error = error_of([&] {
      on_cluster_of(ranks,
                    {{.threads = 2,
                      .stats = folder + "/stats",
                      .memory = 40000,
                      .checkpoint_dir = checkpoints,
                      .resume = resume},
                     tuning},
                    job);
    });
    return testing::internal::GetCapturedStderr() + (error == "no error" ? "" : error);
  }
  [[nodiscard]] bool has_computed() const {
    return read_file(folder + "/stats").find("combine at") != std::string::npos;
  }

  [[nodiscard]] std::vector<std::filesystem::path> files_named(const std::string& start) const {
    std::vector<std::filesystem::path> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(checkpoints)) {
      if (entry.path().filename().string().starts_with(start)) found.push_back(entry.path());
    }
    return sorted(found);
  }

  std::string folder = make_folder();
  std::string checkpoints = folder + "/made/on/demand";
  std::string input = folder + "/numbers";
};

}  // namespace hmr::test
