// Makes the plan node of a format's reader.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <hmr/runtime/formats.hpp>

#include "formats/fields.hpp"
#include "plan/argument_digest.hpp"
#include "plan/node.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

template <>
inline void add_members(ArgumentDigest& digest, const Field& field) {
  const auto& [name, type, column, flags, flag_names, period] = field;
  const auto& [num, den] = period;
  digest.add_all(name, type, column, flags, flag_names, num, den);
}

// Each action constructs a `Source(FileScan, arguments...)`, which lists the files again. `name` is
// the method that the user has called. Raw lines have an empty schema.
template <class Source, class... Arguments>
NodePtr file_node(const EnginePtr& engine, const std::string& name, InputPaths input, Schema schema,
                  const Arguments&... arguments) {
  const std::uint64_t digest = schema.size == 0 ? digest_of_all(input.paths, arguments...)
                                                : digest_of_all(input.paths, schema, arguments...);
  const auto files = std::make_shared<InputPaths>(std::move(input));
  const auto open = [=](const TaskRunner& runner) {
    return std::make_shared<Source>(FileScan{runner, *files, schema}, arguments...);
  };
  return source_node(engine, schema, {name, "the paths of " + name, digest, open, files});
}

}  // namespace hmr::detail
