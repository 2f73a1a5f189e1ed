// Holds the rows that one lane has made of its pack, in shared memory, until their place in the
// output is known. The warp then writes all its lanes' rows together, so that the stores coalesce.
//
// The rows lie from the start of the buffer on. A variable column is held as a view, and its bytes
// are copied, to the end of the buffer, only if they are in the thread's local memory. When the two
// ends meet the buffer has overflowed, and only counts from then on.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/cuda/packs.cuh>
#include <hmr/cuda/row_writers.cuh>

namespace hmr::detail {

struct BufferedCell {
  const void* data;
  std::uint32_t bytes;
  std::uint32_t before;  // the bytes of the lane's earlier rows in this column
};

// A column is moved in units of this size, so an element of 128 bits takes two.
constexpr std::size_t buffered_unit(ColumnType type) {
  return type.element_bytes < 8 ? type.element_bytes : 8;
}

// Where a column starts in a buffered row of T. For the number of columns, it gives the row's size.
template <class T>
constexpr std::size_t buffered_offset(std::size_t column) {
  std::size_t offset = 0;
  std::size_t widest = 1;
  for (std::size_t i = 0; i != kColumnCount<T>; ++i) {
    const ColumnType type = kColumnTypes<T>[i];
    const std::size_t alignment = type.is_variable() ? alignof(BufferedCell) : buffered_unit(type);
    offset = (offset + alignment - 1) / alignment * alignment;
    if (i == column) return offset;
    offset += type.is_variable() ? sizeof(BufferedCell) : type.row_bytes();
    widest = widest < alignment ? alignment : widest;
  }
  return (offset + widest - 1) / widest * widest;
}

template <class T>
class RowBuffer {
 public:
  static constexpr std::size_t kRowBytes = buffered_offset<T>(kColumnCount<T>);
  // With this much, one row overflows only if it has views of a thread's other variables.
  static constexpr std::size_t kBytesForOneRow =
      kRowBytes + (kVariableColumns<T> == 0 ? 0 : sizeof(T) + 8 * kVariableColumns<T>);

  __device__ explicit RowBuffer(const DeviceTask& task) : task_(task) {}

  __device__ const Extents<T>& size() const { return size_; }
  __device__ bool has_overflowed() const { return has_overflowed_; }

  // Raises each of `longest` to the bytes that the record has in that variable column.
  __device__ void add(const T& record, Extents<T>& longest) {
    std::byte* const row = lane_buffer(task_) + size_.of[0]++ * kRowBytes;
    check_room();
    Writer writer{*this, row, longest};
    detail::write_columns(writer, record);
  }

  // The whole warp calls it. `place` is that of the lane's first row. The rows of a lane that has
  // overflowed are left out.
  __device__ void flush(const OutputColumn* columns, const Extents<T>& place) const {
    __syncwarp();
    const unsigned rows = has_overflowed_ ? 0 : static_cast<unsigned>(size_.of[0]);
    const unsigned end = inclusive_sum(rows);
    const unsigned total = shuffle(end, kWarpLanes - 1);
#pragma unroll 1
    for (unsigned first = 0; first < total; first += kWarpLanes) {
      const unsigned owner = owner_of(first + lane_id(), end);
      const unsigned index = first + lane_id() - shuffle(end - rows, owner);
      const bool exists = first + lane_id() < total;
      write_row(columns, exists ? lane_buffer(task_, owner) + index * kRowBytes : nullptr, index,
                detail::shuffle(place, owner));
    }
    __syncwarp();
  }

 private:
  // So that the bytes of a warp's rows can be counted in 32 bits.
  static constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 26;

  struct Writer {
    RowBuffer& buffer;
    std::byte* row;
    Extents<T>& longest;
    std::size_t at = 0;
    unsigned extent = 0;

    template <class Element>
    __device__ void fixed(const Element* elements, std::size_t count) {
      at = (at + alignof(Element) - 1) / alignof(Element) * alignof(Element);
      auto* const place = reinterpret_cast<Element*>(row + at);
      at += count * sizeof(Element);
      if (buffer.has_overflowed_) return;
      for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
    }

    template <class Element>
    __device__ void variable(const Element* elements, std::size_t bytes) {
      std::uint64_t& size = buffer.size_.of[++extent];
      if (bytes > longest.of[extent]) longest.of[extent] = bytes;
      if (bytes != 0 && __isLocal(elements) != 0) elements = buffer.copy(elements, bytes);
      const BufferedCell cell{elements, static_cast<std::uint32_t>(bytes),
                              static_cast<std::uint32_t>(size)};
      size += bytes;
      buffer.has_overflowed_ |= size > kMostBytes;
      fixed(&cell, 1);
    }
  };

  __device__ void check_room() {
    has_overflowed_ |=
        size_.of[0] * kRowBytes + copied_ > task_.shared.lane_bytes || size_.of[0] > kMostBytes;
  }

  template <class Element>
  __device__ const Element* copy(const Element* elements, std::size_t bytes) {
    copied_ += (bytes + 7) / 8 * 8;
    check_room();
    if (has_overflowed_) return nullptr;
    auto* place =
        reinterpret_cast<Element*>(lane_buffer(task_) + task_.shared.lane_bytes - copied_);
#pragma unroll 1
    for (std::size_t i = 0; i < bytes / sizeof(Element); ++i) place[i] = elements[i];
    return place;
  }

  // Each lane has a buffered row, or null. It is row `index` of those that go to `place`.
  __device__ static void write_row(const OutputColumn* columns, const std::byte* buffered,
                                   unsigned index, const Extents<T>& place) {
    const std::uint64_t row = place.of[0] + index;
    unsigned extent = 0;
    for_each_index<kColumnCount<T>>([&](auto column_index) {
      constexpr std::size_t kColumn = decltype(column_index)::value;
      constexpr ColumnType kType = kColumnTypes<T>[kColumn];
      constexpr std::size_t kOffset = buffered_offset<T>(kColumn);
      using Element = UnsignedOf<buffered_unit(kType)>;
      constexpr unsigned kElements = kType.is_variable() ? 0 : kType.row_bytes() / sizeof(Element);
      const OutputColumn& column = columns[kColumn];
      auto* const values = reinterpret_cast<Element*>(column.values);
      const auto* const from = reinterpret_cast<const Element*>(buffered + kOffset);
      if constexpr (kElements == 1) {
        if (buffered != nullptr) values[row] = *from;
      } else if constexpr (!kType.is_variable()) {
        copy_arrays(values + row * kElements, from, buffered != nullptr ? kElements : 0);
      } else {
        BufferedCell cell{};
        if (buffered != nullptr) cell = *reinterpret_cast<const BufferedCell*>(from);
        const std::uint64_t start = place.of[++extent] + cell.before;
        if (buffered != nullptr) column.offsets[row + 1] = start + cell.bytes;
        copy_arrays(values + start / sizeof(Element), static_cast<const Element*>(cell.data),
                    cell.bytes / sizeof(Element));
      }
    });
  }

  const DeviceTask& task_;
  Extents<T> size_{};
  std::uint64_t copied_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace hmr::detail
