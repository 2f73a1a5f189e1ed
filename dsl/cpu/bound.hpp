// A callable as an operator holds it. It is cheap to copy, and knows its line in the user's source.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <hmr/core/member_of.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/wire.hpp>
#include <hmr/cpu/arena.hpp>
#include <hmr/cpu/lift.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {

// Whether HMR sees all of F's code and state, so that any device can run it.
template <class F>
inline constexpr bool kIsTransparent = IsLifted<F> || std::is_member_object_pointer_v<F>;

// Takes over `owned`. All types use one control block, so this compiles much faster than
// std::make_shared.
template <class T>
std::shared_ptr<const void> share(const T* owned) {
  void (*const destroy)(const void*) = [](const void* each) { delete static_cast<const T*>(each); };
  return {static_cast<const void*>(owned), destroy};
}

// A value whose views point at copies that it owns.
template <class T>
struct Kept {
  explicit Kept(T original) : value(std::move(original)) { keep_views(value, arena); }
  Arena arena;
  T value;
};

template <class F>
struct BoundTraits {
  using Callable = F;
  static constexpr bool kHasViews = false;  // the captures of a plain lambda are not copied
};

template <IsLifted F>
struct BoundTraits<F> {
  using LiftedSite = typename F::LiftedSite;
  using Callable = SnapshotOf<F>;
  static constexpr bool kHasViews = detail::kHasViews<Callable>;
};

template <class F>
  requires std::is_member_function_pointer_v<F>
struct BoundTraits<F> {
  using Callable = MemberOf<F>;
  static constexpr bool kHasViews = false;
};

template <class F>
  requires std::is_member_object_pointer_v<F>
struct BoundTraits<F> {
  using Callable = MemberOf<F>;
  using LiftedSite = typename Callable::LiftedSite;
  static constexpr bool kHasViews = false;
};

template <class F>
class Bound : public BoundTraits<F> {
  using Callable = typename BoundTraits<F>::Callable;

 public:
  Bound(F f, SourceLine call) : line_(line_of(f, call)), held_(hold(std::move(f))) {}

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) const {
    try {
      return callable()(std::forward<Arguments>(arguments)...);
    } catch (...) {
      rethrow_from(line_);
    }
  }

  static constexpr bool kHasLanes = requires { typename Callable::Lanes::LaneCode; };
  static constexpr bool kForcesLanes = requires { requires Callable::Lanes::kForcesLanes; };

  // False if the group must be left to the lambda itself.
  template <class Group>
  bool run_lanes(Group& group) const {
    return callable().run_lanes(group);
  }

  // `rest` is what the lanes have left of the lambda, for one record.
  template <class Rest>
  auto in_place_of_it(Rest rest) const {
    return [this, rest](auto&&... arguments) -> decltype(auto) {
      try {
        return rest(std::forward<decltype(arguments)>(arguments)...);
      } catch (...) {
        rethrow_from(line_);
      }
    };
  }

  [[nodiscard]] Operand operand(unsigned offset) const
    requires(IsLifted<F> && requires(const Callable& f) { f.operand(0U); })
  {
    return callable().operand(offset);
  }

  [[nodiscard]] SourceLine line() const { return line_; }

  template <class Writer>
  void write_captures(Writer& out) const {
    if constexpr (kIsTransparent<F>) write_wire(out, callable());
  }

 private:
  // Small captures lie in the stage itself, where the loop can keep them in registers.
  static constexpr bool kInline = std::is_trivially_copy_constructible_v<Callable> &&
                                  sizeof(Callable) <= 256 && !BoundTraits<F>::kHasViews;
  using Held = std::conditional_t<kInline, Callable, std::shared_ptr<const void>>;

  static SourceLine line_of([[maybe_unused]] const F& f, [[maybe_unused]] SourceLine call) {
    if constexpr (IsLifted<F>) {
      return f.line;
    } else {
      return call;
    }
  }

  static Callable callable_of(F f) {
    if constexpr (IsLifted<F>) {
      return Callable(f.read_captures());
    } else if constexpr (std::is_member_pointer_v<F>) {
      return Callable(f);
    } else {
      return f;
    }
  }

  static Held hold(F f) {
    if constexpr (kInline) {
      return callable_of(std::move(f));
    } else if constexpr (BoundTraits<F>::kHasViews) {
      const auto* kept = new Kept<Callable>(Callable(f.read_captures()));
      return Held(detail::share(kept), std::addressof(kept->value));
    } else {
      return detail::share(new Callable(callable_of(std::move(f))));
    }
  }

  [[nodiscard]] const Callable& callable() const {
    if constexpr (kInline) {
      return held_;
    } else {
      return *static_cast<const Callable*>(held_.get());
    }
  }

  SourceLine line_;
  Held held_;
};

// What a stage holds of F, when it calls it on Ts. The library's own functions need no binding.
template <class T, class F>
auto bind(F f, SourceLine call) {
  if constexpr (requires { requires F::template kIsPortableFor<T>; }) {
    return f;
  } else {
    return Bound<F>(std::move(f), call);
  }
}

template <class T, class F>
using BoundFor = decltype(detail::bind<T>(std::declval<F>(), {}));

}  // namespace hmr::detail
