// The validation of the Graph500 specification, whose rule numbers it uses. It relies only on the
// edge list and the ids, so it also checks the graph that was built from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

#include "totals.hpp"

namespace graphs {

using Id = std::uint64_t;

// What a search says of a vertex that it has reached.
struct Claim {
  Id vertex;
  Id parent;
  double distance;
};

class Validator {
 public:
  enum class Search : std::uint8_t { kBreadthFirst, kShortestPaths };

  // The ids are below `vertices`. The weights are floats.
  Validator(const hmr::Context& cx, const hmr::Dataset<hmr::Edge>& edges, std::uint64_t vertices)
      : cx_(cx), vertices_(vertices), workers_(cx.workers()), shares_(cx) {
    const hmr::Mailbox<Edge> kept(
        cx, [&](hmr::Worker& me, const Edge& edge) { shares_[me].edges.push_back(edge); });
    cx.epoch(edges, [&](hmr::Worker& me, const hmr::Edge& edge) {
      kept.send_to_worker(me, owner(edge.from),
                          {edge.from, edge.to, static_cast<float>(edge.weight)});
    });
  }

  // Throws if a rule is broken. Returns the number of edges in the root's component.
  std::uint64_t validate(Search search, Id root, const hmr::PerWorker<std::vector<Claim>>& claims) {
    load(root, claims);
    check_for_cycles(root);
    const std::uint64_t edges = check_edges(search);
    for_each_reached([&](hmr::Worker&, Id vertex, const Node& node) {
      if (vertex == root || node.tie == Tie::kTight) return;
      if (node.tie == Tie::kNone) refuse(5, vertex, "has no edge to its parent");
      refuse(2, vertex, "is not one edge further than its parent");
    });
    return edges;
  }

 private:
  static constexpr Id kNobody = UINT64_MAX;
  static constexpr double kUnreached = std::numeric_limits<double>::infinity();

  // The best edge that has been seen between a vertex and its parent.
  enum class Tie : std::uint8_t { kNone, kLoose, kTight };

  struct Edge {
    Id from;
    Id to;
    float weight;
  };

  struct Node {
    double distance = kUnreached;
    Id parent = kNobody;
    Id ancestor = kNobody;
    Tie tie = Tie::kNone;
  };

  struct Share {
    std::vector<Edge> edges;
    std::vector<Node> nodes;
  };

  // An edge, and what is known at the end that sends it.
  struct Crossing {
    Edge edge;
    bool leads_to_parent;
    double distance;
  };

  struct Pair {
    Id about;
    Id other;
  };

  [[noreturn]] static void refuse(int rule, Id vertex, const std::string& what) {
    throw hmr::Error("validation, rule " + std::to_string(rule) + ": vertex " +
                     std::to_string(vertex) + " " + what);
  }

  [[nodiscard]] std::size_t owner(Id vertex) const { return vertex % workers_; }
  Node& node_of(const hmr::Worker& me, Id vertex) { return shares_[me].nodes[vertex / workers_]; }

  template <class Visit>
  void for_each_reached(const Visit& visit) {
    cx_.epoch([&](hmr::Worker& me) {
      for (std::uint64_t vertex = me.id(); vertex < vertices_; vertex += workers_) {
        const Node& node = node_of(me, vertex);
        if (node.parent != kNobody) visit(me, vertex, node);
      }
    });
  }

  void load(Id root, const hmr::PerWorker<std::vector<Claim>>& claims) {
    const hmr::Mailbox<Claim> loaded(cx_, [&](hmr::Worker& me, const Claim& claim) {
      if (claim.vertex >= vertices_ || claim.parent >= vertices_ ||
          !(claim.distance < kUnreached)) {
        refuse(1, claim.vertex, "has an id, a parent or a distance that is out of range");
      }
      Node& node = node_of(me, claim.vertex);
      if (node.parent != kNobody) refuse(1, claim.vertex, "has two parents");
      node = {claim.distance, claim.parent, claim.parent};
    });
    cx_.epoch([&](hmr::Worker& me) {
      shares_[me].nodes.assign(vertices_ / workers_ + 1, {});
      for (const Claim& claim : claims[me]) loaded.send_to_worker(me, owner(claim.vertex), claim);
    });
    cx_.epoch([&](hmr::Worker& me) {
      if (owner(root) != me.id()) return;
      const Node& node = node_of(me, root);
      if (node.parent != root || node.distance != 0) refuse(1, root, "is not the tree's root");
    });
  }

  // Each round at least doubles how far up a vertex has looked.
  void check_for_cycles(Id root) {
    const hmr::Mailbox<Pair> answers(
        cx_, [&](hmr::Worker& me, Pair pair) { node_of(me, pair.about).ancestor = pair.other; });
    const hmr::Mailbox<Pair> questions(cx_, [&](hmr::Worker& me, Pair pair) {
      const Id ancestor = node_of(me, pair.about).ancestor;
      if (ancestor == kNobody) refuse(1, pair.about, "is a parent, but is not in the tree");
      answers.send_to_worker(me, owner(pair.other), {pair.other, ancestor});
    });
    for (std::uint64_t height = 1; height < 2 * vertices_; height *= 2) {
      for_each_reached([&](hmr::Worker& me, Id vertex, const Node& node) {
        if (node.ancestor == root) return;
        if (height >= vertices_) refuse(1, vertex, "has a cycle among its ancestors");
        questions.send_to_worker(me, owner(node.ancestor), {node.ancestor, vertex});
      });
    }
  }

  std::uint64_t check_edges(Search search) {
    hmr::Mailbox<Crossing> crossings(cx_);
    crossings.set_handler([&](hmr::Worker& me, const Crossing& crossing) {
      const auto [from, to, weight] = crossing.edge;
      Node& node = node_of(me, to);
      check_ends(crossing, node);
      if (node.parent == from && node.tie != Tie::kTight) {
        node.tie = node.distance == crossing.distance + weight ? Tie::kTight : Tie::kLoose;
      }
      if (!crossing.leads_to_parent) return;
      crossings.send_to_worker(me, owner(from), {{to, from, weight}, false, node.distance});
    });
    return total_of(cx_, [&](hmr::Worker& me) {
      std::uint64_t reached = 0;
      for (Edge edge : shares_[me].edges) {
        const Node& node = node_of(me, edge.from);
        reached += node.parent != kNobody ? 1 : 0;
        if (search == Search::kBreadthFirst) edge.weight = 1;
        crossings.send_to_worker(me, owner(edge.to), {edge, node.parent == edge.to, node.distance});
      }
      return reached;
    });
  }

  static void check_ends(const Crossing& crossing, const Node& node) {
    const auto [from, to, weight] = crossing.edge;
    if ((node.distance == kUnreached) != (crossing.distance == kUnreached)) {
      refuse(4, node.distance == kUnreached ? to : from, "is not in the tree, but a neighbour is");
    }
    if (node.distance > crossing.distance + weight || crossing.distance > node.distance + weight) {
      refuse(3, to, "and its neighbour " + std::to_string(from) + " are more than an edge apart");
    }
  }

  const hmr::Context& cx_;
  std::uint64_t vertices_;
  std::size_t workers_;
  hmr::PerWorker<Share> shares_;
};

// Converts a search's tree from vertices to ids, by asking the owner of each parent for its id.
// `path_of(Vertex)` returns an hmr::graph::PathEnd.
template <class PathOf>
void collect_claims(const hmr::Graph& graph, const PathOf& path_of,
                    hmr::PerWorker<std::vector<Claim>>& claims) {
  const hmr::Mailbox<Claim> named(graph.context(), [&](hmr::Worker& me, Claim claim) {
    claim.parent = graph.part(me).id(claim.parent);
    claims[me].push_back(claim);
  });
  graph.context().epoch([&](hmr::Worker& me) {
    const hmr::GraphPart part = graph.part(me);
    claims[me].clear();
    for (const hmr::Vertex vertex : part) {
      const auto [distance, parent] = path_of(vertex);
      if (parent == hmr::kNoVertex) continue;
      if (part.owns(parent)) {
        claims[me].push_back({part.id(vertex), part.id(parent), distance});
      } else {
        named.send_to_worker(me, graph.owner_of(parent), {part.id(vertex), parent, distance});
      }
    }
  });
}

}  // namespace graphs
