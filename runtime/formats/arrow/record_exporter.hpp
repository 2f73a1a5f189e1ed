#pragma once

#include <span>

#include "formats/arrow/array_builder.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {

// Turns batches into Arrow's record batches, in which the fields of a nested struct are a struct
// again. A field without a name becomes column_1 or the like. One thread uses it.
class RecordExporter {
 public:
  // The fields must outlive it. Throws a std::runtime_error if Arrow has no type for one.
  explicit RecordExporter(std::span<const Field> fields);

  [[nodiscard]] Released<ArrowSchema> schema() const { return root_.schema(); }
  // Returns all their rows as one record batch.
  Released<ArrowArray> convert(std::span<const BatchView> batches);

 private:
  FieldNode record_;
  ArrayBuilder root_{"", false};
};

}  // namespace hmr::detail
