// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <array>
#include <iostream>
#include <memory>
#include <vector>

#include "Inputs/print_sum.hpp"

// Only the members that are used are captured, so the others may be anything.
class Job {
 public:
  explicit Job(const hmr::Context& cx) : cx_(cx) {
    squares_ = cx.range(0, 10).map([] HMR_FN(long i) { return square(i); }).sum();
  }
  void print() const { out_ << squares_ << " " << scaled() << " " << shadowed() << "\n"; }

 private:
  using Number = long;
  static constexpr Number kOffset = 1;
  static Number square(Number i) { return i * i; }

  [[nodiscard]] long scaled() const {
    return cx_.range(0, 10).map([this] HMR_FN(Number i) { return i * k_; }).sum();
  }
  [[nodiscard]] long shadowed() const {
    return cx_.range(0, 10).map([&] HMR_FN(long i) {
                             const long k = this->k_ + kOffset;
                             return i * k;
                           })
        .sum();
  }

  const hmr::Context& cx_;
  std::ostream& out_ = std::cout;
  long k_ = 3;
  long squares_ = 0;
};

template <class T>
class Line {
 public:
  Line(T slope, T intercept) : slope_(slope), intercept_(intercept) {}
  [[nodiscard]] T total(const hmr::Context& cx) const;

 private:
  [[nodiscard]] T at(long x) const { return slope_ * static_cast<T>(x) + intercept_; }

  T slope_;
  T intercept_;
};

template <class Number>
Number Line<Number>::total(const hmr::Context& cx) const {
  return cx.range(0, 10).map([this] HMR_FN(long x) -> Number { return at(x) + slope_; }).sum();
}

class Weighted {
 protected:
  [[nodiscard]] long weight(long i) const { return weights_[i % 2] * kTable[i % 3]; }

 private:
  static constexpr std::array<long, 3> kTable{1, 10, 100};
  std::vector<long> weights_{1, 2};
};

// Nor does a method take more than the members that it uses.
class Model final : Weighted {
 public:
  explicit Model(const hmr::Context& cx) : cx_(cx) {}

  hmr::Dataset<long> scores() {
    return cx_.range(0, 10).map([this] HMR_FN(long i) {
      const auto shifted = [this](Kind kind) { return kind == Kind::kEven ? bias() : bias_ + kSteps[1][0]; };
      return weight(i) + shifted(i % 2 == 0 ? Kind::kEven : Kind::kOdd);
    });
  }

 private:
  enum class Kind : char { kEven,
                           kOdd };
  static constexpr long kSteps[2][1] = {{0}, {1000}};
  long& bias() { return bias_; }

  const hmr::Context& cx_;
  std::unique_ptr<int> unused_;
  long bias_ = 5;
};

template <class F>
struct Applier {
  F f;
  void print(const hmr::Context& cx) const {
    print_sum(cx, "applier", [*this] HMR_FN(long i) { return f(i); });
  }
};

int main() {
  const hmr::Context cx;
  // CHECK: 285 135 180
  Job(cx).print();
  // CHECK-NEXT: 120 27.5
  std::cout << Line<long>(2, 1).total(cx) << " " << Line<double>(0.5, 0).total(cx) << "\n";
  const hmr::Dataset<long> outlives_its_model = Model(cx).scores();
  // CHECK-NEXT: 5506
  std::cout << outlives_its_model.sum() << "\n";
  const long k = cx.size() + 1;
  const auto times_k = [k](long i) { return i * k; };
  // CHECK-NEXT: applier 90
  Applier<decltype(times_k)>{times_k}.print(cx);
}
