// Turns ids into vertices. A worker asks about each id once, however many of its edges have it, so
// a hub costs its owner one message from each worker.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "graph/build_context.hpp"
#include "graph/id_table.hpp"

namespace hmr::detail {
namespace {

struct IdQuestion {
  std::uint64_t id;
  std::uint64_t degree;
  std::uint32_t asker;
  std::uint32_t askers_number;
};

struct IdAnswer {
  std::uint32_t askers_number;
  Vertex vertex;
};

struct alignas(Buffer::kAlignment) NumberingState {
  struct Asked {
    std::uint32_t number;
    std::uint32_t asker;
    std::uint32_t askers_number;
  };

  // The state of a worker as a requester.
  Ends ends;
  std::vector<Vertex> answers;
  // The state of a worker as an owner.
  IdTable owned;
  std::vector<Asked> asked;
  std::vector<std::uint32_t> places;  // by number in `owned`
};

void ask_owners(const BuildContext& context, std::vector<NumberingState>& registrars) {
  const RawMailbox questions =
      context.mailbox<IdQuestion>([&](const WorkerInfo& info, IdQuestion question) {
        NumberingState& me = registrars[info.index];
        me.asked.push_back(
            {me.owned.add(question.id, question.degree), question.asker, question.askers_number});
      });
  context.epoch([&](const WorkerInfo& info) {
    NumberingState& me = registrars[info.index];
    IdTable seen;
    for_share_of(context.edges, info, [&](const BatchView& batch, std::size_t row) {
      if (const std::size_t soon = row + 16; soon < batch.rows) {
        seen.prefetch(value_at<std::uint64_t>(batch, 0, soon));
        seen.prefetch(value_at<std::uint64_t>(batch, 1, soon));
      }
      const auto from = value_at<std::uint64_t>(batch, 0, row);
      const auto to = value_at<std::uint64_t>(batch, 1, row);
      if (const auto weight = value_at<double>(batch, 2, row);
          context.options.weighted && !(weight >= 0)) {
        throw Error(
            fmt::format("{} ({}): the edge from {} to {} has the weight {}, but none may "
                        "be negative or NaN",
                        context.call.name, to_string(context.call.line), from, to, weight));
      }
      const std::uint64_t degree = from == to ? 0 : 1;
      const auto start = seen.add(from, degree);
      me.ends.emplace_back(start, seen.add(to, degree));
    });
    for_share_of(context.vertices, info, [&](const BatchView& batch, std::size_t row) {
      seen.add(value_at<std::uint64_t>(batch, 0, row), 0);
    });
    me.answers.resize(seen.entries().size());
    for (std::uint32_t number = 0; const auto [id, degree] : seen.entries()) {
      questions.send_plain(info, owner_of_id(id, info.workers),
                           IdQuestion{id, degree, static_cast<std::uint32_t>(info.id), number++});
    }
  });
}

// A vertex is a hub if it would be a large share of one worker's arcs, and has enough to divide.
std::uint64_t least_hub_degree(const BuildContext& context) {
  constexpr std::uint64_t kSharesOfAWorker = 16;
  constexpr std::uint64_t kArcsPerMessage = 4;
  const std::uint64_t workers = context.routes().workers();
  if (workers == 1) return UINT64_MAX;
  std::uint64_t edges = 0;
  for (const BatchView& batch : context.edges.batches) edges += batch.rows;
  const std::uint64_t degrees = 2 * context.sum({edges}).front();
  return std::max(degrees / workers / kSharesOfAWorker, kArcsPerMessage * workers);
}

// Returns how many are hubs.
std::size_t order_by_degree(NumberingState& me, std::uint64_t hub_degree, PartData& part) {
  const LargeVector<IdTable::Entry>& owned = me.owned.entries();
  std::vector<std::uint32_t> order(owned.size());
  std::iota(order.begin(), order.end(), 0);
  part.by_id = order;
  std::ranges::sort(order, {},
                    [&](std::uint32_t n) { return std::pair(~owned[n].degree, owned[n].id); });
  me.places.resize(order.size());
  part.ids.reserve(order.size());
  for (const std::uint32_t number : order) {
    me.places[number] = part.ids.size();
    part.ids.push_back(owned[number].id);
  }
  std::ranges::sort(part.by_id, {}, [&](std::uint32_t place) { return part.ids[place]; });
  return std::ranges::count_if(owned, [&](const auto& each) { return each.degree >= hub_degree; });
}

Numbering numbering_for(const std::vector<std::uint64_t>& vertices,
                        const std::vector<std::uint64_t>& hubs) {
  constexpr std::uint64_t kWordBits = 64;  // so that no two workers share a word of a bitmap
  const std::uint64_t room = std::bit_ceil(std::max(std::ranges::max(vertices), kWordBits));
  if (room * (vertices.size() - 1) + vertices.back() >= kNoVertex || room > kNoVertex) {
    throw Error(fmt::format("a graph can have about 2 billion vertices, and this one has {}",
                            std::reduce(vertices.begin(), vertices.end())));
  }
  Numbering numbering{.shift = static_cast<unsigned>(std::countr_zero(room)),
                      .vertices = {vertices.begin(), vertices.end()},
                      .first_hubs = {0},
                      .hubs = {}};
  for (std::size_t worker = 0; worker < hubs.size(); ++worker) {
    for (Vertex hub = 0; hub < hubs[worker]; ++hub) {
      numbering.hubs.push_back(numbering.first_of(worker) + hub);
    }
    numbering.first_hubs.push_back(numbering.hubs.size());
    numbering.ends_of_hubs.push_back(numbering.first_of(worker) + hubs[worker]);
  }
  return numbering;
}

void answer_askers(const BuildContext& context, const Numbering& numbering,
                   std::vector<NumberingState>& registrars) {
  const RawMailbox answers =
      context.mailbox<IdAnswer>([&](const WorkerInfo& info, IdAnswer answer) {
        registrars[info.index].answers[answer.askers_number] = answer.vertex;
      });
  context.epoch([&](const WorkerInfo& info) {
    const NumberingState& me = registrars[info.index];
    for (const auto [number, asker, askers_number] : me.asked) {
      answers.send_plain(info, asker,
                         IdAnswer{askers_number, numbering.first_of(info.id) + me.places[number]});
    }
  });
}

}  // namespace

std::vector<Ends> number_vertices(const BuildContext& context, GraphData& graph) {
  std::vector<NumberingState> registrars(graph.parts.size());
  ask_owners(context, registrars);

  const std::uint64_t hub_degree = least_hub_degree(context);
  std::vector<std::uint64_t> vertices(context.routes().workers());
  std::vector<std::uint64_t> hubs(vertices.size());
  context.epoch([&](const WorkerInfo& info) {
    hubs[info.id] = order_by_degree(registrars[info.index], hub_degree, graph.parts[info.index]);
    vertices[info.id] = graph.parts[info.index].ids.size();
  });
  vertices = context.sum(vertices);
  graph.vertices = std::reduce(vertices.begin(), vertices.end());
  graph.numbering = numbering_for(vertices, context.sum(hubs));

  answer_askers(context, graph.numbering, registrars);
  std::vector<Ends> ends(registrars.size());
  context.epoch([&](const WorkerInfo& info) {
    NumberingState& me = registrars[info.index];
    for (auto& each : me.ends) each = {me.answers[each.first], me.answers[each.second]};
    ends[info.index] = std::move(me.ends);
    PartData& part = graph.parts[info.index];
    part.owned = {graph.numbering.first_of(info.id), graph.numbering.vertices[info.id]};
    const Vertex after_hubs = graph.numbering.ends_of_hubs[info.id];
    part.ordinary = {after_hubs, part.owned.first + part.owned.size - after_hubs};
  });
  return ends;
}

}  // namespace hmr::detail
