// Which names a glob or a folder stands for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hmr::detail {

// Whether `path` has wildcards or braces, and no file has that very name.
bool is_pattern(const std::string& path);

// The globs that the braces of `pattern` stand for: "{a,b}*" gives "a*" and "b*".
std::vector<std::string> expand_braces(const std::string& pattern);

// The matches of a pattern, each once and in bytewise order. Throws if there is none, or none for a
// name that stands in braces before any wildcard. A wildcard matches no name that a folder hides.
std::vector<std::string> pattern_matches(const std::string& pattern);

// The paths of a folder's entries in bytewise order. It hides the names that start with a dot and
// those of job metadata. In a folder that a job has written, it hides all that start with _.
std::vector<std::string> folder_entries(const std::string& folder);

// Whether Hadoop, Spark or their kin give this name to what they keep beside the parts of an
// output.
bool is_job_metadata(std::string_view name);

}  // namespace hmr::detail
