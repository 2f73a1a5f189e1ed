// From the paths that a user gives to the files that are read.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "store/file.hpp"

namespace hmr::detail {

struct InputFile {
  std::string name;
  std::uint64_t size = 0;
  // A pipe can be read once, and by rank 0 alone. It is copied into a file that has no name.
  bool is_spooled = false;
  std::shared_ptr<const File> spool{};

  auto fields() { return std::tie(name, size, is_spooled); }

  // Throws if the file is not as it was listed.
  [[nodiscard]] std::shared_ptr<const File> open() const;
  // Its first `bytes`, or all of it.
  [[nodiscard]] std::string head(std::size_t bytes) const;
};

// For rank 0. Paths keep their order; the files of a folder or a glob are in bytewise order.
// A folder is read with its subfolders, without the names that start with a dot.
std::vector<InputFile> list_input_files(const std::vector<std::string>& paths);

}  // namespace hmr::detail
