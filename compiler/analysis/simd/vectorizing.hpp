// The options of the vectorizer, as given on the command line.
#pragma once

#include <cstdint>

namespace hmrc {

struct Vectorizing {
  enum class Mode : std::uint8_t { kAuto, kAlways, kNever };

  Mode mode = Mode::kAuto;
  bool remarks = false;
};

}  // namespace hmrc
