// The typed interface between a user-defined source and the runtime.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/cpu/write_row.hpp>
#include <hmr/runtime/source.hpp>

namespace hmr {

// A source's `read` passes its records to this. Each call copies its record before it returns.
template <class T>
class Emitter {
 public:
  explicit Emitter(detail::Output& out) : out_(out) {}
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  void operator()(const T& record) const { detail::write_row<T>(out_, 0, record); }

 private:
  detail::Output& out_;
};

namespace detail {

template <class S>
inline constexpr bool kNamesRecord = requires { typename S::Record; };

template <class S>
inline constexpr bool kListsPartitions = requires(const S& source) {
  requires std::is_convertible_v<decltype(source.partitions()), std::vector<SourcePartition>>;
};

template <class S>
inline constexpr bool kReadsTasks =
    requires(const S& source, const SourceTask& task, Emitter<typename S::Record>& emit) {
      source.read(task, emit);
    };

// Checks the members of a source class, with one error message for each mistake.
template <class S>
constexpr bool check_source() {
  static_assert(kNamesRecord<S>, "read: the source must name its records: using Record = ...;");
  static_assert(kListsPartitions<S>,
                "read: the source needs std::vector<hmr::SourcePartition> partitions() const");
  static_assert(!kNamesRecord<S> || kReadsTasks<S>,
                "read: the source needs void read(hmr::SourceTask, hmr::Emitter<Record>&) const");
  return kNamesRecord<S> && kListsPartitions<S> && kReadsTasks<S>;
}

template <class S>
CustomReader reader_of(S source, SourceLine line) {
  using Record = typename S::Record;
  const auto kept = std::make_shared<const S>(std::move(source));
  return {kSchema<Record>, [kept]() -> std::vector<SourcePartition> { return kept->partitions(); },
          [kept](const SourceTask& task, Output& out) {
            Emitter<Record> emit(out);
            kept->read(task, emit);
          },
          line};
}

}  // namespace detail
}  // namespace hmr
