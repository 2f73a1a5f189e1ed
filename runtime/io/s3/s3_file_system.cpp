#include "io/s3/s3_file_system.hpp"

#include <utility>

#include "base/checksum.hpp"
#include "io/s3/s3_output.hpp"
#include "io/s3/s3_request.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kCannotRead = "cannot read";
constexpr std::uint64_t kS3Device = UINT64_MAX;

std::int64_t version_of_etag(const std::string& etag) {
  return static_cast<std::int64_t>(checksum_of(etag));
}

FileStatus status_of_object(const std::string& bucket, const S3Object& object) {
  return {FileStatus::kFile,
          object.size,
          {checksum_of(bucket + "/" + object.key), 0, version_of_etag(object.etag)},
          kS3Device};
}

FileStatus status_of_prefix(const S3Path& prefix) {
  return {FileStatus::kFolder, 0, {checksum_of(prefix.bucket + "/" + prefix.key)}, kS3Device};
}

// Each read is one request for a range, whose answer shows whether the object is still the same.
class S3File final : public ReadableFile {
 public:
  S3File(std::string url, const FileStatus& status) : url_(std::move(url)), status_(status) {}

  void read_at(std::uint64_t offset, void* out, std::size_t size) const override {
    if (size == 0) return;
    const std::optional<std::string> etag =
        request_s3(kCannotRead, url_, [&](const S3Client& client) {
          return client.get(s3_path_of(url_), offset, {static_cast<char*>(out), size});
        });
    if (!etag || version_of_etag(*etag) != status_.version.changed) throw_changed(url_);
  }

  [[nodiscard]] FileStatus status() const override { return status_; }

 private:
  std::string url_;
  FileStatus status_;
};

class S3FileSystem final : public FileSystem {
 public:
  // Some servers have an empty object for each folder.
  std::optional<FileStatus> status(const std::string& url) override {
    const S3Path path = checked_path(url);
    return request_s3(kCannotRead, url, [&](const S3Client& client) -> std::optional<FileStatus> {
      const bool may_be_object = !path.key.empty() && !path.key.ends_with('/');
      const std::optional<S3Object> object = may_be_object ? client.head(path) : std::nullopt;
      if (!object || object->size == 0) {
        const S3Path prefix = s3_prefix_of(url);
        const S3Listing first = client.list(prefix, S3Client::kFirstEntry);
        if (prefix.key.empty() || !first.objects.empty() || !first.prefixes.empty())
          return status_of_prefix(prefix);
      }
      return object ? std::optional(status_of_object(path.bucket, *object)) : std::nullopt;
    });
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const S3Path prefix = s3_prefix_of(folder);
    const S3Listing listing = request_s3(kCannotRead, folder, [&](const S3Client& client) {
      return client.list(prefix, S3Client::kOneLevel);
    });
    std::vector<FolderEntry> entries;
    for (const S3Object& object : listing.objects) {
      std::string name = object.key.substr(prefix.key.size());
      if (name == kIncompleteMarker) {
        throw Error(
            fmt::format("cannot read {}: a job is committing it, or was killed while it did; write "
                        "it again with the option `overwrite`",
                        folder));
      }
      // The console and Hadoop mark a folder with an empty object.
      if (name.empty() || name.ends_with("_$folder$")) continue;
      entries.push_back({std::move(name), status_of_object(prefix.bucket, object)});
    }
    for (const std::string& key : listing.prefixes) {
      std::string name = key.substr(prefix.key.size(), key.size() - prefix.key.size() - 1);
      if (name.empty())
        throw Error(fmt::format("cannot read {}: a key in it has two slashes in a row", folder));
      entries.push_back({std::move(name), status_of_prefix({prefix.bucket, key})});
    }
    return entries;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& url) override {
    const std::optional<FileStatus> found = status(url);
    if (!found || found->kind != FileStatus::kFile)
      throw Error(fmt::format("cannot read {}: there is no such object", url));
    return reopen(url, *found);
  }

  std::shared_ptr<const ReadableFile> reopen(const std::string& url,
                                             const FileStatus& listed) override {
    return std::make_shared<S3File>(url, listed);
  }

  std::unique_ptr<StagedFile> create(const std::string& url) override {
    const S3Path path = checked_path(url);
    if (path.key.empty() || path.key.ends_with('/'))
      throw Error(fmt::format("cannot write {}: it is a folder", url));
    return create_s3_file(url);
  }

  std::unique_ptr<StagedFolder> create_folder(const std::string& url, bool overwrites) override {
    if (overwrites && checked_path(url).key.empty()) {
      throw Error(fmt::format(
          "cannot write {}: a whole bucket is never overwritten; name a folder in it", url));
    }
    return create_s3_folder(url, overwrites);
  }

  std::unique_ptr<StagedFolder> join_folder(const std::string& url,
                                            const std::string& token) override {
    return join_s3_folder(url, token);
  }

 private:
  static S3Path checked_path(const std::string& url) {
    refuse_credentials(url);
    S3Path path = s3_path_of(url);
    if (path.bucket.empty())
      throw Error(fmt::format(
          "cannot use {}: a path on S3 is s3://bucket/key, with no wildcard in the bucket", url));
    return path;
  }
};

}  // namespace

std::shared_ptr<FileSystem> make_s3_file_system() { return std::make_shared<S3FileSystem>(); }

}  // namespace hmr::detail
