// REQUIRES: eigen
// RUN: not hmrc --gpu=none -I/usr/include/eigen3 --emit-dir %t.dir %s 2>&1 | FileCheck %s
#include <utility>

#include <Eigen/Core>

#include <hmr/hmr.hpp>

using Eigen::Vector3d;

void run(const hmr::Dataset<Vector3d>& points) {
  // CHECK-DAG: eigen_misuse.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}}expression of Eigen's{{.*}}call .eval()
  points.map([] HMR_FN(const Vector3d& point) { return point + point; }).cache();
  // CHECK-DAG: eigen_misuse.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}}dynamic size
  points.map([] HMR_FN(const Vector3d& point) { return Eigen::VectorXd(point).sum(); }).cache();
  // CHECK-DAG: eigen_misuse.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}}by value through 'std::make_pair'
  points.map([] HMR_FN(const Vector3d& point) { return std::make_pair(1, point); }).cache();
}
