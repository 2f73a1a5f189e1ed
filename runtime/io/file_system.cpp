#include "io/file_system.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/check.hpp"
#include "base/fault.hpp"
#include "io/local/local_file_system.hpp"
#include "io/s3/s3_file_system.hpp"

namespace hmr::detail {
namespace {

// By scheme, as in "s3" for s3://bucket/key.
std::map<std::string, std::shared_ptr<FileSystem>>& file_systems() {
  // It is never destroyed, since a static Context still writes its report at exit.
  static auto& table = *new std::map<std::string, std::shared_ptr<FileSystem>>{
      {"", make_local_file_system()},
      {"s3", make_s3_file_system()},
  };
  return table;
}

std::string scheme_of(const std::string& path) {
  const std::size_t end = path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-");
  return end != std::string::npos && path.compare(end, 3, "://") == 0 ? path.substr(0, end) : "";
}

}  // namespace

void WritableFile::write_at(std::uint64_t /*offset*/, std::string_view /*bytes*/) {
  check(false, "only a seekable file is written at an offset");
}

std::string FileSystem::resolve(const std::string& path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

std::unique_ptr<StagedFolder> FileSystem::create_folder(const std::string& path,
                                                        bool /*overwrites*/) {
  throw Error(fmt::format("cannot write {}: its file system takes only single files", path));
}

std::unique_ptr<StagedFolder> FileSystem::join_folder(const std::string& path,
                                                      const std::string& /*token*/) {
  return FileSystem::create_folder(path, false);
}

bool is_local(const std::string& path) { return scheme_of(path).empty(); }

// A secret key may have a slash in it, so the colon before it counts too.
void refuse_credentials(const std::string& path) {
  const std::string scheme = scheme_of(path);
  const std::size_t mark =
      path.find_first_of("/:@", scheme.size() + std::string_view("://").size());
  if (scheme.empty() || mark == std::string::npos || path[mark] == '/') return;
  throw Error(
      fmt::format("a path that starts with {}:// has credentials or a port in it: give those in "
                  "the environment, "
                  "as AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL",
                  scheme));
}

void throw_changed(const std::string& name) {
  throw Error(name + " has changed while it was being read: run the job again when it is complete");
}

FileSystem& file_system_of(const std::string& path) {
  const std::string scheme = scheme_of(path);
  const auto found = file_systems().find(scheme);
  if (found != file_systems().end()) return *found->second;
  throw Error(fmt::format("cannot use {}: HMR has no file system for {}://", path, scheme));
}

void register_file_system(const std::string& scheme, std::shared_ptr<FileSystem> file_system) {
  file_systems()[scheme] = std::move(file_system);
}

std::optional<FileStatus> try_status(const std::string& path) try {
  return file_system_of(path).status(path);
} catch (const Error&) {
  return std::nullopt;
}

bool is_stream(const std::string& path) {
  const std::string_view folder = std::string_view(path).substr(0, path.rfind('/') + 1);
  return path == "-" || path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr" ||
         folder == "/dev/fd/" || folder == "/proc/self/fd/" ||
         try_status(path).value_or(FileStatus()).kind == FileStatus::kOther;
}

}  // namespace hmr::detail
