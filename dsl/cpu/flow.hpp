// Looks up what hmrc has derived about the columns that a stage reads and copies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <hmr/core/columns.hpp>
#include <hmr/core/file_constants.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/core/stage_key.hpp>
#include <hmr/cpu/write_row.hpp>

namespace hmr::detail {

template <class Site>
inline constexpr std::uint64_t kPlaceOf = 0;
template <std::uint64_t Place, class... Arguments>
inline constexpr std::uint64_t kPlaceOf<LambdaSite<Place, Arguments...>> = Place;

// Mixes in the place of the lambda of a step or a sink, which is zero unless it was lifted.
template <class Part>
constexpr std::uint64_t mix_lambda(std::uint64_t key) {
  if constexpr (requires { typename decltype(Part::f)::LiftedSite; }) {
    return mix_flow_key(key, kPlaceOf<typename decltype(Part::f)::LiftedSite>);
  } else {
    return mix_flow_key(key, 0);
  }
}

template <class Steps>
constexpr std::uint64_t mix_steps(std::uint64_t key) {
  if constexpr (requires { Steps::before; }) {
    return mix_lambda<Steps>(mix_steps<decltype(Steps::before)>(key));
  } else {
    return key;
  }
}

template <class Steps>
constexpr int count_steps() {
  if constexpr (requires { Steps::before; }) {
    return count_steps<decltype(Steps::before)>() + 1;
  } else {
    return 0;
  }
}

// hmrc analyses each instantiation of this template. The host file cannot name their types, so a
// stage finds its flow by two keys. Where stages share both, hmrc gives what holds for all of them.
template <class Record, class Steps, class Sink>
struct FlowOf {
  static constexpr std::uint64_t shape() {
    std::uint64_t key = mix_flow_key(sizeof(Record), sizeof(typename Sink::Written));
    for (const char* letter = Sink::kName; *letter != 0; ++letter) key = mix_flow_key(key, *letter);
    return mix_lambda<Sink>(mix_steps<Steps>(key));
  }

  static constexpr std::uint64_t columns() {
    std::uint64_t key = 0;
    for (const ColumnType& type : kColumnTypes<Record>) {
      key = mix_flow_key(key, type.is_variable() ? 0 : type.row_bytes());
    }
    return key;
  }

  static constexpr StageFlow get() {
    const StageFlow flow = FileConstants<FlowOf>::flow_of(shape(), columns());
    if (flow.outputs == 0) return flow;
    return flow.outputs == kColumnCount<typename Sink::Written> ? flow : StageFlow();
  }
};

template <class Source, class Steps, class Sink>
constexpr StageFlow flow_of() {
  if constexpr (kIsA<Source, BatchSource>) {
    return FlowOf<typename Source::Record, Steps, Sink>::get();
  } else {
    return {};
  }
}

// With -fsanitize=undefined, g++ rejects `predicate != nullptr` as a constant expression. So this
// tests whether the pointer can be dereferenced at compile time.
template <class Source, class Steps, class Sink>
inline constexpr bool kHasPredicate = requires {
  typename std::integral_constant<int, flow_of<Source, Steps, Sink>().predicate->children>;
};

// The sink that stores only the computed columns of its records.
template <class T, class Skipped>
struct Project {};

// The sink that a CPU runs. The copied columns are part of its type, so that two source files which
// have derived different flows for one stage do not share a loop.
template <class Source, class Steps, class Sink>
struct CpuSink {
  using Type = Sink;
};

// If one record could yield many, the copies of its text could outgrow any batch.
template <class Source, class Steps, class T>
  requires(flow_of<Source, Steps, Store<T>>().outputs != 0 && kYield<Steps> != Yield::kAny)
struct CpuSink<Source, Steps, Store<T>> {
  static constexpr bool is_copy(std::size_t column) {
    return flow_of<Source, Steps, Store<T>>().sources[column] != StageFlow::kComputed;
  }
  template <std::size_t... Column>
  static SkippedColumns<is_copy(Column)...> copies(std::index_sequence<Column...>);

  using Type = Project<T, decltype(copies(std::make_index_sequence<kColumnCount<T>>()))>;
};

}  // namespace hmr::detail
