// The step of an operator that names a hand-written kernel. On a CPU it is an ordinary stage around
// the kernel's twin, which is the lambda that does the same. For a GPU, its table points at that
// kernel instead of a generated one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/abi/hand_kernel.hpp>
#include <hmr/cpu/kernel.hpp>

namespace hmr::detail {

// The twin, with the arguments that follow its records. hmrc makes no kernel of it.
template <class F, class... Arguments>
struct Twin {
  F f;
  std::shared_ptr<const std::tuple<Arguments...>> arguments;

  template <class... Records>
  auto operator()(const Records&... records) const {
    return std::apply([&](const Arguments&... rest) { return f(records..., rest...); }, *arguments);
  }

  [[nodiscard]] SourceLine line() const { return f.line(); }

  template <class Writer>
  void write_captures(Writer& out) const {
    f.write_captures(out);
    write_wire(out, *arguments);
  }
};

// A string literal as a template argument.
template <std::size_t N>
struct Literal {
  constexpr Literal(const char (&text)[N]) {
    for (std::size_t i = 0; i < N; ++i) bytes[i] = text[i];
  }
  char bytes[N];
};

// What hmr::kernel returns.
template <Literal File, Literal Name, std::uint64_t Site, class F, class... Arguments>
struct HandKernel {
  F twin;
  std::shared_ptr<const std::tuple<Arguments...>> arguments;

  // hmrc appends a call of this, since only it knows where the file is. Site 0 has no code.
  template <auto Found>
  HandKernel<File, Name, Found, F, Arguments...> found_at(Constant<Found> /*site*/) && {
    return {std::move(twin), std::move(arguments)};
  }

  [[nodiscard]] Twin<Bound<F>, Arguments...> bind(SourceLine line) const {
    return {{twin, line}, arguments};
  }
};

// hmrc looks for the instantiations of this template, and checks the kernel against each.
template <class Named, class In, class Out, class Arguments>
struct HandKernelUse {
  static constexpr HandCall call(std::uint64_t site, bool is_reduce,
                                 decltype(HandCall::lay_out) lay_out) {
    return {site, kSchema<In>, kSchema<Out>, kSchema<Arguments>, is_reduce, lay_out};
  }
};

template <class... Arguments>
bool lay_out_arguments(std::string_view wire, CaptureHeap& heap, StageArgument& words) {
  static_assert(2 * sizeof...(Arguments) * sizeof(std::uint64_t) <= kStageArgumentBytes);
  const auto* const start = reinterpret_cast<const std::byte*>(wire.data());
  const std::byte* in = start;
  std::byte* word = words.bytes.data();
  const auto put = [&](const auto& value) {
    std::memcpy(std::exchange(word, word + sizeof(std::uint64_t)), static_cast<const void*>(&value),
                sizeof(value));
  };
  [[maybe_unused]] const auto lay_out = [&]<class T>(std::type_identity<T>) {
    if constexpr (Scalar<T>) {
      T value{};
      read_wire(in, value);
      put(value);
    } else {
      Span<typename T::value_type> numbers;
      read_wire(in, numbers);
      const std::string_view bytes(reinterpret_cast<const char*>(numbers.data()),
                                   numbers.size() * sizeof(numbers[0]));
      put(heap.place(0, bytes, bytes.size(), [&](std::byte* host, std::byte* /*device*/) {
        bytes.copy(reinterpret_cast<char*>(host), bytes.size());
      }));
      put(numbers.size());
    }
  };
  (lay_out(std::type_identity<Arguments>()), ...);
  return in == start + wire.size();
}

// The stage is a Map that is stored, or a Reduce, over batches of In.
template <class In, Literal File, Literal Name, std::uint64_t Site, class F, class... Arguments,
          class Steps, class Sink>
Step make_hand_step(const HandKernel<File, Name, Site, F, Arguments...>& /*named*/, Steps steps,
                    Sink sink, SourceLine line) {
  using Use = HandKernelUse<HandKernel<File, Name, Site, F, Arguments...>, In,
                            typename Sink::Written, std::tuple<Arguments...>>;
  using Described = Stage<BatchSource<In>, Steps, Sink>;

  Step step = make_step<BatchSource<In>>(std::move(steps), std::move(sink), line);
  static const Kernel kernel = [&] {
    Kernel table = *step.kernel;
    table.hand_kernel = [] {
      static const DeviceKernel* const made =
          make_hand_kernel(Use::call(Site, kIsA<Sink, Reduce>, lay_out_arguments<Arguments...>));
      return made;
    };
    table.capture = [](const void* stage, Captured& captured) {
      const auto on_twin = [&](const auto& twin) {
        WireWriter out;
        write_wire(out, *twin.arguments);
        captured.wire = std::move(out).bytes();
      };
      for_each_argument(*static_cast<const Described*>(stage), on_twin, [](const auto&) {});
    };
    return table;
  }();
  step.kernel = &kernel;
  return step;
}

}  // namespace hmr::detail
