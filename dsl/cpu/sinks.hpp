// The CPU side of each sink. A Consumer lives for one task: it is given every record that comes out
// of the steps, and then told to finish. Its State, if it has one, lives for the whole stage.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/cpu/arena.hpp>
#include <hmr/cpu/write_row.hpp>

namespace hmr::detail {

template <class Sink>
class Consumer;

// Where a record came from, and which of the consumer's kLanes it is in.
struct Position {
  std::uint64_t in_input;
  std::size_t lane;
};

template <class T>
class Consumer<Store<T>> {
 public:
  static constexpr std::size_t kLanes = 1;

  Consumer(const Store<T>& /*sink*/, Task& task) : out_(*task.output) {}
  void take(const T& record, Position position) { write_row(out_, position.in_input, record); }
  void finish() {}

 private:
  Output& out_;
};

template <>
class Consumer<Count> {
 public:
  static constexpr std::size_t kLanes = 1;

  Consumer(const Count& /*sink*/, Task& task) : out_(*task.output) {}
  template <class T>
  void take(const T& /*record*/, Position /*position*/) {
    ++count_;
  }
  void finish() { write_row(out_, 0, std::int64_t{count_}); }

 private:
  Output& out_;
  std::int64_t count_ = 0;
};

template <class T>
class Consumer<Sum<T>> {
 public:
  // A compiler may reorder an integer sum by itself, but needs separate floating-point sums.
  static constexpr std::size_t kLanes = std::is_floating_point_v<T> ? 16 : 1;

  Consumer(const Sum<T>& /*sink*/, Task& task) : out_(*task.output) {}
  void take(T record, Position position) {
    sums_[position.lane] = add_wrapping(sums_[position.lane], static_cast<WideSum<T>>(record));
  }
  void finish() {
    WideSum<T> total = 0;
    for (const WideSum<T> sum : sums_) total = add_wrapping(total, sum);
    write_row(out_, 0, total);
  }

 private:
  Output& out_;
  std::array<WideSum<T>, kLanes> sums_{};
};

template <class T, class F>
class Consumer<Reduce<T, F>> {
 public:
  static constexpr std::size_t kLanes = 1;

  Consumer(const Reduce<T, F>& sink, Task& task)
      : f_(sink.f), out_(*task.output), value_(sink.identity) {}
  void take(const T& record, Position /*position*/) {
    value_ = reduce_into(f_, value_, record);
    if constexpr (kHasViews<T>) keep_views(value_, arena_);
  }
  void finish() { write_row(out_, 0, T(std::move(value_))); }

 private:
  struct NoArena {};

  const F& f_;
  Output& out_;
  T value_;
  std::conditional_t<kHasViews<T>, Arena, NoArena> arena_;
};

struct PlainAdd {
  template <class T>
  void operator()(T& sum, T term) const {
    sum = add_wrapping(sum, term);
  }
};

// Adds up the sums of the workers.
struct AddRow {
  template <class T>
  void operator()(Span<T> sums, const Accumulator<T, PlainAdd>& total) const {
    total.add(0, sums);
  }
};

template <class T, class F>
class Consumer<Accumulate<T, F>> {
 public:
  static constexpr std::size_t kLanes = 1;

  class State {
   public:
    State(const Accumulate<T, F>& sink, std::size_t /*memory_limit*/)
        : padded_(sink.size + 2 * kPadding) {}
    T* sums() { return padded_.data() + kPadding; }
    void flush(const Accumulate<T, F>& sink, Output& out) {
      write_row(out, 0, Span<T>(sums(), sink.size));
    }

   private:
    static constexpr std::size_t kPadding = 128 / sizeof(T);  // no line shared between workers
    std::vector<T> padded_;
  };

  Consumer(const Accumulate<T, F>& sink, Task& task)
      : f_(sink.f), accumulator_(static_cast<State*>(task.state)->sums(), sink.size) {}
  template <class Record>
  void take(const Record& record, Position /*position*/) {
    f_(record, accumulator_);
  }
  void finish() {}

 private:
  const F& f_;
  Accumulator<T, PlainAdd> accumulator_;
};

}  // namespace hmr::detail
