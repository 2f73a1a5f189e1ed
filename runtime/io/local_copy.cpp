#include "io/local_copy.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/fault.hpp"
#include "base/random_word.hpp"
#include "io/file.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {
namespace {

template <class Create>
void copy_files(const std::string& folder, const Create& create) {
  for (const InputFile& file : list_input_files({folder})) {
    const std::unique_ptr<StagedFile> to = create(file.name.substr(file.name.rfind('/') + 1));
    copy_bytes(file, *to);
    to->commit();
  }
}

}  // namespace

void copy_bytes(const InputFile& from, WritableFile& to) {
  from.for_each_chunk(0, from.size, std::size_t{8} << 20,
                      [&](std::string_view chunk) { to.write(chunk); });
}

LocalCopy::LocalCopy()
    : parent_(fmt::format("{}/hmr-{:016x}", temporary_folder(), random_word())),
      temp_path_(parent_) {
  if (mkdir(parent_.c_str(), S_IRWXU) != 0) throw_system_error("cannot write", parent_);
}

LocalCopy::~LocalCopy() {
  std::error_code ignored;
  std::filesystem::remove_all(parent_, ignored);
}

std::string LocalCopy::download(const std::string& remote) const {
  if (mkdir(path().c_str(), S_IRWXU) != 0) throw_system_error("cannot write", path());
  copy_files(remote, [&](const std::string& name) {
    return file_system_of(path()).create(path() + "/" + name);
  });
  const bool is_file = try_status(remote).value_or(FileStatus()).kind == FileStatus::kFile;
  return is_file ? path() + "/" + remote.substr(remote.rfind('/') + 1) : path();
}

void LocalCopy::upload(StagedFolder& folder) const {
  copy_files(path(), [&](const std::string& name) { return folder.create(name); });
}

}  // namespace hmr::detail
