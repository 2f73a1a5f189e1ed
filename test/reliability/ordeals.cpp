// Jobs that go wrong on purpose, or that last long enough to be struck. Each rank first writes its
// process id to a file in the working folder.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

#include <hmr/hmr.hpp>

namespace {

using namespace std::chrono_literals;
using Pair = std::pair<long, long>;

long recurse(long depth) {  // NOLINT(misc-no-recursion): until the stack ends
  const volatile long here = depth;
  return depth < 0 ? 0 : recurse(depth + 1) + here;
}

// Rank 1 does `harm` in a lambda, while the others wait in a shuffle.
void strike(const hmr::Context& cx, const std::function<void()>& harm) {
  cx.from_local(std::vector<long>{cx.rank()})
      .map([&](long rank) {
        if (rank == 1) harm();
        return Pair(rank, 1);
      })
      .reduce_by_key(hmr::plus)
      .write_tsv("result");
}

// Its third round waits for as long as the file "hold" is there.
void run_rounds(const hmr::Context& cx) {
  constexpr long kKeys = 100'000;
  hmr::Dataset<Pair> pairs = cx.range(0, kKeys).map([] HMR_FN(long i) { return Pair(i, i); });
  hmr::Loop loop(cx, "rounds");
  loop.keep(pairs);
  for (const long round : loop.rounds(4)) {
    if (cx.is_root()) std::cout << "round " << round << "\n" << std::flush;
    while (round == 2 && cx.broadcast(access("hold", F_OK) == 0)) std::this_thread::sleep_for(20ms);
    pairs =
        pairs.map([] HMR_FN(Pair pair) { return Pair(pair.first * 7 % kKeys, pair.second + 1); })
            .reduce_by_key(hmr::plus);
  }
  cx.parallelize(std::vector{pairs.values().sum()}).write_tsv("result");
}

// Ten shuffles in one action, with no checkpoint of the program's. The ninth waits for as long as
// the file "hold" is there. Each notes in the file "stages" that it has started.
void run_stages(const hmr::Context& cx) {
  constexpr long kKeys = 2000;
  hmr::Dataset<Pair> pairs = cx.range(0, kKeys).map([] HMR_FN(long i) { return Pair(i, i); });
  for (long stage = 1; stage <= 10; ++stage) {
    pairs = pairs
                .map([stage](Pair pair) {
                  if (pair.first == 0) {
                    std::ofstream("stages", std::ios::app) << stage << "\n";
                    std::this_thread::sleep_for(1s);
                    while (stage == 9 && access("hold", F_OK) == 0)
                      std::this_thread::sleep_for(20ms);
                  }
                  return Pair(pair.first * 7 % kKeys, pair.second + 1);
                })
                .reduce_by_key(hmr::plus);
  }
  cx.parallelize(std::vector{pairs.values().sum()}).write_tsv("result");
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string name;
  hmr::CommandLine("Goes through an ordeal.").required("NAME", name, "Which").parse(argc, argv);
  std::ofstream("pid." + std::to_string(cx.rank())) << getpid() << "\n";
  cx.range(0, 0).count();

  if (name == "throw") strike(cx, [] { throw std::runtime_error("no good"); });
  if (name == "overflow") strike(cx, [] { recurse(0); });
  if (name == "abort") strike(cx, [] { std::abort(); });
  if (name == "kill") strike(cx, [] { std::raise(SIGKILL); });
  if (name == "stop") strike(cx, [] { std::raise(SIGSTOP); });
  if (name == "dawdle") {
    if (cx.rank() == 1) std::this_thread::sleep_for(2500ms);
    strike(cx, [] { std::this_thread::sleep_for(2500ms); });
  }
  if (name == "sort")
    cx.range(0, 4'000'000)
        .map([] HMR_FN(long i) { return i * i % 1'000'000'007; })
        .sort()
        .write_binary("result");
  if (name == "rounds") run_rounds(cx);
  if (name == "stages") run_stages(cx);
}
