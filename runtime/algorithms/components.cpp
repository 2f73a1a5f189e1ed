// Connected components by union-find, after Afforest (Sutton, Ben-Nun and Barak, 2018). Two arcs of
// each vertex are enough to find most of the largest component, whose vertices then skip the rest.
//
// A vertex's parent has a lower number than it has, or is the vertex itself. A rank's workers share
// its part of the forest, and a walk up a tree that leaves the rank goes on there as a message.
#include <algorithm>
#include <atomic>
#include <map>
#include <utility>
#include <vector>

#include <hmr/graph/algorithms.hpp>

#include "graph/id_table.hpp"

namespace hmr::detail {
namespace {

class Components {
 public:
  Components(const Graph& graph, SourceLine line)
      : graph_(graph),
        data_(data_of(graph)),
        call_{"components", line},
        forest_(graph),
        parents_(VertexAccess::cells_of(forest_, data_)),
        links_(step_mailbox<Link>(data_, line, [this](const StepWorker& me, auto links) {
          for (const auto [a, b] : links) link(me, a, b);
        })) {}

  VertexMap<std::uint64_t> find() && {
    for_each_vertex([&](const StepWorker&, Vertex vertex) { set_parent(vertex, vertex); });
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      link_along(me, vertex, data_.out, 0, kFirstArcs);
    });
    point_at_tops();
    if (data_.spans_ranks()) copy_from_roots();
    const Vertex largest = most_frequent_root();
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      if (parent(vertex) == largest) return;
      link_along(me, vertex, data_.out, kFirstArcs, SIZE_MAX);
      if (!data_.options.undirected) link_along(me, vertex, data_.in, 0, SIZE_MAX);
    });
    if (!data_.numbering.hubs.empty()) step([&](const StepWorker& me) { link_hubs(me); });
    point_at_tops();
    name_roots();
    copy_from_roots();
    return std::move(forest_);
  }

 private:
  static constexpr std::size_t kFirstArcs = 2;

  struct Link {
    Vertex a;
    Vertex b;
  };

  // Asks for the label of the root above `top`. It is forwarded up the tree from rank to rank.
  struct Question {
    Vertex top;
    Vertex ancestor;      // how far it has come
    std::uint64_t asker;  // a worker
  };

  struct Answer {
    Vertex top;
    std::uint64_t label;
  };

  void step(const std::function<void(const StepWorker&)>& body) const {
    run_step(data_, call_, false, body);
  }

  template <class Visit>
  void for_each_vertex(const Visit& visit) const {
    step([&](const StepWorker& me) {
      for (Vertex vertex = me.owned.first; vertex != me.owned.end(); ++vertex) visit(me, vertex);
    });
  }

  [[nodiscard]] std::atomic_ref<Vertex> cell(Vertex vertex) const {
    return std::atomic_ref(parents_[vertex - here_.first].value);
  }
  [[nodiscard]] Vertex parent(Vertex vertex) const {
    return cell(vertex).load(std::memory_order_relaxed);
  }
  void set_parent(Vertex vertex, Vertex to) const {
    cell(vertex).store(to, std::memory_order_relaxed);
  }
  [[nodiscard]] std::size_t owner(Vertex vertex) const { return data_.numbering.owner(vertex); }
  [[nodiscard]] bool is_named(Vertex vertex) const {
    return has_bit(named_.data(), vertex - here_.first);
  }
  // Returns what point_at_tops has found. A named root no longer points at itself.
  [[nodiscard]] Vertex top_of(Vertex vertex) const {
    return is_named(vertex) ? vertex : parent(vertex);
  }

  // Rem's algorithm: the higher of the two climbs, and is hung under the lower on its way.
  [[gnu::always_inline]] void link(const StepWorker& me, Vertex a, Vertex b) const {
    if (here_.holds(a)) a = parent(a);
    if (here_.holds(b)) b = parent(b);
    while (a != b) {
      const Vertex high = std::max(a, b);
      b = std::min(a, b);
      if (!here_.holds(high)) {
        return links_.send_plain(*me.info, owner(high), Link{high, b});
      }
      a = parent(high);
      if (a == high && cell(high).compare_exchange_strong(a, b, std::memory_order_relaxed)) return;
      if (b < a) set_parent(high, b);
    }
  }

  [[gnu::always_inline]] void link_along(const StepWorker& me, Vertex vertex, const ArcSet& set,
                                         std::size_t first, std::size_t end) const {
    const Arcs arcs(set.rows, vertex - here_.first);
    for (std::size_t i = first; i < std::min(end, arcs.size()); ++i) link(me, vertex, arcs[i]);
  }

  // A share's far ends are all here, so they are linked to each other, and only one to the hub.
  void link_hubs(const StepWorker& me) const {
    for (const ArcSet* set : {&data_.out, &data_.in}) {
      if (set->hub_shares.empty()) continue;
      for (std::size_t row = 0; const Vertex hub : data_.numbering.hubs) {
        const Arcs arcs(set->hub_shares[me.index], row++);
        for (const Vertex end : arcs) link(me, end, end == arcs[0] ? hub : arcs[0]);
      }
    }
  }

  // Points each vertex at its top, which is its root, or else its first ancestor on another rank.
  void point_at_tops() {
    for_each_vertex([&](const StepWorker&, Vertex vertex) {
      Vertex top = parent(vertex);
      while (here_.holds(top) && parent(top) != top) top = parent(top);
      set_parent(vertex, top);
    });
  }

  // Gives each vertex its root's label. That is the root's own number, or after name_roots the
  // component's name.
  void copy_from_roots() {
    const std::vector<IdTable> remote = ask_about_remote_tops();
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      const Vertex top = top_of(vertex);
      set_parent(vertex, here_.holds(top) ? parent(top) : remote[me.index].at(top) - 1);
    });
  }

  // The result is by worker, and maps each of its tops on other ranks to one more than the root's
  // label. That cannot overflow, since the greatest id names only a component of one vertex.
  std::vector<IdTable> ask_about_remote_tops() {
    std::vector<IdTable> tables(data_.workers_here);
    if (!data_.spans_ranks()) return tables;
    const RawMailbox answers =
        step_mailbox<Answer>(data_, call_.line, [&](const StepWorker& me, auto told) {
          for (const auto [top, label] : told) tables[me.index][top] = label + 1;
        });
    const RawMailbox questions =
        step_mailbox<Question>(data_, call_.line, [&](const StepWorker& me, auto asked) {
          for (const auto [top, ancestor, asker] : asked) {
            if (const Vertex next = top_of(ancestor); here_.holds(next)) {
              answers.send_plain(*me.info, asker, Answer{top, parent(next)});
            } else {
              questions.send_plain(*me.info, owner(next), Question{top, next, asker});
            }
          }
        });
    step([&](const StepWorker& me) {
      IdTable& table = tables[me.index] = IdTable(*data_.engine, 0, here_.first, me.owned.size);
      for (Vertex vertex = me.owned.first; vertex != me.owned.end(); ++vertex) {
        const Vertex top = top_of(vertex);
        if (here_.holds(top) || table.at(top) != 0) continue;
        table[top] = 1;  // so that it is asked about only once
        questions.send_plain(*me.info, owner(top), Question{top, top, me.info->id});
      }
    });
    return tables;
  }

  [[nodiscard]] Vertex most_frequent_root() const {
    // Arcs are sampled, since skipping a component saves as much as it has arcs.
    std::map<Vertex, std::uint64_t> counts;
    for (const SampledArc& arc : data_.out.samples) ++counts[parent(arc.near)];
    std::pair<std::uint64_t, Vertex> most(0, kNoVertex);
    for (const auto& [root, count] : counts) most = std::max(most, {count, root});
    return graph_.context().all_reduce(most, maximum, call_.line).second;
  }

  // Each root takes its component's name in place of a parent. A root is its component's least
  // vertex, and workers own ascending ranges of ids, so the root's owner also has the least id.
  void name_roots() {
    step([&](const StepWorker& me) {
      const Vertex start = me.owned.first - here_.first;
      for (const std::uint32_t place : std::span(&data_.by_id[start], me.owned.size)) {
        const Vertex root = top_of(me.owned.first + place);
        if (!me.owned.holds(root) || is_named(root)) continue;
        named_[(root - here_.first) / kWordBits] |= bit_of(root);
        set_parent(root, data_.ids[start + place]);
      }
    });
  }

  const Graph& graph_;
  const GraphData& data_;
  const VertexRange here_ = data_.here;
  Call call_;
  VertexMap<Vertex> forest_;
  VertexCell<Vertex>* parents_;
  // A bitmap of the roots whose cells hold names, by offset in the rank.
  std::vector<std::uint64_t> named_ = std::vector<std::uint64_t>(here_.size / kWordBits);
  RawMailbox links_;
};

}  // namespace
}  // namespace hmr::detail

hmr::VertexMap<std::uint64_t> hmr::graph::components(const Graph& graph, detail::SourceLine line) {
  return detail::Components(graph, line).find();
}
