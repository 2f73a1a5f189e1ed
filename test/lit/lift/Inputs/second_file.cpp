#include "geometry.hpp"

hmr::Dataset<geometry::Point> shifted(const hmr::Dataset<geometry::Point>& points, long by) {
  return points.map([by] HMR_FN(geometry::Point p) { return p + geometry::Point{by, 0}; });
}

long squares_in_second_file(const hmr::Context& cx) { return geometry::sum_of_squares(cx); }
