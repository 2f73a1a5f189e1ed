// Checks whether writing to a path would change an input. Files are compared by device and inode,
// so a link or another form of the path cannot hide one. No input is opened, and missing ones are
// ignored.
#pragma once

#include <string>
#include <vector>

namespace hmr::detail {

struct PlannedOutput {
  std::string path;
  std::string first_part{};  // the name of a file in it, if it is a folder of parts
  bool overwrites = false;   // it removes all that the folder holds
};

// Throws if `output` is among the files that `inputs` stand for, or would be once it is written.
void refuse_overlap(const PlannedOutput& output, const std::vector<std::string>& inputs);

// Whether one output would replace the other, or lie within it. Devices and pipes can be shared.
bool outputs_collide(const std::string& one, const std::string& other);

}  // namespace hmr::detail
