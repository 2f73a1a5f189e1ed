// A digest of a reader's arguments, by which a checkpoint is known and ranks are compared.
//
// There is no rule for "anything else", and each struct is taken apart by a structured binding. So
// a new argument or a new option does not compile until it is listed here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "base/checksum.hpp"
#include "formats/fields.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {

class ArgumentDigest {
 public:
  [[nodiscard]] std::uint64_t value() const { return digest_; }

  template <class... Values>
  void add_all(const Values&... values) {
    (add(values), ...);
  }

 private:
  template <class T>
    requires(std::is_integral_v<T> || std::is_enum_v<T>)
  void add(T number) {
    digest_ = checksum_of(static_cast<std::uint64_t>(number), digest_);
  }

  void add(const std::string& text) { digest_ = checksum_of(text, digest_); }

  template <class T>
  void add(const std::optional<T>& option) {
    add(option.has_value());
    if (option) add(*option);
  }

  template <class T>
  void add(const std::vector<T>& list) {
    add(list.size());
    for (const T& each : list) add(each);
  }

  template <class A, class B>
  void add(const std::pair<A, B>& pair) {
    add_all(pair.first, pair.second);
  }

  void add(const Schema& schema) { add(digest_of(schema)); }
  void add(const ColumnType& type) { add(Schema{&type, 1}); }
  void add(const BadRows& rule) { add(rule.hmr_parts()); }

  void add(const TickPeriod& period) {
    const auto& [num, den] = period;
    add_all(num, den);
  }

  void add(const Field& field) {
    const auto& [name, type, column, flags, flag_names, period] = field;
    add_all(name, type, column, flags, flag_names, period);
  }

  void add(const CsvOptions& options) {
    const auto& [separator, decimal_mark, date_order, first_year, header, columns, renamed,
                 encoding, quotes, trim, bad_rows, escape, comment] = options;
    add_all(separator, decimal_mark, date_order, first_year, header, columns, renamed, encoding,
            quotes, trim, bad_rows, escape, comment);
  }

  void add(const TableOptions& options) {
    const auto& [header, decimal_mark] = options;
    add_all(header, decimal_mark);
  }

  void add(const JsonlOptions& options) {
    const auto& [date_order, first_year, renamed, bad_rows] = options;
    add_all(date_order, first_year, renamed, bad_rows);
  }

  void add(const BinaryLayout& layout) {
    const auto& [record_bytes, offsets] = layout;
    add_all(record_bytes, offsets);
  }

  void add(const BinaryOptions& options) {
    const auto& [skip_bytes, big_endian] = options;
    add_all(skip_bytes, big_endian);
  }

  void add(const EdgeReading& reading) {
    const auto& [needs_weights, declares_vertices, is_vertex_list] = reading;
    add_all(needs_weights, declares_vertices, is_vertex_list);
  }

  std::uint64_t digest_ = 0;
};

template <class... Arguments>
std::uint64_t digest_of_all(const Arguments&... arguments) {
  ArgumentDigest digest;
  digest.add_all(arguments...);
  return digest.value();
}

}  // namespace hmr::detail
