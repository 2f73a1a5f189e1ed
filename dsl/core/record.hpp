// The shapes that a record is made of. Columns, hash, equality, order and the wire format are each
// derived from these; for a user's struct, hmrc supplies only the list of its fields.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/span.hpp>
#include <hmr/core/str.hpp>
#include <hmr/core/text.hpp>

namespace hmr::detail {

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool kIsText = false;
template <std::size_t N>
inline constexpr bool kIsText<Text<N>> = true;

// True of the standard containers, but not of a struct that derives from one and has more fields.
template <class T>
inline constexpr bool kHasAllocator = false;
template <template <class...> class Template, class... Arguments>
  requires requires { typename Template<Arguments...>::allocator_type; }
inline constexpr bool kHasAllocator<Template<Arguments...>> =
    (std::same_as<Arguments, typename Template<Arguments...>::allocator_type> || ...);

template <class T>
struct ArrayShape {};
template <class T, std::size_t N>
struct ArrayShape<T[N]> {
  using Element = T;
  static constexpr std::size_t kSize = N;
};
template <class T, std::size_t N>
struct ArrayShape<std::array<T, N>> : ArrayShape<T[N == 0 ? 1 : N]> {
  static constexpr std::size_t kSize = N;
};

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept View = std::same_as<T, Str> || std::same_as<T, std::string_view> || kIsA<T, Span>;
template <class T>
concept Textual = std::same_as<T, Str> || std::same_as<T, std::string_view> ||
                  std::same_as<T, std::string> || kIsText<T>;
template <class T>
concept Container = kHasAllocator<T>;
// Any number of scalars, side by side.
template <class T>
concept Run = (View<T> || kIsText<T> || Container<T>) && Scalar<typename T::value_type> &&
              requires(const T& run) { run.data(); };
template <class T>
concept Array = requires { ArrayShape<T>::kSize; };
template <class T>
concept Optional = kIsA<T, std::optional>;
// The result of collect, which owns the bytes of its views. Only a capture can be one.
template <class T>
concept Owning = requires(const T& value) { value.hmr_records(); };

// The result of the `hmr_fields()` that hmrc adds to a struct.
template <class... Types>
using Fields = std::tuple<const Types&...>;

// hmrc looks for the instantiations of this template, and describes each T.
template <class T>
struct NeedsFields {
  [[noreturn]] static void complain() { throw_undescribed_record(typeid(T)); }
};

// The fields of whatever has none of the shapes above.
template <class T>
HMR_PORTABLE auto fields_of(const T& record) {
  if constexpr (kIsA<T, std::pair> || kIsA<T, std::tuple>) {
    return std::apply([](const auto&... fields) { return std::tie(fields...); }, record);
  } else if constexpr (requires { record.hmr_fields(); }) {
    return record.hmr_fields();
  } else if constexpr (std::is_empty_v<T>) {
    return Fields<>();
  } else {
    static_assert(std::is_class_v<T>,
                  "a record cannot hold a pointer or a union: use hmr::Str, hmr::Span or an index");
    NeedsFields<T>::complain();
    return Fields<>();
  }
}

// The fields that decide equality: all of them, unless the type's own == looks at fewer.
template <class T>
HMR_PORTABLE auto key_fields_of(const T& record) {
  if constexpr (requires { record.hmr_key_fields(); }) {
    return record.hmr_key_fields();
  } else {
    return fields_of(record);
  }
}

template <class... Types, class Visit>
HMR_PORTABLE void for_each(const Fields<Types...>& fields, Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(std::get<I>(fields)), ...);
  }(std::index_sequence_for<Types...>());
}

template <class T, class Visit>
HMR_PORTABLE void for_each_writable_field(T& record, Visit visit) {
  detail::for_each(fields_of(record), [&]<class Field>(const Field& field) {
    visit(const_cast<Field&>(field));  // `record` is not const, and hmrc refuses const fields
  });
}

// Calls `visit(std::type_identity<Field>())` for each field of T.
template <class T, class Visit>
constexpr void for_each_field_type(Visit visit) {
  [&]<class... Types>(Fields<Types...>*) {
    (visit(std::type_identity<Types>()), ...);
  }(static_cast<decltype(fields_of(std::declval<const T&>()))*>(nullptr));
}

// Whether T has a view or a container in it, at any depth.
struct Contents {
  bool views = false;
  bool containers = false;
};

template <class T>
constexpr Contents contents_of() {
  if constexpr (std::is_const_v<T>) {
    return contents_of<std::remove_const_t<T>>();
  } else if constexpr (Scalar<T> || kIsText<T>) {
    return {};
  } else if constexpr (View<T>) {
    return {.views = true};
  } else if constexpr (Owning<T>) {
    return {.containers = true};
  } else if constexpr (Container<T>) {
    // Looking at the elements would never end on a recursive type.
    return {.views = !Scalar<typename T::value_type>, .containers = true};
  } else if constexpr (Array<T>) {
    return contents_of<typename ArrayShape<T>::Element>();
  } else if constexpr (Optional<T>) {
    return contents_of<typename T::value_type>();
  } else {
    Contents all;
    for_each_field_type<T>([&]<class Field>(std::type_identity<Field>) {
      all.views |= contents_of<Field>().views;
      all.containers |= contents_of<Field>().containers;
    });
    return all;
  }
}

template <class T>
inline constexpr bool kHasViews = contents_of<T>().views;

// Without <cmath>, which would add to every program's compile time.
template <class T>
HMR_PORTABLE constexpr bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// A T whose fields are about to be overwritten.
template <class T>
HMR_PORTABLE T blank() {
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else if constexpr (kIsA<T, std::pair> || kIsA<T, std::tuple>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return T(blank<std::tuple_element_t<I, T>>()...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "a record that holds a container needs a default constructor");
    return std::bit_cast<T>(std::array<std::byte, sizeof(T)>{});
  }
}

// A view points at `data`; anything else copies it.
template <Run T>
HMR_PORTABLE T make_run(const typename T::value_type* data, std::size_t size) {
  if constexpr (Container<T>) {
    return T(data, data + size);
  } else {
    return T(data, size);
  }
}

}  // namespace hmr::detail
