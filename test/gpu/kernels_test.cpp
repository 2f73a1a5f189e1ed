// Each kind of source, step, sink, record and capture gives on a GPU what it gives on a CPU.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/devices.hpp"

namespace hmr::test {
namespace {

constexpr auto kAdd = [] HMR_FN(long a, long b) { return a + b; };

struct Particle {
  float x;
  std::uint8_t kind;
  std::optional<short> charge;
  std::array<int, 2> cell;

  bool operator==(const Particle&) const = default;
};

TEST(Kernels, MapsAndFiltersKeepEveryColumnAndTheOrder) {
  for (const int count : {1, 1027}) {  // a last pack that is not full
    std::vector<Particle> particles;
    particles.reserve(count);
    for (int i = 0; i < count; ++i) {
      particles.push_back({0.1F * static_cast<float>(i),
                           static_cast<std::uint8_t>(i),
                           i % 3 == 0 ? std::nullopt : std::optional<short>(-i),
                           {i, -i}});
    }
    expect_same_on_gpus([&](const Context& cx) {
      const float stretch = 300;
      const Dataset<Particle> moved = cx.parallelize(particles).map([=] HMR_FN(Particle p) {
        p.x = p.x * stretch - 30;  // a fused multiply-add would round differently
        p.cell[1] += p.charge.value_or(7);
        return p;
      });
      return std::pair(
          moved.collect(),
          moved.filter([] HMR_FN(const Particle& p) { return p.kind % 5 != 1; }).collect());
    });
  }
}

// It has no blank value to be read into, so it is made of its parts.
class Visit {
 public:
  explicit Visit(long i) : hours_(i, i + 1), guests_{i, 2, 3} {}
  [[nodiscard]] long weight() const { return hours_.second * guests_[0]; }

 private:
  std::pair<long, long> hours_;
  std::array<long, 3> guests_;
};

TEST(Kernels, ARecordWithNoDefaultConstructorIsRead) {
  expect_same_on_a_gpu([](const Context& cx) {
    const auto visits = cx.range(0, 100).map([] HMR_FN(long i) { return Visit(i); }).cache();
    return visits.map([] HMR_FN(const Visit& visit) { return visit.weight(); }).sum();
  });
}

TEST(Kernels, LinesAreFoundAtAnySplitSize) {
  const std::string folder = make_folder();
  write_file(folder + "/a", "a\nbb\n\nccc\r\ndddd");
  write_file(folder + "/b", "old\rmac\r");
  write_file(folder + "/c", std::string(63, 'x') + "\n\n" + std::string(200, '\xff') + "\n\r\n");
  const std::vector<std::string> expected{"a",    "bb",
                                          "",     "ccc",
                                          "dddd", "old",
                                          "mac",  std::string(63, 'x'),
                                          "",     std::string(200, '\xff'),
                                          ""};
  for (const std::size_t split_bytes : {1, 2, 3, 7, 16, 64, 4096}) {
    const Summary summary = run_job({.split_bytes = split_bytes}, [&](const Context& cx) {
      EXPECT_EQ(to_strings(cx.read_lines(folder).collect()), expected);
    });
    EXPECT_EQ(summary["cpu_tasks"], 0);
  }
  std::filesystem::remove_all(folder);
}

TEST(Kernels, OneRecordEmitsAMillionStrings) {
  const Summary summary = run_job({}, [](const Context& cx) {
    const auto many = cx.range(0, 1).flat_map<Str>([] HMR_FN(long, auto& emit) {
      for (int i = 0; i < 1'000'000; ++i) emit("ten bytes!");
    });
    const auto strings = many.collect();
    EXPECT_EQ(strings.size(), 1'000'000);
    EXPECT_EQ(std::ranges::count(strings, Str("ten bytes!")), 1'000'000);
  });
  EXPECT_EQ(summary["cpu_tasks"], 0);
}

// x -> a x + b. These compose associatively, but in only one order.
template <std::size_t N>
struct Affine {
  std::array<unsigned, N> a;
  std::array<unsigned, N> b;

  static Affine of(unsigned factor, unsigned term) {
    Affine map{};
    for (std::size_t i = 0; i < N; ++i) {
      map.a[i] = factor;
      map.b[i] = term * static_cast<unsigned>(i + 1);
    }
    return map;
  }
  bool operator==(const Affine&) const = default;
};

template <std::size_t N>
Affine<N> compose_all(const Context& cx, long count) {
  const auto maps = cx.range(0, count).map([] HMR_FN(long i) {
    return Affine<N>::of(static_cast<unsigned>(2 * i + 3), static_cast<unsigned>(i));
  });
  return maps.cache().reduce(Affine<N>::of(1, 0), [] HMR_FN(Affine<N> f, const Affine<N>& g) {
    for (std::size_t i = 0; i < N; ++i) {
      f.a[i] *= g.a[i];
      f.b[i] = f.b[i] * g.a[i] + g.b[i];
    }
    return f;
  });
}

TEST(Kernels, ReduceKeepsTheOrderOfSmallAndLargeRecords) {
  expect_same_on_gpus([](const Context& cx) { return compose_all<1>(cx, 20'001); });
  expect_same_on_gpus([](const Context& cx) { return compose_all<20>(cx, 300); });
}

std::vector<std::pair<double, long>> awkward_pairs(long keys) {
  const std::array special{0.0, -0.0, std::bit_cast<double>(0x7ff8000000000001),
                           std::bit_cast<double>(0xfff8000000000002)};
  std::mt19937 random(keys);
  std::vector<std::pair<double, long>> pairs;
  pairs.reserve(3000);
  for (long i = 0; i < 3000; ++i) {
    pairs.emplace_back(
        i % 10 == 0 ? special.at(random() % 4) : static_cast<double>(random() % keys), i);
  }
  return pairs;
}

// With a mask of 0, all the keys of a bucket have one hash.
TEST(Kernels, KeysAreComparedByContentEvenUnderABadHash) {
  for (const auto& [keys, mask] : {std::pair(3L, UINT64_MAX), {1L << 30, UINT64_MAX}, {300, 0}}) {
    const auto job = [pairs = awkward_pairs(keys)](const Context& cx) {
      auto sums = cx.parallelize(pairs).reduce_by_key(kAdd).sort_by_key().collect();
      for (auto& [key, sum] : sums) key = std::isnan(key) ? -1 : key;
      return sums;
    };
    expect_same_on_gpus(job, mask);
  }
}

struct Uses {
  long count;
  Str greatest;

  bool operator==(const Uses&) const = default;
};

TEST(Kernels, KeysAndValuesMayBeViewsOfALocalBuffer) {
  const auto job = [](const Context& cx) {
    return cx.range(0, 700)
        .flat_map<std::pair<std::pair<Str, bool>, Uses>>([] HMR_FN(long i, auto& emit) {
          Text<40> text;
          for (long n = i * i % 37; n > 0; --n) text += static_cast<char>('a' + (n + i % 2) % 26);
          emit({{text, i % 3 == 0}, {1, Str(text).substr(i % (text.size() + 1))}});
          emit({{"hot", true}, {2, text}});
          for (char& byte : text) byte = '?';
        })
        .reduce_by_key([] HMR_FN(const Uses& a, const Uses& b) {
          return Uses{a.count + b.count, a.greatest < b.greatest ? b.greatest : a.greatest};
        })
        .sort_by_key()
        .collect();
  };
  expect_same_on_gpus(job);
  expect_same_on_gpus(job, 0);
}

struct Lookup {
  char tag;
  std::vector<std::vector<short>> rows;
  std::optional<std::string> name;
  std::vector<bool> flags;
};

TEST(Kernels, CapturesOfEveryShapeReachTheDevice) {
  expect_same_on_gpus([](const Context& cx) {
    const std::vector<Lookup> nested{{'a', {{1, 2}, {}, {3}}, "first", {true, false}},
                                     {'b', {{4}, {5, 6}, {7}}, std::nullopt, {false, true}}};
    const auto names =
        cx.parallelize(std::vector<std::pair<Str, double>>{{"x", 0.5}, {"yz", 8}}).collect();
    const std::vector<double> none;
    const Text<8> label("label");
    std::array<int, 1000> large{};  // too large for a kernel's arguments
    for (int i = 0; i < 1000; ++i) large.at(i) = i * i;
    const auto offset = [=](long i) { return large[i * 7 % 1000]; };
    return cx.range(0, 100)
        .map([&] HMR_FN(long i) {
          const Lookup& entry = nested[i % 2];
          long sum = offset(i) + entry.tag + (entry.flags[i / 2 % 2] ? 1000 : 0);
          for (const short number : entry.rows[i % 3]) sum += number;
          const Str text = entry.name ? Str(entry.name->data(), entry.name->size()) : Str(label);
          return std::tuple(sum + none.size(), text, names[i % 2].first, names[i % 2].second);
        })
        .collect();
  });
}

TEST(Kernels, ColumnsOf128BitsKeepBothHalves) {
  using Wide = WideDecimal<2>;
  using Row = std::tuple<char, Wide, std::optional<Wide>>;
  expect_same_on_gpus([](const Context& cx) {
    const auto rows =
        cx.range(-700, 700)
            .map([] HMR_FN(long i) {
              const Wide wide = Wide(i) * LONG_MAX;
              return Row('a' + (i & 3), wide, i % 3 == 0 ? std::nullopt : std::optional(-wide));
            })
            .cache();
    const auto pairs =
        rows.filter([] HMR_FN(const Row& row) { return get<2>(row).has_value(); })
            .map([] HMR_FN(const Row& row) { return std::pair(get<0>(row), get<1>(row)); });
    return std::tuple(to_vector(rows.collect()), to_vector(pairs.collect()),
                      to_vector(pairs.reduce_by_key(plus).sort().collect()));
  });
}

TEST(Kernels, GroupsOfDecimalsAndDatesAreOpenedOnTheGpu) {
  std::vector<std::pair<Date, Decimal<2>>> sales;
  sales.reserve(500);
  for (int i = 0; i < 500; ++i) {
    sales.emplace_back(Date(2024, 2, 1) + i % 40, Decimal<2>::from_units(7L * i - 900));
  }
  expect_same_on_gpus([&](const Context& cx) {
    return to_vector(cx.parallelize(sales)
                         .map_groups([] HMR_FN(Date date, auto& amounts) {
                           Decimal<4> squares;
                           for (const Decimal<2> amount : amounts) squares += amount * amount;
                           return std::pair(Date(date.year(), date.month(), 1) + date.weekday(),
                                            (squares / 7).rounded<2>());
                         })
                         .sort()
                         .collect());
  });
}

}  // namespace
}  // namespace hmr::test
