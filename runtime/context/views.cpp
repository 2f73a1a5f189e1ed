// The plan nodes of view_local and view_device.
#include <fmt/core.h>

#include "gpu/device_view.hpp"
#include "plan/node.hpp"

namespace hmr::detail {
namespace {

template <class Open>
NodePtr node_of_view(const EnginePtr& engine, const char* call, Schema record, const Open& open) {
  const auto open_source = [=](const TaskRunner& runner, const Predicate& /*wanted*/) {
    return open(runner.channel());
  };
  return source_node(engine, record,
                     {.name = call,
                      .what = fmt::format("the type of the records given to {}", call),
                      .digest = schema_hash(record),
                      .open = open_source,
                      .is_view = true});
}

}  // namespace

NodePtr view_node(const EnginePtr& engine, LocalRecords records) {
  return node_of_view(engine, "view_local", records.schema,
                      [=](Channel& channel) { return open_view(channel, records); });
}

NodePtr host_view_node(const EnginePtr& engine, const void* records, std::size_t count,
                       Schema record, const BinaryLayout& layout) {
  const RecordArray array{static_cast<const std::byte*>(records), count, record, layout};
  return node_of_view(engine, "view_local", record,
                      [=](Channel& channel) { return open_view(channel, array); });
}

NodePtr device_view_node(const EnginePtr& engine, const void* records, std::size_t count,
                         Schema record, const BinaryLayout& layout) {
  const RecordArray array{static_cast<const std::byte*>(records), count, record, layout};
  return node_of_view(engine, "view_device", record,
                      [=](Channel& channel) { return open_device_view(channel, array); });
}

}  // namespace hmr::detail
