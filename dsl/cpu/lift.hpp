// A lifted lambda on the host. It stays where the user wrote it, inside a lambda that has the
// original captures and hands them out (core/lift.hpp shows how):
//
//   lift(line, [&] { return with_captures<Site>(..., k); })
#pragma once

#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/lift.hpp>
#include <hmr/cpu/lane_row.hpp>
#include <hmr/cpu/operand.hpp>

namespace hmr::detail {

template <class Site, class Body, class... Captures>
constexpr auto live_lambda(const CaptureReferences<Site, Body, Captures...>& captures) {
  return detail::apply_to([](const auto&... each) { return lambda_over<Body>(each...); },
                          captures.references);
}

template <class ReadCaptures>
struct Lifted {
  using References = std::invoke_result_t<const ReadCaptures&>;
  using LiftedSite = typename References::LiftedSite;
  using Lambda = decltype(live_lambda(std::declval<References>()));

  SourceLine line;
  ReadCaptures read_captures;

  // Outside an operator it is still an ordinary lambda.
  template <class... Arguments>
  constexpr auto operator()(Arguments&&... arguments) const
      -> decltype(std::declval<Lambda>()(std::forward<Arguments>(arguments)...)) {
    return live_lambda(read_captures())(std::forward<Arguments>(arguments)...);
  }
};

template <class ReadCaptures>
constexpr Lifted<ReadCaptures> lift(SourceLine line, ReadCaptures read_captures) {
  return {line, std::move(read_captures)};
}

template <class Lambda>
struct Captureless {
  constexpr Lambda operator()() const { return {}; }
};

// It can do all that the lambda could, such as turn into a pointer or be a set's comparator.
template <class Site, class Lambda, class Body = Captureless<Lambda>>
struct LiftedCaptureless : Lambda {
  using LiftedSite = Site;
  SourceLine line;

  [[nodiscard]] constexpr CaptureReferences<Site, Body> read_captures() const { return {}; }
  [[nodiscard]] std::tuple<> hmr_fields() const { return {}; }

  template <bool Forced, class Code>
  [[nodiscard]] constexpr auto with_lanes(Code /*code*/) const {
    return LiftedCaptureless<Site, Lambda, WithLanes<Body, Code, Forced>>{{}, line};
  }
  template <class Code>
  [[nodiscard]] constexpr auto with_operands(Code /*code*/) const {
    return LiftedCaptureless<Site, Lambda, WithOperands<Body, Code>>{{}, line};
  }
  [[nodiscard]] constexpr LiftedCaptureless with_nothing(auto /*stand_in*/) const { return *this; }
};

template <class Site, class Lambda>
constexpr LiftedCaptureless<Site, Lambda> lift_captureless(SourceLine line, Lambda lambda) {
  return {lambda, line};
}

template <class T>
concept IsLifted = requires(const T& lambda) { lambda.read_captures(); };

// A copy of one capture.
template <class T>
struct Copied {
  explicit Copied(const T& capture) : value(capture) {}
  T value;
};

template <class T>
void copy_into(const T& place, const T& from) {
  if constexpr (std::is_array_v<T>) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i) copy_into(place[i], from[i]);
  } else {
    std::construct_at(const_cast<T*>(std::addressof(place)), from);
  }
}

template <class T, std::size_t N>
struct Copied<T[N]> {
  explicit Copied(const T (&capture)[N]) {
    std::destroy(value, value + N);
    copy_into(value, capture);
  }
  T value[N]{};
};

template <class T, class Select>
struct Copied<MembersOf<T, Select>> {
  explicit Copied(const MembersOf<T, Select>& members) { copy_members(*members.object); }
  Copied(const Copied& other) { copy_members(other.value.object()); }
  Copied& operator=(const Copied&) = delete;
  ~Copied() {
    detail::apply_to(
        [](const auto&... members) { (std::destroy_at(std::addressof(members)), ...); },
        value.hmr_fields());
  }

  PartialObject<T, Select> value;

 private:
  void copy_members(const T& object) {
    const auto places = value.hmr_fields();
    const auto members = Select()(object);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (copy_into(std::get<I>(places), std::get<I>(members)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(places)>>());
  }
};

// A lifted lambda with its captures as they were at one moment.
template <class References>
class Snapshot;

template <IsLifted T>
using SnapshotOf = Snapshot<decltype(std::declval<const T&>().read_captures())>;

template <class T>
  requires(IsLifted<T> && !requires(const T& captureless) { captureless.hmr_fields(); })
struct Copied<T> {
  explicit Copied(const T& lambda) : value(lambda.read_captures()) {}
  SnapshotOf<T> value;
};

template <class Body>
struct LanesOf {};
template <class Body, class Code, bool Forced>
struct LanesOf<WithLanes<Body, Code, Forced>> {
  using LaneCode = Code;
  static constexpr bool kForcesLanes = Forced;
};

template <class Site, class Body, class... Captures>
class Snapshot<CaptureReferences<Site, Body, Captures...>> {
  using Copies = std::tuple<Copied<std::remove_cvref_t<Captures>>...>;
  using Lambda = decltype(lambda_over<Body>(
      std::declval<const Copied<std::remove_cvref_t<Captures>>&>().value...));

 public:
  using LiftedSite = Site;
  using Lanes = LanesOf<Body>;

  explicit Snapshot(const CaptureReferences<Site, Body, Captures...>& captures)
      : copies_(std::make_from_tuple<Copies>(captures.references)) {}

  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const
      -> decltype(std::declval<Lambda>()(std::forward<Arguments>(arguments)...)) {
    const auto over = [](const auto&... copies) { return lambda_over<Body>(copies.value...); };
    return detail::apply_to(over, copies_)(std::forward<Arguments>(arguments)...);
  }

  template <class Group>
  bool run_lanes(Group& group) const {
    const auto over = [&](const auto&... copies) {
      return typename Lanes::LaneCode()(group, detail::as_captured(copies.value)...);
    };
    return detail::apply_to(over, copies_);
  }

  [[nodiscard]] Operand operand(unsigned offset) const
    requires requires { typename Body::OperandCode; }
  {
    const auto over = [&](const auto&... copies) {
      return typename Body::OperandCode()(offset, detail::as_captured(copies.value)...);
    };
    return detail::apply_to(over, copies_);
  }

  [[nodiscard]] auto hmr_fields() const {
    return detail::apply_to([](const auto&... copies) { return std::tie(copies.value...); },
                            copies_);
  }

 private:
  Copies copies_;
};

}  // namespace hmr::detail
