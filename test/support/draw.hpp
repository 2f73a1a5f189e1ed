// Seeded values of any record type. A struct takes part through `static T draw(Random&)`.
#pragma once

#include <array>
#include <chrono>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <hmr/hmr.hpp>

namespace hmr::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t below(std::uint64_t limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ >> 33) % limit;
  }

  template <class T>
  T draw() {
    if constexpr (requires { T::draw(*this); }) {
      return T::draw(*this);
    } else if constexpr (std::is_same_v<T, bool>) {
      return below(2) == 0;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(static_cast<long>(below(200)) - 100);
    } else if constexpr (std::is_empty_v<T>) {
      return T();
    } else if constexpr (requires { typename T::allocator_type; }) {
      return container<T>();
    } else {
      return shaped(static_cast<T*>(nullptr));
    }
  }

 private:
  static constexpr int kDeepest = 4;  // or a recursive type would not end

  template <class T>
  T container() {
    T all;
    const std::uint64_t most = std::is_arithmetic_v<typename T::value_type> ? 24 : 4;
    std::uint64_t size = depth_ < kDeepest ? below(most) : 0;
    for (++depth_; size != 0; --size) all.insert(all.end(), draw<typename T::value_type>());
    --depth_;
    return all;
  }

  Str shaped(Str* /*type*/) { return Str("a text that is too long for a slot").substr(below(35)); }
  template <class T>
  std::complex<T> shaped(std::complex<T>* /*type*/) {
    return {draw<T>(), draw<T>()};
  }
  template <class Rep, class Period>
  auto shaped(std::chrono::duration<Rep, Period>* /*type*/) {
    return std::chrono::duration<Rep, Period>(draw<Rep>());
  }
  template <class Clock, class Duration>
  auto shaped(std::chrono::time_point<Clock, Duration>* /*type*/) {
    return std::chrono::time_point<Clock, Duration>(draw<Duration>());
  }
  template <class A, class B>
  std::pair<A, B> shaped(std::pair<A, B>* /*type*/) {
    return {draw<std::remove_const_t<A>>(), draw<B>()};
  }
  template <class... Types>
  std::tuple<Types...> shaped(std::tuple<Types...>* /*type*/) {
    return {draw<Types>()...};
  }
  template <class T>
  std::array<T, 2> shaped(std::array<T, 2>* /*type*/) {
    return {draw<T>(), draw<T>()};
  }
  template <class T>
  std::optional<T> shaped(std::optional<T>* /*type*/) {
    return below(3) == 0 ? std::nullopt : std::optional<T>(draw<T>());
  }
  template <std::size_t I = 0, class... Types>
  std::variant<Types...> shaped(std::variant<Types...>* type) {
    using Variant = std::variant<Types...>;
    if constexpr (I + 1 < sizeof...(Types)) {
      if (below(sizeof...(Types) - I) != 0) return shaped<I + 1>(type);
    }
    return Variant(std::in_place_index<I>, draw<std::variant_alternative_t<I, Variant>>());
  }

  std::uint64_t state_;
  int depth_ = 0;
};

// Gives each of these fields a drawn value.
template <class... Fields>
void fill(Random& random, Fields&... fields) {
  ((fields = random.draw<Fields>()), ...);
}

}  // namespace hmr::test
