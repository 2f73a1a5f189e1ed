// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <memory>

#include <hmr/hmr.hpp>

struct Tree {
  // CHECK: unique_pointer.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Tree.children[]', which is a pointer (std::unique_ptr): {{.*}} std::vector
  std::vector<std::unique_ptr<Tree>> children;
};

void run(const hmr::Context& cx) {
  const auto join = [](const Tree& /*a*/, const Tree& /*b*/) { return Tree(); };
  const auto pairs = cx.range(0, 9).map([](long) { return std::pair(Tree(), Tree()); });
  // CHECK: unique_pointer.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  const auto joined = pairs.reduce_by_key(join);
  joined.collect();
}
