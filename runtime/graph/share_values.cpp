// Bruck's all-gather: in each round a rank passes on all that it has, which doubles what each has.
// No rank sends more than it receives, unlike the root of a tree.
#include <algorithm>
#include <climits>
#include <span>

#include <hmr/runtime/graph.hpp>

#include "base/arithmetic.hpp"
#include "exec/collective_call.hpp"

namespace hmr::detail {
namespace {

// `values_of(worker)` is the bytes of that worker's vertices.
template <class ValuesOf>
void gather_in_rounds(Channel& channel, const Routes& routes, const ValuesOf& values_of) {
  const int ranks = channel.size();
  Port port(channel);
  std::vector<std::size_t> arrived(ranks);  // parts, by their rank
  arrived[channel.rank()] = routes.workers_here();
  const auto wait_for = [&](int rank) {
    poll_until(channel, [&] {
      while (const std::optional<Message> part = port.receive()) {
        std::ranges::copy(part->body.text(), values_of(part->words[0]).begin());
        ++arrived[routes.rank_of(part->words[0])];
      }
      return arrived[rank] == routes.workers_of(rank);
    });
  };
  for (int distance = 1; distance < ranks; distance *= 2) {
    for (int ahead = 0; ahead < std::min(distance, ranks - distance); ++ahead) {
      const int rank = (channel.rank() + ahead) % ranks;
      wait_for(rank);
      for (std::size_t index = 0; index < routes.workers_of(rank); ++index) {
        const std::size_t worker = routes.first_workers()[rank] + index;
        const std::span<char> values = values_of(worker);
        port.send(TrafficClass::kBulk, {.peer = (channel.rank() + ranks - distance) % ranks,
                                        .words = {worker},
                                        .body = Buffer::copy_of({values.data(), values.size()})});
      }
    }
  }
  for (int rank = 0; rank < ranks; ++rank) wait_for(rank);
  poll_until(channel, [&] { return channel.all_sent(); });
}

}  // namespace

void share_vertex_values(const GraphData& graph, const Call& call, std::size_t bits, void* values) {
  if (!graph.spans_ranks()) return;
  Engine& engine = *graph.engine;
  const auto values_of = [&](std::size_t worker) {
    const VertexRange owned = graph.numbering.owned[worker];
    return std::span(static_cast<char*>(values) + owned.first * bits / CHAR_BIT,
                     divide_up(owned.size * bits, std::size_t{CHAR_BIT}));
  };
  const auto marks = [&] {
    return std::vector{Mark{"the graph, or in the type of its values", graph.digest + bits}};
  };
  run_collective(engine, name_action(call.name, call.line), marks, [&] {
    gather_in_rounds(engine.channel(), engine.message_runtime().routes(), values_of);
  });
}

}  // namespace hmr::detail
