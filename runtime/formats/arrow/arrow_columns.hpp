// The columns of a stream of Arrow's C interface, as foreign columns.
#pragma once

#include <vector>

#include <hmr/abi/arrow_interface.hpp>

#include "formats/nested/foreign_column.hpp"

namespace hmr::detail {

class ArrowColumns final : public ForeignSource {
 public:
  // The schema must outlive it. Throws a std::runtime_error if it is nested too deep.
  explicit ArrowColumns(const ArrowSchema& schema) : root_(add_node(schema, 0)) {}

  [[nodiscard]] const ForeignType& root() const { return root_; }

  // Goes on to a record batch, which must outlive what is loaded from it.
  void start(const ArrowArray& batch) { start(root_, batch); }

  ForeignArray load(const Request& request) override;

 private:
  struct Node {
    const ArrowSchema* schema;
    const ArrowArray* array = nullptr;
  };

  ForeignType add_node(const ArrowSchema& schema, int depth);
  void start(const ForeignType& type, const ArrowArray& array);

  std::vector<Node> nodes_;  // by id
  ForeignType root_;
};

}  // namespace hmr::detail
