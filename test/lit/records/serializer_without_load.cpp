// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Handle {
  const long* target;
};

template <>
// CHECK: serializer_without_load.cpp:[[#@LINE+1]]:{{.*}} error: hmr::Serializer<Handle> needs the public functions 'static Saved save(const Handle&)' and 'static Handle load(Saved)'
struct hmr::Serializer<Handle> {
  static long save(const Handle& handle);
};

long run(const hmr::Context& cx, const std::vector<Handle>& all) {
  // CHECK: serializer_without_load.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
