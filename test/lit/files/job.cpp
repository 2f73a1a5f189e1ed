// RUN: rm -rf %t && mkdir %t && cd %t && export HMR_CHECKPOINT_DIR=checkpoints
// RUN: %hmrc --gpu=none -O0 %s -o job
// DEFINE: %{retry} = hmr-retry --wait 0 --retries 1
//
// A later attempt replaces the folder that an earlier one has finished, under Slurm too.
// RUN: %{retry} ./job write squares/ abort-once
// RUN: seq 0 999 | cmp - <(cat squares/*) && ./job count squares | grep -x 1000
// RUN: %{retry} %mpirun --bind-to none -np 2 ./job write by-two/ abort-once
// RUN: seq 0 999 | cmp - <(cat by-two/*)
// RUN: env SLURM_JOB_ID=7 hmr-retry ./job write requeued/
// RUN: env SLURM_JOB_ID=7 SLURM_RESTART_COUNT=1 hmr-retry --retries 0 ./job write requeued/
//
// It replaces none of another job or of its own attempt, and none to which a file has been added.
// RUN: not %{retry} ./job write squares/ 2>&1 | grep -c 'is there already' | grep -x 2
// RUN: not env SLURM_JOB_ID=8 SLURM_RESTART_COUNT=2 ./job write requeued/ 2>&1 | grep 'is there already'
// RUN: not %{retry} sh -c './job write twice/ && ./job write twice/' 2>&1 | grep -c 'is there already' | grep -x 2
// RUN: not %{retry} sh -c './job write added/ && touch added/notes && false' 2>&1 | grep 'is there already'
// RUN: test -e added/notes && ls -A | not grep '^\.hmr'
//
// The data is synced before it takes its name, and the name after that.
// RUN: %if strace %{ strace -f -o calls -e trace=fsync,/^rename ./job write file %}
// RUN: %if strace %{ grep -oE '(fsync|rename)[a-z2]*\(' calls | cut -c 1 | xargs | grep -x 'f r f' %}
// RUN: %if strace %{ strace -f -o calls -e trace=fsync,/^rename ./job write synced/ %}
// RUN: %if strace %{ grep -oE '(fsync|rename)[a-z2]*\(' calls | cut -c 1 | xargs | grep -xE '(f ){2,}r f' %}
//
// A mount point is refused at once.
// RUN: echo old > h1 && touch h2 && mkdir d1 d2
// RUN: %if namespaces %{ not unshare -rm sh -c 'mount --bind h1 h2 && ./job write h2' 2>&1 | grep 'h2: it is a mount point' %}
// RUN: %if namespaces %{ not unshare -rm sh -c 'mount --bind d1 d2 && ./job write d2/' 2>&1 | grep 'd2/: it is a mount point' %}
//
// Neither a redirection nor a setting makes the job write over its input.
// RUN: seq 3 > own && mkdir in && cp own in
// RUN: not ./job copy - own < own 2>&1 | grep 'it is the input on standard input'
// RUN: not ./job copy own - 2>&1 >> own | grep 'it is the input own'
// RUN: for name in REPORT TRACE STATS; do not env HMR_$name=own ./job count own 2>&1 | grep 'own holds something else' || exit; done
// RUN: not env HMR_REPORT=in/report.html ./job count in 2>&1 | grep 'report.html: it is the input'
// RUN: seq 3 | cmp - own
// RUN: for run in 1 2; do env HMR_REPORT=r.html HMR_TRACE=t.json.gz HMR_STATS=s.json ./job count own || exit; done
// RUN: gzip -dc t.json.gz | grep -c traceEvents
//
// Each rank may have its own copy of an input, as on its host's disk.
// RUN: mkdir host1 host2 && seq 1000 > host1/copy && seq 1000 > host2/copy
// RUN: %mpirun --bind-to none -np 1 -wdir host1 $PWD/job count copy : -np 1 -wdir host2 $PWD/job count copy | xargs | grep -x '1000 1000'
//
// A million rows are set aside within the budget and 64 MiB.
// RUN: seq -f '{"loss": "row %%09.0f"' 1000000 > rows
// RUN: env HMR_MEMORY=64M %python %S/../Inputs/peak_within.py 128 ./job set-aside rows bad
// RUN: grep -v '^#' bad | cmp - rows && rm rows bad
//
// A lambda that calls exit ends the job with that status, or with 1 in place of 0, and leaves no draft.
// RUN: for run in 1 2 3 4 5; do status=0; ./job exit gone/ 2 2> log || status=$?; test $status = 2 || exit; done
// RUN: grep 'error: exit(2) was called in the lambda at .*job.cpp' log
// RUN: status=0; ./job exit gone/ 0 || status=$?; test $status = 1
// RUN: status=0; %mpirun --bind-to none -np 2 ./job exit gone/ 2 || status=$?; test $status = 2
// RUN: ls -A | not grep -E '^(\.hmr|gone)'
//
// A signal ends a job that is process 1.
// RUN: %if namespaces %{ status=0; unshare -rpf ./job terminate gone/ || status=$?; test $status = 143 %}
// RUN: ls -A | not grep -E '^(\.hmr|gone)'
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  const hmr::Context cx({.threads = 2, .split_bytes = 800});
  const std::vector<std::string> words(argv, argv + argc);
  const std::string& command = words[1];
  if (command == "count") {
    std::printf("%ld\n", static_cast<long>(cx.read_lines(words[2]).count()));
  } else if (command == "copy") {
    cx.read_lines(words[2]).write_lines(words[3]);
  } else if (command == "set-aside") {
    const hmr::Counter bad(cx);
    const hmr::JsonlOptions options{.bad_rows = hmr::BadRows::set_aside(words[3], bad)};
    cx.read_jsonl<long>(words[2], options).with({.split_bytes = 1 << 20}).count();
  } else {
    const auto maybe_end = [&](long i) {
      if (i == 777 && command == "exit") std::exit(std::stoi(words[3]));
      if (i == 777 && command == "terminate") {
        kill(getpid(), SIGTERM);
        sleep(10);
      }
      return i;
    };
    cx.range(0, 1000).map(maybe_end).write_lines(words[2]);
    const char* attempt = std::getenv("HMR_ATTEMPT");
    if (words.back() == "abort-once" && attempt == std::string("1")) std::_Exit(3);
  }
}
