// What the parts of the S3 file system share.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/plugin.hpp"
#include "io/error_context.hpp"
#include "io/s3/s3_plugin.hpp"

namespace hmr::detail {

inline constexpr std::string_view kS3Scheme = "s3://";

// S3 cannot rename, so a folder's files appear one by one. This object is there meanwhile.
inline constexpr const char* kIncompleteMarker = ".hmr-incomplete";

inline S3Path s3_path_of(std::string_view url) {
  url.remove_prefix(kS3Scheme.size());
  const std::string_view bucket = url.substr(0, url.find('/'));
  return {std::string(bucket), std::string(url.substr(std::min(bucket.size() + 1, url.size())))};
}

// The same with a key that is empty or ends with a slash.
inline S3Path s3_prefix_of(std::string_view url) {
  S3Path path = s3_path_of(url.substr(0, url.find_last_not_of('/') + 1));
  if (!path.key.empty()) path.key += '/';
  return path;
}

// Returns `request(client)`. An error starts with `doing` and the URL.
template <class Request>
auto request_s3(std::string_view doing, const std::string& url, const Request& request) {
  return with_error_context(fmt::format("{} {}", doing, url), [&] {
    static const auto* client = static_cast<const S3Client*>(load_plugin("s3", "S3"));
    return request(*client);
  });
}

}  // namespace hmr::detail
