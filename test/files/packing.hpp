// Makes compressed files and archives with libarchive's writers.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "formats/reading.hpp"

namespace hmr::test {

using testing::ElementsAre;
using Members = std::vector<std::pair<std::string, std::string>>;  // paths and their contents

// `format` and `filter` are libarchive's names. A content that starts with -> makes a link.
inline std::string archived(const char* format, const Members& members,
                            const char* filter = nullptr) {
  std::string bytes;
  const auto append = [](archive* /*writer*/, void* out, const void* data, std::size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive* writer = archive_write_new();
  EXPECT_EQ(archive_write_set_format_by_name(writer, format), ARCHIVE_OK);
  if (filter != nullptr) {
    EXPECT_EQ(archive_write_add_filter_by_name(writer, filter), ARCHIVE_OK);
    archive_write_set_filter_option(writer, filter, "compression-level", "1");
  }
  archive_write_set_bytes_per_block(writer, 0);
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [path, content] : members) {
    archive_entry* entry = archive_entry_new();
    const bool is_link = content.starts_with("->");
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, is_link               ? AE_IFLNK
                                      : path.ends_with('/') ? AE_IFDIR
                                                            : AE_IFREG);
    archive_entry_set_size(entry, is_link ? 0 : std::ssize(content));
    if (is_link) archive_entry_set_symlink(entry, content.c_str() + 2);
    archive_write_header(writer, entry);
    if (!is_link) archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

inline std::string packed_by(const char* filter, const std::string& text) {
  return archived("raw", {{"text", text}}, filter);
}

// What libarchive reads from a file, which must be compressed by `filter`.
inline std::string unpacked_by(const char* filter, const std::string& path) {
  archive* reader = archive_read_new();
  archive_read_support_filter_all(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  std::string text;
  EXPECT_EQ(archive_read_open_filename(reader, path.c_str(), 4096), ARCHIVE_OK);
  EXPECT_STREQ(archive_filter_name(reader, 0), filter);
  if (archive_entry* entry = nullptr; archive_read_next_header(reader, &entry) == ARCHIVE_OK) {
    std::string piece(4096, '\0');
    for (la_ssize_t size = 0; (size = archive_read_data(reader, piece.data(), piece.size())) > 0;) {
      text.append(piece, 0, size);
    }
  }
  archive_read_free(reader);
  return text;
}

// The numbers from 0 up to `end`, one on each line.
inline std::string numbered_lines(long end) {
  std::string text;
  for (long i = 0; i < end; ++i) text += std::to_string(i) + '\n';
  return text;
}

inline std::vector<std::string> lines_in(const Context& cx, const std::string& path) {
  return to_strings(cx.read_lines(path).collect());
}

}  // namespace hmr::test
