// The One Billion Row Challenge: each station's least, mean and greatest temperature.
// Temperatures are kept as whole tenths of a degree, so the sums are exact in any order.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

struct Summary {
  int least;
  int greatest;
  long sum;
  long count;
};

int parse_tenths(hmr::Str text) {
  const auto degrees = hmr::parse<double>(text);
  if (!degrees || !(std::abs(*degrees) < 1e6)) hmr::fail("expected a temperature such as -12.3");
  const auto tenths = static_cast<int>(std::rint(*degrees * 10));
  if (tenths / 10.0 != *degrees) hmr::fail("a temperature has at most one decimal");
  return tenths;
}

// Halves round up, as the challenge has it.
long mean(const Summary& summary) {
  const std::ldiv_t rounded = std::ldiv(2 * summary.sum + summary.count, 2 * summary.count);
  return rounded.rem < 0 ? rounded.quot - 1 : rounded.quot;
}

std::string in_degrees(long tenths) {
  const std::ldiv_t parts = std::ldiv(std::labs(tenths), 10);
  return (tenths < 0 ? "-" : "") + std::to_string(parts.quot) + "." + std::to_string(parts.rem);
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::vector<std::string> inputs;
  std::string output = "-";
  hmr::CommandLine("Prints {station=least/mean/greatest, ...} for rows of name;temperature.")
      .required("INPUT", inputs, "Text files, folders, globs or pipes")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);

  const auto stations =
      cx.read_lines(inputs)
          .filter([] HMR_FN(hmr::Str row) { return !row.empty(); })
          .map([] HMR_FN(hmr::Str row) {
            const std::size_t cut = row.find(';');
            if (cut == hmr::Str::npos) hmr::fail("expected name;temperature");
            const int tenths = parse_tenths(row.substr(cut + 1));
            return std::pair(row.substr(0, cut), Summary{tenths, tenths, tenths, 1});
          })
          .reduce_by_key([] HMR_FN(const Summary& a, const Summary& b) {
            return Summary{std::min(a.least, b.least), std::max(a.greatest, b.greatest),
                           a.sum + b.sum, a.count + b.count};
          })
          .sort_by_key()
          .collect();

  std::string line;
  for (const auto& [name, summary] : stations) {
    line += (line.empty() ? "" : ", ") + std::string(name) + "=" + in_degrees(summary.least) + "/" +
            in_degrees(mean(summary)) + "/" + in_degrees(summary.greatest);
  }
  cx.parallelize(std::vector{"{" + line + "}"}).write_lines(output);
}
