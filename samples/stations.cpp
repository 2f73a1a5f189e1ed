// The One Billion Row Challenge: each station's least, mean and greatest temperature.
// Temperatures are kept as whole tenths of a degree, so the sums are exact in any order.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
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

template <class Readings>
hmr::Collected<std::pair<hmr::Str, Summary>> summarize(const Readings& readings) {
  return readings
      .reduce_by_key([] HMR_FN(const Summary& a, const Summary& b) {
        return Summary{std::min(a.least, b.least), std::max(a.greatest, b.greatest), a.sum + b.sum,
                       a.count + b.count};
      })
      .sort_by_key()
      .collect();
}

bool is_plain(hmr::Str row) {
  const std::size_t cut = row.find(';');
  return row.empty() || (cut != hmr::Str::npos && !row.starts_with('"') &&
                         hmr::parse<double>(row.substr(cut + 1)));
}

// A lambda parses the challenge's own format, which is twice as fast and can run on a GPU. Other
// CSV files go to read_csv. A pipe does not, since it cannot be read a second time.
auto summarize_files(const hmr::Context& cx, const std::vector<std::string>& inputs) {
  const auto rows = cx.read_lines(inputs);
  const auto first_rows = rows.take(8);
  const auto is_pipe = [](const std::string& path) {
    return path == "-" || path.starts_with("/dev/") || std::filesystem::is_fifo(path);
  };
  if (std::ranges::all_of(first_rows, is_plain) || std::ranges::any_of(inputs, is_pipe)) {
    return summarize(
        rows.filter([] HMR_FN(hmr::Str row) { return !row.empty(); }).map([] HMR_FN(hmr::Str row) {
          std::array<hmr::Str, 2> fields;
          std::size_t count = 0;
          for (const hmr::Str field : hmr::split(row, ';')) fields[count++ % 2] = field;
          if (count != 2) hmr::fail("expected name;temperature");
          const int tenths = parse_tenths(fields[1]);
          return std::pair(fields[0], Summary{tenths, tenths, tenths, 1});
        }));
  }
  struct Reading {
    hmr::Str station;
    hmr::Decimal<1> temperature;
  };
  hmr::CsvOptions options{.columns = {"station", "temperature"}};
  if (first_rows[first_rows.size() - 1].contains(';')) options.separator = ';';
  return summarize(cx.read_csv<Reading>(inputs, options).map([] HMR_FN(const Reading& reading) {
    if (reading.temperature <= -1'000'000 || reading.temperature >= 1'000'000) {
      hmr::fail("the temperature is out of range");
    }
    const auto tenths = static_cast<int>(reading.temperature.units());
    return std::pair(reading.station, Summary{tenths, tenths, tenths, 1});
  }));
}

// The mean is rounded half up, as the challenge requires.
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

  std::string line;
  for (const auto& [name, summary] : summarize_files(cx, inputs)) {
    line += (line.empty() ? "" : ", ") + std::string(name) + "=" + in_degrees(summary.least) + "/" +
            in_degrees(mean(summary)) + "/" + in_degrees(summary.greatest);
  }
  cx.parallelize(std::vector{"{" + line + "}"}).write_lines(output);
}
