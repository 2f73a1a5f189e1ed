// What an HMR_FN lambda becomes in the host file. hmrc turns `[&] HMR_FN (long i) { ... k ... }`
// into
//
//   lift<Site>(line, [&] { return with_captures([](const decltype(k)& k) {
//     return [&](long i) { ... k ... };
//   }, k); })
//
// The body stays where the user wrote it, so its names mean what they meant. But its captures are
// now in the open, where an operator can copy them and ranks can compare them.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/stage_key.hpp>

namespace hmr::detail {

template <class T>
using Capture = const std::remove_reference_t<T>&;

template <class Body, class... Captures>
struct CaptureReferences {
  std::tuple<const Captures&...> references;
};

template <class Body, class... Captures>
constexpr CaptureReferences<Body, Captures...> with_captures(Body /*body*/,
                                                             const Captures&... captures) {
  return {std::tie(captures...)};
}

template <class Site, class ReadCaptures>
struct Lifted {
  using LiftedSite = Site;
  SourceLine line;
  ReadCaptures read_captures;

  // Outside an operator it is still an ordinary lambda.
  template <class... Arguments>
  constexpr decltype(auto) operator()(Arguments&&... arguments) const {
    return body_over(read_captures())(std::forward<Arguments>(arguments)...);
  }

 private:
  template <class Body, class... Captures>
  static constexpr auto body_over(const CaptureReferences<Body, Captures...>& captures) {
    return std::apply(Body(), captures.references);
  }
};

template <class Site, class ReadCaptures>
constexpr Lifted<Site, ReadCaptures> lift(SourceLine line, ReadCaptures read_captures) {
  return {line, std::move(read_captures)};
}

template <class Lambda>
struct Captureless {
  struct Body {
    constexpr Lambda operator()() const { return {}; }
  };
  constexpr CaptureReferences<Body> operator()() const { return {}; }
};

template <class Site, class Lambda>
constexpr Lifted<Site, Captureless<Lambda>> lift_captureless(SourceLine line, Lambda /*lambda*/) {
  return {line, {}};
}

template <class T>
concept IsLifted = requires { typename T::LiftedSite; };

// A copy of one capture.
template <class T>
struct Copied {
  explicit Copied(const T& capture) : value(capture) {}
  T value;
};

template <class T, std::size_t N>
struct Copied<T[N]> {
  explicit Copied(const T (&capture)[N]) { assign(value, capture); }
  T value[N]{};

 private:
  template <class Part>
  static void assign(Part& to, const Part& from) {
    if constexpr (std::is_array_v<Part>) {
      for (std::size_t i = 0; i < std::extent_v<Part>; ++i) assign(to[i], from[i]);
    } else {
      to = from;
    }
  }
};

// A lifted lambda with its captures as they were at one moment.
template <class References>
class Snapshot;

template <IsLifted T>
using SnapshotOf = Snapshot<decltype(std::declval<const T&>().read_captures())>;

template <IsLifted T>
struct Copied<T> {
  explicit Copied(const T& lambda) : value(lambda.read_captures()) {}
  SnapshotOf<T> value;
};

template <class Body, class... Captures>
class Snapshot<CaptureReferences<Body, Captures...>> {
 public:
  explicit Snapshot(const CaptureReferences<Body, Captures...>& captures)
      : copies_(std::make_from_tuple<std::tuple<Copied<Captures>...>>(captures.references)) {}

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) const {
    return std::apply(Body(), hmr_fields())(std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] auto hmr_fields() const {
    return std::apply([](const auto&... copies) { return std::tie(copies.value...); }, copies_);
  }

 private:
  std::tuple<Copied<Captures>...> copies_;
};

}  // namespace hmr::detail
