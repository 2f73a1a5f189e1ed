// Weakly connected components, by label propagation with pointer jumping. Each vertex starts as its
// own leader, and adopts any lesser leader that it hears of. It also tells its leader what it has
// heard, and adopts that leader's own leader, so a long path takes few rounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include <hmr/hmr.hpp>

#include "totals.hpp"

namespace graphs {

class Components {
 public:
  explicit Components(const hmr::Graph& graph)
      : cx_(graph.context()),
        graph_(graph),
        leaders_(graph),
        heard_(graph),
        has_news_(graph, true),
        by_leader_(cx_),
        offers_(cx_, [this](hmr::Worker&, const Offer& offer) { offer.apply(heard_[offer.to]); }),
        questions_(cx_, [this](hmr::Worker& me, const Question& asked) { answer(me, asked); }),
        answers_(cx_,
                 [this](auto& me, const Offer& offer) { offer.apply(by_leader_[me][offer.to]); }),
        spread_(graph,
                [this](auto& me, auto from, const Leader& leader) { tell(me, from, leader); }) {}

  // For each vertex, the least id in its component.
  hmr::VertexMap<std::uint64_t> find() {
    for_each_vertex([&](hmr::Worker& me, hmr::Vertex vertex) {
      leaders_[vertex] = heard_[vertex] = {graph_.part(me).id(vertex), vertex};
    });
    do {
      for_each_vertex([&](hmr::Worker& me, hmr::Vertex vertex) {
        if (has_news_[vertex]) spread_.visit(me, vertex, leaders_[vertex]);
      });
      cx_.epoch([&](hmr::Worker& me) { ask_leaders(me); });
    } while (total_of(cx_, [&](hmr::Worker& me) { return change_leaders(me); }) != 0);

    hmr::VertexMap<std::uint64_t> names(graph_);
    for_each_vertex([&](hmr::Worker&, hmr::Vertex vertex) { names[vertex] = leaders_[vertex].id; });
    return names;
  }

 private:
  struct Leader {
    std::uint64_t id = UINT64_MAX;
    hmr::Vertex vertex = hmr::kNoVertex;
  };

  struct Offer {
    hmr::Vertex to;
    Leader leader;

    void apply(Leader& least) const {
      if (leader.id <= least.id) least = leader;
    }
  };

  struct Question {
    Offer offer;
    std::size_t asker;
  };

  template <class Visit>
  void for_each_vertex(const Visit& visit) const {
    cx_.epoch([&](hmr::Worker& me) {
      for (const hmr::Vertex vertex : graph_.part(me)) visit(me, vertex);
    });
  }

  void tell(hmr::Worker& me, hmr::Vertex vertex, const Leader& leader) const {
    const auto along = [&](const hmr::Arcs& arcs) {
      for (const hmr::Vertex end : arcs)
        offers_.send_to_worker(me, graph_.owner_of(end), {end, leader});
    };
    along(graph_.part(me).out(vertex));
    if (!graph_.options().undirected) along(graph_.part(me).in(vertex));
  }

  // Sends one message per leader. Otherwise the leader of a large component would get one from each
  // of its vertices.
  void ask_leaders(hmr::Worker& me) {
    std::unordered_map<hmr::Vertex, Leader>& least = by_leader_[me];
    least.clear();
    for (const hmr::Vertex vertex : graph_.part(me)) {
      Offer{vertex, heard_[vertex]}.apply(least[leaders_[vertex].vertex]);
    }
    for (const auto& [leader, heard] : least) {
      questions_.send_to_worker(me, graph_.owner_of(leader), {{leader, heard}, me.id()});
    }
  }

  void answer(hmr::Worker& me, const Question& asked) {
    Leader& heard = heard_[asked.offer.to];
    asked.offer.apply(heard);
    answers_.send_to_worker(me, asked.asker, {asked.offer.to, heard});
  }

  std::uint64_t change_leaders(hmr::Worker& me) {
    std::uint64_t changes = 0;
    for (const hmr::Vertex vertex : graph_.part(me)) {
      Offer{vertex, by_leader_[me][leaders_[vertex].vertex]}.apply(heard_[vertex]);
      has_news_[vertex] = std::exchange(leaders_[vertex], heard_[vertex]).id != heard_[vertex].id;
      changes += has_news_[vertex] ? 1 : 0;
    }
    return changes;
  }

  const hmr::Context& cx_;
  hmr::Graph graph_;
  hmr::VertexMap<Leader> leaders_;
  hmr::VertexMap<Leader> heard_;
  hmr::VertexMap<bool> has_news_;
  hmr::PerWorker<std::unordered_map<hmr::Vertex, Leader>> by_leader_;
  hmr::Mailbox<Offer> offers_;
  hmr::Mailbox<Question> questions_;
  hmr::Mailbox<Offer> answers_;
  hmr::ArcVisitor<Leader> spread_;
};

}  // namespace graphs
