// The operators as plain loops over a vector, for the unlifted build. They run at once, and so read
// a lambda's captures when HMR does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/runtime/support.hpp>

// All that hmr::Str and hmr::Text need of the runtime.
[[gnu::weak]] void hmr::detail::throw_failure(const char* why, std::size_t size) {
  throw std::runtime_error(std::string(why, size));
}

namespace serial {

template <class T>
struct Dataset {
  std::vector<T> records;

  template <class U, class F>
  Dataset<U> flat_map(const F& f) const {
    Dataset<U> out;
    auto emit = [&](const U& record) { out.records.push_back(record); };
    for (const T& record : records) f(record, emit);
    return out;
  }

  template <class F>
  auto map(const F& f) const {
    using U = std::decay_t<std::invoke_result_t<const F&, const T&>>;
    return flat_map<U>([&](const T& record, auto& emit) { emit(f(record)); });
  }

  template <class F>
  Dataset filter(const F& f) const {
    return flat_map<T>([&](const T& record, auto& emit) {
      if (f(record)) emit(record);
    });
  }

  template <class F>
  Dataset reduce_by_key(const F& f) const {
    std::vector<T> out;
    for (const T& record : records) {
      const auto known = std::ranges::find(out, record.first, &T::first);
      if (known == out.end()) {
        out.push_back(record);
      } else {
        known->second = f(std::as_const(known->second), record.second);
      }
    }
    return {out};
  }

  Dataset sort_by_key() const {
    std::vector<T> out = records;
    std::ranges::stable_sort(out, [](const T& a, const T& b) { return a.first < b.first; });
    return {out};
  }

  template <class F>
  T reduce(T value, const F& f) const {
    for (const T& record : records) value = f(std::as_const(value), record);
    return value;
  }

  template <class Number, class F>
  std::vector<Number> accumulate(std::size_t size, const F& f) const {
    struct {
      std::vector<Number> sums;
      void add(std::size_t index, Number term) { sums.at(index) += term; }
    } acc{std::vector<Number>(size)};
    for (const T& record : records) f(record, acc);
    return acc.sums;
  }

  T sum() const {
    return reduce(T(), [](T a, T b) { return a + b; });
  }
  std::int64_t count() const { return std::ssize(records); }
  Dataset cache() const { return *this; }
  std::vector<T> collect() const { return records; }
};

struct Context {
  Dataset<std::int64_t> range(std::int64_t begin, std::int64_t end) const {
    Dataset<std::int64_t> out;
    for (; begin < end; ++begin) out.records.push_back(begin);
    return out;
  }

  template <class T>
  Dataset<T> parallelize(const std::vector<T>& records) const {
    return {records};
  }
};

}  // namespace serial
