// The shapes that a record is made of. Columns, hash, equality, order and the wire format are all
// derived from these. For a user's struct, hmrc supplies only the list of its fields.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <hmr/core/serializer.hpp>
#include <hmr/core/span.hpp>
#include <hmr/core/str.hpp>
#include <hmr/core/text.hpp>

namespace hmr::detail {

// In hmrc's own parse no struct has its fields yet, and a record may be any type at all. Nothing
// must fail to compile then, so that hmrc gets to say what is wrong, at the user's line.
#ifdef HMR_ANALYSIS
inline constexpr bool kInAnalysis = true;
#else
inline constexpr bool kInAnalysis = false;
#endif

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool kIsText = false;
template <std::size_t N>
inline constexpr bool kIsText<Text<N>> = true;

template <class T>
inline constexpr bool kIsStdSpan = false;
template <class T>
inline constexpr bool kIsStdSpan<std::span<const T>> = true;

// Whether its allocator is among its template arguments, as that of a standard container is.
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
concept HasFieldList = requires(const T& record) { record.hmr_fields(); };
template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
// Decimal and Date are one integer that files spell in a special way. A derived class does not
// count.
template <class T>
concept Spelt = requires(Str text) {
  T::hmr_column();
  { *T::hmr_parse(text) } -> std::same_as<T&&>;
};
template <class T>
concept View =
    std::same_as<T, Str> || std::same_as<T, std::string_view> || kIsA<T, Span> || kIsStdSpan<T>;
template <class T>
concept Textual = std::same_as<T, Str> || std::same_as<T, std::string_view> ||
                  std::same_as<T, std::string> || kIsText<T>;
template <class T>
concept Container = kHasAllocator<T> && !HasFieldList<T> && !Hooked<T> &&
                    std::is_constructible_v<T, typename T::allocator_type>;
template <class T>
concept Unordered = Container<T> && requires { typename T::hasher; };
// Any number of contiguous scalars.
template <class T>
concept Run = (View<T> || kIsText<T> || Container<T>) && Scalar<typename T::value_type> &&
              requires(const T& run) { run.data(); };
template <class T>
concept Array = requires { ArrayShape<T>::kSize; };
// Its parts are alternatives, each of which may be absent: an optional has one, a variant several.
template <class T>
concept Optional = kIsA<T, std::optional> || kIsA<T, std::variant>;
// The result of collect, which owns the bytes of its views. Only a capture can be one.
template <class T>
concept Owning = !HasFieldList<T> && requires(const T& value) { value.hmr_records(); };

// Eigen's Matrix or Array of a fixed size, and a Quaternion or a Transform, which holds one.
template <class T>
concept FixedMatrix = requires(T& matrix) {
  matrix.conservativeResize(0, 0);
  requires T::SizeAtCompileTime > 0 && !HasFieldList<T>;
};
template <class T>
concept Quaternion = requires(const T& rotation) {
  requires FixedMatrix<std::remove_cvref_t<decltype(rotation.coeffs())>>;
};
template <class T>
concept Transform = requires {
  T::HDim;
  requires FixedMatrix<typename T::MatrixType>;
};

// std::complex, and std::chrono's durations and time points, without their slow headers.
template <class T>
concept Complex = requires(const T& number) {
  number.imag();
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
};
template <class T>
concept Ticks = requires {
  typename T::period;
  requires sizeof(T) == sizeof(typename T::rep);
};

// Calls `visit(std::integral_constant<std::size_t, I>())` for each I below Count.
template <std::size_t Count, class Visit>
HMR_PORTABLE constexpr void for_each_index(Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(std::integral_constant<std::size_t, I>()), ...);
  }(std::make_index_sequence<Count>());
}

template <class T>
inline constexpr std::size_t kAlternatives = 1;
template <class... Types>
inline constexpr std::size_t kAlternatives<std::variant<Types...>> = sizeof...(Types);

// Null unless `value` holds it.
template <std::size_t I, class T>
HMR_PORTABLE auto* alternative(T& value) {
  if constexpr (kIsA<std::remove_const_t<T>, std::variant>) {
    require(!value.valueless_by_exception(), "a record holds a variant that has lost its value");
    return std::get_if<I>(std::addressof(value));
  } else {
    return value.has_value() ? std::addressof(*value) : nullptr;
  }
}

template <std::size_t I, class T>
using Alternative = std::remove_cvref_t<decltype(*detail::alternative<I>(std::declval<T&>()))>;

// The result of the `hmr_fields()` that hmrc adds to a struct.
template <class... Types>
using Fields = std::tuple<const Types&...>;

// As std::apply, which takes several times as long to compile.
template <class F, class Tuple, std::size_t... I>
constexpr auto apply_to(const F& f, Tuple& tuple, std::index_sequence<I...> /*all*/) {
  return f(std::get<I>(tuple)...);
}
template <class F, class Tuple>
constexpr auto apply_to(const F& f, Tuple&& tuple) {
  constexpr std::size_t kSize = std::tuple_size_v<std::remove_cvref_t<Tuple>>;
  return detail::apply_to(f, tuple, std::make_index_sequence<kSize>());
}

// For a program that was compiled without hmrc. nvcc would drop a call of host code from a kernel,
// and go on with no record.
template <class T>
struct NeedsFields {
  [[noreturn]] HMR_PORTABLE static void complain() {
#ifdef __CUDA_ARCH__
    stop("a kernel has met a record that hmrc has not described");
#else
    throw_undescribed_record(typeid(T));
#endif
  }
};

// The fields of whatever has none of the shapes above.
template <class T>
HMR_PORTABLE auto fields_of(const T& record) {
  if constexpr (kIsA<T, std::pair>) {
    return std::tie(std::as_const(record.first), std::as_const(record.second));
  } else if constexpr (kIsA<T, std::tuple>) {
    return detail::apply_to([](const auto&... fields) { return std::tie(fields...); }, record);
  } else if constexpr (HasFieldList<T>) {
    return record.hmr_fields();
  } else if constexpr (std::is_empty_v<T>) {
    return Fields<>();
  } else if constexpr (FixedMatrix<T>) {
    using Coefficients = typename T::Scalar[T::SizeAtCompileTime];
    return std::tie(*reinterpret_cast<const Coefficients*>(record.data()));
  } else if constexpr (Quaternion<T>) {
    return detail::fields_of(record.coeffs());
  } else if constexpr (Transform<T>) {
    return detail::fields_of(record.matrix());
  } else if constexpr (Complex<T>) {
    const auto* parts = reinterpret_cast<const typename T::value_type*>(std::addressof(record));
    return std::tie(parts[0], parts[1]);
  } else if constexpr (Ticks<T>) {
    return std::tie(reinterpret_cast<const typename T::rep&>(record));
  } else {
    static_assert(kInAnalysis || std::is_class_v<T>,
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
    return detail::fields_of(record);
  }
}

template <class T>
using FieldsOf = decltype(detail::fields_of(std::declval<const T&>()));

template <class... Types, class Visit>
HMR_PORTABLE void for_each(const Fields<Types...>& fields, Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(std::get<I>(fields)), ...);
  }(std::index_sequence_for<Types...>());
}

template <class T, class Visit>
HMR_PORTABLE void for_each_writable_field(T& record, Visit visit) {
  detail::for_each(detail::fields_of(record), [&]<class Field>(const Field& field) {
    visit(const_cast<Field&>(field));  // `record` is not const, and hmrc refuses const fields
  });
}

// Calls `visit(std::type_identity<Part>())` for each field of T, or each alternative.
template <class T, class Visit>
HMR_PORTABLE constexpr void for_each_part_type(Visit visit) {
  if constexpr (Optional<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (visit(std::type_identity<Alternative<I, T>>()), ...);
    }(std::make_index_sequence<kAlternatives<T>>());
  } else {
    [&]<class... Types>(Fields<Types...>*) {
      (visit(std::type_identity<Types>()), ...);
    }(static_cast<FieldsOf<T>*>(nullptr));
  }
}

// What T contains, at any depth. A type with a Serializer owns its memory, whatever its stand-in
// is.
struct Contents {
  bool views = false;
  bool containers = false;
  bool hooked = false;
  bool move_only = false;  // which std::is_copy_constructible does not see through a container

  constexpr Contents operator|(Contents other) const {
    return {views || other.views, containers || other.containers, hooked || other.hooked,
            move_only || other.move_only};
  }
};

// `Around` are the containers on the way to T, by which a recursive type is known.
template <class T, class... Around>
constexpr Contents contents_of() {
  if constexpr (std::is_const_v<T>) {
    return contents_of<std::remove_const_t<T>, Around...>();
  } else if constexpr (Scalar<T> || kIsText<T> || (std::is_same_v<T, Around> || ...)) {
    return {};
  } else if constexpr (Hooked<T>) {
    return {.containers = true, .hooked = true};
  } else if constexpr (View<T>) {
    return {.views = true};
  } else if constexpr (Owning<T>) {
    return {.containers = true};
  } else if constexpr (Container<T>) {
    return contents_of<typename T::value_type, T, Around...>() | Contents{.containers = true};
  } else if constexpr (Array<T>) {
    return contents_of<typename ArrayShape<T>::Element, Around...>();
  } else {
    Contents all{.move_only = !std::is_copy_constructible_v<T>};
    for_each_part_type<T>(
        [&]<class Part>(std::type_identity<Part>) { all = all | contents_of<Part, Around...>(); });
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
