// Parses the kernels that a PTX file declares, as far as a launch needs them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hmrc {

struct PtxParameter {
  std::string type;  // as ".u64" or ".b8[16]"
  std::size_t bytes;
};

struct PtxEntry {
  std::string name;
  std::vector<PtxParameter> parameters{};
};

std::vector<PtxEntry> ptx_entries(std::string_view text);

}  // namespace hmrc
