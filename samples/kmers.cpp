// The k-mer spectrum of some DNA: how many k-mers occur once, twice, and so on. A k-mer and its
// reverse complement count as the same. K-mers with a letter other than A, C, G, T or U are
// skipped.
#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

constexpr int kLongest = 32;  // bases of two bits in a word
constexpr std::uint64_t kNoBase = 4;

// The codes are chosen so that the code of a base's complement is 3 minus the base's code.
std::uint64_t code_of(char letter) {
  switch (letter | 0x20) {
    case 'a': return 0;
    case 'c': return 1;
    case 'g': return 2;
    case 't':
    case 'u': return 3;
    default: return kNoBase;
  }
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::vector<std::string> inputs;
  int k = 0;
  std::string output = "-";
  hmr::CommandLine("Prints abundance<TAB>number of canonical k-mers, ascending.")
      .required("INPUT", inputs,
                "FASTA or FASTQ files, folders, globs or pipes; they may be compressed")
      .required("--k", k, "The length of a k-mer, from 1 to 32")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (k < 1 || k > kLongest) throw hmr::Error("--k must be from 1 to 32");

  using Seen = std::pair<std::uint64_t, long>;
  cx.read_sequences(inputs)
      .flat_map<Seen>([k] HMR_FN(const hmr::Sequence& sequence, auto& emit) {
        const std::uint64_t mask = UINT64_MAX >> 2 * (kLongest - k);
        std::uint64_t forward = 0;
        std::uint64_t reverse = 0;
        int run = 0;
        for (const char letter : sequence.bases) {
          const std::uint64_t base = code_of(letter);
          forward = (forward << 2 | (base & 3)) & mask;
          reverse = reverse >> 2 | (3 - (base & 3)) << 2 * (k - 1);
          run = base == kNoBase ? 0 : run + 1;
          if (run >= k) emit({std::min(forward, reverse), 1});
        }
      })
      .reduce_by_key(hmr::plus)
      .map([] HMR_FN(const Seen& kmer) { return std::pair(kmer.second, 1L); })
      .reduce_by_key(hmr::plus)
      .sort_by_key()
      .write_tsv(output);
}
