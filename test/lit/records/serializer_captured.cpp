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

long run(const hmr::Context& cx, const std::vector<Handle>& handles) {
  // CHECK: serializer_captured.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot capture 'handles[]', which has an hmr::Serializer: {{.*}} capture what its save returns
  return cx.range(0, 9).filter([&] HMR_FN(long) { return handles.empty(); }).count();
}
