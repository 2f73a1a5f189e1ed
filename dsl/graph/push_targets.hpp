// The receiving side of a sparse step. It applies one worker's messages to their targets, and lists
// those that change.
//
// A number is changed in place by any worker of its rank, with an atomic instruction, as in Ligra.
// Any other value is changed only by its owner, to which the message is sent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <hmr/graph/edge_step.hpp>

namespace hmr::detail {

template <class T>
inline constexpr bool kIsChangedAtomically = std::is_arithmetic_v<T> && sizeof(T) <= 8;

// It holds copies of all that it reads, so that a loop can keep them in registers. It calls
// `on_change(vertex, value)` after each change.
template <class Step, class OnChange>
class PushTargets {
  using T = typename Step::T;
  static constexpr bool kIsAtomic = kIsChangedAtomically<T>;

 public:
  // `mailbox` may be null if every vertex is within the worker's reach.
  PushTargets(const Step& step, const StepWorker& me, const RawMailbox* mailbox, OnChange on_change)
      : step_(step),
        me_(me),
        mailbox_(mailbox),
        reach_(kIsAtomic ? step.graph.here : me.owned),
        cells_(step.targets + (reach_.first - step.graph.here.first)),
        is_shared_(me.count > 1),
        changed_(step.graph.scratch->gathered[me.index]),
        on_change_(on_change) {}

  // The vertex must be within the worker's reach.
  [[nodiscard]] T value_of(Vertex vertex) const {
    T& cell = cells_[vertex - reach_.first].value;
    if constexpr (kIsAtomic) {
      T value;
      __atomic_load(&cell, &value, __ATOMIC_RELAXED);
      return value;
    } else {
      return cell;
    }
  }

  void add(Vertex to, const T& message) const {
    if (!reach_.holds(to)) {
      return mailbox_->send_plain(*me_.info, step_.graph.numbering.owner(to),
                                  VertexValue<T>{to, message});
    }
    for (T old = value_of(to); step_.is_open(old);) {
      T value = step_.combine(old, message);
      if (value == old) return;
      if (!replace(cells_[to - reach_.first].value, old, value)) continue;
      step_.is_open(value) ? list(to) : changed_.closed.push_back(to);
      return on_change_(to, value);
    }
  }

  // Adds a vertex of this rank to the step's result, unless it is there already.
  void list(Vertex vertex) const {
    std::uint16_t& stamp = stamps_[vertex - first_here_];
    if (__atomic_load_n(&stamp, __ATOMIC_RELAXED) == this_step_) return;
    if (!is_shared_) {
      stamp = this_step_;
    } else if (__atomic_exchange_n(&stamp, this_step_, __ATOMIC_RELAXED) == this_step_) {
      return;
    }
    changed_.vertices.push_back(vertex);
  }

 private:
  // If another worker has changed the cell meanwhile, this returns false and updates `old`.
  bool replace(T& cell, T& old, T& value) const {
    if constexpr (kIsAtomic) {
      if (is_shared_) {
        return __atomic_compare_exchange(&cell, &old, &value, false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED);
      }
    }
    cell = value;
    return true;
  }

  const Step& step_;
  const StepWorker& me_;
  const RawMailbox* mailbox_;
  VertexRange reach_;
  VertexCell<T>* cells_;
  bool is_shared_;
  Gathered& changed_;
  std::uint16_t* stamps_ = step_.graph.scratch->stamps.data();
  std::uint16_t this_step_ = step_.graph.scratch->step;
  Vertex first_here_ = step_.graph.here.first;
  OnChange on_change_;
};

}  // namespace hmr::detail
