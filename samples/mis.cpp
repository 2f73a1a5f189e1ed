// Finds and verifies a maximal independent set, ignoring the directions of the edges.
#include <hmr/hmr.hpp>

#include "graph/files.hpp"
#include "graph/mis.hpp"

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  hmr::CommandLine command("Prints each vertex with 1 if it is in the set, and else with 0.");
  graphs::Files files(cx, command);
  command.parse(argc, argv);

  const hmr::Graph graph = files.read({.undirected = true});
  const hmr::VertexMap<bool> members = graphs::independent_set(graph);
  graphs::verify_independent_set(graph, members);
  files.write(members);
}
