// Builds one Arrow array, with those nested in it, from values in their wire form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrow/released.hpp"
#include "formats/nested/wire_form.hpp"

namespace hmr::detail {

class ArrayBuilder {
 public:
  // The type must outlive it. `path` is for messages. Throws a std::runtime_error if Arrow has no
  // such type.
  ArrayBuilder(std::string name, const ValueType& type, bool is_nullable, std::string path,
               int depth = 0);
  // A struct, whose members the caller adds and fills.
  ArrayBuilder(std::string name, bool is_nullable)
      : name_(std::move(name)), is_nullable_(is_nullable) {}

  std::vector<ArrayBuilder>& members() { return children_; }

  void append(WireCursor& in);
  // A scalar, a text or a run.
  void append_flat(std::string_view bytes);
  // Any number of scalars at once.
  void append_scalars(std::string_view bytes);
  // A null, or if there can be none a zero or an empty value.
  void append_absent();
  // Only the flag, for a struct whose members the caller fills.
  void append_validity(bool is_valid) { is_valid_.push_back(is_valid ? 1 : 0); }

  [[nodiscard]] Released<ArrowSchema> schema() const;
  // Hands over the values so far. Throws a std::runtime_error if one does not fit Arrow's type.
  Released<ArrowArray> finish();

 private:
  enum Layout : std::uint8_t { kNumbers, kTexts, kList, kMap, kStruct };

  ArrayBuilder(const ScalarType& element, std::string path);

  void describe_scalar();
  [[nodiscard]] Buffer finish_numbers() const;
  [[nodiscard]] Buffer finish_offsets() const;
  void require_utf8() const;

  std::string name_;
  bool is_nullable_ = false;
  std::string path_;
  const ValueType* type_ = nullptr;  // without the optionals around it
  int optionals_ = 0;
  Layout layout_ = kStruct;
  std::string format_ = "+s";
  ScalarType scalar_;
  std::int64_t tick_factor_ = 1;
  std::vector<ArrayBuilder> children_;

  std::vector<std::uint8_t> is_valid_;
  std::vector<std::int64_t> offsets_{0};
  WireBuffer values_;
};

}  // namespace hmr::detail
