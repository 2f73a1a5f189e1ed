// Finds the GPUs, and which of them this program can use, without making a context on any.
#pragma once

#include <string>

#include "gpu/driver.hpp"

namespace hmr::detail {

// These implement Driver::survey and Driver::survey_key.
GpuSurvey survey_cuda();
std::string cuda_survey_key();

}  // namespace hmr::detail
