#include <vector>

#include <hmr/hmr.hpp>

struct Terms {
  float x;
  float y;
};

int main() {
  const hmr::Context cx;
  const float a = 3;
  const auto sums = cx.parallelize(std::vector<Terms>(1001, {2, 1}))
                        .map([=] HMR_FN(Terms terms) { return a * terms.x + terms.y; })
                        .collect();
  return sums == std::vector<float>(1001, 7) ? 0 : 1;
}
