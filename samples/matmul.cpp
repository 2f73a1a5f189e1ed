// Computes C = A B by blocks, with a user-defined source. A partition is a band of C's rows, and
// its items are the band's blocks. Only the rank that computes a block gathers that block's inputs.
#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

using Matrix = hmr::Collected<hmr::Span<double>>;
using Cell = std::pair<std::size_t, double>;  // of C, by its index in row order

constexpr std::size_t kStrip = 16;  // so many sums stay in registers, on a CPU and on a GPU

// The parts of A and B that one block of C needs.
struct Factors {
  std::size_t top, left, height, width;
  hmr::Span<double> rows;    // of A
  hmr::Span<double> strips;  // of B's columns, each kStrip wide and stored by rows
};

struct Blocks {
  using Record = Factors;
  const Matrix& a;
  const Matrix& b;
  std::size_t side;

  [[nodiscard]] std::vector<hmr::SourcePartition> partitions() const {
    const std::size_t columns = b[0].size();
    const std::size_t blocks = (columns + side - 1) / side;
    std::vector<hmr::SourcePartition> bands;
    for (std::size_t top = 0; top < a.size(); top += side) {
      const std::size_t numbers = (blocks * std::min(side, a.size() - top) + columns) * b.size();
      bands.push_back({.items = blocks, .bytes = numbers * sizeof(double)});
    }
    return bands;
  }

  void read(hmr::SourceTask task, hmr::Emitter<Factors>& emit) const {
    const std::size_t top = task.partition * side;
    const std::size_t height = std::min(side, a.size() - top);
    std::vector<double> rows;
    for (std::size_t i = top; i < top + height; ++i)
      rows.insert(rows.end(), a[i].begin(), a[i].end());
    for (std::size_t left = task.begin * side; left < task.end * side; left += side) {
      const std::size_t width = std::min(side, b[0].size() - left);
      std::vector<double> strips((width + kStrip - 1) / kStrip * kStrip * b.size());
      for (std::size_t j = 0; j < width; j += kStrip) {
        for (std::size_t k = 0; k < b.size(); ++k) {
          std::copy_n(&b[k][left + j], std::min(kStrip, width - j),
                      &strips[j * b.size() + k * kStrip]);
        }
      }
      emit({top, left, height, width, rows, strips});
    }
  }
};

Matrix read_matrix(const hmr::Context& cx, const std::string& path) {
  Matrix matrix = cx.read_table<double>(path).collect();
  if (matrix.empty()) throw hmr::Error(path + " has no numbers");
  return matrix;
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string path_a;
  std::string path_b;
  std::string output = "-";
  int side = 64;
  hmr::CommandLine("Prints the product of two matrices, a row to a line.")
      .required("A", path_a, "A numeric table or a 2-D .npy")
      .required("B", path_b, "The same, with a row for each column of A")
      .option("--block", side, "The rows and columns in a block of the product")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (side < 1) throw hmr::Error("--block must be 1 or more");

  const Matrix a = read_matrix(cx, path_a);
  const Matrix b = read_matrix(cx, path_b);
  const std::size_t depth = b.size();
  const std::size_t columns = b[0].size();
  if (a[0].size() != depth) {
    throw hmr::Error(path_a + " has " + std::to_string(a[0].size()) + " columns, but " + path_b +
                     " has " + std::to_string(depth) + " rows");
  }

  const auto multiply = [=] HMR_FN(const Factors& block, auto& emit) {
    for (std::size_t first = 0; first < block.width; first += kStrip) {
      const double* const strip = &block.strips[first * depth];
      for (std::size_t i = 0; i < block.height; ++i) {
        std::array<double, kStrip> sums{};
        for (std::size_t k = 0; k < depth; ++k) {
          const double factor = block.rows[i * depth + k];
          for (std::size_t j = 0; j < kStrip; ++j) sums[j] += factor * strip[k * kStrip + j];
        }
        const std::size_t index = (block.top + i) * columns + block.left + first;
        for (std::size_t j = 0; j < kStrip; ++j) {
          if (first + j < block.width) emit({index + j, sums[j]});
        }
      }
    }
  };
  const auto cells = cx.read(Blocks{a, b, static_cast<std::size_t>(side)}).flat_map<Cell>(multiply);

  std::vector<std::vector<double>> c(a.size(), std::vector<double>(columns));
  for (const auto& [index, value] : cells.collect()) c[index / columns][index % columns] = value;
  cx.parallelize(c).write_lines(output);
}
