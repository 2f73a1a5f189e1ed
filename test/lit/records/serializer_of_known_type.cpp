// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

template <>
// CHECK: serializer_of_known_type.cpp:[[#@LINE+1]]:{{.*}} error: hmr::Serializer cannot be specialized for 'std::pair<int, int>', {{.*}} wrap it in a struct
struct hmr::Serializer<std::pair<int, int>> {
  static long save(const std::pair<int, int>& both);
  static std::pair<int, int> load(long saved);
};

long run(const hmr::Context& cx) { return cx.parallelize(std::vector{std::pair(1, 2)}).count(); }
