// Turns ids into vertices. A worker asks about each id once, however many of its edges have it, so
// a hub costs its owner one message from each worker.
//
// An owner numbers its vertices by descending class of degree, and within a class by id. So the few
// vertices that most arcs of a skewed graph lead to share cache lines, while the vertices of a road
// network, which are all of one class, keep the order of the input.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "graph/bucket_sort.hpp"
#include "graph/build_context.hpp"
#include "graph/degree_class.hpp"

namespace hmr::detail {
namespace {

// How often one worker has seen an id at either end of an edge, in one word that is never zero.
struct Uses {
  static constexpr std::uint64_t kSeen = 1;
  static constexpr std::uint64_t kOneOut = 2;
  static constexpr std::uint64_t kOneIn = std::uint64_t{1} << 33;
  static constexpr std::uint64_t kOverflow = std::uint64_t{1} << 32 | std::uint64_t{1} << 63;

  std::uint64_t word;

  [[nodiscard]] std::uint64_t out() const { return word % kOneIn / kOneOut; }
  [[nodiscard]] std::uint64_t in() const { return word / kOneIn; }
};

struct IdQuestion {
  std::uint64_t id;
  Uses uses;
  std::uint64_t asker;

  [[nodiscard]] double key() const { return static_cast<double>(id); }
  bool operator<(const IdQuestion& other) const { return id < other.id; }
};

struct IdAnswer {
  std::uint64_t id;
  Vertex vertex;
};

// What a worker knows of the ids that it owns.
class alignas(Buffer::kAlignment) Owner {
 public:
  static constexpr std::size_t kHubClass = kDegreeClasses;

  void add(const Engine& engine, std::span<const IdQuestion> more) {
    if (const std::size_t size = questions_.size() + more.size(); size > questions_.capacity()) {
      // The second half of the claim is for sorting them.
      claim_ = claim_memory(engine, 2 * size * sizeof(IdQuestion), "numbering the vertices");
      questions_.reserve(2 * size);
    }
    questions_.insert(questions_.end(), more.begin(), more.end());
  }

  void count_classes(std::uint64_t hub_degree) {
    hub_degree_ = hub_degree;
    if (!std::ranges::is_sorted(questions_, {}, &IdQuestion::id)) {
      BucketSorter<IdQuestion>().sort(questions_);
    }
    for_each_id([&](const Id& id) { ++class_sizes_[id.degree_class]; });
  }

  [[nodiscard]] std::uint64_t vertices() const {
    return std::reduce(class_sizes_.begin(), class_sizes_.end());
  }
  [[nodiscard]] std::uint64_t hubs() const { return class_sizes_[kHubClass]; }

  void answer(GraphData& graph, const WorkerInfo& info, const RawMailbox& answers) const {
    std::array<std::uint64_t, kHubClass + 1> next_places{};
    std::exclusive_scan(class_sizes_.rbegin(), class_sizes_.rend(), next_places.rbegin(),
                        std::uint64_t{0});
    const Vertex first = graph.owned_by(info.index).first;
    const Vertex start = first - graph.here.first;
    std::uint32_t* by_id = &graph.by_id[start];
    for_each_id([&](const Id& id) {
      const std::uint64_t place = next_places[id.degree_class]++;
      graph.ids[start + place] = id.questions.front().id;
      *by_id++ = static_cast<std::uint32_t>(place);
      if (id.degree_class != kHubClass) {
        graph.out.rows.starts[start + place] = id.out + (graph.options.undirected ? id.in : 0);
        if (!graph.options.undirected) graph.in.rows.starts[start + place] = id.in;
      }
      for (const IdQuestion& question : id.questions) {
        answers.send_plain(info, question.asker, IdAnswer{question.id, first + place});
      }
    });
  }

 private:
  struct Id {
    std::span<const IdQuestion> questions;
    std::uint64_t out = 0;
    std::uint64_t in = 0;
    std::size_t degree_class = 0;
  };

  // In ascending order.
  template <class Visit>
  void for_each_id(const Visit& visit) const {
    for (auto next = questions_.begin(); next != questions_.end();) {
      const auto first = next;
      Id id;
      for (; next != questions_.end() && next->id == first->id; ++next) {
        id.out += next->uses.out();
        id.in += next->uses.in();
      }
      id.questions = {first, next};
      id.degree_class = id.out + id.in >= hub_degree_ ? kHubClass : degree_class(id.out + id.in);
      visit(id);
    }
  }

  LargeVector<IdQuestion> questions_;
  std::shared_ptr<const void> claim_;
  std::uint64_t hub_degree_ = 0;
  std::array<std::uint64_t, kHubClass + 1> class_sizes_{};
};

void count_uses(const BuildContext& context, const WorkerInfo& info, IdTable& seen) {
  const auto add = [&](std::uint64_t id, std::uint64_t use) {
    std::uint64_t& word = seen[id];
    word = (word | Uses::kSeen) + use;
    if ((word & Uses::kOverflow) == 0) return;
    throw Error(fmt::format(
        "vertex {} has over a billion edges in one worker's share of the input: use more workers",
        id));
  };
  for_each_run(context.edges.get(), info, [&](const EdgeRun& run) {
    for (std::size_t i = 0; i < run.from.size(); ++i) {
      run.prefetch_after(i, seen);
      const bool is_loop = run.from[i] == run.to[i];
      add(run.from[i], is_loop ? 0 : Uses::kOneOut);
      add(run.to[i], is_loop ? 0 : Uses::kOneIn);
    }
  });
  for_each_run(context.vertices.get(), info, [&](const EdgeRun& run) {
    for (const std::uint64_t id : run.from) add(id, 0);
  });
}

// Both lists are by worker.
void lay_out_blocks(const std::vector<std::uint64_t>& vertices,
                    const std::vector<std::uint64_t>& hubs, Numbering& numbering) {
  // With this many blocks for each worker, few numbers go unused.
  constexpr std::uint64_t kBlocksPerWorker = 64;
  constexpr std::uint64_t kLeastBlock = 64;
  const std::uint64_t mean = std::reduce(vertices.begin(), vertices.end()) / vertices.size();
  numbering.shift = std::bit_width(std::max(mean / kBlocksPerWorker, kLeastBlock)) - 1;
  for (std::uint32_t worker = 0; worker < vertices.size(); ++worker) {
    const Vertex first = Vertex{numbering.owners.size()} << numbering.shift;
    numbering.owners.insert(numbering.owners.end(), (vertices[worker] >> numbering.shift) + 1,
                            worker);
    numbering.owned.push_back({first, vertices[worker]});
    numbering.ends_of_hubs.push_back(first + hubs[worker]);
    numbering.first_hubs.push_back(numbering.hubs.size());
    for (Vertex hub = 0; hub < hubs[worker]; ++hub) numbering.hubs.push_back(first + hub);
  }
  numbering.owners.push_back(static_cast<std::uint32_t>(vertices.size()));
  if (std::ranges::max(vertices) + numbering.hubs.size() > UINT32_MAX) {
    throw Error(fmt::format("a worker can own 4 billion vertices, but one would own {}: use more",
                            std::ranges::max(vertices)));
  }
}

void allocate_vertices(const BuildContext& context) {
  GraphData& graph = context.graph;
  const Numbering& numbering = graph.numbering;
  const Vertex first = graph.owned_by(0).first;
  const Vertex size =
      round_up(graph.owned_by(graph.workers_here - 1).end() + 1, Vertex{1} << numbering.shift) -
      first;
  graph.here = {first, size};
  graph.is_wide = numbering.bound() > graph.engine->tuning().narrow_vertices;
  const std::size_t sides = graph.options.undirected ? 1 : 2;
  context.claim(size * (kWord + sizeof(std::uint32_t) + sides * kWord), "its vertices");
  graph.ids.resize(size);
  graph.by_id.resize(size);
  graph.out.rows.starts.resize(size + 1);
  if (!graph.options.undirected) graph.in.rows.starts.resize(size + 1);
}

}  // namespace

Vertex GraphData::find(std::size_t index, std::uint64_t id) const {
  const VertexRange owned = owned_by(index);
  const Vertex start = owned.first - here.first;
  const std::span places(&by_id[start], owned.size);
  const auto id_at = [&](std::uint32_t place) { return ids[start + place]; };
  const auto found = std::ranges::lower_bound(places, id, {}, id_at);
  return found != places.end() && id_at(*found) == id ? owned.first + *found : kNoVertex;
}

std::vector<IdTable> number_vertices(const BuildContext& context,
                                     const std::vector<IdSpread>& spreads) {
  GraphData& graph = context.graph;
  std::vector<IdTable> tables(graph.workers_here);
  std::vector<Owner> owners(graph.workers_here);
  const RawMailbox questions =
      context.mailbox<IdQuestion>([&](const WorkerInfo& info, std::span<const IdQuestion> asked) {
        owners[info.index].add(*graph.engine, asked);
      });
  const RawMailbox answers =
      context.mailbox<IdAnswer>([&](const WorkerInfo& info, std::span<const IdAnswer> told) {
        for (const auto [id, vertex] : told) tables[info.index][id] = vertex + 1;
      });

  context.epoch([&](const WorkerInfo& info) {
    const auto [least, greatest, uses] = spreads[info.index];
    IdTable& seen = tables[info.index] = IdTable(*graph.engine, least, greatest, uses);
    count_uses(context, info, seen);
    seen.for_each([&](std::uint64_t id, std::uint64_t word) {
      questions.send_plain(info, graph.numbering.owner_of_id(id), IdQuestion{id, {word}, info.id});
    });
  });

  std::vector<std::uint64_t> vertices(context.workers());
  std::vector<std::uint64_t> hubs(context.workers());
  context.epoch([&, hub_degree = least_hub_degree(context)](const WorkerInfo& info) {
    Owner& me = owners[info.index];
    me.count_classes(hub_degree);
    vertices[info.id] = me.vertices();
    hubs[info.id] = me.hubs();
  });
  vertices = context.total(vertices);
  graph.vertices = std::reduce(vertices.begin(), vertices.end());
  lay_out_blocks(vertices, context.total(hubs), graph.numbering);

  context.on_each_rank([&] { allocate_vertices(context); });
  context.epoch([&](const WorkerInfo& info) { owners[info.index].answer(graph, info, answers); });
  return tables;
}

}  // namespace hmr::detail
