// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <memory>

#include <hmr/hmr.hpp>

template <class T>
class Shared {
  // CHECK: shared_pointer_in_base.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.state_.value()', which is a pointer (std::shared_ptr)
  std::optional<std::shared_ptr<T>> state_;
};

class Row : Shared<int> {};

Row run(const hmr::Dataset<Row>& rows) {
  // CHECK: shared_pointer_in_base.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return rows.reduce(Row(), [](const Row& a, const Row& /*b*/) { return a; });
}
