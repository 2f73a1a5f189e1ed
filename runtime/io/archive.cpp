#include "io/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <clocale>
#include <cstdio>
#include <exception>
#include <functional>
#include <new>
#include <utility>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

void* libarchive_symbol(const char* name) {
  static void* const library = [] {
    void* loaded = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    if (loaded == nullptr) throw Error(fmt::format("it needs libarchive: {}", dlerror()));
    return loaded;
  }();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error(fmt::format("libarchive lacks {}", name));
  return symbol;
}

// A function of libarchive's, which is looked up when it is first called.
#define HMR_LIBARCHIVE(function)                                               \
  ([] {                                                                        \
    static const auto found =                                                  \
        reinterpret_cast<decltype(&(function))>(libarchive_symbol(#function)); \
    return found;                                                              \
  }())

// libarchive converts the names of members to the thread's locale, and loses those that it cannot.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    outer_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(outer_); }

 private:
  locale_t outer_;
};

// One of libarchive's readers, fed from a stream.
class ArchiveReader {
 public:
  // `choose` enables one filter or format. `seekable` is the file that `input` reads, if it may
  // seek.
  ArchiveReader(std::unique_ptr<ByteStream> input, std::string name, std::string_view format,
                const std::function<int(archive*)>& choose, std::optional<InputFile> seekable = {})
      : input_(std::move(input)),
        seekable_(std::move(seekable)),
        name_(std::move(name)),
        format_(format) {
    try {
      handle_ = {HMR_LIBARCHIVE(archive_read_new)(), HMR_LIBARCHIVE(archive_read_free)};
      if (!handle_) throw std::bad_alloc();
      // A warning means that libarchive lacks the filter, and would run an external program for it.
      if (choose(handle()) != ARCHIVE_OK) throw Error("libarchive was built without that");
    } catch (const Error& error) {
      throw Error(fmt::format("cannot read {}, which is {}: {}", name_, format_, error.what()));
    }
    if (seekable_) HMR_LIBARCHIVE(archive_read_set_seek_callback)(handle(), on_seek);
    if (HMR_LIBARCHIVE(archive_read_open)(handle(), this, nullptr, on_read, nullptr) !=
        ARCHIVE_OK) {
      fail();
    }
  }

  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  [[nodiscard]] archive* handle() const { return handle_.get(); }

  // Returns null after the last entry. A warning concerns a name or attributes, and never data.
  archive_entry* next_entry() {
    const Utf8Locale locale;
    archive_entry* entry = nullptr;
    const int status = HMR_LIBARCHIVE(archive_read_next_header)(handle(), &entry);
    if (failure_ || (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF))
      fail();
    has_data_ = status != ARCHIVE_EOF;
    return has_data_ ? entry : nullptr;
  }

  // As ByteStream::read, for the current entry's data.
  std::size_t read(char* out, std::size_t size) {
    const la_ssize_t count = has_data_ ? HMR_LIBARCHIVE(archive_read_data)(handle(), out, size) : 0;
    if (count < 0 || failure_) fail();
    has_data_ = count != 0;
    return count;
  }

  // Some filters treat unknown bytes as the end of the file, so this checks for a remainder.
  void expect_end_of_input() {
    if (HMR_LIBARCHIVE(archive_filter_bytes)(handle(), -1) != position_ || next_block() != 0) {
      fail("it goes on after the end of its compressed stream");
    }
  }

  [[noreturn]] void fail(const char* cause = nullptr) const {
    if (failure_) std::rethrow_exception(failure_);
    if (cause == nullptr) cause = HMR_LIBARCHIVE(archive_error_string)(handle());
    throw Error(fmt::format("{} is damaged or cut short, or cannot be read as {}: {}", name_,
                            format_, cause != nullptr ? cause : "its data is not valid"));
  }

 private:
  // libarchive uses these bytes until it asks for the next.
  std::size_t next_block() {
    input_->skip(std::exchange(block_, {}).size());
    block_ = input_->peek(1);
    position_ += std::ssize(block_);
    return block_.size();
  }

  // No exception may pass through libarchive, so the callbacks keep it for `fail`.
  static la_ssize_t on_read(archive* /*handle*/, void* reader, const void** bytes) noexcept {
    auto& self = *static_cast<ArchiveReader*>(reader);
    try {
      if (self.failure_) return ARCHIVE_FATAL;
      self.next_block();
      *bytes = self.block_.data();
      return std::ssize(self.block_);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t on_seek(archive* /*handle*/, void* reader, la_int64_t to, int whence) noexcept {
    auto& self = *static_cast<ArchiveReader*>(reader);
    try {
      const InputFile& file = self.seekable_.value();  // NOLINT(bugprone-unchecked-optional-access)
      if (whence == SEEK_CUR) to += self.position_;
      if (whence == SEEK_END) to += static_cast<la_int64_t>(file.size);
      if (to < 0) return ARCHIVE_FATAL;
      self.input_ = stream_of(file, to);
      self.block_ = {};
      return self.position_ = to;
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::unique_ptr<ByteStream> input_;
  std::optional<InputFile> seekable_;
  std::string name_;
  std::string_view format_;
  std::string_view block_;
  la_int64_t position_ = 0;  // in the input, of the end of `block_`
  bool has_data_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{nullptr, nullptr};
};

class FilterDecoder final : public ByteStream {
 public:
  FilterDecoder(std::unique_ptr<ByteStream> input, const std::string& name, std::string_view format)
      : reader_(std::move(input), name, format, [&](archive* handle) {
          HMR_LIBARCHIVE(archive_read_support_format_raw)(handle);
          HMR_LIBARCHIVE(archive_read_support_format_empty)(handle);
          const std::string enable = fmt::format("archive_read_support_filter_{}", format);
          return reinterpret_cast<int (*)(archive*)>(libarchive_symbol(enable.c_str()))(handle);
        }) {
    // The input itself counts as one filter. With no other, its bytes would pass unchanged.
    if (HMR_LIBARCHIVE(archive_filter_count)(reader_.handle()) < 2) {
      reader_.fail("its header is not valid");
    }
    reader_.next_entry();
  }

 private:
  std::size_t produce(char* out, std::size_t size) override {
    const std::size_t count = reader_.read(out, size);
    if (count == 0) reader_.expect_end_of_input();
    return count;
  }

  ArchiveReader reader_;
};

class MemberStream final : public ByteStream {
 public:
  explicit MemberStream(ArchiveReader& reader) : reader_(reader) {}

 private:
  std::size_t produce(char* out, std::size_t size) override { return reader_.read(out, size); }

  ArchiveReader& reader_;
};

class MemberList final : public Archive {
 public:
  // The archive must have at least `end_mark_bytes` after its last entry.
  MemberList(std::unique_ptr<ArchiveReader> reader, int end_mark_bytes)
      : reader_(std::move(reader)), end_mark_bytes_(end_mark_bytes) {}

  std::optional<Member> next() override {
    while (archive_entry* entry = reader_->next_entry()) {
      const Utf8Locale locale;
      const auto type = HMR_LIBARCHIVE(archive_entry_filetype)(entry);
      const bool is_link =
          type == AE_IFLNK || HMR_LIBARCHIVE(archive_entry_hardlink)(entry) != nullptr;
      if (type != AE_IFREG && !is_link) continue;
      const char* path = HMR_LIBARCHIVE(archive_entry_pathname)(entry);
      return Member{path != nullptr ? path : "?", std::make_unique<MemberStream>(*reader_),
                    is_link};
    }
    const la_int64_t after_last = HMR_LIBARCHIVE(archive_filter_bytes)(reader_->handle(), 0) -
                                  HMR_LIBARCHIVE(archive_read_header_position)(reader_->handle());
    if (end_mark_bytes_ != 0 && after_last < end_mark_bytes_) {
      reader_->fail("it lacks the blocks of zeros that mark its end");
    }
    return std::nullopt;
  }

 private:
  std::unique_ptr<ArchiveReader> reader_;
  int end_mark_bytes_;
};

}  // namespace

std::unique_ptr<ByteStream> filter_decoder(std::string_view format,
                                           std::unique_ptr<ByteStream> input,
                                           const std::string& name) {
  return std::make_unique<FilterDecoder>(std::move(input), name, format);
}

std::unique_ptr<Archive> open_tar(std::unique_ptr<ByteStream> input, const std::string& name) {
  constexpr int kBlockBytes = 512;
  // Reading on to the very end also makes a decoder before this one compare its checksum.
  const auto choose = [](archive* handle) {
    HMR_LIBARCHIVE(archive_read_support_format_tar)(handle);
    return HMR_LIBARCHIVE(archive_read_set_options)(handle, "tar:read_concatenated_archives");
  };
  return std::make_unique<MemberList>(
      std::make_unique<ArchiveReader>(std::move(input), name, "tar", choose), kBlockBytes);
}

std::unique_ptr<Archive> open_zip(const InputFile& file) {
  const auto choose = [](archive* handle) {
    return HMR_LIBARCHIVE(archive_read_support_format_zip_seekable)(handle);
  };
  return std::make_unique<MemberList>(
      std::make_unique<ArchiveReader>(stream_of(file), file.name, "zip", choose, file), 0);
}

#undef HMR_LIBARCHIVE

}  // namespace hmr::detail
