// Each wrong call gets one short error at the user's line, and the chain after it adds none.
// RUN: not %hmrc --gpu=none -fsyntax-only -fmax-errors=0 %s 2> %t
// RUN: %python %S/Inputs/one_message_each.py %s < %t
// CMake puts hmrc in front of its own command.
// RUN: not %hmrc --gpu=none -- %cxx -std=c++20 -fmax-errors=0 -c %s -o %t.o 2> %t
// RUN: %python %S/Inputs/one_message_each.py %s < %t
// RUN: not %hmrc --gpu=none -fsyntax-only --full-errors %s 2>&1 | FileCheck %s
// CHECK: dataset.hpp:{{.*}} error: static assertion failed
// CHECK: note: in instantiation of
#include <array>
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/hmr.hpp>

using Numbers = hmr::Dataset<long>;
using Pairs = hmr::Dataset<std::pair<long, long>>;
template <class V>
using Keyed = hmr::Dataset<std::pair<long, V>>;

struct Point {
  double x, y;
};

void wrong_signatures(const Numbers& numbers, const Pairs& pairs) {
  // error: map: the lambda must take one record and return a value
  numbers.map([] HMR_FN(hmr::Str text) { return text.size(); }).filter([](auto) { return true; }).sum();
  // error: the records are 'long'; the lambda is '(long, int) -> long'
  numbers.map([] HMR_FN(long i, int) { return i; }).sum();
  // error: not be mutable
  numbers.map([n = 0] HMR_FN(long) mutable { return ++n; }).sum();
  // error: map: the lambda must take one record
  numbers.map([] HMR_FN(long& i) { return i; }).sum();
  // error: map: the lambda must take one record
  numbers.map(42).sum();
  // error: map_values: the lambda must take one value
  pairs.map_values([](long, long value) { return value; }).count();
  // error: filter: the lambda must take one record and return bool
  numbers.filter([](long) {}).count();
  // error: flat_map: the lambda must take (record, auto& emit)
  numbers.flat_map<long>([](long i) { return i; }).count();
  // error: call emit, and return nothing
  numbers.flat_map<long>([] HMR_FN(long i, auto&) { return std::array{i, i}; }).count();
  // error: call acc.add, and return nothing
  numbers.accumulate<double>(1, [](long i, auto&) { return i; });
  // error: flat_map: name what is emitted
  numbers.flat_map([](long i, auto& emit) { emit(i); }).count();
  // error: accumulate: the lambda must take (record, auto& acc)
  numbers.accumulate<double>(1, [](long i) { return i; });
  // error: key_by: the lambda must take one record
  numbers.key_by([] { return 1; }).count_by_key().count();
  // error: sort_by: the lambda must take one record
  numbers.sort_by([](long a, long b) { return a < b; }).count();
  // error: top_k: the lambda must take one record
  numbers.top_k(3, [](long a, long b) { return a < b; });
  // error: map_groups: the lambda must take (key, auto& values)
  pairs.map_groups([](auto& values) { return values.size(); }).distinct().count();
  // error: map_groups: the first lambda must take one value
  pairs.map_groups([] { return 1; }, [](long key, auto&) { return key; }).count();
  // error: flat_map_groups<U>: name what is emitted
  pairs.flat_map_groups<long>([](long, auto&) {}).count();
  // error: cogroup: the lambda must take (key, auto& values, auto& others)
  pairs.cogroup(pairs, [](long key, auto&) { return key; }).count();
  // error: window: the lambda must take (auto& window)
  numbers.window(2, [](long a, long b) { return a + b; }).zip_with_index().count();
  // error: map_partitions<U>: name what is emitted
  numbers.map_partitions<long>([](auto&) {}).count();
  // error: the operator takes no such argument
  numbers.sort(std::greater()).count();
  // error: candidate function takes fewer arguments
  pairs.reduce_by_key(hmr::plus, 4).count();
  // error: sample: pass the fraction and a seed
  numbers.sample(false, 0.1).count();
  // error: no matching member function for call to 'map'
  numbers.map().count();
}

void wrong_generic_lambdas(const Numbers& numbers, const Pairs& pairs) {
  // error: the records are 'long'
  numbers.map([] HMR_FN(auto i) { return i.first + i.second; }).sum();
  // error: member reference base type 'const long' is not a structure or union
  numbers.filter([] HMR_FN(const auto& i) -> bool { return i.empty(); }).count();
  // error: no matching function for call
  numbers.flat_map<long>([] HMR_FN(auto, auto& emit) { emit("one"); emit("two"); }).count();
  // error: no member named 'first' in 'Point'
  const auto firsts = hmr::Dataset<Point>().flat_map<long>([] HMR_FN(auto p, auto& emit) -> void { emit(p.first); });
  firsts.count();
  firsts.sum();
  // error: no matching member function for call to 'add'
  numbers.accumulate<double>(1, [] HMR_FN(long i, auto& acc) { acc.add(i); });
  // error: invalid operands to binary expression
  pairs.reduce({}, [] HMR_FN(auto a, auto b) { return a + b; });
  // error: reduce_by_key: the lambda must take two values
  pairs.reduce_by_key([] HMR_FN(auto a) { return a; }).count();
  // error: no member named 'secnd'
  pairs.filter([] HMR_FN(auto pair) { if (pair.secnd > 0) return true; return false; }).count();
  // error: cannot assign to variable 'value'
  pairs.map_groups([] HMR_FN(long, auto& values) { for (auto& value : values) ++value; return 1; }).sort_by_key().count();
  // error: no member named 'sum'
  pairs.map_groups([] HMR_FN(auto, auto& values) { return values.sum(); }).count();
}

void wrong_records(const Numbers& numbers, const Pairs& pairs, const hmr::Dataset<Point>& points) {
  // error: reduce_by_key: the records must be std::pair<Key, Value>
  numbers.reduce_by_key([](long a, long b) { return a + b; }).count();
  // error: count_by_key: the records must be std::pair<Key, Value>
  numbers.count_by_key().values().sort().count();
  // error: keys: the records must be std::pair<Key, Value>
  numbers.keys().count();
  // error: sum: the records must be numbers
  pairs.sum();
  // error: mean: the records must be numbers
  (void)pairs.mean();
  // error: variance: the records must be numbers
  (void)points.variance();
  // error: union_with: both datasets must have the same type of record
  numbers.union_with(pairs).top_k(1);
  // error: zip: the argument must be a dataset
  numbers.zip(std::vector<long>()).count();
}

void wrong_keys(const Numbers& numbers, const Pairs& pairs, const hmr::Dataset<std::pair<int, char>>& narrow) {
  // error: are 'std::pair<long, long>', and those of the other dataset are 'std::pair<int, char>'
  pairs.join(narrow).map_values([](auto) { return 1; }).count();
  // error: left_join: both datasets must be of std::pair<Key, Value>, with the same type of key
  pairs.left_join(narrow).count();
  // error: full_join: both datasets
  pairs.full_join(numbers).count();
  // error: semi_join: both datasets
  numbers.semi_join(pairs).count();
  // error: anti_join: both datasets
  pairs.anti_join(numbers.key_by([](long) { return 'k'; })).count();
  // error: join: both datasets
  pairs.join(std::vector<std::pair<long, long>>()).count();
  // error: left_join_on: pass a dataset
  numbers.left_join_on(std::vector<long>(), std::negate(), std::negate()).count();
  // error: cogroup: both datasets
  pairs.cogroup(narrow).count();
}

void wrong_reducers(const Numbers& numbers, const Pairs& pairs, const hmr::Dataset<hmr::Str>& lines) {
  using Tuple = std::tuple<long, double>;
  using Named = std::pair<long, hmr::Text<3>>;
  // error: reduce_by_key: hmr::plus needs numbers
  Keyed<std::tuple<long, hmr::Str>>().reduce_by_key(hmr::plus).sort_by_key().write_tsv("-");
  // error: reduce_by_key: hmr::plus needs numbers
  Keyed<hmr::Date>().reduce_by_key(hmr::plus).count();
  // error: reduce: hmr::plus needs numbers
  hmr::Dataset<Named>().reduce({}, hmr::plus);
  // error: prefix_sum: hmr::plus needs numbers
  hmr::Dataset<std::array<hmr::Span<int>, 2>>().prefix_sum().count();
  // error: aggregate_by_key: hmr::plus needs numbers
  pairs.aggregate_by_key(std::optional<int>(), [](auto sum, long) { return sum; }, hmr::plus).count();
  // error: summarize_by_key: the records must be std::pair<Key, Value>
  numbers.summarize_by_key(hmr::agg::count()).show();
  // error: summarize_by_key: pass aggregates of hmr::agg
  pairs.summarize_by_key(hmr::agg::sum([](hmr::Str text) { return text.size(); })).show();
  // error: join_on: the two keys must have one type
  numbers.join_on(lines, [](long i) { return i; }, [](hmr::Str line) { return line; }).count();
  // error: hmr::plus cannot add bools: count with an integer
  pairs.map_values([](long i) { return i > 0; }).reduce_by_key(hmr::plus).count();
  // error: reduce_by_key: the lambda must take two values and return one
  pairs.reduce_by_key([](long a) { return a; }).sort_by_key().write_tsv("-");
  // error: the lambda is '(long, long) -> std::string'
  pairs.reduce_by_key([](long, long) -> std::string { return ""; }).count();
  // error: reduce_by_key: the lambda must take two values and return one
  Keyed<Tuple>().reduce_by_key(std::plus<>()).count();
  // error: invalid operands to binary expression
  Keyed<Tuple>().reduce_by_key([] HMR_FN(Tuple a, Tuple b) { return a + b; }).count();
  // error: invalid operands to binary expression
  Keyed<Tuple>().reduce_by_key(std::plus<Tuple>()).count();
  // error: reduce: the lambda must take two records and return one
  numbers.reduce(0, [](long, long) {});
  // error: reduce: pass an identity before the lambda
  numbers.reduce([](long a, long b) { return a + b; });
  // error: no matching member function for call to 'reduce'
  numbers.reduce("zero", hmr::plus);
  // error: aggregate_by_key: the lambdas must take
  pairs.aggregate_by_key(0.0, [](double) { return 0.0; }, hmr::plus).write_csv("-");
  // error: would be cut to an integer: write 0.0 for the initial value
  pairs.aggregate_by_key(0, [](auto sum, double x) { return sum + x; }, hmr::plus).count();
  // error: the lambda's result would be kept as a view
  lines.reduce({}, [](hmr::Str a, hmr::Str) { return std::string(a); });
  // error: the lambda's result would be kept as a view
  Keyed<std::tuple<hmr::Str, int>>().reduce_by_key([](auto, auto) { return std::pair(std::string(), 2); }).count();
  // error: the lambda's result would be kept as a view
  Keyed<std::optional<hmr::Str>>().reduce_by_key([](auto, auto) { return std::string(); }).count();
  // error: would be cut to an integer
  pairs.aggregate_by_key(std::tuple(0, 0), [](auto, long) { return std::pair(0.5, 1); }, hmr::plus).count();
  // error: reduce_by_key: a parameter of the lambda is narrower
  Keyed<double>().reduce_by_key([] HMR_FN(int a, int b) { return a + b; }).count();
  // error: reduce: a parameter of the lambda is narrower
  numbers.reduce(0, std::plus<int>());
  // error: prefix_sum: a parameter of the lambda is narrower
  pairs.prefix_sum([](std::pair<long, int> a, const std::pair<long, long>&) { return a; }).count();
  // error: aggregate_by_key: a parameter of the lambda is narrower
  Keyed<double>().aggregate_by_key(0L, [](double, long count) { return count + 1; }, hmr::plus).count();
  // error: not a comparison
  Keyed<double>().reduce_by_key([](double a, double b) { return a > b; }).count();
}

void uses_of_a_rejected_result(const Numbers& numbers, const Pairs& pairs, hmr::Loop& loop) {
  // error: reduce_by_key: the lambda must take two values
  const auto sums = pairs.reduce_by_key([](long, long, long) { return 1; });
  for (const auto& [key, sum] : sums.collect()) std::cout << key << sum;
  for (const auto& pair : sums.take(1)) std::cout << pair.first;
  std::cout << sums.mean() << *sums.max() << sums.count();
  const Pairs kept = sums;
  pairs.join(sums).zip(numbers).checkpoint("name").count();
  numbers.zip(sums).count();
  loop.keep(sums);
}

template <class Records>
void in_a_template(const Records& records) {
  // error: in instantiation of function template specialization 'in_a_template
  records.filter([](hmr::Str) { return true; }).count();
}
void calls_the_template(const Numbers& numbers) { in_a_template(numbers); }

void wrong_twins(const hmr::Dataset<int>& numbers) {
  // error: map: the twin must take a record and the arguments
  numbers.map(hmr::kernel<"k.cu", "k">([](int x) { return x; }, 2)).collect();
  // error: reduce: the twin must take two records and the arguments
  numbers.reduce(0, hmr::kernel<"k.cu", "k">([](int x) { return x; }));
  // error: an argument must be a number or a std::vector of numbers
  (void)hmr::kernel<"k.cu", "k">([](int x, hmr::Str) { return x; }, hmr::Str("text"));
}

void wrong_handlers(const hmr::Context& cx, hmr::Mailbox<int>& box, hmr::VertexBitmap& bitmap) {
  // error: handler must take (hmr::Worker&, const T&)
  box.set_handler([](int) {});
  // error: keep its state in an hmr::PerWorker
  box.set_handler([sum = 0](hmr::Worker&, int number) mutable { sum += number; });
  // error: epoch: the body must take an hmr::Worker&,
  cx.epoch([] {});
  // error: epoch: the body must take an hmr::Worker& and a record
  cx.epoch(cx.range(0, 1), [](long) {});
  // error: a collective cannot return a view
  (void)cx.broadcast(hmr::Str("text"));
  // error: all_reduce:
  (void)cx.all_reduce(1, [](int a) { return a; });
  // error: assign:
  bitmap.assign([] { return true; });
}

struct Unnamed {
  std::vector<hmr::SourcePartition> partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&) const;
};

struct Unlisted {
  using Record = int;
  int partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&) const;
};

struct Changing {
  using Record = int;
  std::vector<hmr::SourcePartition> partitions() const;
  void read(hmr::SourceTask, hmr::Emitter<int>&);
};

void wrong_sources(const hmr::Context& cx) {
  // error: read: the source must name its records
  cx.read(Unnamed()).map([](int i) { return i; }).sum();
  // error: read: the source needs std::vector<hmr::SourcePartition> partitions() const
  cx.read(Unlisted()).count();
  // error: read: the source needs void read(hmr::SourceTask, hmr::Emitter<Record>&) const
  cx.read(Changing()).count();
}
