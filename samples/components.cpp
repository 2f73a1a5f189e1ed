// Weakly connected components, each named by its least vertex.
#include <hmr/hmr.hpp>

#include "graph/files.hpp"

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  hmr::CommandLine command("Prints each vertex with the least vertex of its component.");
  graphs::Files files(cx, command);
  command.parse(argc, argv);

  files.write(hmr::graph::components(files.read({.undirected = true})));
}
