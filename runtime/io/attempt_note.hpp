// The hidden file by which a job that is started again knows an output folder of its earlier
// attempt, which it may replace. The file has a digest of the folder's listing, and then a line
// "attempt identity" for each way in which the job may be started again.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace hmr::detail {

inline constexpr const char* kAttemptFile = ".hmr-attempt";

// The sum of these over all other files is the digest of a folder. It leaves times out, since the
// hosts of a shared file system may disagree on them.
std::uint64_t digest_of_entry(const std::string& name, std::uint64_t size);

// Empty if nothing would start this job again. Neither calls `digest` without need.
std::string attempt_note(const std::function<std::uint64_t()>& digest);
// Whether an earlier attempt of this job wrote the note, in a folder that has not changed since.
bool is_note_of_earlier_attempt(const std::string& note,
                                const std::function<std::uint64_t()>& digest);

}  // namespace hmr::detail
