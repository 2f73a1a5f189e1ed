#include <hmr/runtime/vertex_set.hpp>

#include <bit>
#include <iterator>
#include <utility>

#include "graph/build_context.hpp"

namespace hmr::detail {
namespace {

// `bits` is by offset in the rank.
void set_bits(const GraphData& graph, const VertexSet& set, std::uint64_t* bits) {
  for (const Vertex vertex : set.list)
    bits[(vertex - graph.here.first) / kWordBits] |= bit_of(vertex);
  for (std::size_t word = 0; word < set.bits.size(); ++word) bits[word] |= set.bits[word];
}

}  // namespace

GraphScratch::GraphScratch(const GraphData& graph)
    : gathered(graph.workers_here),
      claim_(claim_memory(*graph.engine, graph.here.size * sizeof(std::uint16_t), "its vertices")) {
  stamps.resize(graph.here.size);
}

void GraphScratch::begin_step() {
  for (Gathered& each : gathered) {
    each.vertices.clear();
    each.closed.clear();
    each.count = 0;
  }
  if (++step != 0) return;
  std::ranges::fill(stamps, 0);
  step = 1;
}

VertexSet GraphScratch::take_gathered(const GraphData& graph) const {
  VertexSet set;
  std::size_t most = 0;
  bool has_stamps = false;
  for (const Gathered& each : gathered) {
    most += each.vertices.size() + each.closed.size();
    has_stamps |= !each.vertices.empty();
    set.size += each.count;
  }
  set.list.reserve(most);
  for (const Gathered& each : gathered) {
    set.list.insert(set.list.end(), each.vertices.begin(), each.vertices.end());
    std::ranges::copy_if(each.closed, std::back_inserter(set.list), [&](Vertex vertex) {
      return !has_stamps || stamps[vertex - graph.here.first] != step;
    });
  }
  set.size += set.list.size();
  return set;
}

std::byte* GraphScratch::replica_of(const GraphData& graph, std::size_t bytes) {
  if (replica_.size() < bytes) {
    replica_ = LargeVector<std::byte>();
    replica_claim_ = nullptr;
    replica_claim_ = claim_memory(*graph.engine, bytes, "a copy of all vertices' values");
    replica_.resize(bytes);
  }
  return replica_.data();
}

VertexSet gather_in_step(const GraphData& graph, const Call& call, bool runs_alone,
                         const std::function<void(const StepWorker&)>& body,
                         std::vector<std::uint64_t>* bits) {
  struct {
    VertexSet set;
    std::uint64_t size[1];
  } found{};
  const StepTotal total = sums_of(found.size, [&found, &graph] {
    found.set = graph.scratch->take_gathered(graph);
    found.size[0] = found.set.size;
  });
  // A call from within a step is refused by run_step, and must not disturb that step first.
  if (graph.engine->is_own_thread()) graph.scratch->begin_step();
  run_step(graph, call, runs_alone, body, &total);
  found.set.size = found.size[0];
  if (bits != nullptr) {
    set_bits(graph, found.set, bits->data());
    found.set = {found.size[0], {}, std::move(*bits)};
  }
  choose_form(graph, found.set);
  return std::move(found.set);
}

void choose_form(const GraphData& graph, VertexSet& set) {
  // From this share of all vertices on, a bitmap is the smaller form, and is quicker to go through.
  const bool is_large = set.size > graph.vertices / kWordBits;
  if (is_large == set.is_dense()) return;
  VertexSet other{set.size};
  if (is_large) {
    other.bits.resize(graph.here.size / kWordBits);
    set_bits(graph, set, other.bits.data());
  } else {
    for_share_of(set, graph, {0, 1, graph.here, nullptr},
                 [&](Vertex vertex) { other.list.push_back(vertex); });
  }
  set = std::move(other);
}

VertexSet all_vertices(const GraphData& graph) {
  VertexSet set{graph.vertices, {}, std::vector<std::uint64_t>(graph.here.size / kWordBits)};
  for (std::size_t index = 0; index < graph.workers_here; ++index) {
    const VertexRange owned = graph.owned_by(index);
    std::uint64_t* const words = &set.bits[(owned.first - graph.here.first) / kWordBits];
    *std::fill_n(words, owned.size / kWordBits, UINT64_MAX) = bit_of(owned.size) - 1;
  }
  return set;
}

VertexSet unite(const GraphData& graph, const Call& call, const VertexSet& a, const VertexSet& b) {
  if (a.size == 0 || b.size == 0) return a.size == 0 ? b : a;
  std::vector<std::uint64_t> bits(a.is_dense() || b.is_dense() ? graph.here.size / kWordBits : 0);
  const auto add_both = [&](const StepWorker& me) {
    if (me.index != 0) return;
    GraphScratch& scratch = *graph.scratch;
    Gathered& gathered = scratch.gathered.front();
    for (const VertexSet* set : {&a, &b}) {
      if (!bits.empty()) {
        set_bits(graph, *set, bits.data());
        continue;
      }
      for (const Vertex vertex : set->list) {
        std::uint16_t& stamp = scratch.stamps[vertex - graph.here.first];
        if (std::exchange(stamp, scratch.step) != scratch.step) gathered.vertices.push_back(vertex);
      }
    }
    for (const std::uint64_t word : bits) gathered.count += std::popcount(word);
  };
  return gather_in_step(graph, call, !graph.spans_ranks(), add_both,
                        bits.empty() ? nullptr : &bits);
}

std::vector<std::uint64_t> ids_of(const GraphData& graph, const VertexSet& set) {
  std::vector<std::uint64_t> ids;
  for_share_of(set, graph, {0, 1, graph.here, nullptr},
               [&](Vertex vertex) { ids.push_back(graph.ids[vertex - graph.here.first]); });
  std::ranges::sort(ids);
  return ids;
}

VertexSet find_ids(const GraphData& graph, const Call& call, const NodePtr& ids) {
  const std::shared_ptr<const StoredBatches> stored = stored_records(*graph.engine, ids, call);
  std::vector<std::uint64_t> bits(graph.here.size / kWordBits);
  RawMailbox wanted(graph.engine, typeid(std::uint64_t), kWord, call.line);
  wanted.set_handler([&](const WorkerInfo& info, std::span<const std::byte> parcel) {
    for (const std::uint64_t id : plain_messages<std::uint64_t>(parcel)) {
      const Vertex vertex = graph.find(info.index, id);
      if (vertex == kNoVertex) refuse_id(call, id, false);
      std::uint64_t& word = bits[(vertex - graph.here.first) / kWordBits];
      graph.scratch->gathered[info.index].count += (word & bit_of(vertex)) == 0 ? 1 : 0;
      word |= bit_of(vertex);
    }
  });
  const auto send = [&](const StepWorker& me) {
    for_each_run(stored.get(), *me.info, [&](const EdgeRun& run) {
      for (const std::uint64_t id : run.from) {
        wanted.send_plain(*me.info, graph.numbering.owner_of_id(id), id);
      }
    });
  };
  return gather_in_step(graph, call, false, send, &bits);
}

std::vector<std::uint64_t> replicate(const GraphData& graph, const Call& call,
                                     const VertexSet& set) {
  std::vector<std::uint64_t> bits(graph.numbering.bound() / kWordBits);
  set_bits(graph, set, &bits[graph.here.first / kWordBits]);
  share_vertex_values(graph, call, 1, bits.data());
  return bits;
}

}  // namespace hmr::detail
