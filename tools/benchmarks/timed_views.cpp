// timed_views JOB hmr|loop COUNT: a job over an array of the program's, by HMR or by a plain loop
// on one thread. It prints the seconds of ten rounds and their answer.
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

#include "timing.hpp"

namespace {

using Field = std::vector<double>;

double sum_by_loop(const Field& field) {
  double sum = 0;
  for (const double value : field) sum += value;
  return sum;
}

double curvature_by_loop(const Field& field) {
  double sum = 0;
  for (std::size_t i = 2; i < field.size(); ++i) {
    sum += std::abs(field[i - 2] - 2 * field[i - 1] + field[i]);
  }
  return sum;
}

double curvature(const hmr::Dataset<double>& field) {
  return field
      .window(3, [] HMR_FN(auto& near) { return std::abs(near[0] - 2 * near[1] + near[2]); })
      .sum();
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string job;
  std::string way;
  long count = 0;
  hmr::CommandLine("Times a job over memory of the program's.")
      .required("JOB", job, "sum, stencil or cached_stencil")
      .required("WAY", way, "hmr or loop")
      .required("COUNT", count, "The number of doubles")
      .parse(argc, argv);

  // Whole numbers add up to the same in any order.
  Field field(count);
  for (long i = 0; i < count; ++i) field[i] = static_cast<double>(i * 7919 % 1009);
  hmr::Dataset<double> data = cx.view_local(field);
  if (job == "cached_stencil") {
    data = data.map([] HMR_FN(double value) { return value; }).cache();
    data.count();
  }
  print_timed(cx.is_root(), [&] {
    double total = 0;
    for (int round = 0; round < 10; ++round) {
      if (way == "loop") {
        asm volatile("" : : "r"(field.data()) : "memory");  // so that each round is computed
        total += job == "sum" ? sum_by_loop(field) : curvature_by_loop(field);
      } else {
        total += job == "sum" ? data.sum() : curvature(data);
      }
    }
    return std::array{total};
  });
}
