// The interface of libhmr_s3.so, which has one method for each request that HMR makes. The client
// retries transient errors. Many threads may call it at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hmr::detail {

struct S3Path {
  std::string bucket;
  std::string key;
};

struct S3Object {
  std::string key;
  std::uint64_t size = 0;
  std::string etag{};
};

struct S3Listing {
  std::vector<S3Object> objects;
  std::vector<std::string> prefixes;  // each ends with a slash
};

// An object whose parts have been sent, but which is not there until it is completed.
struct S3Upload {
  S3Path path;
  std::string id;
  std::vector<std::string> etags{};  // by part
};

class S3Client {
 public:
  enum Depth : std::uint8_t { kFirstEntry, kOneLevel, kAllLevels };

  virtual ~S3Client() = default;

  [[nodiscard]] virtual std::optional<S3Object> head(const S3Path& path) const = 0;
  [[nodiscard]] virtual S3Listing list(const S3Path& prefix, Depth depth) const = 0;
  // Returns the object's ETag, or nothing if it does not have all those bytes.
  [[nodiscard]] virtual std::optional<std::string> get(const S3Path& path, std::uint64_t offset,
                                                       std::span<char> out) const = 0;
  virtual void put(const S3Path& path, std::string_view bytes) const = 0;
  virtual void remove(const std::string& bucket, std::span<const std::string> keys) const = 0;

  [[nodiscard]] virtual S3Upload begin_upload(const S3Path& path) const = 0;
  // Parts count from 0. All but the last must have 5 MiB or more.
  virtual void upload_part(S3Upload& upload, std::size_t part, std::string_view bytes) const = 0;
  virtual void complete(const S3Upload& upload) const = 0;
  virtual void abort(const S3Upload& upload) const = 0;
};

}  // namespace hmr::detail
