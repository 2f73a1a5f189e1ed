// The number by which a stage in host code finds its CUDA kernel. The two sides name their lambdas
// differently, so each computes it from what they share: the lambdas' places, and the shapes.
#pragma once

#include <cstdint>
#include <typeinfo>

#include <hmr/core/hash.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// The arguments of the templates around a lambda, which tell its instantiations apart.
template <class... Types>
struct Instance {};
template <auto Value>
struct Constant {};

template <class T>
struct StageKey {
  static std::uint64_t value() {
    if constexpr (requires { T::site_key(); }) {
      return T::site_key();
    } else if constexpr (requires { sizeof(T); }) {
      return mix(bare_name_hash(typeid(T)), sizeof(T));
    } else {
      return 0;
    }
  }
};

template <auto Value>
struct StageKey<Constant<Value>> {
  static std::uint64_t value() { return hash_key(Value); }
};

template <template <class...> class Template, class... Arguments>
struct StageKey<Template<Arguments...>> {
  static std::uint64_t value() {
    using T = Template<Arguments...>;
    if constexpr (requires { T::site_key(); }) {
      return T::site_key();
    } else {
      std::uint64_t hash = bare_name_hash(typeid(T*));
      ((hash = mix(hash, StageKey<Arguments>::value())), ...);
      return hash;
    }
  }
};

// `Site` is hmrc's hash of the lambda's place and text.
template <std::uint64_t Site, class Arguments = Instance<>>
struct LambdaSite {
  static std::uint64_t site_key() { return mix(Site, StageKey<Arguments>::value()); }
};

}  // namespace hmr::detail
