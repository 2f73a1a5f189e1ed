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
    point_at_roots();
    const Vertex largest = most_frequent_root();
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      if (parent(vertex) == largest) return;
      link_along(me, vertex, data_.out, kFirstArcs, SIZE_MAX);
      if (!data_.options.undirected) link_along(me, vertex, data_.in, 0, SIZE_MAX);
    });
    if (!data_.numbering.hubs.empty()) step([&](const StepWorker& me) { link_hubs(me); });
    point_at_roots();
    name_by_least_id();
    return std::move(forest_);
  }

 private:
  static constexpr std::size_t kFirstArcs = 2;

  struct Link {
    Vertex a;
    Vertex b;
  };

  struct Entry {
    Vertex vertex;
    std::uint64_t value;  // in a question, the worker that asks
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

  // Rem's algorithm: the higher of the two climbs, and is hung under the lower on its way.
  [[gnu::always_inline]] void link(const StepWorker& me, Vertex a, Vertex b) const {
    if (here_.holds(a)) a = parent(a);
    if (here_.holds(b)) b = parent(b);
    while (a != b) {
      const Vertex high = std::max(a, b);
      b = std::min(a, b);
      if (!here_.holds(high)) {
        return links_.send_plain(*me.info, data_.numbering.owner(high), Link{high, b});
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

  // Each round doubles how many ranks a vertex has looked through.
  void point_at_roots() {
    const auto climb = [&](const StepWorker&, Vertex vertex) {
      Vertex top = parent(vertex);
      while (here_.holds(top) && parent(top) != top) top = parent(top);
      set_parent(vertex, top);
    };
    for (bool has_moved = true; has_moved;) {
      for_each_vertex(climb);
      has_moved = data_.spans_ranks() &&
                  replace_remote_parents([&](Vertex vertex) { return parent(vertex); });
    }
  }

  // Replaces each parent that is on another rank with `value_of(parent)`, which is called there. A
  // worker asks about each parent once. Returns whether that has changed anything.
  template <class ValueOf>
  bool replace_remote_parents(const ValueOf& value_of) {
    const std::vector<IdTable> values = ask_about_remote_parents(value_of);
    std::atomic<bool> has_changed = false;
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      const Vertex old = parent(vertex);
      if (here_.holds(old) || values[me.index].at(old) - 1 == old) return;
      set_parent(vertex, values[me.index].at(old) - 1);
      has_changed.store(true, std::memory_order_relaxed);
    });
    return graph_.context().all_reduce(has_changed.load(), std::logical_or(), call_.line);
  }

  // The result is by worker, and maps each of those parents to one more than its value.
  template <class ValueOf>
  std::vector<IdTable> ask_about_remote_parents(const ValueOf& value_of) {
    std::vector<IdTable> tables(data_.workers_here);
    const RawMailbox answers =
        step_mailbox<Entry>(data_, call_.line, [&](const StepWorker& me, auto told) {
          for (const auto [vertex, value] : told) tables[me.index][vertex] = value + 1;
        });
    const RawMailbox questions =
        step_mailbox<Entry>(data_, call_.line, [&](const StepWorker& me, auto asked) {
          for (const auto [vertex, asker] : asked) {
            answers.send_plain(*me.info, asker, Entry{vertex, value_of(vertex)});
          }
        });
    step([&](const StepWorker& me) {
      IdTable& table = tables[me.index] = IdTable(*data_.engine, 0, here_.first, me.owned.size);
      for (Vertex vertex = me.owned.first; vertex != me.owned.end(); ++vertex) {
        const Vertex above = parent(vertex);
        if (here_.holds(above) || table.at(above) != 0) continue;
        table[above] = above + 1;
        questions.send_plain(*me.info, data_.numbering.owner(above), Entry{above, me.info->id});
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

  // The names take the place of the parents. A vertex that asks another rank for its name is not
  // alone in its component, so the name is not the greatest id, and one more than it fits in a
  // word.
  void name_by_least_id() {
    VertexMap<std::uint64_t> names(graph_, UINT64_MAX);
    VertexCell<std::uint64_t>* const least = VertexAccess::cells_of(names, data_);
    const auto offer = [&](Vertex root, std::uint64_t id) {
      const std::atomic_ref name(least[root - here_.first].value);
      for (std::uint64_t old = name.load(std::memory_order_relaxed);
           id < old && !name.compare_exchange_weak(old, id, std::memory_order_relaxed);) {
      }
    };
    const RawMailbox offers =
        step_mailbox<Entry>(data_, call_.line, [&](const StepWorker&, auto offered) {
          for (const auto [root, id] : offered) offer(root, id);
        });
    // A worker goes by ascending id, so only its first vertex under each remote root matters.
    step([&](const StepWorker& me) {
      IdTable has_offered(*data_.engine, 0, here_.first, me.owned.size);
      const Vertex start = me.owned.first - here_.first;
      for (const std::uint32_t place : std::span(&data_.by_id[start], me.owned.size)) {
        const Vertex root = parent(me.owned.first + place);
        const std::uint64_t id = data_.ids[start + place];
        if (here_.holds(root)) {
          offer(root, id);
        } else if (std::exchange(has_offered[root], 1) == 0) {
          offers.send_plain(*me.info, data_.numbering.owner(root), Entry{root, id});
        }
      }
    });
    const auto name_of = [&](Vertex root) { return least[root - here_.first].value; };
    std::vector<IdTable> remote;
    if (data_.spans_ranks()) remote = ask_about_remote_parents(name_of);
    for_each_vertex([&](const StepWorker& me, Vertex vertex) {
      const Vertex root = parent(vertex);
      set_parent(vertex, here_.holds(root) ? name_of(root) : remote[me.index].at(root) - 1);
    });
  }

  const Graph& graph_;
  const GraphData& data_;
  const VertexRange here_ = data_.here;
  Call call_;
  VertexMap<Vertex> forest_;
  VertexCell<Vertex>* parents_;
  RawMailbox links_;
};

}  // namespace
}  // namespace hmr::detail

hmr::VertexMap<std::uint64_t> hmr::graph::components(const Graph& graph, detail::SourceLine line) {
  return detail::Components(graph, line).find();
}
