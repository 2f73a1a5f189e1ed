// Makes the plan node of a format's reader.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <hmr/runtime/formats.hpp>

#include "formats/field_origins.hpp"
#include "formats/fields.hpp"
#include "plan/argument_digest.hpp"
#include "plan/node.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

// A type may contain itself, so one that has been seen before is digested as its index in `seen`.
inline void add_value_type(ArgumentDigest& digest, const ValueType& type,
                           std::vector<const ValueType*>& seen) {
  const auto number = std::ranges::find(seen, &type) - seen.begin();
  digest.add_all(number);
  if (number != std::ssize(seen)) return;
  seen.push_back(&type);
  const auto& [column, period, clock] = type.scalar;
  digest.add_all(type.kind, column, period.num, period.den, clock, type.length, type.members.size(),
                 type.is_set);
  for (const ValueType::Member& member : type.members) {
    digest.add_all(member.name);
    add_value_type(digest, member.type(), seen);
  }
}

template <>
inline void add_members(ArgumentDigest& digest, const Field& field) {
  const auto& [name, type, column, flags, flag_names, value] = field;
  digest.add_all(name, type, column, flags, flag_names, field.period().num, field.period().den);
  if (std::vector<const ValueType*> seen; field.is_nested()) add_value_type(digest, value, seen);
}

// `open(scan, wanted)` lists the files for one action.
template <class Open>
NodePtr node_of_files(const EnginePtr& engine, const std::string& name, InputPaths input,
                      Schema schema, std::uint64_t digest, const Open& open) {
  for (const std::string& path : input.paths) refuse_credentials(path);
  refuse_credentials(input.bad_row_log);
  const auto files = std::make_shared<InputPaths>(std::move(input));
  const auto open_files = [=](const TaskRunner& runner, const Predicate& wanted) {
    return open(FileScan{runner, *files, schema}, wanted);
  };
  return source_node(engine, schema, {name, "the paths of " + name, digest, open_files, files});
}

// Each action constructs a `Source(FileScan, arguments...)`, which lists the files again. `name` is
// the method that the user has called. Raw lines have an empty schema.
template <class Source, class... Arguments>
NodePtr file_node(const EnginePtr& engine, const std::string& name, InputPaths input, Schema schema,
                  const Arguments&... arguments) {
  const std::uint64_t digest = schema.size == 0 ? digest_of_all(input.paths, arguments...)
                                                : digest_of_all(input.paths, schema, arguments...);
  return node_of_files(engine, name, std::move(input), schema, digest,
                       [=](const FileScan& scan, const Predicate& /*wanted*/) {
                         return std::make_shared<Source>(scan, arguments...);
                       });
}

// The same for a reader of fields, which partition folders can fill. It opens only the files that a
// filter on those admits. Its Source's layout has `origins`.
template <class Source, class... Arguments>
NodePtr fields_node(const EnginePtr& engine, const std::string& name, InputPaths input,
                    Schema schema, const std::vector<Field>& fields,
                    const Arguments&... arguments) {
  const std::uint64_t digest = digest_of_all(input.paths, schema, fields, arguments...);
  return node_of_files(
      engine, name, std::move(input), schema, digest,
      [=](const FileScan& scan, const Predicate& wanted) {
        const FileScan narrowed{scan.runner, scan.input, schema, folder_filter(wanted, fields)};
        auto source = std::make_shared<Source>(narrowed, fields, arguments...);
        const MissingFields missing(source->parts());
        // A file that the filter has left out may have the field.
        if (!missing.is_empty())
          (narrowed.admits ? MissingFields(Source(scan, fields, arguments...).parts()) : missing)
              .require_none();
        return source;
      });
}

}  // namespace hmr::detail
