// Guards the loops that the figures of docs/performance.md rest on, by the instructions that their
// AVX2 variants spend on a record. Each limit is about a third above what g++ 12 needs.
// REQUIRES: avx2, valgrind
// RUN: hmrc --cpu-variant=avx2 --gpu=none %s -o %t
// RUN: %python %S/Inputs/within.py %t words=155 pairs=55 sum=0.7 store=2 lanes=590 nearest=640 dot=95
// Under valgrind a lambda may find its lanes slower and skip them, so they are also counted alone.
// RUN: hmrc --cpu-variant=avx2 --gpu=none --vectorize=always %s -o %t
// RUN: %python %S/Inputs/within.py %t lanes=590 textbook=400 nearest=400
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

using Row = hmr::Span<float>;
constexpr long kRecords = 1 << 16;

// Only variants are counted, and a plain lambda has none. So those make the inputs.
int main(int argc, char** argv) {
  const hmr::Context cx;
  const std::string job = argv[1];
  const auto numbers = cx.range(0, kRecords).map([](long i) { return double(i) * 0.5; }).cache();
  const int width = 14 + argc;
  const int k = 30 + argc;
  std::vector<float> centres(k * width);
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = float(i * i % 1009);
  const auto centre_as_row = [&](long i, auto& emit) {
    emit(Row(centres).subspan(i % k * width, width));
  };
  const auto rows = cx.range(0, kRecords).flat_map<Row>(centre_as_row).cache();

  if (job == "words") {
    const auto four_words = [](long i, auto& emit) {
      emit(std::string("the ") + char('a' + i % 26) + " quick fox");
    };
    const auto lines = cx.range(0, kRecords / 4).flat_map<hmr::Str>(four_words).cache();
    const auto split = [] HMR_FN(hmr::Str text, auto& emit) {
      for (const hmr::Str word : hmr::words(text)) emit({word, 1});
    };
    lines.flat_map<std::pair<hmr::Str, long>>(split).reduce_by_key(hmr::plus).count();
  } else if (job == "pairs") {
    const auto pairs = numbers.map([](double x) { return std::pair(long(x) % 100, 1L); }).cache();
    pairs.reduce_by_key(hmr::plus).count();
  } else if (job == "sum") {
    numbers.sum();
  } else if (job == "store") {
    numbers.map([] HMR_FN(double x) { return x * 2; }).collect();
  } else if (job == "textbook") {
    rows.map([&] HMR_FN(Row point) {
          int best = 0;
          float least = 1e30F;
          for (int centre = 0; centre < k; ++centre) {
            float distance = 0;
            for (int axis = 0; axis < width; ++axis) {
              const float gap = point[axis] - centres[centre * width + axis];
              distance += gap * gap;
            }
            if (distance < least) least = distance, best = centre;
          }
          return best;
        })
        .sum();
  } else if (job == "lanes") {
    rows.map([&] HMR_FN(Row point) {
          float least = 1e30F;
          for (int centre = 0; centre < k; ++centre) {
            float distance = 0;
            for (int axis = 0; axis < width; ++axis) distance += std::abs(point[axis] - centres[centre * width + axis]);
            least = std::min(least, distance);
          }
          return least;
        })
        .sum();
  } else if (job == "nearest") {
    const hmr::PointSet<float> set(centres, width);
    rows.accumulate<double>(centres.size(), [&] HMR_FN(Row point, auto& acc) {
      acc.add(set.nearest(point) * width, point);
    });
  } else if (job == "dot") {
    rows.map([] HMR_FN(Row row) { return hmr::dot(row, row); }).sum();
  }
  std::cout << kRecords << "\n";
}
