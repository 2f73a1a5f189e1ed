// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <iostream>

#include <hmr/hmr.hpp>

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

int main() {
  const hmr::Context cx;
  // CHECK: 285 135 180
  Job(cx).print();
  // CHECK-NEXT: 120 27.5
  std::cout << Line<long>(2, 1).total(cx) << " " << Line<double>(0.5, 0).total(cx) << "\n";
}
