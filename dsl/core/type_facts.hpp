// What hmrc asks about each part of a record. It instantiates this template by itself, and so gets
// the same answers as the code that will read and write the part.
#pragma once

#include <type_traits>

#include <hmr/core/read.hpp>
#include <hmr/core/record.hpp>

namespace hmr::detail {

template <class T>
struct StandInOrVoid {
  using Type = void;
};
template <Hooked T>
struct StandInOrVoid<T> {
  using Type = StandIn<T>;
};

template <class T>
struct TypeFacts {
  using Saved = typename StandInOrVoid<T>::Type;
  using Hook = Serializer<T>;
  // Enumerators are computed with their class; static members would wait until they were used.
  enum : bool {
    kHasSerializer = HasSerializer<T>,
    kIsScalar = Scalar<T>,
    kHasDefault = std::is_default_constructible_v<T>,
    kHasBlank = HasBlank<T>,
    kIsMovable = std::is_move_constructible_v<T>,
  };
};

}  // namespace hmr::detail
