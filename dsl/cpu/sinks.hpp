// The CPU side of each sink. A Consumer lives for one task: it is given every record that comes out
// of the steps, with the position of the input that it came from, and then told to finish. Its
// State, if it has one, lives for the whole stage.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/cpu/arena.hpp>
#include <hmr/cpu/flow.hpp>
#include <hmr/cpu/write_row.hpp>

namespace hmr::detail {

template <class Sink>
class Consumer;

template <class T, class Skipped>
class Consumer<Project<T, Skipped>> {
 public:
  Consumer(const Store<T>& /*sink*/, Task& task) : out_(*task.output) {}
  void take(const T& record, std::uint64_t origin) {
    write_row_without<Skipped>(out_, origin, record);
  }

  // For steps that give one record for each: `push(index, next)` gives `next` that one.
  template <class Push>
    requires kHasFixedWidth<T, Skipped>
  void take_all(std::size_t count, const Push& push) {
    for (std::size_t first = 0; first < count;) {
      const RunWriter<T, Skipped> run(out_, count - first);
      for (std::size_t i = 0; i < run.size(); ++i) {
        push(first + i, [&](const T& record) { run.write(i, record); });
      }
      run.commit([&](std::size_t i) { return first + i; });
      first += run.size();
    }
  }

  void finish() {}

 private:
  Output& out_;
};

template <class T>
class Consumer<Store<T>> : public Consumer<Project<T, SkippedColumns<>>> {
  using Consumer<Project<T, SkippedColumns<>>>::Consumer;
};

template <>
class Consumer<Count> {
 public:
  Consumer(const Count& /*sink*/, Task& task) : out_(*task.output) {}
  template <class T>
  void take(const T& /*record*/, std::uint64_t /*origin*/) {
    ++count_;
  }
  void finish() { write_row(out_, 0, count_); }

 private:
  Output& out_;
  std::int64_t count_ = 0;
};

template <class T>
class Consumer<Sum<T>> {
 public:
  // A compiler may reorder a sum that wraps by itself, but needs separate floating-point sums.
  static constexpr std::size_t kLanes = std::is_floating_point_v<T> ? 16 : 1;

  Consumer(const Sum<T>& /*sink*/, Task& task) : out_(*task.output) {}
  void take(T record, std::uint64_t /*origin*/) { add(sums_[0], record); }

  // `push(lane, next)` gives `next` what one of kLanes records yields.
  template <class Push>
  void take_lanes(std::true_type /*one_each*/, const Push& push) {
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      push(lane, [&](T record) { add(sums_[lane], record); });
    }
  }

  // Each lane's term is stored even if a filter let nothing through, since a conditional store
  // would not vectorize.
  template <class Push>
  void take_lanes(std::false_type /*one_each*/, const Push& push) {
    std::array<WideSum<T>, kLanes> terms;
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      auto term = static_cast<WideSum<T>>(-0.0);  // -0.0 + x is x, and folds away
      push(lane, [&](T record) { add(term, record); });
      terms[lane] = term;
    }
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) add(sums_[lane], terms[lane]);
  }

  void finish() {
    WideSum<T> total = 0;
    for (const WideSum<T> sum : sums_) add(total, sum);
    write_row(out_, 0, total);
  }

 private:
  static void add(WideSum<T>& to, WideSum<T> value) { to += value; }

  Output& out_;
  std::array<WideSum<T>, kLanes> sums_{};
};

// A signed sum is kept in 128 bits, so that only the task's total has to be checked.
template <class T>
  requires CheckedInteger<WideSum<T>>
class Consumer<Sum<T>> {
 public:
  Consumer(const Sum<T>& /*sink*/, Task& task) : out_(*task.output) {}
  void take(T record, std::uint64_t /*origin*/) { total_ += record; }

  // For steps that give at most one record for each: `push(index, next)` gives `next` that one.
  // Two sums of 64 bits vectorize. One is of the terms and wraps, and the other of their upper
  // halves. For up to 2^32 terms, their difference is the exact sum of the lower halves.
  template <class Push>
  void take_some(std::size_t count, const Push& push) {
    constexpr std::size_t kMostTerms = std::size_t{1} << 31;
    for (std::size_t first = 0; first < count; first += kMostTerms) {
      std::uint64_t wrapped = 0;
      std::int64_t upper = 0;
      const std::size_t end = count - first < kMostTerms ? count : first + kMostTerms;
      for (std::size_t index = first; index < end; ++index) {
        push(index, [&](T record) {
          wrapped += static_cast<std::uint64_t>(record);
          if constexpr (sizeof(T) >= 8) upper += static_cast<std::int64_t>(record) >> 32;
        });
      }
      if constexpr (sizeof(T) >= 8) {
        total_ +=
            Total{upper} * (Total{1} << 32) + (wrapped - (static_cast<std::uint64_t>(upper) << 32));
      } else {
        total_ += static_cast<std::int64_t>(wrapped);
      }
    }
  }

  void finish() {
    require(total_ == static_cast<std::int64_t>(total_), HMR_SUM_OVERFLOWS);
    write_row(out_, 0, static_cast<std::int64_t>(total_));
  }

 private:
  __extension__ using Total = __int128;

  Output& out_;
  Total total_ = 0;
};

template <class T, class F>
class Consumer<Reduce<T, F>> {
 public:
  Consumer(const Reduce<T, F>& sink, Task& task)
      : f_(sink.f), out_(*task.output), value_(detail::copy_of(sink.identity)) {}
  void take(const T& record, std::uint64_t /*origin*/) {
    detail::replace(value_, reduce_into(f_, value_, record));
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
  void operator()(T* sums, std::size_t index, T term) const {
    sums[index] = add_exactly(sums[index], term);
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
  void take(const Record& record, std::uint64_t /*origin*/) {
    f_(record, accumulator_);
  }
  template <class G, class Record>
  void take_with(const G& f, const Record& record) {
    f(record, accumulator_);
  }
  void finish() {}

 private:
  const F& f_;
  Accumulator<T, PlainAdd> accumulator_;
};

}  // namespace hmr::detail
