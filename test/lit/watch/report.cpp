// REQUIRES: chromium
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %hmrc --gpu=none -O0 %s -o job
// DEFINE: %{browse} = %python %S/Inputs/browse.py
// RUN: seq 60000 | sed '1~3!s/.*/<script>alert(1)<\/script>/' > '<img src=x>.txt'
//
// RUN: %mpirun --bind-to none -np 3 env HMR_THREADS=2 HMR_REPORT=done.html HMR_TRACE=done.json ./job *.txt
// RUN: %{browse} done.html | FileCheck %s --check-prefix=DONE
// DONE: job finished
// DONE: Ranks{{[[:space:]]+}}3{{[[:space:]]+}}Cores{{[[:space:]]+}}6
// DONE-DAG: A hot key. The key '<script>alert(1)</script>' has about {{[5-8][0-9]}}%
// DONE-DAG: A dataset is computed more than once. {{.*}}report.cpp
// DONE-DAG: A lambda is kept off the GPU. {{.*}}HMR_FN
// DONE: Timeline
// DONE: Cores and streams of rank 2
// DONE: Plans
// DONE: return std::pair<hmr::Str, long>(line, 1);
// DONE: Phases
// DONE: Epochs
// DONE: epoch (report.cpp:{{[0-9]+}}){{[[:space:]]+}}7{{[[:space:]].*[[:space:]]}}4200{{[[:space:]]}}
// DONE: Rank 2: 2 cores
// DONE: Between ranks
// DONE: from rank 2
//
// RUN: %python %S/Inputs/list_tracks.py done.json | FileCheck %s --check-prefix=TRACE
// TRACE: rank 0 on {{.*}}, actions: count {{.*}}; count
// TRACE: rank 0 on {{.*}}, core
// TRACE: rank 2 on {{.*}}, actions: count
// TRACE: rank 2 on {{.*}}, core
// RUN: grep -c '"messages":600}' done.json | grep -x 7
//
// A job that fails has a report too: alone, on all ranks, and on one.
// RUN: echo bad >> '<img src=x>.txt'
// RUN: not env HMR_REPORT=alone.html ./job *.txt
// RUN: %{browse} alone.html | FileCheck %s --check-prefix=FAILED
// FAILED: job failed
// FAILED: Error: <img src=x>.txt:60001: a bad line
// RUN: not %mpirun --bind-to none -np 2 env HMR_REPORT=all.html ./job *.txt
// RUN: grep 'Error:.*60001: a bad line' all.html
// RUN: not %mpirun --bind-to none -np 2 env HMR_REPORT=one.html ./job /dev/null throw
// RUN: grep 'Error:.*from main' one.html
//
// A path that cannot be written is refused before the job runs.
// RUN: not env HMR_REPORT=gone/job.html %build/samples/sum --below 10 2>&1 | FileCheck %s --check-prefix=PATH --implicit-check-not=45
// PATH: error: {{.*}}gone/job.html
//
// RUN: large_report > large.html
// RUN: %{browse} large.html | FileCheck %s --check-prefix=LARGE
// LARGE: One rank holds up the others. {{.*}} rank 617 on host617
// LARGE: Cores and streams of rank 617
// RUN: test $(wc -c < large.html) -lt 500000
#include <chrono>
#include <thread>
#include <utility>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  if (argc > 2 && cx.rank() == 1) throw hmr::Error("from main");
  const auto pairs = cx.read_lines(argv[1]).map([ranks = cx.size()](hmr::Str line) {
    // Advice is given only on actions that take time.
    if (line == "1" && ranks == 3) std::this_thread::sleep_for(std::chrono::seconds(1));
    if (line == "bad") hmr::fail("a bad line");
    return std::pair<hmr::Str, long>(line, 1);
  });
  pairs.count();
  pairs.map_groups([](hmr::Str, auto& ones) { return ones.size(); }).count();

  const hmr::Mailbox<long> ones(cx, [](hmr::Worker&, long) {});
  for (int round = 0; round < 7; ++round) {
    cx.epoch([&](hmr::Worker& me) {
      for (int i = 0; i < 100; ++i) ones.send_to_worker(me, 0, 1);
    });
  }
}
