// Converts Arrow's arrays to the types of fields. A conversion that would change a value throws.
#pragma once

#include <arrow/array.h>

#include <memory>

#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

using ArrayPtr = std::shared_ptr<arrow::Array>;

// Arrow's safe casts refuse overflow and lost fractions, but allow more than a reader should. Only
// the rounding to a floating-point type is allowed here.
ArrayPtr cast_exactly(ArrayPtr from, const std::shared_ptr<arrow::DataType>& to);

// Zero unless the type is a date, a time or a duration.
TickPeriod period_of_type(const arrow::DataType& type);

// Dates, times or durations as counts of `period`, in 64-bit integers or in doubles.
ArrayPtr count_ticks(const ArrayPtr& times, TickPeriod period, bool is_floating);

// Arrow reads INT96 timestamps in one unit, and lets them overflow or cuts them short. Given the
// same column in nanoseconds and in microseconds, this gives the one that holds every value.
ArrayPtr exact_int96(const ArrayPtr& nanos, const ArrayPtr& micros);

}  // namespace hmr::detail
