// Logistic regression with no bias: finds the w that minimizes
//
//   |w|^2 / 2 + the sum over the examples (x, y) of log(1 + exp(-y w.x)),   where y is 1 or -1.
//
// The method is L-BFGS over mini-batches. Each step draws a new batch from the cached examples, a
// little larger than the last, so that early steps are cheap and the last ones find the optimum.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iostream>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

using Example = hmr::Example<double>;
using Drawn = std::pair<Example, std::uint64_t>;  // with its lot
using Examples = hmr::Dataset<Drawn>;
using Vector = std::vector<double>;

constexpr double kBatchGrowth = 1.1;
constexpr double kTolerance = 1e-15;  // of the objective: what rounding hides
constexpr int kMostSteps = 10'000;
constexpr std::size_t kHistory = 30;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Returns a + factor * b, with the length of a.
Vector plus(Vector a, double factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

// The greater of the input's two labels becomes 1, and the other -1.
hmr::Dataset<Example> read_signed(const hmr::Context& cx, const std::string& path) {
  const auto all = cx.read_examples<double>(path);
  const auto first = all.take(1);
  if (first.empty()) throw hmr::Error(path + " has no examples");
  const double one = first[0].label;
  const auto second = all.filter([&] HMR_FN(const Example& x) { return x.label != one; }).take(1);
  if (second.empty()) throw hmr::Error(path + " has one label only, but two are needed");
  const double other = second[0].label;

  return all.map([&] HMR_FN(Example x) {
    if (!std::isfinite(x.label)) hmr::fail("the label is not a finite number");
    if (x.label != one && x.label != other) hmr::fail("a third label, where only two are allowed");
    if (x.extent() > 100'000'001) hmr::fail("a feature's index is above 100 million");
    for (const double value : x.values) {
      if (!(std::abs(value) < 1e100)) hmr::fail("a value is not a number between -1e100 and 1e100");
    }
    x.label = x.label == std::max(one, other) ? 1 : -1;
    return x;
  });
}

std::uint64_t stir(std::uint64_t bits) {
  bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
  return bits ^ bits >> 32;
}

// Returns the pseudo-random number that decides which batches draw an example. It depends only on
// the example's content, so the batches are the same on any ranks and devices.
std::uint64_t lot_of(const Example& x) {
  auto lot = std::bit_cast<std::uint64_t>(x.label);
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    lot = stir(lot ^ (std::bit_cast<std::uint64_t>(x.values[i]) + x.feature(i)));
  }
  return lot;
}

struct Batch {
  double fraction;
  std::uint64_t seed;

  [[nodiscard]] bool has(std::uint64_t lot) const {
    return static_cast<double>(stir(stir(lot + seed)) >> 11) < fraction * 0x1p53;
  }
};

// The weights, and their evaluation on one batch.
struct Fit {
  Vector w;
  double objective;
  Vector gradient;
  double right;  // examples whose label the sign of w.x predicts
};

Fit evaluate(const Examples& examples, Batch batch, const Vector& w) {
  const std::size_t n = w.size();
  const auto drawn = examples.filter([&] HMR_FN(const Drawn& x) { return batch.has(x.second); });
  Vector sums = drawn.accumulate<double>(n + 2, [&] HMR_FN(const Drawn& example, auto& acc) {
    const Example& x = example.first;
    const double score = x.dot(w);
    const double margin = x.label * score;
    const double odds = std::exp(-std::abs(margin));  // at most 1, so nothing overflows
    const double slope = -x.label * (margin > 0 ? odds : 1) / (1 + odds);
    if (x.indices.empty()) acc.add(1, x.values, slope);
    for (std::size_t i = 0; i < x.indices.size(); ++i) acc.add(x.indices[i], slope * x.values[i]);
    acc.add(n, std::log1p(odds) + std::max(-margin, 0.0));
    acc.add(n + 1, (score > 0) == (x.label > 0) ? 1 : 0);
  });
  const double scale = 1 / batch.fraction;
  return {w, dot(w, w) / 2 + scale * sums[n], plus(w, scale, sums), sums[n + 1]};
}

// A model of the inverse Hessian, from the last few steps and how the gradient changed over each.
class Curvature {
 public:
  // It starts from the Hessian's diagonal at w = 0, which undoes the scales of the features.
  Curvature(const Examples& examples, std::size_t n)
      : diagonal_(examples.accumulate<double>(n, [] HMR_FN(const Drawn& example, auto& acc) {
          const Example& x = example.first;
          for (std::size_t i = 0; i < x.values.size(); ++i) {
            acc.add(x.feature(i), x.values[i] * x.values[i] / 4);
          }
        })) {}

  void learn(const Fit& from, const Fit& to) {
    Pair pair{plus(to.w, -1, from.w), plus(to.gradient, -1, from.gradient)};
    pair.product = dot(pair.step, pair.change);
    if (!(pair.product > 0)) return;
    double step_norm = 0;
    double change_norm = 0;
    for (std::size_t i = 0; i < diagonal_.size(); ++i) {
      step_norm += pair.step[i] * pair.step[i] * (1 + diagonal_[i]);
      change_norm += pair.change[i] * pair.change[i] / (1 + diagonal_[i]);
    }
    stretch_ = std::sqrt(step_norm / change_norm);
    if (history_.size() == kHistory) history_.pop_front();
    history_.push_back(std::move(pair));
  }

  // Multiplies v by the inverse Hessian's model, with the two-loop recursion of L-BFGS.
  [[nodiscard]] Vector solve(Vector v) const {
    Vector shares(history_.size());
    for (std::size_t i = history_.size(); i-- > 0;) {
      shares[i] = dot(history_[i].step, v) / history_[i].product;
      v = plus(std::move(v), -shares[i], history_[i].change);
    }
    for (std::size_t i = 0; i < v.size(); ++i) v[i] *= stretch_ / (1 + diagonal_[i]);
    for (std::size_t i = 0; i < history_.size(); ++i) {
      const double share = shares[i] - dot(history_[i].change, v) / history_[i].product;
      v = plus(std::move(v), share, history_[i].step);
    }
    return v;
  }

 private:
  struct Pair {
    Vector step;
    Vector change;
    double product = 0;
  };

  Vector diagonal_;
  double stretch_ = 1;  // how much flatter than that the last step found the objective
  std::deque<Pair> history_;
};

Fit train(const hmr::Context& cx, const Examples& examples, std::size_t n, Batch batch) {
  Curvature curvature(examples, n);
  Fit fit = evaluate(examples, batch, Vector(n));
  for (int step = 0; step < kMostSteps; ++step) {
    // A backtracking line search: halves the step until it gains enough of the predicted decrease.
    const Vector direction = curvature.solve(fit.gradient);
    const double promise = dot(direction, fit.gradient);
    bool moved = false;
    for (double size = 1; !moved && size * promise > kTolerance * fit.objective; size /= 2) {
      const Fit next = evaluate(examples, batch, plus(fit.w, -size, direction));
      moved = next.objective < fit.objective - 1e-4 * size * promise;
      if (moved) curvature.learn(std::exchange(fit, next), next);
    }
    if (batch.fraction < 1) {
      batch = {std::min(1.0, batch.fraction * kBatchGrowth), batch.seed + 1};
      fit = evaluate(examples, batch, fit.w);
    } else if (!moved) {
      return fit;
    }
  }
  if (cx.is_root()) std::cerr << "logreg: warning: stopping short of the optimum\n";
  return fit;
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string input;
  std::string output = "-";
  double fraction = 1;
  hmr::CommandLine("Fits L2-regularized logistic regression, with C = 1 and no bias.")
      .required("INPUT", input, "A LIBSVM file, or a numeric table or .npy with the label first")
      .option("--batch", fraction, "The part of the examples that the first step draws")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (std::isnan(fraction) || fraction < 1e-9 || fraction > 1)
    throw hmr::Error("--batch must be from 1e-9 to 1");

  const Examples examples = read_signed(cx, input)
                                .map([] HMR_FN(const Example& x) { return Drawn(x, lot_of(x)); })
                                .cache();
  struct Shape {
    std::size_t first, end;  // of the features' numbers
    std::size_t examples;
  };
  const Shape shape =
      examples
          .map([] HMR_FN(const Drawn& x) { return Shape{x.first.feature(0), x.first.extent(), 1}; })
          .reduce({1, 0, 0}, [] HMR_FN(const Shape& a, const Shape& b) {
            return Shape{std::min(a.first, b.first), std::max(a.end, b.end),
                         a.examples + b.examples};
          });
  if (shape.end == 0) throw hmr::Error(input + " has labels but no features");

  const Fit fit = train(cx, examples, shape.end, {fraction, 0});
  std::ostringstream weights;
  weights << "weights";
  for (std::size_t i = shape.first; i < shape.end; ++i) weights << ' ' << fit.w[i];
  std::ostringstream objective;
  objective << "objective " << fit.objective;
  std::ostringstream accuracy;
  accuracy << "accuracy " << fit.right / static_cast<double>(shape.examples) << " ("
           << std::llround(fit.right) << " of " << shape.examples << ")";
  cx.parallelize(std::vector{weights.str(), objective.str(), accuracy.str()}).write_lines(output);
}
