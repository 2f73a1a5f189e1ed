#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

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
  // Where the values of a builder come from. A struct has no field, and has a flag if it is
  // optional.
  struct Origin {
    const Field* field = nullptr;
    std::size_t flag = kNoColumn;
    std::vector<Origin> members{};
  };

  std::size_t add_members(std::size_t first, const std::string& path, ArrayBuilder& parent,
                          Origin& origin);
  static void fill(const BatchView& batch, const Origin& origin, ArrayBuilder& builder);

  std::span<const Field> fields_;
  std::vector<OptionalStruct> structs_;
  ArrayBuilder root_{"", false};
  Origin origin_;
};

}  // namespace hmr::detail
