// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <string>

#include <hmr/hmr.hpp>

struct Name {
  explicit Name(std::string text) : text(std::move(text)) {}
  std::string text;
};

struct Row {
  // CHECK: array_without_default.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.names', which is a C array of a type with no default constructor: use a std::array
  Name names[2];
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: array_without_default.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
