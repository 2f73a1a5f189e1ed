// Expands globs and lists folders, on any file system.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file_system.hpp"

namespace hmr::detail {

// Whether `path` has wildcards or braces, and no file has that very name.
bool is_pattern(const std::string& path);

// The globs that the braces of `pattern` stand for: "{a,b}*" gives "a*" and "b*".
std::vector<std::string> expand_braces(const std::string& pattern);

// The matches of a pattern, each once and in bytewise order, or else just `path`. Throws if a
// pattern has no match, or none for a name that is in braces before any wildcard. Hidden names do
// not match.
std::vector<std::string> expand_pattern(const std::string& path);

// A folder's entries in bytewise order, each named by its whole path. It hides the names that start
// with a dot and those of job metadata. In a folder that a job has written, it hides all that start
// with _.
std::vector<FolderEntry> folder_entries(const std::string& folder);

// Whether this is the name of metadata that Hadoop or Spark writes beside an output's parts.
bool is_job_metadata(std::string_view name);

}  // namespace hmr::detail
