// A record as a row of columns: one for each scalar, array of scalars, run or container in it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/batch.hpp>
#include <hmr/core/read.hpp>
#include <hmr/core/record.hpp>
#include <hmr/core/type_facts.hpp>
#include <hmr/core/wire.hpp>

namespace hmr::detail {

// An opaque type has one column, which holds its wire form. A type with a Serializer has the
// columns of its stand-in, unless those would be recursive.
template <class T>
concept Opaque = (Container<T> && !Run<T>) || (Hooked<T> && contents_of<StandIn<T>>().hooked);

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
  } else if constexpr (Spelt<T>) {
    add(T::hmr_column());
  } else if constexpr (Run<T>) {
    add(column_of<typename T::value_type>(ColumnType::kVariable));
  } else if constexpr (Opaque<T>) {
    add({ElementKind::kOpaque, 1, ColumnType::kVariable});
  } else if constexpr (Hooked<T>) {
    add_all(std::type_identity<StandIn<T>>());
  } else if constexpr (ScalarArray<T>) {
    add(column_of<typename ArrayShape<T>::Element>(ArrayShape<T>::kSize));
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i < ArrayShape<T>::kSize; ++i) {
      add_all(std::type_identity<typename ArrayShape<T>::Element>());
    }
  } else if constexpr (Optional<T>) {
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part> part) {
      add({ElementKind::kBool, 1, 1, static_cast<std::uint32_t>(list_columns<Part>(nullptr))});
      add_all(part);
    });
  } else {
    static_assert(kInAnalysis || !Owning<T>,
                  "a record cannot hold the result of collect: use a std::vector");
    for_each_part_type<T>(add_all);
  }
  return count;
}

// hmrc looks for the instantiations of this template, and checks and describes each T.
template <class T>
struct StoredRecord {
  static constexpr std::size_t kColumns = list_columns<T>(nullptr);
};

template <class T>
inline constexpr std::size_t kColumnCount = StoredRecord<T>::kColumns;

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

// hmrc looks for these too, and checks that each T has a text form.
template <class T>
struct Printed {
  static constexpr bool kIsPossible = [] {
    for (const ColumnType& column : kColumnTypes<T>) {
      if (column.kind == ElementKind::kOpaque) return kInAnalysis;
    }
    return true;
  }();
};

// Fills the columns of an absent T with zeros and empty runs.
template <class T, class Writer>
HMR_PORTABLE void write_absent(Writer& out) {
  if constexpr (Scalar<T>) {
    const T zero{};
    out.fixed(&zero, 1);
  } else if constexpr (Run<T> || Opaque<T>) {
    out.variable("", 0);
  } else if constexpr (Hooked<T>) {
    write_absent<StandIn<T>>(out);
  } else if constexpr (ScalarArray<T>) {
    const std::array<typename ArrayShape<T>::Element, ArrayShape<T>::kSize> zeros{};
    out.fixed(zeros.data(), zeros.size());
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i != ArrayShape<T>::kSize; ++i) {
      write_absent<typename ArrayShape<T>::Element>(out);
    }
  } else {
    for_each_part_type<T>([&]<class Part>(std::type_identity<Part>) {
      if constexpr (Optional<T>) write_absent<bool>(out);
      write_absent<Part>(out);
    });
  }
}

// Calls, once per column and in order, `out.fixed(elements, count)` or `out.variable(data, bytes)`.
template <class Writer, class T>
HMR_PORTABLE void write_columns(Writer& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.fixed(&value, 1);
  } else if constexpr (Run<T>) {
    out.variable(value.data(), value.size() * sizeof(typename T::value_type));
  } else if constexpr (Opaque<T>) {
    WireWriter wire;
    detail::write_wire(wire, value);
    wire.align(kWireAlignment);
    out.variable(wire.bytes().data(), wire.bytes().size());
  } else if constexpr (Hooked<T>) {
    detail::write_columns(out, Serializer<T>::save(value));
  } else if constexpr (ScalarArray<T>) {
    out.fixed(std::data(value), ArrayShape<T>::kSize);
  } else if constexpr (Array<T>) {
    for (const auto& element : value) detail::write_columns(out, element);
  } else if constexpr (Optional<T>) {
    for_each_index<kAlternatives<T>>([&](auto index) {
      const auto* held = detail::alternative<decltype(index)::value>(value);
      detail::write_columns(out, held != nullptr);
      if (held != nullptr) {
        detail::write_columns(out, *held);
      } else {
        write_absent<Alternative<decltype(index)::value, T>>(out);
      }
    });
  } else {
    detail::for_each(detail::fields_of(value),
                     [&](const auto& field) { detail::write_columns(out, field); });
  }
}

// A reader for <hmr/core/read.hpp>. The views that it makes point into the batch.
struct RowReader {
  const ColumnView* column;
  std::size_t row;

  template <class T>
  static constexpr bool kTakes = Scalar<T> || Run<T> || ScalarArray<T> || Opaque<T>;

  template <class T>
  HMR_PORTABLE void take(T& value) {
    if constexpr (Scalar<T>) {
      value = reinterpret_cast<const T*>(column++->values)[row];
    } else if constexpr (Run<T>) {
      using Element = typename T::value_type;
      const std::uint64_t* offsets = column->offsets + row;
      value = make_run<T>(reinterpret_cast<const Element*>(column++->values + offsets[0]),
                          (offsets[1] - offsets[0]) / sizeof(Element));
    } else if constexpr (ScalarArray<T>) {
      const auto* elements =
          reinterpret_cast<const typename ArrayShape<T>::Element*>(column++->values);
      for (std::size_t i = 0; i != ArrayShape<T>::kSize; ++i) {
        value[i] = elements[row * ArrayShape<T>::kSize + i];
      }
    } else {
      WireReader<> wire = enter();
      detail::read_into(wire, value);
    }
  }

  template <class T>
  HMR_PORTABLE void skip() {
    constexpr std::size_t kColumns = list_columns<T>(nullptr);
    column += kColumns;
  }

  // The next column, which is opaque.
  WireReader<> enter() {
    const ColumnView& opaque = *column++;
    return {opaque.values + opaque.offsets[row]};
  }
};

// Advances `column` past T's.
template <class T>
HMR_PORTABLE void read_columns(const ColumnView*& column, std::size_t row, T& value) {
  RowReader in{column, row};
  detail::read_into(in, value);
  column = in.column;
}

// Reads a T from the first columns, so a pair's key can be read without its value.
template <class T>
HMR_PORTABLE T read_row(const ColumnView* columns, std::size_t row) {
  static_assert(sizeof(StoredRecord<T>) != 0);  // for hmrc to find
  RowReader in{columns, row};
  return detail::read_new<T>(in);
}

}  // namespace hmr::detail
