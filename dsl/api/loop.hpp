#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <hmr/api/context.hpp>
#include <hmr/runtime/loop.hpp>

namespace hmr {

class Frontier;
template <class T>
class VertexMap;

// A loop that stores its variables in HMR_CHECKPOINT_DIR, so that a rerun goes on where it left
// off. All ranks go through it together.
//
//   hmr::Loop loop(cx, "kmeans");
//   loop.keep(centres);
//   for (const auto round : loop.rounds(100)) centres = ...;
class Loop {
  class Rounds;

 public:
  template <class Dependent = void>
  Loop(const Context& cx, const std::string& name,
       detail::SourceLine line = detail::SourceLine::here(),
       std::uint64_t code = detail::FileConstants<Dependent>::kTextKey)
      : cx_(cx), definition_{name, line, code} {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() = default;

  // Names all state that one round passes to the next: Datasets, VertexMaps, Frontiers, and
  // values that are the same on every rank.
  template <class... Variables>
  Loop& keep(Variables&... variables) {
    refuse_while_running("keep");
    (add(variables), ...);
    return *this;
  }

  // The loop is resumed only if these values and datasets are unchanged.
  template <class... Values>
  Loop& depends_on(const Values&... values) {
    refuse_while_running("depends_on");
    (definition_.given.push_back(node_for(values)), ...);
    return *this;
  }

  // Sets the number of rounds between checkpoints. The default is 1.
  Loop& store_every(std::int64_t rounds) {
    refuse_while_running("store_every");
    if (rounds < 1)
      detail::refuse_argument("store_every", definition_.line, "give 1 or more rounds");
    definition_.period = rounds;
    return *this;
  }

  // The round numbers from 0 up to `count`. A rerun repeats two of the stored rounds to check them,
  // and skips the others.
  [[nodiscard]] Rounds rounds(std::int64_t count) &;

 private:
  void refuse_while_running(const char* call) const {
    if (is_running_) detail::refuse_argument(call, definition_.line, "call it before the rounds");
  }

  template <class T>
  [[nodiscard]] detail::NodePtr node_for(const T& value) const {
    if constexpr (requires { detail::node_of(value, definition_.line); }) {
      return detail::node_of(value, definition_.line);
    } else {
      return detail::node_of(cx_.parallelize(std::vector<T>{value}), definition_.line);
    }
  }

  template <class T>
  void add(Dataset<T>& dataset) {
    definition_.variables.push_back(
        {detail::kSchema<T>, true, [this, &dataset] { return node_for(dataset); },
         [&dataset](detail::NodePtr node) { dataset = Dataset<T>(std::move(node)); }});
  }

  // Both are stored by id, so that they can be read into a graph that is partitioned otherwise.
  template <class T>
  void add(VertexMap<T>& values) {
    add_by_id<std::pair<std::uint64_t, T>>(values);
  }
  template <std::same_as<Frontier> Vertices>
  void add(Vertices& frontier) {
    add_by_id<std::uint64_t>(frontier);
  }

  template <class Record, class Variable>
  void add_by_id(Variable& variable) {
    definition_.given.push_back(node_for(variable.graph().digest()));
    definition_.variables.push_back({detail::kSchema<Record>, false,
                                     [this, &variable] { return node_for(variable.to_dataset()); },
                                     [this, &variable](detail::NodePtr node) {
                                       variable.assign(Dataset<Record>(std::move(node)),
                                                       definition_.line);
                                     }});
  }

  template <class T>
    requires(!std::same_as<T, Frontier>)
  void add(T& value) {
    constexpr bool kFits = !detail::kHasViews<T> && !std::is_const_v<T> &&
                           !requires { detail::node_of(value, definition_.line); };
    static_assert(kFits, "Loop::keep: give an hmr::Dataset, or a variable that has no views");
    if constexpr (kFits) {
      definition_.variables.push_back(
          {detail::kSchema<T>, false, [this, &value] { return node_for(value); },
           [this, &value](detail::NodePtr node) {
             value = Dataset<T>(std::move(node)).collect(definition_.line)[0];
           }});
    }
  }

  const Context& cx_;
  detail::LoopDefinition definition_;
  bool is_running_ = false;
};

class Loop::Rounds {
 public:
  struct Iterator {
    detail::LoopRun* run;
    std::int64_t count;

    std::int64_t operator*() const { return run->round(); }
    void operator++() const { run->finish_round(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return run->round() >= count; }
  };

  Rounds(Loop& loop, std::int64_t count)
      : loop_(loop),
        count_(count),
        run_(detail::start_loop(detail::engine_of(loop.cx_), loop.definition_, count)) {
    loop_.is_running_ = true;
  }
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  // The destructor may throw, because it is the only place that can reject a `break`.
  ~Rounds() noexcept(false) {
    loop_.is_running_ = false;
    if (std::uncaught_exceptions() == exceptions_) run_->leave();
  }

  [[nodiscard]] Iterator begin() const { return {run_.get(), count_}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  Loop& loop_;
  std::int64_t count_;
  std::unique_ptr<detail::LoopRun> run_;
  int exceptions_ = std::uncaught_exceptions();
};

inline Loop::Rounds Loop::rounds(std::int64_t count) & {
  refuse_while_running("rounds");
  return {*this, count};
}

}  // namespace hmr
