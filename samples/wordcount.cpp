// Counts the words of a text, and writes `word<TAB>count` in bytewise order.
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::vector<std::string> inputs;
  std::string output = "-";
  hmr::CommandLine("Counts the words between ASCII white space.")
      .required("INPUT", inputs, "Text files, folders, globs or pipes")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);

  cx.read_lines(inputs)
      .flat_map<std::pair<hmr::Str, long>>([] HMR_FN(hmr::Str line, auto& emit) {
        for (const hmr::Str word : hmr::words(line)) emit({word, 1});
      })
      .reduce_by_key([] HMR_FN(long a, long b) { return a + b; })
      .sort_by_key()
      .write_tsv(output);
}
