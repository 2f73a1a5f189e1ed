// The rare, out-of-line paths of the per-record loops. Any thread may call them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <typeinfo>

#include <hmr/abi/kernel.hpp>
#include <hmr/abi/spelling.hpp>

namespace hmr::detail {

class Engine;

[[noreturn]] void throw_failure(const char* why, std::size_t size);
// Rethrows the current exception, marked as coming from `lambda` unless it has a mark already.
[[noreturn]] void rethrow_from(SourceLine lambda);
[[noreturn]] void throw_undescribed_record(const std::type_info& type);

// Returns a type's name without the parts that differ in CUDA code: the functions and the unnamed
// or generated scopes around it and its template arguments.
std::string portable_name(const std::type_info& type);

std::string decimal_text(Int128 units, int scale);
// Throws for a day outside the years 1 to 9999.
std::string date_text(std::int32_t days);

// Throws unless this thread is running a task.
void add_to_counter(std::uint64_t id, std::int64_t amount);
std::int64_t counter_value(const Engine& engine, std::uint64_t id);

// The memory is aligned to a cache line, and lies on huge pages if it is large.
void* allocate_zeroed(std::size_t bytes);
void free_zeroed(void* memory, std::size_t bytes) noexcept;

}  // namespace hmr::detail
