// The example file system of docs/extending.md.
#include "io/file_system.hpp"

#include <map>
#include <mutex>
#include <set>

#include "base/checksum.hpp"
#include "base/random_word.hpp"
#include "formats/reading.hpp"

namespace hmr::detail {
namespace {

// Keeps files in this process's memory. A folder exists as long as it holds a file.
class MemoryFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) override {
    if (!list(path).empty()) return FileStatus{FileStatus::kFolder, 0, {checksum_of(path)}};
    const std::scoped_lock lock(mutex_);
    return files_.contains(path) ? std::optional(files_[path]->status()) : std::nullopt;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const std::string prefix = resolve(folder) + '/';
    const std::scoped_lock lock(mutex_);
    std::set<std::string> names;
    for (const auto& [path, file] : files_) {
      if (!path.starts_with(prefix)) continue;
      names.insert(path.substr(prefix.size(), path.find('/', prefix.size()) - prefix.size()));
    }
    std::vector<FolderEntry> entries;
    entries.reserve(names.size());
    for (const std::string& name : names) entries.push_back({name});
    return entries;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    if (!files_.contains(path)) throw Error("cannot read " + path + ": it is not there");
    return files_[path];
  }

  std::unique_ptr<StagedFile> create(const std::string& path) override {
    return std::make_unique<Upload>(*this, path);
  }

 private:
  struct Blob final : ReadableFile {
    void read_at(std::uint64_t offset, void* out, std::size_t size) const override {
      bytes.copy(static_cast<char*>(out), size, offset);
    }
    [[nodiscard]] FileStatus status() const override {
      return {FileStatus::kFile, bytes.size(), {id}};
    }

    std::string bytes;
    std::uint64_t id = random_word();
  };

  struct Upload final : StagedFile {
    Upload(MemoryFileSystem& owner, std::string path) : owner(owner), path(std::move(path)) {}
    void write(std::string_view bytes) override { blob->bytes += bytes; }
    void commit() override {
      const std::scoped_lock lock(owner.mutex_);
      owner.files_[path] = blob;
    }

    MemoryFileSystem& owner;
    std::string path;
    std::shared_ptr<Blob> blob = std::make_shared<Blob>();
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Blob>> files_;
};

using test::error_of;
using testing::HasSubstr;

// The ranks are threads here, so they share the memory.
void with_memory_files(const std::function<void(const Context&)>& body) {
  register_file_system("mem", std::make_shared<MemoryFileSystem>());
  test::on_cluster_of(3, {{.threads = 2, .split_bytes = 100}}, body);
}

TEST(ANewFileSystem, ServesFoldersGlobsAndCompression) {
  with_memory_files([](const Context& cx) {
    cx.range(0, 1000).write_csv("mem://bucket/in/a.csv");
    cx.range(1000, 2000).write_csv("mem://bucket/in/deep/b.csv.gz");
    EXPECT_EQ(cx.read_csv<long>("mem://bucket/in").sum(), 1'999'000);
    EXPECT_EQ(cx.read_csv<long>("mem://bucket/*/{a,deep/b}.csv*").sum(), 1'999'000);
    EXPECT_EQ(cx.read_lines("mem://bucket/in/*.csv").count(), 1000);
  });
}

TEST(ANewFileSystem, ServesParquet) {
  if (!test::kHasFormats) GTEST_SKIP() << "HMR is built without Parquet";
  with_memory_files([](const Context& cx) {
    cx.range(0, 1000).write_parquet("mem://bucket/numbers");
    EXPECT_EQ(cx.read_parquet<long>("mem://bucket/numbers").sum(), 499'500);
  });
}

TEST(ANewFileSystem, RefusesWhatWouldLoseDataOrCannotWork) {
  with_memory_files([](const Context& cx) {
    cx.range(0, 3).write_lines("mem://bucket/in/a");
    const auto lines = cx.read_lines("mem://bucket/in");
    const auto error_writing = [&](const char* path) {
      return error_of([&] { lines.write_lines(path); });
    };
    EXPECT_THAT(error_writing("mem://bucket/in/a"), HasSubstr("it is the input"));
    EXPECT_THAT(error_writing("mem://bucket/in/b"), HasSubstr("a part of the input"));
    EXPECT_THAT(error_writing("mem://bucket/parts/"), HasSubstr("takes only single files"));
    EXPECT_THAT(error_writing("other://bucket/a"), HasSubstr("no file system for other://"));
    EXPECT_THAT(error_of([&] { cx.range(0, 3).write_npy("mem://bucket/array"); }),
                HasSubstr("write_npy needs"));
    EXPECT_THAT(error_of([&] { cx.read_lines("mem://bucket/array").count(); }),
                HasSubstr("cannot read mem://bucket/array"));
  });
}

}  // namespace
}  // namespace hmr::detail
