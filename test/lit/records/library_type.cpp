// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <filesystem>

#include <hmr/hmr.hpp>

struct Row {
  // CHECK: library_type.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.file', which has the type 'std::filesystem::path': {{.*}} specialize hmr::Serializer for it
  std::filesystem::path file;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: library_type.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
