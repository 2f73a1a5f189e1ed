// Moving a few neighbouring rows between columns and registers, with one vector access for each
// scalar column. The padding of a column lets the last pack be moved whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <hmr/core/columns.hpp>

namespace hmr::detail {

// Four floats make the widest access. Larger records would take too many registers.
template <class T>
inline constexpr unsigned kPackOf = sizeof(T) <= 32 && kVariableColumns<T> == 0 ? 4 : 1;

template <class T, unsigned Size>
struct alignas(sizeof(T) * Size < 16 ? sizeof(T) * Size : 16) Vector {
  T lanes[Size];
};

template <unsigned Size, class Visit>
__device__ void for_each_lane(const Visit& visit) {
#pragma unroll
  for (unsigned lane = 0; lane < Size; ++lane) visit(lane);
}

template <class T, unsigned Size>
struct Pack {
  __device__ Pack() : Pack(std::make_index_sequence<Size>()) {}
  T records[Size];

 private:
  template <std::size_t... Lanes>
  __device__ explicit Pack(std::index_sequence<Lanes...> /*lanes*/)
      : records{((void)Lanes, blank<T>())...} {}
};

// `at(lane)` is a record of the pack. Calls `visit` with a like function for each of its parts that
// is not made of fields, in the order of their columns.
template <class At, class Visit>
__device__ void for_each_part(const At& at, const Visit& visit) {
  using T = std::remove_cvref_t<decltype(at(0))>;
  if constexpr (Scalar<T> || Array<T> || Optional<T>) {
    visit(at);
  } else {
    using Parts = decltype(fields_of(at(0)));
    const auto on_field = [&]<std::size_t I>(std::index_sequence<I> /*field*/) {
      using Field = std::remove_cvref_t<std::tuple_element_t<I, Parts>>;
      const auto field_at = [&](unsigned lane) -> Field& {
        return const_cast<Field&>(std::get<I>(fields_of(at(lane))));
      };
      for_each_part(field_at, visit);
    };
    [&]<std::size_t... I>(std::index_sequence<I...> /*fields*/) {
      (on_field(std::index_sequence<I>()), ...);
    }(std::make_index_sequence<std::tuple_size_v<Parts>>());
  }
}

// Writes one row of fixed columns.
struct FixedWriter {
  const ColumnView* column;
  std::uint64_t row;

  template <class Element>
  __device__ void fixed(const Element* elements, std::size_t count) {
    auto* place = reinterpret_cast<Element*>(const_cast<std::byte*>(column++->values));
    for (std::size_t i = 0; i < count; ++i) place[row * count + i] = elements[i];
  }
};

// Of the pack that starts at the row `first`, `count` rows exist.
template <class T, unsigned Size>
__device__ void load_pack(const ColumnView* column, std::uint64_t first, unsigned count,
                          Pack<T, Size>& pack) {
  const auto load = [&](const auto& at) {
    using Part = std::remove_cvref_t<decltype(at(0))>;
    if constexpr (Scalar<Part>) {
      const auto vector = reinterpret_cast<const Vector<Part, Size>*>(column->values)[first / Size];
      for_each_lane<Size>([&](unsigned lane) { at(lane) = vector.lanes[lane]; });
    } else {
      for_each_lane<Size>([&](unsigned lane) {
        const ColumnView* from = column;
        if (lane < count) read_columns(from, first + lane, at(lane));
      });
    }
    column += kColumnCount<Part>;
  };
  for_each_part([&](unsigned lane) -> T& { return pack.records[lane]; }, load);
}

template <class T, unsigned Size>
__device__ void store_pack(const ColumnView* column, std::uint64_t first, unsigned count,
                           Pack<T, Size>& pack) {
  const auto store = [&](const auto& at) {
    using Part = std::remove_cvref_t<decltype(at(0))>;
    if constexpr (Scalar<Part>) {
      Vector<Part, Size> vector;
      for_each_lane<Size>([&](unsigned lane) { vector.lanes[lane] = at(lane); });
      auto* vectors = reinterpret_cast<Vector<Part, Size>*>(const_cast<std::byte*>(column->values));
      vectors[first / Size] = vector;
    } else {
      for_each_lane<Size>([&](unsigned lane) {
        FixedWriter writer{column, first + lane};
        if (lane < count) write_columns(writer, at(lane));
      });
    }
    column += kColumnCount<Part>;
  };
  for_each_part([&](unsigned lane) -> T& { return pack.records[lane]; }, store);
}

}  // namespace hmr::detail
