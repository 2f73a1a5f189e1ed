// Eigen's fixed-size types and std::complex, in lambdas, captures and records. Every device must give
// what a plain loop gives.
// REQUIRES: cuda, eigen
// RUN: hmrc --gpu=emulated -I/usr/include/eigen3 %s -o %t
// RUN: env HMR_DEVICES=cpu %t | FileCheck %s
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %on_gpu %t | FileCheck %s
// RUN: %ran_on_gpus gpu.json
// RUN: env HMR_DEVICES=cpu %mpirun -np 2 %t | FileCheck %s
// CHECK-NOT: differs
// CHECK: done
#include <array>
#include <cmath>
#include <complex>
#include <iostream>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <Eigen/Core>
#include <Eigen/Geometry>
#include <Eigen/LU>

#include <hmr/hmr.hpp>

namespace {

using Complex = std::complex<double>;
using Eigen::Vector3d;

struct Body {
  int kind;
  Vector3d position;
  Eigen::Matrix2f stress;
  Eigen::Quaterniond attitude;
  Complex charge;
};

Body body_number(long i) {
  const double x = 0.37 * static_cast<double>(i) - 11;
  Body body{static_cast<int>(i % 5), {x, 1 / (x * x + 1), 3 - x}, {}, {x, 1, 2, 3}, {x, 0.3 - x}};
  body.stress << 1, static_cast<float>(x), 2, 0.1F;
  body.attitude.normalize();
  return body;
}

void expect(const hmr::Context& cx, bool holds, const char* what) {
  if (!holds && cx.is_root()) std::cout << what << " differs\n";
}

void check_eigen(const hmr::Context& cx) {
  constexpr long kBodies = 200;
  const auto bodies = cx.range(0, kBodies).map([] HMR_FN(long i) { return body_number(i); }).cache();
  Eigen::Matrix3d frame;
  frame << 2, 0.1, 0, -1, 3, 0.7, 0.2, 0, 1;
  const std::vector<Vector3d> anchors{{1, 2, 3}, {0.1, -0.2, 0.3}};
  const auto torque = [&] HMR_FN(const Body& body) -> Vector3d {
    const Vector3d arm = frame.inverse() * (body.attitude * body.position) - anchors[body.kind % 2];
    return arm.cross(anchors[0]).normalized() * arm.dot(body.position) * body.stress.determinant();
  };
  const auto torques = bodies.map(torque).collect();
  std::array<Vector3d, 5> farthest;
  farthest.fill(Vector3d::Constant(-1e9));
  for (long i = 0; i < kBodies; ++i) {
    const Body body = body_number(i);
    expect(cx, torques[i] == torque(body), "a torque");
    farthest.at(body.kind) = farthest.at(body.kind).cwiseMax(body.position);
  }

  const auto by_kind =
      bodies.map([] HMR_FN(const Body& body) { return std::pair(body.kind, body.position); })
          .reduce_by_key([] HMR_FN(const Vector3d& a, const Vector3d& b) { return a.cwiseMax(b); })
          .collect();
  expect(cx, by_kind.size() == farthest.size(), "the number of kinds");
  for (const auto& [kind, corner] : by_kind) expect(cx, corner == farthest.at(kind), "a corner");

  const auto held = bodies.map([] HMR_FN(const Body& body) {
                            return std::tuple(body.position, body.kind == 0 ? std::nullopt : std::optional(body.stress));
                          })
                        .collect();
  for (long i = 0; i < kBodies; ++i) {
    const Body body = body_number(i);
    const auto& [position, stress] = held[i];
    expect(cx, position == body.position && (body.kind == 0 ? !stress : stress == body.stress), "a tuple");
  }

  const Body last = bodies.sort_by([] HMR_FN(const Body& body) { return -body.position.x(); }).take(1)[0];
  const Body made = body_number(kBodies - 1);
  expect(cx, last.stress == made.stress && last.attitude.coeffs() == made.attitude.coeffs() && last.charge == made.charge, "a shuffled body");
}

bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::vector<std::pair<Complex, Complex>> operands() {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<Complex> numbers{{0.3, -1.7}, {-2.5, 0.1}, {1e-3, 7}, {-0.7, -0.7}, {4, 0}, {0, 0}, {1e200, -3e200}, {kInfinity, 1}, {-3, -0.0}};
  std::vector<std::pair<Complex, Complex>> pairs;
  for (const Complex a : numbers) {
    for (const Complex b : numbers) pairs.emplace_back(a, b);
  }
  return pairs;
}

void check_complex(const hmr::Context& cx) {
  using namespace std::complex_literals;
  const std::vector<std::pair<Complex, Complex>> pairs = operands();
  const Complex turn = 0.6 + 0.8i;
  const auto arithmetic = [turn] HMR_FN(const std::pair<Complex, Complex>& pair) {
    const auto [a, b] = pair;
    const std::complex<float> narrow = std::complex<float>(a) / std::complex<float>(b);
    return std::array<Complex, 6>{a * b, a / b, 2.0 / b - a * turn + 1.5i, std::pow(a, -3),
                                  std::conj(a) * std::norm(b), narrow};
  };
  const auto exact = cx.parallelize(pairs).map(arithmetic).collect();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::array<Complex, 6> wanted = arithmetic(pairs[i]);
    for (std::size_t j = 0; j < wanted.size(); ++j) {
      expect(cx, is_same(exact[i].at(j).real(), wanted.at(j).real()) && is_same(exact[i].at(j).imag(), wanted.at(j).imag()), "complex arithmetic");
    }
  }

  // The elementary functions may differ in their last digits, as those of real numbers do.
  const auto functions = [] HMR_FN(Complex z) {
    return std::array<Complex, 19>{
        std::exp(z), std::log(z), std::sqrt(z), std::sin(z), std::cos(z),
        std::tan(z), std::sinh(z), std::cosh(z), std::tanh(z), std::asin(z),
        std::acos(z), std::atan(z), std::asinh(z), std::acosh(z), std::atanh(z),
        std::log10(z), std::pow(z, z), std::pow(z, 0.3), std::polar(std::abs(z), std::arg(z))};
  };
  const std::vector<Complex> points{{0.3, -1.7}, {-2.5, 0.1}, {-3, 0}, {-3, -0.0}, {0, 2}, {-0.0, -2}, {30, 0.5}, {0.6, 0.8001}};
  const auto values = cx.parallelize(points).map(functions).collect();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::array<Complex, 19> wanted = functions(points[i]);
    for (std::size_t j = 0; j < wanted.size(); ++j) {
      expect(cx, std::abs(values[i].at(j) - wanted.at(j)) <= 1e-12 * std::abs(wanted.at(j)),
             "a complex function");
    }
  }

  const Complex total = cx.range(0, 100)
                            .map([] HMR_FN(long i) { return Complex(static_cast<double>(i), -1); })
                            .reduce({}, [] HMR_FN(Complex a, Complex b) { return a + b; });
  expect(cx, total == Complex(4950, -100), "a complex sum");
}

}  // namespace

int main() {
  const hmr::Context cx;
  check_eigen(cx);
  check_complex(cx);
  if (cx.is_root()) std::cout << "done\n";
}
