// PageRank, with a damping factor of 0.85.
#include <hmr/hmr.hpp>

#include "graph/files.hpp"

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  hmr::CommandLine command("Prints each vertex's PageRank.");
  graphs::Files files(cx, command);
  int iterations = 0;
  command.required("--iterations", iterations, "How many rounds to run").parse(argc, argv);
  if (iterations < 0) throw hmr::Error("--iterations must not be negative");

  files.write(hmr::graph::pagerank(files.read(), iterations));
}
