// Adds up all the numbers of a table, or the integers below a bound.
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::vector<std::string> inputs;
  std::optional<std::int64_t> below;
  std::string output = "-";
  hmr::CommandLine("Prints a sum.")
      .option("INPUT", inputs, "Numeric tables or .npy files, added up in double precision")
      .option("--below", below, "Add up 0, 1, 2 ... below this bound instead")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (inputs.empty() != below.has_value()) throw hmr::Error("give either INPUT or --below");

  if (below) {
    if (*below > std::int64_t{1} << 32) throw hmr::Error("--below: the sum must fit in 64 bits");
    cx.parallelize(std::vector{cx.range(0, *below).sum()}).write_lines(output);
    return 0;
  }
  const double total = cx.read_table<double>(inputs)
                           .flat_map<double>([] HMR_FN(hmr::Span<double> row, auto& emit) {
                             for (const double number : row) emit(number);
                           })
                           .sum();
  cx.parallelize(std::vector{total}).write_lines(output);
}
