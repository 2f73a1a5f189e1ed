// The loop of a stage in which some step takes several records at a time: a lambda that has lane
// code, or a filter that runs ahead. From the last step back to that one, each becomes a consumer
// of those before it, so that records can be queued in between.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>

#include <hmr/cpu/lane_queue.hpp>
#include <hmr/cpu/scan.hpp>

namespace hmr::detail {

template <class Source, class Steps>
struct OutputOfSteps {
  using Type = typename Source::Record;
  static constexpr bool kIsSources = true;  // and so its views last as long as the task
};
template <class Source, template <class...> class Step, class Before, class F, class U>
struct OutputOfSteps<Source, Step<Before, F, U>> {
  using Type = U;
  static constexpr bool kIsSources = false;
};
template <class Source, class Before, class F>
struct OutputOfSteps<Source, Filter<Before, F>> : OutputOfSteps<Source, Before> {};

// Of a step or a sink, over the records of `Before`.
template <class Part, class Source, class Before>
concept RunsInLanes =
    requires { requires decltype(Part::f)::kHasLanes; } &&
    (kIsA<Part, Map> || kIsA<Part, MapValues> || kIsA<Part, KeyBy> || kIsA<Part, Filter> ||
     kIsA<Part, FlatMap> || kIsA<Part, Accumulate>) &&
    std::is_trivially_copy_constructible_v<typename OutputOfSteps<Source, Before>::Type> &&
    std::is_trivially_destructible_v<typename OutputOfSteps<Source, Before>::Type>;

// A plain lambda might notice that it runs ahead of the others.
template <class Source, class Steps>
inline constexpr bool kRunsAhead = false;
template <class T, class F>
inline constexpr bool kRunsAhead<BatchSource<T>, Filter<NoSteps, Bound<F>>> =
    IsLifted<F> && kHasViews<T> && std::is_trivially_destructible_v<T>;

template <class Source, class Steps>
constexpr bool takes_groups() {
  if constexpr (requires { Steps::before; }) {
    using Before = decltype(Steps::before);
    return RunsInLanes<Steps, Source, Before> || kRunsAhead<Source, Steps> ||
           takes_groups<Source, Before>();
  } else {
    return false;
  }
}

// The step alone, with `f` for its lambda.
template <template <class...> class Step, class Before, class F, class... Rest, class G>
auto step_with(const Step<Before, F, Rest...>& step, const G& f) {
  if constexpr (requires { step.argument; }) {
    return Step<NoSteps, const G&, Rest...>{{}, f, detail::copy_of(step.argument)};
  } else {
    return Step<NoSteps, const G&, Rest...>{{}, f};
  }
}

struct ValueOfPair {
  const auto& operator()(const auto& pair) const { return pair.second; }
};

template <class Source>
class GroupScan {
 public:
  explicit GroupScan(Task& task) : task_(task) {}

  template <class Steps, class Sink, class Next>
  void run(const Steps& steps, const Sink& sink, Next& consumer) {
    try {
      if constexpr (RunsInLanes<Sink, Source, Steps>) {
        queue<std::identity>(steps, sink.f, [&](const auto& f, const auto& record, std::uint64_t) {
          consumer.take_with(f, record);
        });
      } else {
        feed(steps, consumer);
      }
    } catch (...) {
      if (failed_at_) task_.failed_at = *failed_at_;  // the scan has gone on since
      throw;
    }
  }

 private:
  template <class Take>
  struct Passing {
    Take take;
  };

  template <class Steps, class Next>
  void feed(const Steps& steps, Next& next) {
    if constexpr (!takes_groups<Source, Steps>()) {
      scan(Source(), task_, steps, next);
    } else {
      const auto use = [&](const auto& f, const auto& record, std::uint64_t origin) {
        step_with(steps, f).push(record, [&](const auto& out) { next.take(out, origin); });
      };
      if constexpr (RunsInLanes<Steps, Source, decltype(Steps::before)>) {
        using Argument = std::conditional_t<kIsA<Steps, MapValues>, ValueOfPair, std::identity>;
        queue<Argument>(steps.before, steps.f, use);
      } else if constexpr (kRunsAhead<Source, Steps>) {
        scan_selected<typename Source::Record>(task_, steps.f, next);
      } else {
        const auto take = [&](const auto& record, std::uint64_t origin) {
          use(steps.f, record, origin);
        };
        Passing<decltype(take)> passing{take};
        feed(steps.before, passing);
      }
    }
  }

  template <class Argument, class Before, class F, class Use>
  void queue(const Before& before, const F& f, const Use& use) {
    using Input = OutputOfSteps<Source, Before>;
    LaneQueue<typename Input::Type, Input::kIsSources, Argument, F, Use> waiting(f, use,
                                                                                 failed_at_);
    feed(before, waiting);
    waiting.finish();
  }

  Task& task_;
  std::optional<std::uint64_t> failed_at_;
};

template <class Source, class Steps, class Sink, class Consumer>
void run_stage(Task& task, const Steps& steps, const Sink& sink, Consumer consumer) {
  if constexpr (takes_groups<Source, Steps>() || RunsInLanes<Sink, Source, Steps>) {
    GroupScan<Source>(task).run(steps, sink, consumer);
  } else {
    scan(Source(), task, steps, consumer);
  }
  consumer.finish();
}

}  // namespace hmr::detail
