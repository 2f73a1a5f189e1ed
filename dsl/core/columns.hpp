// A record as a row of columns: one for each scalar, array of scalars, run or container in it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/batch.hpp>
#include <hmr/core/record.hpp>
#include <hmr/core/wire.hpp>

namespace hmr::detail {

template <class T>
concept ScalarArray = Array<T> && Scalar<typename ArrayShape<T>::Element>;

template <Scalar T>
constexpr ColumnType column_of(std::uint32_t elements) {
  if constexpr (std::is_enum_v<T>) {
    return column_of<std::underlying_type_t<T>>(elements);
  } else {
    const ElementKind kind = std::is_same_v<T, bool>       ? ElementKind::kBool
                             : std::is_same_v<T, char>     ? ElementKind::kChar
                             : std::is_floating_point_v<T> ? ElementKind::kFloat
                             : sizeof(T) > 8               ? ElementKind::kOpaque
                             : std::is_signed_v<T>         ? ElementKind::kSigned
                                                           : ElementKind::kUnsigned;
    return {kind, sizeof(T), elements};
  }
}

// Returns the number of T's columns, and stores their types unless `out` is null.
template <class T>
constexpr std::size_t list_columns(ColumnType* out) {
  std::size_t count = 0;
  const auto add = [&](ColumnType type) {
    if (out != nullptr) out[count] = type;
    ++count;
  };
  const auto add_all = [&]<class Part>(std::type_identity<Part>) {
    count += list_columns<Part>(out == nullptr ? nullptr : out + count);
  };
  if constexpr (Scalar<T>) {
    add(column_of<T>(1));
  } else if constexpr (Run<T>) {
    add(column_of<typename T::value_type>(ColumnType::kVariable));
  } else if constexpr (Container<T>) {
    add({ElementKind::kOpaque, 1, ColumnType::kVariable});
  } else if constexpr (ScalarArray<T>) {
    add(column_of<typename ArrayShape<T>::Element>(ArrayShape<T>::kSize));
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i < ArrayShape<T>::kSize; ++i) {
      add_all(std::type_identity<typename ArrayShape<T>::Element>());
    }
  } else if constexpr (Optional<T>) {
    const std::size_t guarded = list_columns<typename T::value_type>(nullptr);
    add({ElementKind::kBool, 1, 1, static_cast<std::uint32_t>(guarded)});
    add_all(std::type_identity<typename T::value_type>());
  } else {
    static_assert(!Owning<T>, "a record cannot hold the result of collect: use a std::vector");
    for_each_field_type<T>(add_all);
  }
  return count;
}

template <class T>
inline constexpr std::size_t kColumnCount = list_columns<T>(nullptr);

template <class T>
inline constexpr auto kColumnTypes = [] {
  std::array<ColumnType, kColumnCount<T>> types{};
  list_columns<T>(types.data());
  return types;
}();

template <class T>
inline constexpr Schema kSchema{kColumnTypes<T>.data(), kColumnCount<T>};

template <class T>
inline constexpr std::size_t kVariableColumns = [] {
  std::size_t count = 0;
  for (const ColumnType& type : kColumnTypes<T>) count += type.is_variable() ? 1 : 0;
  return count;
}();

// Calls, once per column and in order, `out.fixed(elements, count)` or `out.variable(data, bytes)`.
template <class Writer, class T>
HMR_PORTABLE void write_columns(Writer& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.fixed(&value, 1);
  } else if constexpr (Run<T>) {
    out.variable(value.data(), value.size() * sizeof(typename T::value_type));
  } else if constexpr (Container<T>) {
    WireWriter wire;
    write_wire(wire, value);
    wire.align(kWireAlignment);
    out.variable(wire.bytes().data(), wire.bytes().size());
  } else if constexpr (ScalarArray<T>) {
    out.fixed(std::data(value), ArrayShape<T>::kSize);
  } else if constexpr (Array<T>) {
    for (const auto& element : value) write_columns(out, element);
  } else if constexpr (Optional<T>) {
    write_columns(out, value.has_value());
    if (value) {
      write_columns(out, *value);
    } else {
      write_columns(out, blank<typename T::value_type>());
    }
  } else {
    detail::for_each(fields_of(value), [&](const auto& field) { write_columns(out, field); });
  }
}

// Advances `column` past T's. Views in `value` point into the batch.
template <class T>
HMR_PORTABLE void read_columns(const ColumnView*& column, std::size_t row, T& value) {
  if constexpr (Scalar<T>) {
    value = reinterpret_cast<const T*>(column++->values)[row];
  } else if constexpr (Run<T>) {
    using Element = typename T::value_type;
    const std::uint64_t* offsets = column->offsets + row;
    value = make_run<T>(reinterpret_cast<const Element*>(column++->values + offsets[0]),
                        (offsets[1] - offsets[0]) / sizeof(Element));
  } else if constexpr (Container<T>) {
    const std::byte* wire = column->values + column->offsets[row];
    read_wire(wire, value);
    ++column;
  } else if constexpr (ScalarArray<T>) {
    const auto* elements =
        reinterpret_cast<const typename ArrayShape<T>::Element*>(column++->values);
    for (std::size_t i = 0; i < ArrayShape<T>::kSize; ++i) {
      value[i] = elements[row * ArrayShape<T>::kSize + i];
    }
  } else if constexpr (Array<T>) {
    for (auto& element : value) read_columns(column, row, element);
  } else if constexpr (Optional<T>) {
    bool present = false;
    auto content = blank<typename T::value_type>();
    read_columns(column, row, present);
    read_columns(column, row, content);
    value = present ? T(std::move(content)) : T();
  } else {
    for_each_writable_field(value, [&](auto& field) { read_columns(column, row, field); });
  }
}

// Reads a T from the first columns, so a pair's key can be read without its value.
template <class T>
HMR_PORTABLE T read_row(const ColumnView* columns, std::size_t row) {
  T value = blank<T>();
  read_columns(columns, row, value);
  return value;
}

}  // namespace hmr::detail
