// The plan nodes of the sources that read no files. Those of the formats are in their folders.
#include <memory>
#include <utility>

#include <hmr/runtime/source.hpp>

#include "plan/argument_digest.hpp"
#include "plan/node.hpp"
#include "source/custom_source.hpp"
#include "source/integer_source.hpp"

namespace hmr::detail {

NodePtr range_node(const EnginePtr& engine, std::int64_t begin, std::int64_t end) {
  const auto open = [=](const TaskRunner& /*runner*/, const Predicate& /*wanted*/) {
    return std::make_shared<IntegerSource>(begin, end);
  };
  return source_node(engine, {},
                     {"range", "the bounds of a range", digest_of_all(begin, end), open});
}

NodePtr custom_node(const EnginePtr& engine, CustomReader reader) {
  const Schema schema = reader.schema;
  const auto open = [reader = std::move(reader)](const TaskRunner& runner,
                                                 const Predicate& /*wanted*/) {
    return open_custom_source(runner.channel(), reader);
  };
  return source_node(engine, schema,
                     {"read", "the records of the source given to read", schema_hash(schema), open,
                      nullptr, true});
}

}  // namespace hmr::detail
