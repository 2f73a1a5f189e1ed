// The number by which a stage in host code finds its CUDA kernel. The two sides name their lambdas
// differently, so each computes it from what they share: the lambdas' places, and the shapes.
#pragma once

#include <cstdint>
#include <cstring>
#include <typeinfo>

#include <hmr/core/hash.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// The arguments of the templates around a lambda, which tell its instantiations apart.
template <class... Types>
struct Instance;
template <auto Value>
struct Constant;

template <class T>
struct StageKey {
  static std::uint64_t value() {
    if constexpr (requires { T::site_key(); }) {
      return T::site_key();
    } else if constexpr (std::is_enum_v<T>) {
      return StageKey<std::underlying_type_t<T>>::value();
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, RangeSource> ||
                         std::is_same_v<T, LineSource> || std::is_same_v<T, Count>) {
      return hash_key(Str(typeid(T).name()));
    } else if constexpr (requires { sizeof(T); }) {
      return sizeof(T);  // a user's struct has another name in CUDA code
    } else {
      return 1;
    }
  }
};

template <auto Value>
struct StageKey<Constant<Value>> {
  static std::uint64_t value() {
    if constexpr (Scalar<decltype(Value)>) return hash_key(Value);
    return 1;
  }
};

template <template <class...> class Template, class... Arguments>
struct StageKey<Template<Arguments...>> {
  static std::uint64_t value() {
    using T = Template<Arguments...>;
    if constexpr (kIsA<T, Instance>) {
      return of_arguments(kHashSeed);
    } else if constexpr (requires { T::site_key(); }) {
      return T::site_key();
    } else if constexpr (requires { Str(T::kName); }) {
      return of_arguments(hash_key(Str(T::kName)));
    } else {
      return of_arguments(kIsA<T, Map> ? 2 : 1);
    }
  }

  static std::uint64_t of_arguments(std::uint64_t hash) {
    ((hash = mix(hash, StageKey<Arguments>::value())), ...);
    return hash;
  }
};

// `Site` is hmrc's hash of the lambda's place and text.
template <std::uint64_t Site, class Arguments = Instance<>>
struct LambdaSite {
  static std::uint64_t site_key() { return mix(Site, StageKey<Arguments>::value()); }
};

}  // namespace hmr::detail
