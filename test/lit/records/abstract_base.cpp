// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <string>

#include <hmr/hmr.hpp>

struct Shape {
  explicit Shape(std::string name) : name(std::move(name)) {}
  virtual ~Shape() = default;
  [[nodiscard]] virtual long corners() const = 0;
  std::string name;
};

// CHECK: abstract_base.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Square', which has the type 'Shape' that cannot be moved: {{.*}} default constructor
struct Square : Shape {
  explicit Square(std::string name) : Shape(std::move(name)) {}
  [[nodiscard]] long corners() const override { return 4; }
};

long run(const hmr::Context& cx, const std::vector<Square>& all) {
  // CHECK: abstract_base.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
