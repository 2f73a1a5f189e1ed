#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "base/checksum.hpp"
#include "base/random_word.hpp"
#include "exchange/block_store.hpp"
#include "io/local/local_staged_file.hpp"

namespace hmr::detail {
namespace {

class FileBlockStore final : public BlockStore {
 public:
  FileBlockStore(int rank, std::string folder)
      : rank_(rank),
        folder_(std::move(folder)),
        name_{random_word(), static_cast<std::uint64_t>(rank)} {}
  ~FileBlockStore() override {
    if (is_named_) unlink(path_of(name_).c_str());
  }

  BlockHandle put(const Buffer& bytes) override try {
    const std::uint64_t checksum = checksum_of(bytes.text());
    const std::scoped_lock lock(mutex_);
    if (!file_) file_ = std::make_unique<LocalStagedFile>(path_of(name_), S_IRUSR | S_IWUSR);
    file_->write(bytes.text());
    return {name_, std::exchange(end_, end_ + bytes.size()), bytes.size(), checksum};
  } catch (const Error& error) {
    throw naming_rank(error);
  }

  // Another host is sure to see a file's content only once it has been closed.
  void seal() override try {
    if (!file_) return;
    file_->commit_without_sync();
    is_named_ = true;
  } catch (const Error& error) {
    throw naming_rank(error);
  }

  [[nodiscard]] std::vector<Buffer> fetch(int /*sender*/,
                                          std::span<const BlockHandle> handles) const override try {
    const std::string path = path_of(handles.front().block_store);
    const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot read");
    std::vector<Buffer> blocks;
    for (const BlockHandle& handle : handles) {
      const Buffer& bytes = blocks.emplace_back(handle.size);
      file.read_at(handle.offset, bytes.data(), bytes.size());
      if (checksum_of(bytes.text()) != handle.checksum) {
        throw Error(fmt::format("{} is damaged: the {} bytes from {} on are not what was written",
                                path, handle.size, handle.offset));
      }
    }
    return blocks;
  } catch (const Error& error) {
    throw naming_rank(error);
  }

 private:
  [[nodiscard]] std::string path_of(BlockStoreId name) const {
    return fmt::format("{}/hmr-{:016x}-rank{}.parcels", folder_, name[0], name[1]);
  }

  [[nodiscard]] Error naming_rank(const Error& error) const {
    return Error(fmt::format("the file channel failed on rank {}: {}", rank_, error.what()));
  }

  int rank_;
  std::string folder_;
  BlockStoreId name_;  // a random word, and the rank
  TempPath temp_path_{path_of(name_)};
  bool is_named_ = false;

  std::mutex mutex_;
  std::unique_ptr<LocalStagedFile> file_;
  std::uint64_t end_ = 0;
};

}  // namespace

std::unique_ptr<BlockStore> make_file_block_store(int rank, std::string folder) {
  return std::make_unique<FileBlockStore>(rank, std::move(folder));
}

}  // namespace hmr::detail
