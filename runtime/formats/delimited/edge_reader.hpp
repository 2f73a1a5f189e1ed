#pragma once

#include <cstdint>
#include <string>

#include "formats/delimited/edge_layout.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

// The source of read_edges and Graph::read. A file's content gives its format, and its name
// counts only where a METIS file would also be a list of edges.
class EdgeSource final : public FileSource<EdgeLayout> {
 public:
  EdgeSource(const TaskRunner& runner, InputPaths& input, Schema schema, EdgeReading reading);

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  struct Edges;

  void parse_lines(const Extent& extent, Buffer& scratch, Edges& edges) const;
  [[nodiscard]] Edges parse(std::uint64_t split, Buffer& scratch) const;

  Schema schema_;
  EdgeReading reading_;
  std::uint64_t last_left_ = 0;  // over all bipartite files, so that they share their vertices
};

}  // namespace hmr::detail
