// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Handle {
  const long* target;
};

template <>
struct hmr::Serializer<Handle> {
  static long save(const Handle& handle);
  static Handle load(long saved);
};

// CHECK: serializer_with_own_equality.cpp:[[#@LINE+1]]:{{.*}} error: 'Handle' is used as a key, {{.*}} such as what its hmr::Serializer saves
bool operator==(Handle a, Handle b) { return a.target == b.target; }

long run(const hmr::Dataset<std::pair<Handle, long>>& pairs) {
  return pairs.reduce_by_key([] HMR_FN(long a, long b) { return a + b; }).count();
}
