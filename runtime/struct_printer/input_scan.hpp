// Reads files with the runtime's readers on one thread, without a job around them.
#pragma once

#include <functional>
#include <string>

#include "data/batch.hpp"
#include "io/input_file.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

InputFile first_file(const std::string& path);

// The start of the first file's text, after any decompression, as a file of its own.
InputFile head_of_input(const std::string& path);

// `node` is that of a reader.
void for_each_batch(const NodePtr& node, const std::function<void(const Batch&)>& visit);

}  // namespace hmr::detail
