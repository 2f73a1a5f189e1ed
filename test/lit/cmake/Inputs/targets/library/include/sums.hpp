#pragma once

#include <hmr/hmr.hpp>

long from_archive(const hmr::Context& cx);
__attribute__((visibility("default"))) long from_shared(const hmr::Context& cx);
