#include "io/s3/s3_output.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/random_word.hpp"
#include "io/attempt_note.hpp"
#include "io/s3/s3_request.hpp"

namespace hmr::detail {
namespace {

template <class Request>
auto write_s3(const std::string& url, const Request& request) {
  return request_s3("cannot write", url, request);
}

// Ignores errors, for a destructor whose job has already failed. Whatever is left behind is an
// invisible upload, or lies in a folder that is marked as incomplete.
template <class Request>
void try_s3(const std::string& url, const Request& request) noexcept try {
  write_s3(url, request);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
}

// An upload that is aborted unless it has been completed.
class PendingUpload {
 public:
  explicit PendingUpload(std::string url)
      : url_(std::move(url)), upload_(write_s3(url_, [&](const S3Client& client) {
          return client.begin_upload(s3_path_of(url_));
        })) {}
  PendingUpload(const PendingUpload&) = delete;
  PendingUpload& operator=(const PendingUpload&) = delete;
  ~PendingUpload() {
    if (!is_complete_) try_s3(url_, [&](const S3Client& client) { client.abort(upload_); });
  }

  [[nodiscard]] const std::string& key() const { return upload_.path.key; }

  void send(std::size_t part, std::string_view bytes) {
    write_s3(url_, [&](const S3Client& client) { client.upload_part(upload_, part, bytes); });
  }

  void complete() {
    write_s3(url_, [&](const S3Client& client) { client.complete(upload_); });
    is_complete_ = true;
  }

 private:
  std::string url_;
  S3Upload upload_;
  bool is_complete_ = false;
};

// The first part is sent last, so that a format can still change its header.
class S3OutputFile final : public StagedFile {
 public:
  using Finish = std::function<void(std::unique_ptr<PendingUpload>)>;

  S3OutputFile(const std::string& url, Finish finish)
      : upload_(std::make_unique<PendingUpload>(url)), finish_(std::move(finish)) {}

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      // S3 allows 10,000 parts, and these add up to its largest object.
      const std::size_t most = kFirstPartBytes << part_ / 1000;
      std::string& open = part_ == 0 ? first_ : later_;
      const std::string_view some = bytes.substr(0, most - open.size());
      open += some;
      bytes.remove_prefix(some.size());
      if (open.size() < most) return;
      if (part_ != 0) upload_->send(part_, later_);
      later_.clear();
      ++part_;
    }
  }

  [[nodiscard]] bool is_seekable() const override { return true; }
  void write_at(std::uint64_t offset, std::string_view bytes) override {
    check(offset + bytes.size() <= first_.size(), "only a header is written again");
    std::ranges::copy(bytes, first_.data() + offset);
  }

  void commit() override {
    if (!later_.empty()) upload_->send(part_, later_);
    upload_->send(0, first_);
    finish_(std::move(upload_));
  }

 private:
  static constexpr std::size_t kFirstPartBytes = std::size_t{5} << 20;  // the least that S3 takes

  std::unique_ptr<PendingUpload> upload_;
  Finish finish_;
  std::string first_;
  std::string later_;
  std::size_t part_ = 0;
};

// What every rank does in a folder.
class S3Folder : public StagedFolder {
 public:
  S3Folder(const std::string& url, std::string token)
      : url_(url.substr(0, url.find_last_not_of('/') + 1) + "/"), token_(std::move(token)) {}

  [[nodiscard]] std::string token() const override { return token_; }
  [[nodiscard]] std::string part_suffix() const override { return "-" + token_; }

  std::unique_ptr<StagedFile> create(const std::string& name) override {
    return std::make_unique<S3OutputFile>(url_ + name,
                                          [this](std::unique_ptr<PendingUpload> upload) {
                                            const std::scoped_lock lock(mutex_);
                                            uploads_.push_back(std::move(upload));
                                          });
  }

  void commit_files(const ParallelFor& in_parallel) override {
    in_parallel(uploads_.size(), [&](std::size_t i) { uploads_[i]->complete(); });
  }

 protected:
  [[nodiscard]] const std::string& url() const { return url_; }

  // Only rank 0 writes files whose names lack the suffix.
  [[nodiscard]] bool is_new(const std::string& key) const {
    return key.find(token_) != std::string::npos ||
           std::ranges::any_of(uploads_, [&](const auto& upload) { return upload->key() == key; });
  }

 private:
  std::string url_;
  std::string token_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<PendingUpload>> uploads_;
};

// On rank 0 it also looks after the marker and the older objects.
class OwnedS3Folder final : public S3Folder {
 public:
  OwnedS3Folder(const std::string& path, bool overwrites)
      : S3Folder(path, fmt::format("{:016x}", random_word())),
        prefix_(s3_prefix_of(path)),
        overwrites_(overwrites) {
    write_s3(url(), [&](const S3Client& client) { std::ignore = replaceable_objects(client); });
  }
  OwnedS3Folder(const OwnedS3Folder&) = delete;
  OwnedS3Folder& operator=(const OwnedS3Folder&) = delete;
  ~OwnedS3Folder() override {
    if (!can_undo_) return;
    try_s3(url(), [&](const S3Client& client) {
      std::vector<std::string> keys;
      for (const S3Object& object : objects(client)) {
        if (!is_older(object.key) && is_new(object.key)) keys.push_back(object.key);
      }
      client.remove(prefix_.bucket, keys);
      if (!is_older(within(kIncompleteMarker).key)) remove_marker(client);
    });
  }

  void begin_commit() override {
    write_s3(url(), [&](const S3Client& client) {
      for (const S3Object& object : replaceable_objects(client)) older_.push_back(object.key);
      std::ranges::sort(older_);
      can_undo_ = true;
      client.put(within(kIncompleteMarker), "");
    });
  }

  void end_commit() override {
    can_undo_ = false;
    std::erase_if(older_, [&](const std::string& key) {
      return key == within(kIncompleteMarker).key || rewrites(key);
    });
    write_s3(url(), [&](const S3Client& client) {
      client.remove(prefix_.bucket, older_);
      const std::string note = attempt_note([&] { return digest_of(objects(client)); });
      if (!note.empty()) client.put(within(kAttemptFile), note);
      remove_marker(client);
    });
  }

 private:
  [[nodiscard]] S3Path within(const char* name) const {
    return {prefix_.bucket, prefix_.key + name};
  }
  [[nodiscard]] bool is_older(const std::string& key) const {
    return std::ranges::binary_search(older_, key);
  }

  // Whether a new file has taken the name of an older one. Only one that is not a part can.
  [[nodiscard]] bool rewrites(const std::string& key) const {
    return key.find('/', prefix_.key.size()) == std::string::npos && is_new(key);
  }

  void remove_marker(const S3Client& client) const {
    client.remove(prefix_.bucket, std::array{within(kIncompleteMarker).key});
  }

  // Without the empty objects that stand for folders.
  [[nodiscard]] std::vector<S3Object> objects(const S3Client& client) const {
    std::vector<S3Object> all = client.list(prefix_, S3Client::kAllLevels).objects;
    std::erase_if(all, [](const S3Object& object) { return object.key.ends_with('/'); });
    return all;
  }

  [[nodiscard]] std::uint64_t digest_of(const std::vector<S3Object>& all) const {
    std::uint64_t sum = 0;
    for (const S3Object& object : all) {
      if (object.key != within(kIncompleteMarker).key)
        sum += digest_of_entry(object.key.substr(prefix_.key.size()), object.size);
    }
    return sum;
  }

  // Throws if the folder has objects that must stay.
  [[nodiscard]] std::vector<S3Object> replaceable_objects(const S3Client& client) const {
    std::vector<S3Object> all = objects(client);
    if (all.empty() || overwrites_) return all;
    const auto found = std::ranges::find(all, within(kAttemptFile).key, &S3Object::key);
    std::string note(found != all.end() ? found->size : 0, '\0');
    if (!note.empty() && client.get(within(kAttemptFile), 0, note) &&
        is_note_of_earlier_attempt(note, [&] { return digest_of(all); }))
      return all;
    throw Error(
        fmt::format("cannot write {}: it is there already, and is no empty folder; remove it "
                    "first, or set the option `overwrite`",
                    url()));
  }

  S3Path prefix_;
  bool overwrites_;
  std::vector<std::string> older_;
  bool can_undo_ = false;
};

}  // namespace

std::unique_ptr<StagedFile> create_s3_file(const std::string& url) {
  return std::make_unique<S3OutputFile>(
      url, [](const std::unique_ptr<PendingUpload>& upload) { upload->complete(); });
}

std::unique_ptr<StagedFolder> create_s3_folder(const std::string& url, bool overwrites) {
  return std::make_unique<OwnedS3Folder>(url, overwrites);
}

std::unique_ptr<StagedFolder> join_s3_folder(const std::string& url, const std::string& token) {
  return std::make_unique<S3Folder>(url, token);
}

}  // namespace hmr::detail
