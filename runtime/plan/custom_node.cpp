// The node of a program's own source.
#include <memory>
#include <utility>

#include <hmr/runtime/source.hpp>

#include "plan/node.hpp"
#include "source/custom_source.hpp"

namespace hmr::detail {

NodePtr custom_node(const EnginePtr& engine, CustomReader reader) {
  const Schema schema = reader.schema;
  const auto open = [reader = std::move(reader)](const TaskRunner& all) {
    return std::make_shared<CustomSource>(all.channel(), reader);
  };
  return source_node(engine, schema,
                     {"read", "the records of the source given to read", schema_hash(schema), open,
                      nullptr, true});
}

}  // namespace hmr::detail
