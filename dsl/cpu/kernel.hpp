// Turns a Stage into the table that the runtime calls: one loop, compiled once per CPU variant.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include <hmr/abi/kernel.hpp>
#include <hmr/abi/variants.hpp>
#include <hmr/core/stage_key.hpp>
#include <hmr/cpu/bound.hpp>
#include <hmr/cpu/combine.hpp>
#include <hmr/cpu/flow.hpp>
#include <hmr/cpu/group_scan.hpp>
#include <hmr/cpu/operand.hpp>
#include <hmr/cpu/scan.hpp>
#include <hmr/cpu/sinks.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

// Whether every lambda in a stage, or in a part of one, was lifted.
template <class T>
inline constexpr bool kAllLifted = true;
template <template <class...> class Part, class... Arguments>
inline constexpr bool kAllLifted<Part<Arguments...>> =
    std::conjunction_v<std::bool_constant<kAllLifted<Arguments>>...>;
template <class F>
inline constexpr bool kAllLifted<Bound<F>> = kIsTransparent<F>;
template <class T>
inline constexpr bool kAllLifted<PartitionSource<T>> = false;

// Whether a stage, or a part of one, calls code that neither hmrc has checked nor HMR has written.
template <class T>
inline constexpr bool kIsOpaque = false;
template <template <class...> class Part, class... Arguments>
inline constexpr bool kIsOpaque<Part<Arguments...>> =
    std::disjunction_v<std::bool_constant<kIsOpaque<Arguments>>...>;
template <class F>
inline constexpr bool kIsOpaque<Bound<F>> =
    !kIsTransparent<F> && !std::is_base_of_v<LibraryFunction, F>;

template <class Code>
CodeMark mark_of_code() {
  if constexpr (kIsOpaque<Code>) {
    return {hash_name(typeid(Code).name()), true};
  } else {
    return {mix(FileConstants<Code>::kTextKey, type_key<Code>())};
  }
}

template <class Site>
inline constexpr bool kCommutes = false;
template <std::uint64_t Place, class... Arguments>
inline constexpr bool kCommutes<LambdaSite<Place, Arguments...>> =
    FileConstants<LambdaSite<Place>>::commutes(Place);

// HMR's own reducers need no Bound for numbers and HMR's own types, on which they commute.
template <class Sink>
inline constexpr bool kObservesOrder = false;
template <class T, class F>
inline constexpr bool kObservesOrder<Reduce<T, F>> =
    requires(const F& f) { f.line(); } && !requires { requires kCommutes<typename F::LiftedSite>; };

// Of a sink, or of a step and those before it.
template <class Part>
void list_lambdas_of(const Part& part, LambdaList& list) {
  if constexpr (requires { part.before; }) list_lambdas_of(part.before, list);
  if constexpr (requires { part.f.line(); }) {
    list.push_back({Part::kName, part.f.line(), kAllLifted<decltype(part.f)>});
  }
}

template <class Writer, class Described>
void write_arguments(Writer& out, const Described& stage) {
  const auto on_lambda = [&](const auto& f) {
    if constexpr (requires { f.write_captures(out); }) f.write_captures(out);
  };
  for_each_argument(stage, on_lambda, [&](const auto& value) { write_wire(out, value); });
}

template <class Source, class Steps, class Sink, class OnCpu>
struct CpuStage {
  using Described = Stage<Source, Steps, Sink>;

  static void run(const void* described, Task& task) {
    const auto& [steps, sink] = *static_cast<const Described*>(described);
    if constexpr (kIsA<Steps, Seed> && kIsA<Sink, Combine>) {
      run_stage<Source>(task, steps.before, sink, Aggregator(steps, sink, task));
    } else {
      run_stage<Source>(task, steps, sink, Consumer<OnCpu>(sink, task));
    }
  }

  __attribute__((flatten)) static void run_baseline(const void* stage, Task& task) {
    run(stage, task);
  }
#ifdef __x86_64__
  HMR_AVX2 static void run_avx2(const void* stage, Task& task) { run(stage, task); }
  HMR_AVX512 static void run_avx512(const void* stage, Task& task) { run(stage, task); }
#endif

  [[gnu::cold]] static std::uint64_t digest(const void* described) {
    WireDigest out;
    write_arguments(out, *static_cast<const Described*>(described));
    return out.value();
  }

  [[gnu::cold]] static void capture(const void* described, Captured& captured) {
    const auto& stage = *static_cast<const Described*>(described);
    WireWriter out;
    write_arguments(out, stage);
    captured.wire = std::move(out).bytes();
    const auto on_lambda = [&](const auto& f) {
      if constexpr (requires { f.line(); }) captured.lambdas.push_back(f.line());
    };
    for_each_argument(stage, on_lambda, [](const auto&) {});
  }

  [[gnu::cold]] static void list_lambdas(const void* described, LambdaList& list) {
    const auto& stage = *static_cast<const Described*>(described);
    list_lambdas_of(stage.steps, list);
    list_lambdas_of(stage.sink, list);
  }

  // The key is cached, since every action asks for it and computing it needs a demangler.
  [[gnu::cold]] static std::uint64_t device_key() {
    static const std::uint64_t key = stage_key<Source, Steps, Sink>();
    return key;
  }

  // A plain lambda may call anything, which is too much to inline, let alone in three variants.
  static constexpr Kernel plain() {
    Kernel kernel{Sink::kName, kSchema<typename Sink::Written>, {run}, {}, {}, {}, digest, {}, {}};
    kernel.list_lambdas = list_lambdas;
    kernel.mark = mark_of_code<Described>;
    kernel.keeps_keys = Steps::kTraits.keys == StepTraits::kKeepsKeys;
    kernel.keeps_count = kYield<Steps> == Yield::kOne && kIsA<Sink, Store> &&
                         (kIsA<Source, BatchSource> || std::is_same_v<Source, RangeSource>);
    kernel.needs_order = kIsA<Sink, Reduce>;
    kernel.observes_order = kObservesOrder<Sink> || kIsA<Source, PartitionSource>;
    if constexpr (kIsA<Source, BatchSource>) kernel.input = kSchema<typename Source::Record>;
    kernel.flow = flow_of<Source, Steps, Sink>();
    kernel.leaves_copies = kIsA<OnCpu, Project>;
    if constexpr (kHasPredicate<Source, Steps, Sink>) {
      kernel.operand = [](const void* stage, int step, unsigned offset) {
        return operand_in(static_cast<const Described*>(stage)->steps, count_steps<Steps>(), step,
                          offset);
      };
    }
    if constexpr (requires { typename Consumer<Sink>::State; }) {
      using State = typename Consumer<Sink>::State;
      kernel.open = [](const void* stage, std::size_t memory_limit) -> void* {
        return new State(static_cast<const Described*>(stage)->sink, memory_limit);
      };
      kernel.flush = [](const void* stage, Task& task) {
        static_cast<State*>(task.state)
            ->flush(static_cast<const Described*>(stage)->sink, *task.output);
      };
      kernel.close = [](void* state) { delete static_cast<State*>(state); };
    }
    return kernel;
  }

  static constexpr Kernel lifted() {
    Kernel kernel = plain();
    kernel.device_key = device_key;
    kernel.capture = capture;
    kernel.run[0] = run_baseline;
#ifdef __x86_64__
    // A merge is bound by memory, so variants would cost compile time and gain nothing.
    constexpr CpuVariant kWidest =
        kIsA<Sink, Merge> ? CpuVariant::kBaseline : FileConstants<Sink>::kWidestVariant;
    if constexpr (kWidest >= CpuVariant::kAvx2) kernel.run[1] = run_avx2;
    if constexpr (kWidest >= CpuVariant::kAvx512) kernel.run[2] = run_avx512;
#endif
    return kernel;
  }
};

template <class Source, class Steps, class Sink>
Step make_step(Steps steps, Sink sink, SourceLine line) {
  using Cpu = CpuStage<Source, Steps, Sink, typename CpuSink<Source, Steps, Sink>::Type>;
  using Described = typename Cpu::Described;
  static constexpr Kernel kKernel = [] {
    if constexpr (kAllLifted<Described>) {
      return Cpu::lifted();
    } else {
      return Cpu::plain();
    }
  }();
  return {&kKernel, detail::share(new Described{std::move(steps), std::move(sink)}), line};
}

// Marks a pass over the few partial results of an action, which needs no variants and no kernel.
struct Partials : NoSteps {
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kChangesKeys};
};
template <>
inline constexpr bool kAllLifted<Partials> = false;

template <class T, class Sink>
Step make_final_step(Sink sink, SourceLine line) {
  return make_step<BatchSource<T>>(Partials(), std::move(sink), line);
}

}  // namespace hmr::detail
