// The arguments, the input and the output that the graph samples share.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace graphs {

// A line is an id, a space, and a value of at most 23 characters.
class Line {
 public:
  template <class T>
  Line(std::uint64_t id, T value) {
    append(id);
    *end_++ = ' ';
    if constexpr (!std::is_floating_point_v<T>) {
      append(+value);
    } else if (std::isinf(value)) {
      end_ = std::ranges::copy(std::string_view("Infinity"), end_).out;
    } else {
      append(value, std::chars_format::scientific, 15);
    }
  }

  [[nodiscard]] hmr::Str text() const {
    return {text_.data(), static_cast<std::size_t>(end_ - text_.data())};
  }

 private:
  void append(auto... number) { end_ = std::to_chars(end_, text_.end(), number...).ptr; }

  std::array<char, 48> text_{};
  char* end_ = text_.data();
};

class Files {
 public:
  Files(const hmr::Context& cx, hmr::CommandLine& command) : cx_(cx) {
    command.required("EDGES", edges_, "Files of `from to [weight]` lines, or Matrix Market files")
        .flag("--undirected", options_.undirected, "Each edge also leads back")
        .option("--vertices", vertices_, "A file of ids, for the vertices that have no edge")
        .option("-o", output_, "The file to write; - is standard output");
  }

  [[nodiscard]] hmr::Graph read(hmr::GraphOptions options = {}) const {
    options.undirected |= options_.undirected;
    return hmr::Graph::read(
        cx_, edges_, options,
        vertices_.empty() ? std::vector<std::string>() : std::vector{vertices_});
  }

  void require_source(const hmr::Graph& graph, std::uint64_t id) const {
    if (graph.find(id)) return;
    std::string files = edges_.front() + (edges_.size() > 1 ? " or the other edge lists" : "");
    if (!vertices_.empty()) files += ", nor in " + vertices_;
    throw hmr::Error("--source: there is no vertex " + std::to_string(id) + " in " + files);
  }

  // `vertex value` lines, as LDBC Graphalytics writes them.
  template <class T>
  void write(const hmr::VertexMap<T>& values) const {
    values.to_dataset()
        .template flat_map<hmr::Str>([](const std::pair<std::uint64_t, T>& each, auto& emit) {
          emit(Line(each.first, each.second).text());
        })
        .write_lines(output_);
  }

 private:
  const hmr::Context& cx_;
  std::vector<std::string> edges_;
  std::string vertices_;
  std::string output_ = "-";
  hmr::GraphOptions options_;
};

}  // namespace graphs
