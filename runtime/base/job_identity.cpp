#include "base/job_identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/settings.hpp"

namespace hmr::detail {
namespace {

// It is zero if the variable is not set, or is no number.
int number_of_variable(const char* name) {
  const std::string_view text = variable_text(name);
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

std::vector<JobAttempt> job_attempts() {
  std::vector<JobAttempt> attempts;
  if (const std::string_view id = variable_text("HMR_JOB_ID"); !id.empty()) {
    attempts.push_back({std::string(id), std::max(1, number_of_variable("HMR_ATTEMPT"))});
  }
  if (const std::string_view id = variable_text("SLURM_JOB_ID"); !id.empty()) {
    attempts.push_back({fmt::format("slurm-{}-{}", variable_text("SLURM_CLUSTER_NAME"), id),
                        1 + number_of_variable("SLURM_RESTART_COUNT")});
  }
  return attempts;
}

}  // namespace hmr::detail
