// An output on any file system. It is complete or absent, and is compressed if its name ends with
// .gz or .zst.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/compression.hpp"
#include "io/file_system.hpp"

namespace hmr::detail {

class OutputFile {
 public:
  explicit OutputFile(const std::string& path)
      : compression_(compression_of_output(path)), file_(file_system_of(path).create(path)) {}

  void write(std::string_view bytes) {
    is_empty_ = false;
    file_->write(compression_ == Compression::kNone ? bytes
                                                    : compressed(compression_, bytes).text());
  }

  // For a writer that does its own compression.
  StagedFile& file() {
    is_empty_ = false;
    return *file_;
  }

  void commit() {
    if (is_empty_) write({});  // a compressed file must have a member
    file_->commit();
  }

 private:
  Compression compression_;
  std::unique_ptr<StagedFile> file_;
  bool is_empty_ = true;
};

}  // namespace hmr::detail
