// Loads the columns of the record batches that come through Arrow's C stream interface.
#pragma once

#include <vector>

#include <hmr/abi/arrow_interface.hpp>

#include "formats/nested/columnar.hpp"

namespace hmr::detail {

class ArrowColumns final : public ColumnarSource {
 public:
  // The schema must outlive it. Throws a std::runtime_error if it is nested too deep.
  explicit ArrowColumns(const ArrowSchema& schema) : root_(add_node(schema, 0)) {}

  [[nodiscard]] const ColumnarType& root() const { return root_; }

  // Goes on to a record batch, which must outlive what is loaded from it.
  void start(const ArrowArray& batch) { start(root_, batch); }

  ColumnarArray load(const Request& request) override;

 private:
  struct Node {
    const ArrowSchema* schema;
    const ArrowArray* array = nullptr;
  };

  ColumnarType add_node(const ArrowSchema& schema, int depth);
  void start(const ColumnarType& type, const ArrowArray& array);

  std::vector<Node> nodes_;  // by id
  ColumnarType root_;
};

}  // namespace hmr::detail
