// A lifted lambda in CUDA code. hmrc moves its text into `Hoisted::lifted`, a function that is
// never called: its result type tells the body and the captures.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include <hmr/core/lift.hpp>

namespace hmr::detail {

template <std::size_t I, class T>
struct Slot {
  T value;
};
template <std::size_t I, class T, class Select>
struct Slot<I, MembersOf<T, Select>> {
  PartialObject<T, Select> value;
};

// Unlike a std::tuple, it can be copied as bytes.
template <class Indices, class... Captures>
struct Slots;
template <std::size_t... I, class... Captures>
struct Slots<std::index_sequence<I...>, Captures...> : Slot<I, Captures>... {
  template <class Body>
  HMR_PORTABLE constexpr auto lambda() const {
    return lambda_over<Body>(static_cast<const Slot<I, Captures>&>(*this).value...);
  }
  HMR_PORTABLE auto hmr_fields() const {
    return std::tie(static_cast<const Slot<I, Captures>&>(*this).value...);
  }
};

template <class Function>
struct LiftedBy;
template <class Site, class TheBody, class... Captures, class... StandIns>
struct LiftedBy<CaptureReferences<Site, TheBody, Captures...> (*)(StandIns...)> {
  using LiftedSite = Site;
  using Body = TheBody;
  using Copies = Slots<std::index_sequence_for<Captures...>, std::remove_cvref_t<Captures>...>;
};

// A kernel's template arguments may not have a lambda's type in them, so only Hoisted is one.
template <class Hoisted>
struct Closure : LiftedBy<decltype(&Hoisted::lifted)>::Copies {
  using Parts = LiftedBy<decltype(&Hoisted::lifted)>;
  using LiftedSite = typename Parts::LiftedSite;
  using Lambda = decltype(std::declval<const typename Parts::Copies&>()
                              .template lambda<typename Parts::Body>());

  template <class... Arguments>
  HMR_PORTABLE constexpr auto operator()(Arguments&&... arguments) const
      -> decltype(std::declval<Lambda>()(std::forward<Arguments>(arguments)...)) {
    return this->template lambda<typename Parts::Body>()(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace hmr::detail
