// The fixed part of the programs of pushdown.py: a table, and seeded jobs that are put together
// from a program's random lambdas. A job must give the same rows with pushdown, without it, and
// when its lambdas are called in plain loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>
#include <hmr/runtime/local_cluster.hpp>

using hmr::Date;
using hmr::Str;
using Money = hmr::Decimal<2>;

struct Inner {
  int a;
  double x;
};

struct Row {
  long id;
  int small;
  unsigned long big;
  unsigned char tiny;
  double real;
  float approx;
  Money money;
  Date day;
  char code;
  bool flag;
  Str word;
  Str note;
  std::optional<int> maybe;
  std::optional<Inner> extra;
  Inner inner;
  std::pair<short, Str> both;

  [[nodiscard]] int get_small() const { return small; }
  [[nodiscard]] const Str& get_word() const { return this->word; }
  [[nodiscard]] double either() const { return flag ? real : inner.x; }
};

inline const Inner& inner_of(const Row& row) { return row.inner; }
inline long id_of(Row row) { return row.id; }
inline void increment(int& number) { ++number; }

// The values that a job's lambdas capture.
struct Operands {
  int whole;
  long id;
  unsigned long big;
  double real;
  float approx;
  Money money;
  hmr::Decimal<3> finer;
  Date day;
  char code;
  Str word;
};

using Rows = std::vector<Row>;
using Table = hmr::Dataset<Row>;

// Makes rows of rows. Only a join or a union looks at the second argument.
struct Operator {
  std::function<Table(const Table&, const Table&)> planned;
  std::function<Rows(const Rows&, const Rows&)> serial;
  bool has_two_sides = false;
};

std::vector<Operator> operators_of(const Operands& operands);  // the generated part

template <class F>
struct Keep {
  F f;
  auto operator()(const auto& chain) const { return chain.filter(f); }
  Rows serial(Rows rows) const {
    std::erase_if(rows, [&](const Row& row) { return !f(row); });
    return rows;
  }
};

template <class F>
struct Change {
  F f;
  auto operator()(const auto& chain) const { return chain.map(f); }
  Rows serial(Rows rows) const {
    for (Row& row : rows) row = f(std::as_const(row));
    return rows;
  }
};

// Steps that are compiled into one loop.
template <class First, class... Rest>
auto fuse(const auto& chain, const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first(chain);
  } else {
    return fuse(first(chain), rest...);
  }
}

template <class... Steps>
Operator fused(Steps... steps) {
  return {[=](const Table& rows, const Table& /*other*/) -> Table { return fuse(rows, steps...); },
          [=](Rows rows, const Rows& /*other*/) {
            ((rows = steps.serial(std::move(rows))), ...);
            return rows;
          }};
}

enum class Kind { kInner, kLeft, kFull, kSemi, kAnti };

// `merge` takes the pair of the two values, of which an outer join's are optional.
template <Kind Which, class LeftKey, class RightKey, class Merge>
Operator joined(LeftKey left_key, RightKey right_key, Merge merge) {
  using Both = std::pair<std::conditional_t<Which == Kind::kFull, std::optional<Row>, Row>,
                         std::conditional_t<Which == Kind::kInner, Row, std::optional<Row>>>;
  const auto planned = [=](const Table& rows, const Table& other) -> Table {
    const auto left = rows.key_by(left_key);
    const auto right = other.key_by(right_key);
    if constexpr (Which == Kind::kInner) return left.join(right).values().map(merge);
    if constexpr (Which == Kind::kLeft) return left.left_join(right).values().map(merge);
    if constexpr (Which == Kind::kFull) return left.full_join(right).values().map(merge);
    if constexpr (Which == Kind::kSemi) return left.semi_join(right).values();
    if constexpr (Which == Kind::kAnti) return left.anti_join(right).values();
  };
  const auto serial = [=](const Rows& rows, const Rows& other) {
    Rows made;
    std::vector<bool> is_matched(other.size());
    for (const Row& row : rows) {
      bool has_match = false;
      for (std::size_t i = 0; i < other.size(); ++i) {
        if (left_key(row) != right_key(other[i])) continue;
        is_matched[i] = has_match = true;
        if constexpr (Which <= Kind::kFull) made.push_back(merge(Both(row, other[i])));
      }
      if constexpr (Which == Kind::kLeft || Which == Kind::kFull) {
        if (!has_match) made.push_back(merge(Both(row, std::nullopt)));
      }
      if (Which == (has_match ? Kind::kSemi : Kind::kAnti)) made.push_back(row);
    }
    if constexpr (Which == Kind::kFull) {
      for (std::size_t i = 0; i < other.size(); ++i) {
        if (!is_matched[i]) made.push_back(merge(Both(std::nullopt, other[i])));
      }
    }
    return made;
  };
  return {planned, serial, true};
}

// `make` turns a key and its sum into a row.
template <class Pair, class Make>
Operator summed(Pair pair_of, Make make) {
  return {[=](const Table& rows, const Table& /*other*/) -> Table {
            return rows.map(pair_of).reduce_by_key(hmr::plus).map(make);
          },
          [=](const Rows& rows, const Rows& /*other*/) {
            std::map<decltype(pair_of(Row()).first), long> sums;
            for (const Row& row : rows) sums[pair_of(row).first] += pair_of(row).second;
            Rows made;
            for (const auto& sum : sums) made.push_back(make(sum));
            return made;
          }};
}

template <class Key>
Operator sorted(Key key) {
  return {[=](const Table& rows, const Table& /*other*/) -> Table { return rows.sort_by(key); },
          [](const Rows& rows, const Rows& /*other*/) { return rows; }};
}

inline Operator united() {
  return {[](const Table& rows, const Table& other) -> Table { return rows.union_with(other); },
          [](Rows rows, const Rows& other) {
            rows.insert(rows.end(), other.begin(), other.end());
            return rows;
          },
          true};
}

class Job {
 public:
  Job(long seed, const std::string& folder) : random_(seed), folder_(folder) {
    const Row near = draw_row(below(kRows));
    operators_ =
        operators_of({near.small, near.id, near.big, near.real + below(2) * 0.25, near.approx,
                      near.money, hmr::Decimal<3>::from_units(near.money.units() * 10 + below(3)),
                      near.day, near.code, near.word.substr(0, 1 + below(20))});
    for (int i = 0; i < kRows; ++i) tables_[0].push_back(draw_row(i));
    for (int i = 0, count = below(80); i < count; ++i) tables_[1].push_back(draw_row(below(kRows)));
    add_nodes();
  }

  // Returns what is wrong, or nothing.
  std::string check() {
    const std::vector<std::string> expected = spelt(nodes_.back().rows);
    hmr::detail::LocalCluster cluster{1 + below(3), random_(), {.threads = 2}};
    if (below(4) == 0)
      cluster.config.join = below(2) == 0 ? hmr::JoinMethod::kHashed : hmr::JoinMethod::kBroadcast;
    if (below(2) == 0) cluster.tuning.batch_bytes = 4096;
    write_tables();
    for (const std::string disabled : {"pushdown", ""}) {
      cluster.config.disabled_passes = disabled;
      std::vector<std::string> found;
      std::uint64_t sum = 0;
      hmr::detail::run_local_cluster(cluster, [&](hmr::detail::EnginePtr engine) {
        const hmr::Context cx(std::move(engine));
        const Table result = plan(cx);
        const auto rows = result.collect();
        // The plan differs if the order of the rows is not used.
        const auto hashes = result.map([](const Row& row) { return hash_of(spelt(row)); });
        const std::uint64_t own_sum = hashes.sum();
        const std::string explanation = hashes.explanation();
        if (!cx.is_root()) return;
        found = spelt(rows);
        sum = own_sum;
        explanation_ = explanation;
      });
      for (const std::string& line : expected) sum -= hash_of(line);
      if (found == expected && sum == 0) continue;
      return (disabled.empty() ? "with" : "without") +
             (" pushdown, its " + std::to_string(found.size())) + " rows are not the " +
             std::to_string(expected.size()) + " of plain loops";
    }
    return "";
  }

  [[nodiscard]] bool has_rows() const { return !nodes_.back().rows.empty(); }
  [[nodiscard]] bool plan_says(const char* words) const {
    return explanation_.find(words) != std::string::npos;
  }

 private:
  static constexpr int kRows = 400;
  static constexpr int kFiles = 4;

  // An operator over earlier nodes, or with none the scan of table `left`.
  struct Node {
    const Operator* op;
    int left;
    int right;
    Rows rows;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }

  // The id, the day and the note ascend, so that statistics can rule out row groups.
  Row draw_row(int index) {
    static constexpr std::array<Str, 8> kWords{
        "", "a", "ab", "abc", "b", "banana, which is long", "banana, which is longer", "\xc3\xa9"};
    static constexpr std::array<double, 4> kOdd{NAN, -0.0, HUGE_VAL, -HUGE_VAL};
    const auto real = [&] { return below(20) == 0 ? kOdd[below(4)] : (below(41) - 20) * 0.5; };
    const auto whole = [&] { return below(41) - 20; };
    return {index - 50L,
            whole(),
            static_cast<unsigned long>(whole()),
            static_cast<unsigned char>(whole()),
            real(),
            static_cast<float>(real() / 5),
            Money::from_units(whole() * 50),
            Date(1969, 12, 1) + index / 4,
            static_cast<char>('a' + below(4)),
            below(2) == 0,
            kWords[below(8)],
            kWords[index * 8 / kRows],
            below(3) == 0 ? std::nullopt : std::optional(whole()),
            below(3) == 0 ? std::nullopt : std::optional(Inner{whole(), real()}),
            {whole(), real()},
            {static_cast<short>(whole()), kWords[below(8)]}};
  }

  // Each operator takes the last node of one of two chains. The other chain may be read again.
  void add_nodes() {
    nodes_ = {{nullptr, 0, 0, tables_[0]}, {nullptr, 1, 1, tables_[1]}};
    std::array<int, 2> last{0, 1};
    for (int left = 2 + below(6); left > 0; --left) {
      const int side = left > 2 && below(3) == 0 ? 1 : 0;
      const Operator& op = operators_[below(static_cast<int>(operators_.size()))];
      const int swapped = op.has_two_sides && below(3) == 0 ? 1 : 0;
      const int first = last[side ^ swapped];
      const int second = last[side ^ swapped ^ 1];
      if (op.has_two_sides && nodes_[first].rows.size() * nodes_[second].rows.size() > 100'000)
        continue;
      Rows rows = op.serial(nodes_[first].rows, nodes_[second].rows);
      if (rows.empty() && left > 1 && below(8) != 0) continue;
      last[side] = static_cast<int>(nodes_.size());
      nodes_.push_back({&op, first, second, std::move(rows)});
    }
    nodes_.resize(last[0] + 1);
  }

  [[nodiscard]] std::string path_of(int table) const {
    return folder_ + "/table_" + std::to_string(table);
  }

  void write_tables() const {
    hmr::detail::run_local_cluster({}, [&](hmr::detail::EnginePtr engine) {
      const hmr::Context cx(std::move(engine));
      for (const int table : {0, 1}) {
        const auto cut = [&](int file) {
          return tables_[table].begin() + std::ssize(tables_[table]) * file / kFiles;
        };
        for (int file = 0; file < kFiles; ++file) {
          cx.parallelize(Rows(cut(file), cut(file + 1)))
              .write_parquet(path_of(table) + std::to_string(file));
        }
      }
    });
  }

  [[nodiscard]] Table plan(const hmr::Context& cx) const {
    std::vector<Table> planned;
    for (const Node& node : nodes_) {
      planned.push_back(node.op != nullptr
                            ? node.op->planned(planned[node.left], planned[node.right])
                            : Table(cx.read_parquet<Row>(path_of(node.left) + "?")));
    }
    return planned.back();
  }

  static std::uint64_t hash_of(const std::string& line) { return std::hash<std::string>()(line); }

  static std::string spelt(const Row& r) {
    std::ostringstream line;
    const Inner extra = r.extra.value_or(Inner{99, 99});
    [&](const auto&... each) { ((line << each << '|'), ...); }(
        r.id, r.small, r.big, +r.tiny, r.real, r.approx, r.money, r.day, r.code, r.flag, r.word,
        r.note, r.maybe.value_or(99), extra.a, extra.x, r.inner.a, r.inner.x, r.both.first,
        r.both.second);
    return line.str();
  }

  static std::vector<std::string> spelt(const auto& rows) {
    std::vector<std::string> lines;
    for (const Row& row : rows) lines.push_back(spelt(row));
    std::ranges::sort(lines);
    return lines;
  }

  std::mt19937_64 random_;
  std::string folder_;
  std::vector<Operator> operators_;
  std::array<Rows, 2> tables_;
  std::vector<Node> nodes_;
  std::string explanation_;
};

// PROGRAM SEED... prints a line for each job: its seed, what it exercises, and any fault.
int main(int argc, char** argv) {
  for (const char* seed : std::span(argv + 1, argv + argc)) {
    Job job(std::stol(seed), ".");
    std::string fault;
    try {
      fault = job.check();
    } catch (const std::exception& error) {
      fault = error.what();
    }
    std::printf("%s %d%d%d%d%d %s\n", seed, job.has_rows(), job.plan_says("pushdown: reads"),
                job.plan_says("statistics"), job.plan_says("must match"), job.plan_says("streamed"),
                fault.c_str());
    std::fflush(stdout);
  }
}
