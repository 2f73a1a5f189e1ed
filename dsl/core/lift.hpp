// The form that an HMR_FN lambda has in both the host file and the CUDA file. hmrc turns
// `[&] HMR_FN (long i) { ... k ... }` into
//
//   with_captures<Site>([](Capture<decltype(k)> k) { return [&](long i) { ... k ... }; }, k)
//
// The text is the user's, and each name in it keeps its type. But the captures are now explicit
// arguments, so an operator can copy them, ranks can compare them and a GPU can be given them.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include <hmr/core/portable.hpp>
#include <hmr/core/stage_key.hpp>

namespace hmr::detail {

template <class T>
using Capture = std::remove_reference_t<T>&;
template <class T>
using ConstCapture = const std::remove_reference_t<T>&;

// On the host, a body may come with code that runs several records through its loops at once.
template <class Body, class Code, bool Forced>
struct WithLanes : Body {};

// On the host, a filter may come with code that returns the operands of its comparisons.
template <class Body, class Code>
struct WithOperands : Body {
  using OperandCode = Code;
};

// Each of Captures is a reference, or a MembersOf.
template <class Site, class Body, class... Captures>
struct CaptureReferences {
  using LiftedSite = Site;
  std::tuple<Captures...> references;

  template <bool Forced, class Code>
  [[nodiscard]] constexpr auto with_lanes(Code /*code*/) const {
    return CaptureReferences<Site, WithLanes<Body, Code, Forced>, Captures...>{references};
  }

  template <class Code>
  [[nodiscard]] constexpr auto with_operands(Code /*code*/) const {
    return CaptureReferences<Site, WithOperands<Body, Code>, Captures...>{references};
  }
};

template <class Site, class Body, class... Captures>
HMR_PORTABLE constexpr CaptureReferences<Site, Body, Captures...> with_captures(
    Body /*body*/, Captures&&... captures) {
  return {std::tuple<Captures...>(captures...)};
}

// `*this`, of which only the members that Select ties are captured.
template <class T, class Select>
struct MembersOf {
  const T* object;
};

template <class T, class Select>
HMR_PORTABLE constexpr MembersOf<T, Select> members_of(const T& object, Select /*select*/) {
  return {__builtin_addressof(object)};
}

template <class... Members>
HMR_PORTABLE constexpr Fields<Members...> tie_members(const Members&... members) {
  return {members...};
}

// Room for a T in which only those members exist. The methods that the lambda calls touch no
// others.
template <class T, class Select>
struct PartialObject {
  alignas(T) std::byte bytes[sizeof(T)]{};

  [[nodiscard]] HMR_PORTABLE const T& object() const { return *reinterpret_cast<const T*>(bytes); }
  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return Select()(object()); }
};

// A capture as the body takes it: not const unless it was, so that each call picks the overload
// that it did. hmrc has shown that nothing writes to it.
template <class T>
HMR_PORTABLE constexpr T& as_captured(const T& capture) {
  return const_cast<T&>(capture);
}
template <class T, class Select>
HMR_PORTABLE constexpr T& as_captured(const MembersOf<T, Select>& members) {
  return const_cast<T&>(*members.object);
}
template <class T, class Select>
HMR_PORTABLE T& as_captured(const PartialObject<T, Select>& partial) {
  return const_cast<T&>(partial.object());
}

// The user's lambda, over these captures.
template <class Body, class... Captures>
HMR_PORTABLE constexpr auto lambda_over(const Captures&... captures) {
  return Body()(detail::as_captured(captures)...);
}

}  // namespace hmr::detail
