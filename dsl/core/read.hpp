// Puts a record together again, part by part, in the order in which it was written. A reader has:
//
//   kTakes<T>    whether it reads a T as one piece
//   take(value)  to read that piece
//   skip<T>()    to pass over a T that is absent
//   enter()      if it takes hooked types: a reader of the piece's parts
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/record.hpp>

namespace hmr::detail {

// Whether a blank T can be made to read into. Any other T is constructed from its parts.
template <class T>
concept HasBlank = std::is_default_constructible_v<T> || std::is_trivially_copyable_v<T>;

template <class T, class Reader>
HMR_PORTABLE T read_new(Reader& in);
template <class Reader, class T>
HMR_PORTABLE void read_into(Reader& in, T& value);

// Assigns, even if T has no assignment.
template <class T>
HMR_PORTABLE void replace(T& value, std::type_identity_t<T>&& other) {
  if constexpr (std::is_move_assignable_v<T>) {
    value = std::move(other);
  } else {
    std::destroy_at(std::addressof(value));
    std::construct_at(std::addressof(value), std::move(other));
  }
}

// Tells the constructor that hmrc adds to a T from all others.
template <class T>
struct FromParts {
  HMR_PORTABLE explicit FromParts(std::type_identity<T> /*type*/) {}
};

// A C array cannot be initialized from another, so that constructor fills it afterwards.
template <class T>
HMR_PORTABLE void move_elements(T& to, T& from) {
  if constexpr (std::is_array_v<T>) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i) detail::move_elements(to[i], from[i]);
  } else {
    detail::replace(to, std::move(from));
  }
}

// Nor can a function return one.
template <class T>
struct Boxed {
  T value;
};

template <class T, class Reader>
HMR_PORTABLE Boxed<T> read_boxed(Reader& in) {
  if constexpr (std::is_array_v<T>) {
    Boxed<T> array{};
    detail::read_into(in, array.value);
    return array;
  } else {
    return {detail::read_new<T>(in)};
  }
}

template <class T, class Reader, class... Parts>
HMR_PORTABLE T read_from_parts(Reader& in, Fields<Parts...>* /*types*/) {
  // Without the &, nvcc evaluates this requirement to false even where the function exists.
  constexpr bool kHasMaker = requires { &T::hmr_make; };
  std::tuple<Boxed<Parts>...> parts{detail::read_boxed<Parts>(in)...};  // braces keep the order
  return [&]<std::size_t... I>(std::index_sequence<I...>) -> T {
    if constexpr (HasFieldList<T> && kHasMaker) {
      return T::hmr_make(std::move(std::get<I>(parts).value)...);
    } else if constexpr (kIsA<T, std::pair> || kIsA<T, std::tuple>) {
      return T(std::move(std::get<I>(parts).value)...);
    } else {
      NeedsFields<T>::complain();
    }
  }(std::index_sequence_for<Parts...>());
}

// Each alternative is a flag, and then its value if it is the one that is held.
template <class T, std::size_t I = 0, class Reader>
HMR_PORTABLE T read_alternatives(Reader& in) {
  using Held = Alternative<I, T>;
  const bool is_held = detail::read_new<bool>(in);
  if constexpr (kIsA<T, std::optional>) {
    if (is_held) return T(std::in_place, detail::read_new<Held>(in));
    in.template skip<Held>();
    return T();
  } else {
    if constexpr (I + 1 < kAlternatives<T>) {
      if (!is_held) {
        in.template skip<Held>();
        return detail::read_alternatives<T, I + 1>(in);
      }
    }
    T value(std::in_place_index<I>, detail::read_new<Held>(in));
    for_each_index<kAlternatives<T> - I - 1>([&](auto later) {
      detail::read_new<bool>(in);
      in.template skip<Alternative<I + 1 + decltype(later)::value, T>>();
    });
    return value;
  }
}

// A reader of zeros, which leaves what it is given as it is.
struct BlankReader {
  template <class T>
  static constexpr bool kTakes = HasBlank<T> && !Hooked<T>;
  template <class T>
  HMR_PORTABLE void take(T& /*value*/) {}
  template <class T>
  HMR_PORTABLE void skip() {}
};

// A T whose fields are about to be overwritten.
template <class T>
HMR_PORTABLE T blank() {
  if constexpr (kInAnalysis) {
    NeedsFields<T>::complain();
  } else if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else if constexpr (HasBlank<T>) {
    return std::bit_cast<T>(std::array<std::byte, sizeof(T)>{});
  } else {
    BlankReader in;
    return detail::read_new<T>(in);
  }
}

template <class T, class Reader>
HMR_PORTABLE T read_new(Reader& in) {
  if constexpr (kInAnalysis) {
    return blank<T>();
  } else if constexpr (Hooked<T> && Reader::template kTakes<T>) {
    auto inner = in.enter();
    return detail::read_new<T>(inner);
  } else if constexpr (Hooked<T>) {
    return Serializer<T>::load(detail::read_new<StandIn<T>>(in));
  } else if constexpr (Optional<T>) {
    return detail::read_alternatives<T>(in);
  } else if constexpr (HasBlank<T>) {
    T value = blank<T>();
    detail::read_into(in, value);
    return value;
  } else if constexpr (Array<T>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return T{((void)I, detail::read_new<typename ArrayShape<T>::Element>(in))...};
    }(std::make_index_sequence<ArrayShape<T>::kSize>());
  } else {
    return detail::read_from_parts<T>(in, static_cast<FieldsOf<T>*>(nullptr));
  }
}

template <class Reader, class T>
HMR_PORTABLE void read_into(Reader& in, T& value) {
  if constexpr (Reader::template kTakes<T>) {
    in.take(value);
  } else if constexpr (Hooked<T> || Optional<T>) {
    detail::replace(value, detail::read_new<T>(in));
  } else if constexpr (Array<T>) {
    for (auto& element : value) detail::read_into(in, element);
  } else {
    detail::for_each_writable_field(value, [&](auto& field) { detail::read_into(in, field); });
  }
}

}  // namespace hmr::detail
