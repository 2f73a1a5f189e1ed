// The key by which a stage in host code finds its CUDA kernel. The two sides name their lambdas
// differently, so each computes it from what they share: the lambdas' locations and the types'
// shapes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <hmr/core/file_constants.hpp>
#include <hmr/core/hash.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// `Place` is hmrc's hash of the lambda's place and text. `Arguments` are what the lambda takes from
// the templates around it, and tell its instantiations apart.
template <std::uint64_t Place, class... Arguments>
struct LambdaSite {};

template <class... Types>
struct TypeList {};
template <auto... Values>
struct ValueList {};
template <auto Value>
using Constant = ValueList<Value>;
template <template <class...> class... Templates>
struct TemplateList {};

// What is a view in CUDA code, and owns its elements on the host.
template <class T>
concept OwnedOnTheHost = kIsA<T, std::vector> || std::same_as<T, std::string> || Owning<T> ||
                         requires { typename T::StandsForContainer; };

// Keys are computed once for each stage. Inlined, they can be a fifth of a program's code, so
// the functions here are kept out of line.
[[gnu::noinline]] inline std::uint64_t hash_name(std::string_view name) {
  return hash_text(kHashSeed, name.data(), name.size());
}

[[gnu::noinline]] inline std::uint64_t hash_portable_name(const std::type_info& type) {
  return hash_name(portable_name(type));
}

template <class T>
[[gnu::noinline]] std::uint64_t type_key();

template <class T>
struct ShapeKey {
  static std::uint64_t value() { return hash_portable_name(typeid(TypeList<T>)); }
};

template <template <class...> class Template, class... Arguments>
struct ShapeKey<Template<Arguments...>> {
  static std::uint64_t value() {
    std::uint64_t hash = hash_portable_name(typeid(TemplateList<Template>));
    ((hash = mix(hash, type_key<Arguments>())), ...);
    return hash;
  }
};

template <class T, std::size_t N>
struct ShapeKey<std::array<T, N>> : ShapeKey<TypeList<T, Constant<N>>> {};

template <std::uint64_t Place, class... Arguments>
struct ShapeKey<LambdaSite<Place, Arguments...>> {
  static std::uint64_t value() { return mix(Place, type_key<TypeList<Arguments...>>()); }
};

template <class T>
std::uint64_t type_key() {
  if constexpr (std::is_reference_v<T>) {
    return mix(1, type_key<std::remove_reference_t<T>>());
  } else if constexpr (std::is_const_v<T>) {
    return mix(2, type_key<std::remove_const_t<T>>());
  } else if constexpr (requires { typename T::LiftedSite; }) {
    return type_key<typename T::LiftedSite>();
  } else if constexpr (OwnedOnTheHost<T>) {
    return mix(std::same_as<T, std::string> || std::derived_from<T, std::string_view> ? 3 : 4,
               type_key<typename T::value_type>());
  } else {
    return ShapeKey<T>::value();
  }
}

// Two local structs may have one name.
[[gnu::noinline]] inline std::uint64_t mix_columns(std::uint64_t hash, Schema schema) {
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType& column = schema.columns[i];
    hash = mix(mix(mix(hash, canonical_bits(column.kind)), column.element_bytes), column.elements);
  }
  return hash;
}

template <class Source, class Steps, class Sink>
std::uint64_t stage_key() {
  const std::uint64_t hash =
      mix(FileConstants<Sink>::kKernelKey, type_key<Stage<Source, Steps, Sink>>());
  return mix_columns(mix_columns(hash, kSchema<typename Source::Record>),
                     kSchema<typename Sink::Written>);
}

}  // namespace hmr::detail
