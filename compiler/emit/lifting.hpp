// The text that goes around a lambda to turn its captures into parameters. dsl/core/lift.hpp shows
// it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

enum class Side : std::uint8_t { kHost, kDevice };

// The type from which both sides compute the keys of the lambda's stages.
std::string site_type(const Lambda& lambda, Side side);

// Statements, of which the last holds the lambda's text from after its introducer, and lacks its
// semicolon.
struct Lifting {
  std::string before;
  std::string after;
  std::vector<std::string> parameters;  // for the captures
  std::string constants;                // the statements that stand for the constant ones
};

Lifting lifting(const Lambda& lambda, Side side);

}  // namespace hmrc
