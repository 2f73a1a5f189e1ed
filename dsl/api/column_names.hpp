// The metadata that file readers and writers need for a record's columns: their names, their units
// of time, and their offsets in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/core/columns.hpp>
#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

inline std::string name_within(const std::string& outer, std::string_view inner) {
  if (inner.ends_with('_')) inner.remove_suffix(1);
  return outer + (outer.empty() || inner.empty() ? "" : ".") + std::string(inner);
}

// Visits the columns in the same order as list_columns. The elements of a pair or a tuple are
// numbered if it is inside a named field.
template <class T>
void add_column_names(const std::string& name, NamedSchema& record) {
  const auto numbered = [&](std::size_t index) {
    return name.empty() ? name : name_within(name, std::to_string(index));
  };
  if constexpr (Scalar<T> || Spelt<T> || Run<T> || Opaque<T> || ScalarArray<T>) {
    record.names.push_back(name);
  } else if constexpr (Hooked<T>) {
    add_column_names<StandIn<T>>(name, record);
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i != ArrayShape<T>::kSize; ++i) {
      add_column_names<typename ArrayShape<T>::Element>(numbered(i), record);
    }
  } else if constexpr (requires { T::hmr_names(); }) {
    std::string_view unused = T::hmr_names();  // each ends with a blank, and a base has none
    std::size_t bases = std::tuple_size_v<FieldsOf<T>>;
    for (const char c : unused) bases -= c == ' ' ? 1 : 0;
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part>) {
      const std::string_view own = bases != 0 ? "" : unused.substr(0, unused.find(' '));
      bases != 0 ? void(--bases) : unused.remove_prefix(own.size() + 1);
      add_column_names<Part>(name_within(name, own), record);
    });
  } else {
    if constexpr (Ticks<T>) {
      record.periods.resize(record.names.size());
      record.periods.push_back({T::period::num, T::period::den});
    }
    std::size_t index = 0;
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part>) {
      if constexpr (Optional<T>) record.names.push_back(name);
      add_column_names<Part>(kIsA<T, std::optional> || Ticks<T> ? name : numbered(index++), record);
    });
  }
}

template <class T>
NamedSchema named_schema() {
  static_assert(Printed<T>::kIsPossible,
                "a nested container has no form in a file: map it to text, or flat_map it");
  NamedSchema named{kSchema<T>};
  add_column_names<T>("", named);
  return named;
}

template <class T>
inline constexpr bool kHasFixedLayout = [] {
  for (const ColumnType& column : kColumnTypes<T>) {
    if (column.is_variable() || column.guarded != 0) return false;
  }
  return std::is_trivially_copyable_v<T> && !contents_of<T>().hooked;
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
