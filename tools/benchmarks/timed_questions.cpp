// The questions of H2O's db-benchmark, over cached tables. Each answer is cached too. It prints a
// line for each: its name, its seconds, its number of rows, and a sum that depends on each row.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/hmr.hpp>

#include "timing.hpp"

namespace {

using hmr::Str;

struct Measure {
  Str id1, id2, id3;
  int id4, id5, id6, v1, v2;
  double v3;
};

struct Fact {
  int id1, id2, id3;
  Str id4, id5, id6;
  double v1;
};

struct Small {
  int id1;
  Str id4;
  double v2;
};

struct Medium {
  int id1, id2;
  Str id4, id5;
  double v2;
};

struct Big {
  int id1, id2, id3;
  Str id4, id5, id6;
  double v2;
};

struct Sums {
  long v1, v2;
  double v3;
  long count;
};

constexpr auto kAddSums = [] HMR_FN(const Sums& a, const Sums& b) {
  return Sums{a.v1 + b.v1, a.v2 + b.v2, a.v3 + b.v3, a.count + b.count};
};

template <class Row>
hmr::Dataset<Row> load(const hmr::Context& cx, const std::string& path) {
  const auto rows = cx.read_parquet<Row>(path).cache();
  rows.count();
  return rows;
}

// `answer` makes the dataset, and `number` gives a row's part of the checksum.
template <class Answer, class Number>
void ask(const hmr::Context& cx, const char* name, const Answer& answer, Number number) {
  const auto kept = answer().cache();
  long rows = 0;
  const double seconds = seconds_of([&] { rows = kept.count(); });
  const double sum = kept.map([=](const auto& row) -> double { return number(row); }).sum();
  if (!cx.is_root()) return;
  std::cout.precision(17);
  std::cout << name << ' ' << seconds << ' ' << rows << ' ' << sum << '\n';
}

double median_of(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 != 0 ? *middle
                                : (*std::max_element(values.begin(), middle) + *middle) / 2;
}

void ask_simple_groups(const hmr::Context& cx, const hmr::Dataset<Measure>& x) {
  const auto value = [](const auto& row) { return static_cast<double>(row.second); };
  ask(
      cx, "g1",
      [&] {
        return x.map([] HMR_FN(const Measure& m) { return std::pair(m.id1, long{m.v1}); })
            .reduce_by_key(hmr::plus);
      },
      value);
  ask(
      cx, "g2",
      [&] {
        return x
            .map([] HMR_FN(const Measure& m) {
              return std::pair(std::pair(m.id1, m.id2), long{m.v1});
            })
            .reduce_by_key(hmr::plus);
      },
      value);
  ask(
      cx, "g3",
      [&] {
        return x
            .map([] HMR_FN(const Measure& m) { return std::pair(m.id3, Sums{m.v1, 0, m.v3, 1}); })
            .reduce_by_key(kAddSums)
            .map_values([] HMR_FN(const Sums& all) {
              return std::pair(all.v1, all.v3 / static_cast<double>(all.count));
            });
      },
      [](const auto& row) { return static_cast<double>(row.second.first) + row.second.second; });
  ask(
      cx, "g4",
      [&] {
        return x
            .map(
                [] HMR_FN(const Measure& m) { return std::pair(m.id4, Sums{m.v1, m.v2, m.v3, 1}); })
            .reduce_by_key(kAddSums)
            .map_values([] HMR_FN(const Sums& all) {
              const auto count = static_cast<double>(all.count);
              return std::array{static_cast<double>(all.v1) / count,
                                static_cast<double>(all.v2) / count, all.v3 / count};
            });
      },
      [](const auto& row) { return row.second[0] + row.second[1] + row.second[2]; });
  ask(
      cx, "g5",
      [&] {
        return x
            .map(
                [] HMR_FN(const Measure& m) { return std::pair(m.id6, Sums{m.v1, m.v2, m.v3, 0}); })
            .reduce_by_key(kAddSums);
      },
      [](const auto& row) {
        return static_cast<double>(row.second.v1 + row.second.v2) + row.second.v3;
      });
}

void ask_advanced_groups(const hmr::Context& cx, const hmr::Dataset<Measure>& x) {
  ask(
      cx, "g6",
      [&] {
        return x
            .map([] HMR_FN(const Measure& m) { return std::pair(std::pair(m.id4, m.id5), m.v3); })
            .map_groups([](std::pair<int, int> key, auto& group) {
              std::vector<double> values;
              values.reserve(group.size());
              for (const double value : group) values.push_back(value);
              const auto count = static_cast<double>(values.size());
              const double mean = std::reduce(values.begin(), values.end()) / count;
              double squares = 0;
              for (const double value : values) squares += (value - mean) * (value - mean);
              return std::tuple(key, median_of(values), std::sqrt(squares / (count - 1)));
            });
      },
      [](const auto& row) { return get<1>(row) + get<2>(row); });

  using Two = std::pair<int, int>;
  ask(
      cx, "g7",
      [&] {
        return x.map([] HMR_FN(const Measure& m) { return std::pair(m.id3, Two(m.v1, m.v2)); })
            .reduce_by_key([] HMR_FN(Two a, Two b) {
              return Two(std::max(a.first, b.first), std::min(a.second, b.second));
            })
            .map_values([] HMR_FN(Two ends) { return ends.first - ends.second; });
      },
      [](const auto& row) { return row.second; });

  using Top = std::pair<double, double>;
  using Ranked = std::pair<int, double>;
  ask(
      cx, "g8",
      [&] {
        return x.map([] HMR_FN(const Measure& m) { return std::pair(m.id6, Top(m.v3, -HUGE_VAL)); })
            .reduce_by_key([] HMR_FN(Top a, Top b) {
              return Top(std::max(a.first, b.first),
                         std::max({std::min(a.first, b.first), a.second, b.second}));
            })
            .flat_map<Ranked>([] HMR_FN(const std::pair<int, Top>& top, auto& emit) {
              emit({top.first, top.second.first});
              if (top.second.second != -HUGE_VAL) emit({top.first, top.second.second});
            });
      },
      [](const auto& row) { return row.second; });

  struct Products {
    double n, x, y, xx, yy, xy;
  };
  ask(
      cx, "g9",
      [&] {
        return x
            .map([] HMR_FN(const Measure& m) {
              const double a = m.v1;
              const double b = m.v2;
              return std::pair(std::pair(m.id2, m.id4), Products{1, a, b, a * a, b * b, a * b});
            })
            .reduce_by_key([] HMR_FN(const Products& a, const Products& b) {
              return Products{a.n + b.n,   a.x + b.x,   a.y + b.y,
                              a.xx + b.xx, a.yy + b.yy, a.xy + b.xy};
            })
            .map_values([] HMR_FN(const Products& p) {
              const double covariance = p.n * p.xy - p.x * p.y;
              return covariance * covariance /
                     ((p.n * p.xx - p.x * p.x) * (p.n * p.yy - p.y * p.y));
            });
      },
      [](const auto& row) { return row.second; });

  using Total = std::pair<double, long>;
  ask(
      cx, "g10",
      [&] {
        return x
            .map([] HMR_FN(const Measure& m) {
              return std::pair(std::tuple(m.id1, m.id2, m.id3, m.id4, m.id5, m.id6),
                               Total(m.v3, 1));
            })
            .reduce_by_key([] HMR_FN(Total a, Total b) {
              return Total(a.first + b.first, a.second + b.second);
            });
      },
      [](const auto& row) { return row.second.first + static_cast<double>(row.second.second); });
}

void ask_joins(const hmr::Context& cx, const std::string& folder) {
  const auto x = load<Fact>(cx, folder + "/x.parquet");
  const auto small = load<Small>(cx, folder + "/small.parquet");
  const auto medium = load<Medium>(cx, folder + "/medium.parquet");
  const auto big = load<Big>(cx, folder + "/big.parquet");
  const auto id1 = [] HMR_FN(const auto& row) { return row.id1; };
  const auto id2 = [] HMR_FN(const auto& row) { return row.id2; };
  const auto id3 = [] HMR_FN(const auto& row) { return row.id3; };
  const auto id5 = [] HMR_FN(const auto& row) { return row.id5; };
  const auto both = [](const auto& row) { return row.first.v1 + row.second.v2; };
  ask(cx, "j1", [&] { return x.key_by(id1).join(small.key_by(id1)).values(); }, both);
  ask(cx, "j2", [&] { return x.key_by(id2).join(medium.key_by(id2)).values(); }, both);
  ask(
      cx, "j3", [&] { return x.key_by(id2).left_join(medium.key_by(id2)).values(); },
      [](const auto& row) { return row.first.v1 + (row.second ? row.second->v2 : 0); });
  ask(cx, "j4", [&] { return x.key_by(id5).join(medium.key_by(id5)).values(); }, both);
  ask(cx, "j5", [&] { return x.key_by(id3).join(big.key_by(id3)).values(); }, both);
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string task;
  std::string folder;
  hmr::CommandLine("Times the questions of one task of H2O's db-benchmark.")
      .required("TASK", task, "groups or joins")
      .required("DIR", folder, "The folder of its tables")
      .parse(argc, argv);
  if (task == "groups") {
    const auto x = load<Measure>(cx, folder + "/measures.parquet");
    ask_simple_groups(cx, x);
    ask_advanced_groups(cx, x);
  } else if (task == "joins") {
    ask_joins(cx, folder);
  } else {
    throw hmr::Error("no task is named " + task);
  }
}
