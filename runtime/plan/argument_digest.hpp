// The digest of a reader's arguments. It identifies checkpoints and shows whether all ranks have
// the same plan, so the digest of existing arguments must never change.
//
// A struct takes part through a specialization of `add_members`, which takes it apart with a
// structured binding. There is no fallback for other types, so a new argument or a new option does
// not compile until it is listed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/checksum.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {

class ArgumentDigest;

template <class Struct>
void add_members(ArgumentDigest& digest, const Struct& /*value*/) = delete;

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

  template <class Struct>
  auto add(const Struct& value) -> decltype(add_members(*this, value)) {
    add_members(*this, value);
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
