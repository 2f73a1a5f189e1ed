// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <vector>

#include <hmr/hmr.hpp>

struct Name {
  // CHECK: [[#@LINE+1]]:{{.*}} error: a record cannot hold 'Person.aliases[].text', which is a pointer
  const char* text;
};

struct Person {
  std::vector<Name> aliases;
  // CHECK: [[#@LINE+1]]:{{.*}} error: a record cannot hold 'Person.age', which is a bit-field
  unsigned age : 7;
};

long run(const hmr::Context& cx) { return cx.parallelize(std::vector<Person>()).count(); }
