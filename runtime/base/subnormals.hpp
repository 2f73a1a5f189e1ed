// Linking with -ffast-math makes a process round subnormal numbers to zero, which no GPU does.
#pragma once

#include <cfenv>
#include <limits>

namespace hmr::detail {

// While it lives, this thread keeps them, and so do the workers that it starts. The program's own
// floating-point mode comes back afterwards.
class SubnormalScope {
 public:
  SubnormalScope() : was_flushing_(is_flushing()) {
    if (!was_flushing_) return;
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  SubnormalScope(const SubnormalScope&) = delete;
  SubnormalScope& operator=(const SubnormalScope&) = delete;
  ~SubnormalScope() {
    if (was_flushing_) std::fesetenv(&before_);
  }

  static bool is_flushing() {
    const volatile float least_normal = std::numeric_limits<float>::min();
    const volatile float half = least_normal / 2;
    return half == 0;
  }

 private:
  bool was_flushing_;
  std::fenv_t before_{};
};

}  // namespace hmr::detail
