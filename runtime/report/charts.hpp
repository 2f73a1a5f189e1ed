// The report's pictures, as SVG whose size does not grow with the job.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "report/record.hpp"

namespace hmr::detail::report {

// The activities that take longest get a colour each, and the rest share one.
class Palette {
 public:
  static constexpr int kOthers = 8;

  explicit Palette(const Job& job);
  [[nodiscard]] int colour_of(const std::string& activity) const;
  [[nodiscard]] std::string swatch(const std::string& activity) const;
  [[nodiscard]] std::string legend() const;

 private:
  std::map<std::string, int> colours_;
  bool has_others_ = false;
};

// The timeline has a row for each rank, or for each run of ranks.
std::string timeline_of_ranks(const Job& job, const Palette& palette);
// The timeline has a row for each core and each stream.
std::string timeline_of_rank(const Job& job, std::size_t rank, const Palette& palette);
// The matrix has a row for each sender and a column for each receiver.
std::string traffic_matrix(const Job& job);

}  // namespace hmr::detail::report
