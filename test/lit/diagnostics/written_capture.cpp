// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <vector>

#include <hmr/hmr.hpp>

void bump(long& value) { ++value; }

struct Job {
  long seen = 0;

  void run(const hmr::Context& cx) {
    long total = 0;
    std::vector<long> bins(2);
    cx.range(0, 9).map([&] HMR_FN(long i) {
                    // CHECK: [[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot write to its capture 'total', {{.*}}: return the value
                    total += i;
                    // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} capture 'bins'
                    bins[i % 2]++;
                    // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} capture 'bins'
                    for (long& bin : bins) bin = 0;
                    // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} capture 'seen'
                    bump(seen);
                    long local = bins[0];
                    for (const long bin : bins) local += bin;
                    return local;
                  })
        .sum();
  }
};
