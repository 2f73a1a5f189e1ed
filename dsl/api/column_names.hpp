// The metadata that file readers and writers need for a record's columns: their names, their
// types, and their offsets in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/api/value_type_of.hpp>
#include <hmr/core/columns.hpp>
#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

inline std::string name_within(const std::string& outer, std::string_view inner) {
  return outer + (outer.empty() || inner.empty() ? "" : ".") + std::string(inner);
}

// Visits the columns in the same order as list_columns. The elements of a pair or a tuple are
// numbered if it is inside a named field.
template <class T>
void add_column_names(const std::string& name, NamedSchema& record) {
  const auto numbered = [&](std::size_t index) {
    return name.empty() ? name : name_within(name, std::to_string(index));
  };
  if constexpr (Scalar<T> || Spelt<T> || Run<T> || ScalarArray<T>) {
    record.names.push_back(name);
  } else if constexpr (Opaque<T> || (PlainTicks<T> && !Hooked<T>)) {
    record.types.resize(record.names.size());
    record.types.push_back(&value_type_of<T>());
    record.names.push_back(name);
  } else if constexpr (Hooked<T>) {
    add_column_names<StandIn<T>>(name, record);
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i != ArrayShape<T>::kSize; ++i) {
      add_column_names<typename ArrayShape<T>::Element>(numbered(i), record);
    }
  } else if constexpr (requires { T::hmr_names(); }) {
    for_each_named_part<T>([&]<class Part>(std::string_view own, std::type_identity<Part>) {
      add_column_names<Part>(name_within(name, own), record);
    });
  } else {
    std::size_t index = 0;
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part>) {
      if constexpr (Optional<T>) record.names.push_back(name);
      add_column_names<Part>(kIsA<T, std::optional> ? name : numbered(index++), record);
    });
  }
}

template <class T>
NamedSchema named_schema() {
  NamedSchema named{kSchema<T>};
  add_column_names<T>("", named);
  return named;
}

// The same for a format that has no nesting.
template <class T>
NamedSchema flat_schema() {
  static_assert(Printed<T>::kIsPossible,
                "a nested container has no form in this file: use JSON or Parquet, or flat_map it");
  return named_schema<T>();
}

template <class T>
inline constexpr bool kHasFixedLayout = [] {
  for (const ColumnType& column : kColumnTypes<T>) {
    if (column.is_variable() || column.guarded != 0) return false;
  }
  return std::is_trivially_destructible_v<T> && HasBlank<T> && !contents_of<T>().hooked;
}();

template <class T>
BinaryLayout binary_layout() {
  static_assert(kHasFixedLayout<T>,
                "a binary record must be a number, or an array or a struct of numbers");
  BinaryLayout layout{sizeof(T)};
  if constexpr (kHasFixedLayout<T>) {
    struct Locator {
      const T record;
      std::vector<std::size_t>& offsets;

      void fixed(const void* elements, std::size_t /*count*/) {
        offsets.push_back(static_cast<const char*>(elements) -
                          reinterpret_cast<const char*>(std::addressof(record)));
      }
    } locator{blank<T>(), layout.offsets};
    detail::write_columns(locator, locator.record);
  }
  return layout;
}

// Whether T is a number or a row of numbers.
template <class T>
inline constexpr bool kIsArrayRow = [] {
  if constexpr (kColumnCount<T> == 1) {
    const ColumnType column = kColumnTypes<T>[0];
    return column.kind <= ElementKind::kBool && column.element_bytes <= 8 &&
           column.logical_type == LogicalType::kNumber;
  } else {
    return kInAnalysis;
  }
}();

}  // namespace hmr::detail
