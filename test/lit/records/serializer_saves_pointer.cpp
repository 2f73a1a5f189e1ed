// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Handle {
  const long* target;
};

template <>
// CHECK: serializer_saves_pointer.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Handle.save().second', which is a pointer
struct hmr::Serializer<Handle> {
  static std::pair<int, const long*> save(const Handle& handle);
  static Handle load(std::pair<int, const long*> saved);
};

long run(const hmr::Context& cx, const std::vector<Handle>& all) {
  // CHECK: serializer_saves_pointer.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
