// Shortest paths by delta-stepping, after Meyer and Sanders (2003). A bucket is the vertices within
// delta of the nearest that is not settled. Their light arcs may lead back into it, and are relaxed
// until nothing changes. Their heavy arcs are then relaxed once: pushed along, or pulled by the far
// ends if that takes fewer messages, after Chakaravarthy and others (2014).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

#include "delta.hpp"
#include "totals.hpp"

namespace graphs {

class ShortestPaths {
 public:
  static constexpr double kUnreached = std::numeric_limits<double>::infinity();

  explicit ShortestPaths(const hmr::Graph& graph)
      : cx_(graph.context()),
        graph_(graph),
        first_delta_(guess_delta(graph)),
        distances_(graph),
        parents_(graph),
        states_(graph),
        in_bucket_(graph),
        queues_(cx_),
        offers_(cx_, [this](hmr::Worker& me, const Offer& offer) { take(me, offer); }),
        questions_(cx_, [this](hmr::Worker& me, const Question& asked) { answer(me, asked); }),
        light_(graph, [this](auto& me, auto vertex, double at) { push_light(me, vertex, at); }),
        heavy_(graph, [this](auto& me, auto vertex, double at) { push_heavy(me, vertex, at); }),
        pulls_(graph, [this](auto& me, auto vertex, double at) { pull(me, vertex, at); }) {}

  void search(hmr::Vertex source) {
    pulled_buckets_ = 0;
    ceiling_ = 0;
    cx_.epoch([&](hmr::Worker& me) {
      distances_.of(me).fill(kUnreached);
      parents_.of(me).fill(hmr::kNoVertex);
      states_.of(me).fill(State::kUnseen);
      if (graph_.owner_of(source) == me.id()) take(me, {source, source, 0});
    });
    for (delta_ = first_delta_; open_bucket();) {
      const BucketWork work = relax_light_arcs();
      relax_heavy_arcs(work.arcs);
      delta_ = next_delta(delta_, work, cx_.workers());
    }
  }

  [[nodiscard]] const hmr::VertexMap<double>& distances() const { return distances_; }
  // The source is its own parent.
  [[nodiscard]] const hmr::VertexMap<hmr::Vertex>& parents() const { return parents_; }
  [[nodiscard]] std::uint64_t pulled_buckets() const { return pulled_buckets_; }

 private:
  enum class State : std::uint8_t {
    kUnseen,
    kFar,      // beyond the bucket
    kEntered,  // in it, with arcs yet to be relaxed
    kRelaxed,
    kImproved,  // since its arcs were relaxed
  };

  struct Offer {
    hmr::Vertex child;
    hmr::Vertex parent;
    double distance;
  };

  struct Question {
    hmr::Vertex child;
    hmr::Vertex parent;
    double weight;
  };

  struct Queues {
    std::vector<hmr::Vertex> far;  // and some that have since left it
    std::vector<hmr::Vertex> due;
    std::vector<hmr::Vertex> at_hand;
    std::vector<hmr::Vertex> bucket;
    BucketWork work;
  };

  [[gnu::always_inline]] void take(hmr::Worker& me, const Offer& offer) {
    double& distance = distances_[offer.child];
    if (offer.distance >= distance) return;
    distance = offer.distance;
    parents_[offer.child] = offer.parent;
    State& state = states_[offer.child];
    if (offer.distance >= ceiling_) {
      if (std::exchange(state, State::kFar) == State::kUnseen)
        queues_[me].far.push_back(offer.child);
    } else if (state != State::kEntered && state != State::kImproved) {
      state = state == State::kRelaxed ? State::kImproved : State::kEntered;
      queues_[me].due.push_back(offer.child);
    }
  }

  // Returns false if every reachable vertex is settled.
  bool open_bucket() {
    const auto nearest = [&](hmr::Worker& me) {
      std::vector<hmr::Vertex>& far = queues_[me].far;
      const auto states = states_.of(me);
      const auto distances = distances_.of(me);
      double least = kUnreached;
      std::size_t kept = 0;
      for (const hmr::Vertex vertex : far) {
        const bool is_far = states[vertex] == State::kFar;
        least = std::min(least, is_far ? distances[vertex] : kUnreached);
        far[kept] = vertex;
        kept += is_far ? 1 : 0;
      }
      far.resize(kept);
      return least;
    };
    floor_ = total_of(cx_, nearest, [](double a, double b) { return std::min(a, b); });
    // Delta must be large enough that the sum below does not round it away.
    delta_ = std::max({delta_, floor_ * 0x1p-50, std::numeric_limits<double>::min()});
    ceiling_ = floor_ + delta_;
    return floor_ != kUnreached;
  }

  BucketWork relax_light_arcs() {
    for (bool is_first = true;; is_first = false) {
      cx_.epoch([&](hmr::Worker& me) {
        if (is_first) fill_bucket(queues_[me]);
        relax_due(me);
      });
      BucketWork mine;
      for (Queues& queues : queues_) {
        queues.work.due = queues.due.size();
        mine = mine + queues.work;
      }
      const BucketWork all = cx_.all_reduce(mine, [](BucketWork a, BucketWork b) { return a + b; });
      if (all.due == 0) return all;
    }
  }

  void fill_bucket(Queues& queues) {
    queues.bucket.clear();
    queues.work = {.waiting = queues.far.size()};
    for (const hmr::Vertex vertex : queues.far) {
      if (distances_[vertex] >= ceiling_) continue;
      states_[vertex] = State::kEntered;
      queues.due.push_back(vertex);
    }
  }

  void relax_due(hmr::Worker& me) {
    const hmr::GraphPart part = graph_.part(me);
    Queues& queues = queues_[me];
    queues.at_hand.swap(queues.due);
    queues.due.clear();
    const auto states = states_.of(me);
    const auto distances = distances_.of(me);
    for (const hmr::Vertex vertex : queues.at_hand) {
      if (std::exchange(states[vertex], State::kRelaxed) == State::kEntered) {
        queues.bucket.push_back(vertex);
        queues.work.arcs += part.out_degree(vertex);
      }
      light_.visit(me, vertex, distances[vertex]);
    }
  }

  void relax_heavy_arcs(std::uint64_t arcs_to_push) {
    if (!pays_to_pull(arcs_to_push)) {
      return cx_.epoch([&](hmr::Worker& me) {
        for (const hmr::Vertex vertex : queues_[me].bucket) {
          heavy_.visit(me, vertex, distances_[vertex]);
        }
      });
    }
    ++pulled_buckets_;
    in_bucket_.assign([&](const hmr::GraphPart&, hmr::Vertex vertex) {
      const double distance = distances_[vertex];
      return distance >= floor_ && distance < ceiling_;
    });
    cx_.epoch([&](hmr::Worker& me) {
      const auto distances = distances_.of(me);
      for (const hmr::Vertex vertex : graph_.part(me)) {
        if (distances[vertex] >= ceiling_) pulls_.visit(me, vertex, distances[vertex]);
      }
    });
  }

  bool pays_to_pull(std::uint64_t arcs_to_push) {
    if (arcs_to_push < graph_.vertex_count()) return false;  // counting would cost more
    const std::uint64_t worth_asking = total_of(cx_, [&](hmr::Worker& me) {
      const hmr::GraphPart part = graph_.part(me);
      std::uint64_t count = 0;
      const auto distances = distances_.of(me);
      for (const hmr::Vertex vertex : part) {
        if (distances[vertex] < ceiling_) continue;
        count += distances[vertex] == kUnreached || graph_.is_hub(vertex)
                     ? part.in_degree(vertex)
                     : lighter_than(part.in(vertex), distances[vertex] - floor_);
      }
      return count;
    });
    return 2 * worth_asking < arcs_to_push;  // a question and its answer
  }

  static std::size_t lighter_than(const hmr::Arcs& arcs, double weight) {
    if (arcs.empty()) return 0;
    // A binary search whose steps have no branch to mispredict.
    std::size_t first = 0;
    for (std::size_t left = arcs.size(); left > 1; left -= left / 2) {
      first += arcs.weight(first + left / 2) < weight ? left / 2 : 0;
    }
    return first + (arcs.weight(first) < weight ? 1 : 0);
  }

  void push_light(hmr::Worker& me, hmr::Vertex vertex, double distance) {
    const hmr::Arcs arcs = graph_.part(me).out(vertex);
    std::size_t i = 0;
    for (; i < arcs.size() && arcs.weight(i) < delta_; ++i) {
      offers_.send_to_worker(me, graph_.owner_of(arcs[i]),
                             {arcs[i], vertex, distance + arcs.weight(i)});
    }
    queues_[me].work.light_offers += i;
  }

  void push_heavy(hmr::Worker& me, hmr::Vertex vertex, double distance) const {
    const hmr::Arcs arcs = graph_.part(me).out(vertex);
    for (std::size_t i = arcs.size(); i-- > 0;) {
      if (arcs.weight(i) < delta_) break;
      offers_.send_to_worker(me, graph_.owner_of(arcs[i]),
                             {arcs[i], vertex, distance + arcs.weight(i)});
    }
  }

  // Only an arc from the bucket matters, and only if it could shorten the path.
  void pull(hmr::Worker& me, hmr::Vertex vertex, double distance) const {
    const hmr::Arcs arcs = graph_.part(me).in(vertex);
    for (std::size_t i = 0; i < arcs.size() && floor_ + arcs.weight(i) < distance; ++i) {
      if (!in_bucket_[arcs[i]]) continue;
      questions_.send_to_worker(me, graph_.owner_of(arcs[i]), {vertex, arcs[i], arcs.weight(i)});
    }
  }

  void answer(hmr::Worker& me, const Question& asked) const {
    offers_.send_to_worker(me, graph_.owner_of(asked.child),
                           {asked.child, asked.parent, distances_[asked.parent] + asked.weight});
  }

  const hmr::Context& cx_;
  hmr::Graph graph_;
  double first_delta_;
  hmr::VertexMap<double> distances_;
  hmr::VertexMap<hmr::Vertex> parents_;
  hmr::VertexMap<State> states_;
  hmr::VertexBitmap in_bucket_;
  hmr::PerWorker<Queues> queues_;
  hmr::Mailbox<Offer> offers_;
  hmr::Mailbox<Question> questions_;
  hmr::ArcVisitor<double> light_;
  hmr::ArcVisitor<double> heavy_;
  hmr::ArcVisitor<double> pulls_;
  double delta_ = 0;
  double floor_ = 0;
  double ceiling_ = 0;
  std::uint64_t pulled_buckets_ = 0;
};

}  // namespace graphs
