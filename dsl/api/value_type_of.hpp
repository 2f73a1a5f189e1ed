// Describes a C++ type to the readers and writers of files. It mirrors write_wire.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <hmr/core/columns.hpp>
#include <hmr/runtime/value_type.hpp>

namespace hmr::detail {

template <class T>
concept PlainTicks = Ticks<T> && !HasFieldList<T> && Scalar<typename T::rep>;

template <PlainTicks T>
constexpr Clock clock_of() {
  using Rep = typename T::rep;
  constexpr bool kFits = std::is_integral_v<Rep> && std::is_signed_v<Rep> && sizeof(Rep) <= 8 &&
                         1'000'000'000 % T::period::den == 0;
  if constexpr (requires { T::clock::to_time_t; }) {
    return kFits ? Clock::kUtc : Clock::kNone;
  } else if constexpr (requires { typename T::clock; } && !requires { T::clock::now(); }) {
    return kFits ? Clock::kLocal : Clock::kNone;  // std::chrono::local_t is no real clock
  } else {
    return Clock::kNone;
  }
}

// Calls `visit(name, std::type_identity<Part>())` for each base and field of a struct that hmrc has
// described. A base has no name, and an underscore at the end of a name is dropped.
template <class T, class Visit>
void for_each_named_part(const Visit& visit) {
  std::string_view unused = T::hmr_names();  // each ends with a blank
  std::size_t bases = std::tuple_size_v<FieldsOf<T>>;
  for (const char c : unused) bases -= c == ' ' ? 1 : 0;
  for_each_part_type<T>([&](auto part) {
    std::string_view name = bases != 0 ? "" : unused.substr(0, unused.find(' '));
    bases != 0 ? void(--bases) : unused.remove_prefix(name.size() + 1);
    if (name.ends_with('_')) name.remove_suffix(1);
    visit(name, part);
  });
}

template <class T>
const ValueType& value_type_of();

template <class T>
ValueType::Member member_of_type(std::string_view name = {}) {
  return {std::string(name), value_type_of<std::remove_const_t<T>>};
}

template <Scalar Element>
ValueType sequence_of(std::uint32_t length) {
  return {std::is_same_v<Element, char> ? ValueType::kText : ValueType::kRun,
          {column_of<Element>(1)},
          length};
}

template <class T>
ValueType describe_fields() {
  ValueType type{ValueType::kTuple};
  if constexpr (requires { T::hmr_names(); }) {
    type.kind = ValueType::kStruct;
    for_each_named_part<T>([&]<class Part>(std::string_view name, std::type_identity<Part>) {
      if (!name.empty()) return type.members.push_back(member_of_type<Part>(name));
      const ValueType& base = value_type_of<Part>();
      if (base.kind != ValueType::kStruct && base.kind != ValueType::kTuple)
        type.kind = ValueType::kUnsupported;
      type.members.insert(type.members.end(), base.members.begin(), base.members.end());
    });
  } else {
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part>) {
      type.members.push_back(member_of_type<Part>(std::to_string(type.members.size())));
    });
  }
  return type;
}

template <class T>
ValueType describe_value() {
  constexpr std::uint32_t kVariable = ColumnType::kVariable;
  if constexpr (std::is_same_v<T, char>) {
    return sequence_of<char>(1);
  } else if constexpr (Scalar<T>) {
    return {ValueType::kScalar, {column_of<T>(1)}};
  } else if constexpr (Spelt<T>) {
    return {ValueType::kScalar, {T::hmr_column()}};
  } else if constexpr (Hooked<T>) {
    return describe_value<StandIn<T>>();
  } else if constexpr (Run<T>) {
    return sequence_of<typename T::value_type>(kVariable);
  } else if constexpr (Container<T> &&
                       requires(T& map, typename T::key_type key) { map.at(key); }) {
    return {ValueType::kMap,
            {},
            kVariable,
            {member_of_type<typename T::key_type>("key"),
             member_of_type<typename T::mapped_type>("value")}};
  } else if constexpr (Container<T>) {
    constexpr bool kIsSet =
        requires(T& set, typename T::key_type key) { set.insert(std::move(key)).second; };
    return {ValueType::kList, {}, kVariable, {member_of_type<typename T::value_type>()}, kIsSet};
  } else if constexpr (ScalarArray<T>) {
    return sequence_of<typename ArrayShape<T>::Element>(ArrayShape<T>::kSize);
  } else if constexpr (Array<T>) {
    return {ValueType::kList,
            {},
            ArrayShape<T>::kSize,
            {member_of_type<typename ArrayShape<T>::Element>()}};
  } else if constexpr (kIsA<T, std::optional>) {
    return {ValueType::kOptional, {}, kVariable, {member_of_type<typename T::value_type>()}};
  } else if constexpr (Optional<T> || kInAnalysis) {
    return {};
  } else if constexpr (PlainTicks<T>) {
    return {ValueType::kScalar,
            {column_of<typename T::rep>(1), {T::period::num, T::period::den}, clock_of<T>()}};
  } else {
    return describe_fields<T>();
  }
}

template <class T>
const ValueType& value_type_of() {
  static const ValueType type = describe_value<T>();
  return type;
}

}  // namespace hmr::detail
