#include "io/attempt_note.hpp"

#include <fmt/format.h>

#include <sstream>
#include <vector>

#include "base/checksum.hpp"
#include "base/job_identity.hpp"

namespace hmr::detail {

std::uint64_t digest_of_entry(const std::string& name, std::uint64_t size) {
  return name == kAttemptFile ? 0 : checksum_of(name, size);
}

std::string attempt_note(const std::function<std::uint64_t()>& digest) {
  const std::vector<JobAttempt> attempts = job_attempts();
  if (attempts.empty()) return {};
  std::string text = fmt::format("{}\n", digest());
  for (const auto& [job, number] : attempts) text += fmt::format("{} {}\n", number, job);
  return text;
}

bool is_note_of_earlier_attempt(const std::string& note,
                                const std::function<std::uint64_t()>& digest) {
  std::istringstream lines(note);
  if (std::uint64_t noted = 0; !(lines >> noted) || noted != digest()) return false;
  for (JobAttempt writer; std::getline(lines >> writer.number >> std::ws, writer.job);) {
    for (const JobAttempt& own : job_attempts()) {
      if (own.job == writer.job && own.number > writer.number) return true;
    }
  }
  return false;
}

}  // namespace hmr::detail
