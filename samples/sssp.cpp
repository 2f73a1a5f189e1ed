// The length of the shortest path from a source to each vertex.
#include <cstdint>

#include <hmr/hmr.hpp>

#include "graph/files.hpp"

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  hmr::CommandLine command("Prints each vertex's distance from the source.");
  graphs::Files files(cx, command);
  std::uint64_t source = 0;
  command.required("--source", source, "The vertex to start from").parse(argc, argv);

  const hmr::Graph graph = files.read({.weighted = true});
  files.require_source(graph, source);
  files.write(hmr::graph::sssp(graph, source));
}
