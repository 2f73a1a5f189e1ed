#include "exchange/segment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <string>

#include "base/fault.hpp"
#include "base/random_word.hpp"

namespace hmr::detail {
namespace {

std::string segment_label(BlockStoreId name) { return fmt::format("hmr-{:016x}", name[0]); }

std::string link_target(const std::string& path) {
  std::array<char, 64> target{};  // longer than any segment's name
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) throw_system_error("cannot read", path);
  return {target.data(), static_cast<std::size_t>(size)};
}

// The limit applies to a memfd too, and a write beyond it kills the process.
std::uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

}  // namespace

Segment::Segment()
    : name_{random_word()},
      file_(memfd_create(segment_label(name_).c_str(), MFD_CLOEXEC), "a segment", "cannot make"),
      most_bytes_(file_size_limit()) {
  if (fchmod(file_.descriptor(), S_IRUSR | S_IWUSR) != 0) {
    throw_system_error("cannot protect", "a segment");
  }
  // Not getpid(), since /proc may be that of an outer PID namespace.
  name_[1] = std::stoull(link_target("/proc/self")) << 32 | file_.descriptor();
}

void Segment::write_at(std::uint64_t offset, std::string_view bytes) const {
  if (offset + bytes.size() > most_bytes_) {
    throw Error(fmt::format("a segment would pass the file size limit (ulimit -f) of {} bytes",
                            most_bytes_));
  }
  file_.write_at(offset, bytes);
}

Buffer Segment::map(BlockStoreId name) {
  const std::string path = fmt::format("/proc/{}/fd/{}", name[1] >> 32, name[1] & UINT32_MAX);
  // In another container the path names some other file, which must not even be opened.
  if (!link_target(path).starts_with("/memfd:" + segment_label(name))) {
    throw Error(path + " belongs to another process");
  }
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot open");
  const std::size_t size = file.size();
  if (size == 0) return {};
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (start == MAP_FAILED) throw_system_error("cannot map", path);
  const auto unmap = [size](std::byte* bytes) { munmap(bytes, size); };
  return Buffer::on_host({static_cast<std::byte*>(start), unmap}, size);
}

}  // namespace hmr::detail
