// Each mistake gets one error, with the user's line, and the chain after it adds none.
// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Unnamed {
  std::vector<hmr::SourcePartition> partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&) const;
};

struct Unlisted {
  using Record = int;
  int partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&) const;
};

struct Changing {
  using Record = int;
  std::vector<hmr::SourcePartition> partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&);
};

void run(const hmr::Context& cx) {
  // CHECK: error: static assertion failed{{.*}}: read: the source must name its records
  // CHECK: wrong_sources.cpp:[[#@LINE+1]]:
  cx.read(Unnamed()).map([](int i) { return i; }).sum();
  // CHECK: error: {{.*}}: read: the source needs std::vector<hmr::SourcePartition> partitions() const
  cx.read(Unlisted()).count();
  // CHECK: error: {{.*}}: read: the source needs void read(hmr::SourceTask, hmr::Emitter<Record>&) const
  cx.read(Changing()).count();
}
