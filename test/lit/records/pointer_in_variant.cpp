// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <map>
#include <variant>

#include <hmr/hmr.hpp>

struct Link {
  // CHECK: pointer_in_variant.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Page.parts[].second.get<2>().target', which is a pointer: {{.*}} hmr::Serializer
  const char* target;
};

struct Page {
  std::map<int, std::variant<std::monostate, long, Link>> parts;
};

void run(const hmr::Context& cx) {
  cx.range(0, 9)
      .map([](long i) { return std::pair(i, Page()); })
      // CHECK: pointer_in_variant.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
      .sort_by_key()
      .count();
}
