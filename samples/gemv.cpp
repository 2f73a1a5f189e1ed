// Computes y = A x. The matrix is streamed with one row per record, and x is copied to each device.
#include <numeric>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string matrix;
  std::string vector;
  std::string output = "-";
  hmr::CommandLine("Prints the product of a matrix and a vector, a number to a line.")
      .required("MATRIX", matrix, "A numeric table or a 2-D .npy")
      .required("VECTOR", vector, "The same, with one row or one column")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);

  const auto rows = cx.read_table<double>(vector).collect();
  if (rows.empty()) throw hmr::Error(vector + " has no numbers");
  if (rows.size() > 1 && rows[0].size() > 1) {
    throw hmr::Error(vector + " has " + std::to_string(rows.size()) + " rows of " +
                     std::to_string(rows[0].size()) + ", but a vector is one row or one column");
  }
  std::vector<double> x;
  for (const hmr::Span<double> row : rows) x.insert(x.end(), row.begin(), row.end());

  const auto a = cx.read_table<double>(matrix);
  const auto first = a.take(1);
  if (first.empty()) throw hmr::Error(matrix + " has no numbers");
  if (first[0].size() != x.size()) {
    throw hmr::Error(matrix + " has " + std::to_string(first[0].size()) + " columns, but " +
                     vector + " has " + std::to_string(x.size()) + " numbers");
  }
  a.map([&] HMR_FN(hmr::Span<double> row) {
     return std::inner_product(row.begin(), row.end(), x.begin(), 0.0);
   }).write_lines(output);
}
