// The sparse form of edge_map, in which each vertex of the frontier sends along its arcs. Any
// worker may take any vertex of its rank.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <hmr/graph/push_targets.hpp>

namespace hmr::detail {

struct NeverDue {};

// A vertex that changes to a value for which `is_due` holds sends in the same step, unless Due is
// NeverDue.
template <class Step, class Due = NeverDue>
class Push {
  using S = typename Step::S;
  using T = typename Step::T;
  using Sender = VertexValue<S>;
  // A vertex of the frontier, with the value that it had before the step if it sends one.
  using Listed = std::conditional_t<Step::kHasSources, Sender, Vertex>;
  static constexpr bool kRunsAhead = !std::is_same_v<Due, NeverDue>;

 public:
  Push(const Step& step, bool runs_alone, Due is_due = {})
      : step_(step),
        graph_(step.graph),
        arcs_(graph_.arc_set(step.is_backward)),
        is_due_(std::move(is_due)),
        runs_alone_(runs_alone) {
    if constexpr (kRunsAhead) queues_.resize(runs_alone ? 1 : graph_.workers_here);
    if (runs_alone) return;
    if (graph_.spans_ranks() || !kIsChangedAtomically<T>) {
      messages_.emplace(step_mailbox<VertexValue<T>>(
          graph_, step.call.line,
          [this](const StepWorker& me, auto messages) { receive(me, messages); }));
    }
    if (graph_.numbering.hubs.empty()) return;
    hubs_.emplace(
        step_mailbox<Sender>(graph_, step.call.line, [this](const StepWorker& me, auto hubs) {
          for (const Sender& hub : hubs) send_share_of_hub(me, hub, me.index);
          drain(me);
        }));
  }
  Push(const Push&) = delete;
  Push& operator=(const Push&) = delete;
  ~Push() = default;

  // Returns the vertices that have changed. If it runs ahead, those of the frontier are among them.
  VertexSet run() {
    std::vector<Listed> copy;
    const std::span<const Listed> senders = list_senders(copy);
    return gather([&](const StepWorker& me) { send_from_frontier(me, senders); });
  }

  // Runs a step in which `body(me, targets)` adds messages, and returns the vertices that change.
  template <class Body>
  VertexSet deliver(const Body& body) {
    return gather([&](const StepWorker& me) { body(me, targets_for(me)); });
  }

  // How often a vertex of this rank has sent after the frontier had.
  [[nodiscard]] std::uint64_t later_sends() const {
    std::uint64_t sends = 0;
    for (const Queue& queue : queues_) sends += queue.sends;
    return sends;
  }

 private:
  // The vertices that are due, in the order in which they became so.
  struct alignas(64) Queue {
    std::vector<Sender> waiting;
    std::vector<Sender> at_hand;
    bool is_busy = false;  // a handler that runs within a send must leave it to the sender
    std::uint64_t sends = 0;
  };

  static Sender sender_of(const Sender& listed) { return listed; }
  static Sender sender_of(Vertex listed) { return {listed, S()}; }

  // The result is the frontier's own list if that will do, and otherwise lies in `copy`.
  std::span<const Listed> list_senders(std::vector<Listed>& copy) const {
    if constexpr (!Step::kHasSources) {
      if (!step_.frontier.is_dense()) return step_.frontier.list;
    }
    copy.reserve(std::min(step_.frontier.size, graph_.here.size));
    for_share_of(step_.frontier, graph_, {0, 1, graph_.here, nullptr}, [&](Vertex vertex) {
      if constexpr (Step::kHasSources) {
        copy.push_back({vertex, step_.sources[vertex - graph_.here.first].value});
      } else {
        copy.push_back(vertex);
      }
    });
    return copy;
  }

  template <class Body>
  VertexSet gather(const Body& body) {
    const auto run_body = [&](const StepWorker& me) {
      as_lambda_at(step_.call.line, [&] { body(me); });
    };
    return gather_in_step(graph_, step_.call, runs_alone_, std::cref(run_body));
  }

  auto targets_for(const StepWorker& me) {
    const auto enqueue_if_due = [&]([[maybe_unused]] Vertex vertex,
                                    [[maybe_unused]] const T& value) {
      if constexpr (kRunsAhead) {
        if (is_due_(value)) queues_[me.index].waiting.push_back({vertex, value});
      }
    };
    return PushTargets(step_, me, messages_ ? &*messages_ : nullptr, enqueue_if_due);
  }

  [[gnu::flatten]] void receive(const StepWorker& me, std::span<const VertexValue<T>> messages) {
    const auto targets = targets_for(me);
    for (const auto& [to, message] : messages) targets.add(to, message);
    drain(me);
  }

  // Where degrees differ widely, workers take the frontier in small chunks. Otherwise each takes
  // one, and so stays in one region of the graph from step to step. A worker that runs ahead must
  // also have sent from all its share before it goes further.
  void send_from_frontier(const StepWorker& me, std::span<const Listed> all) {
    constexpr std::uint64_t kEvenDegrees = 32;
    constexpr std::size_t kChunksPerWorker = 16;
    const bool takes_one = kRunsAhead || me.count == 1 || arcs_.most_degree <= kEvenDegrees;
    const std::size_t size = all.size() / (takes_one ? me.count : kChunksPerWorker * me.count) + 1;
    for (std::size_t chunk = me.index; chunk * size < all.size();) {
      const auto senders = all.subspan(chunk * size, std::min(size, all.size() - chunk * size));
      if constexpr (kRunsAhead) {
        for (const auto targets = targets_for(me); const Sender& each : senders)
          targets.list(each.vertex);
        queues_[me.index].is_busy = true;
      }
      send<false>(me, senders);
      if constexpr (kRunsAhead) queues_[me.index].is_busy = false;
      if (takes_one) break;
      chunk = me.count + __atomic_fetch_add(&chunks_taken_, 1, __ATOMIC_RELAXED);
    }
    drain(me);
  }

  [[gnu::noinline]] void drain(const StepWorker& me) {
    if constexpr (kRunsAhead) {
      Queue& queue = queues_[me.index];
      if (std::exchange(queue.is_busy, true)) return;
      while (!queue.waiting.empty()) {
        queue.at_hand.swap(queue.waiting);
        queue.waiting.clear();
        send<true>(me, queue.at_hand);
      }
      queue.is_busy = false;
    }
  }

  template <bool IsQueued>
  [[gnu::flatten, gnu::noinline]] void send(const StepWorker& me, std::span<const Listed> senders) {
    constexpr std::size_t kAhead = 4;
    const auto targets = targets_for(me);
    const Adjacency& rows = arcs_.rows;
    const Vertex base = graph_.here.first;
    for (std::size_t i = 0; i < senders.size(); ++i) {
      if (i + 2 * kAhead < senders.size()) {
        const Vertex ahead = sender_of(senders[i + 2 * kAhead]).vertex - base;
        __builtin_prefetch(&rows.starts[ahead]);
        __builtin_prefetch(&step_.targets[ahead]);  // neighbours often share its cache line
        if constexpr (!Step::kCanClose) __builtin_prefetch(&graph_.scratch->stamps[ahead]);
        Arcs(rows, sender_of(senders[i + kAhead]).vertex - base).prefetch();
      }
      const Sender sender = sender_of(senders[i]);
      if constexpr (IsQueued) {
        // If the value has changed again, whoever changed it has queued the vertex again.
        if (!(targets.value_of(sender.vertex) == sender.value)) continue;
        ++queues_[me.index].sends;
      }
      if (rows.length(sender.vertex - base) != 0) [[likely]] {
        send_along(targets, sender, step_.arcs_in(rows, sender.vertex - base));
      } else if (graph_.numbering.is_hub(sender.vertex)) {
        send_from_hub(me, sender);
      }
    }
  }

  [[gnu::noinline]] void send_from_hub(const StepWorker& me, const Sender hub) {
    for (std::size_t worker = 0; worker < graph_.numbering.owned.size(); ++worker) {
      hubs_ ? hubs_->send_plain(*me.info, worker, hub) : send_share_of_hub(me, hub, worker);
    }
  }

  [[gnu::flatten, gnu::noinline]] void send_share_of_hub(const StepWorker& me, const Sender hub,
                                                         std::size_t index) {
    const std::size_t row = graph_.numbering.hub_number(hub.vertex);
    send_along(targets_for(me), hub, step_.arcs_in(arcs_.hub_shares[index], row));
  }

  void send_along(const auto& targets, const Sender sender, const Arcs arcs) const {
    arcs.with_ends([&](const auto* ends) {
      for (std::size_t i = 0; i < arcs.size(); ++i) {
        targets.add(ends[i], step_.message(sender.value, {sender.vertex, ends[i], arcs.weight(i)}));
      }
    });
  }

  const Step& step_;
  const GraphData& graph_;
  const ArcSet& arcs_;
  [[no_unique_address]] Due is_due_;
  bool runs_alone_;
  std::vector<Queue> queues_;  // by worker
  std::optional<RawMailbox> messages_;
  std::optional<RawMailbox> hubs_;
  alignas(64) std::size_t chunks_taken_ = 0;
};

}  // namespace hmr::detail
