// The number of edges from a source to each vertex, by breadth-first search.
#include <cstdint>

#include <hmr/hmr.hpp>

#include "graph/files.hpp"

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  hmr::CommandLine command("Prints how many edges each vertex is from the source.");
  graphs::Files files(cx, command);
  std::uint64_t source = 0;
  command.required("--source", source, "The vertex to start from").parse(argc, argv);

  const hmr::Graph graph = files.read();
  files.require_source(graph, source);
  files.write(hmr::graph::bfs(graph, source));
}
