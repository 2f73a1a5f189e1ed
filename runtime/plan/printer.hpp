#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plan/describe.hpp"

namespace hmr::detail::plan {

// Prints a plan one stage at a time, since each stage is optimized only just before it runs.
class Printer {
 public:
  Printer(Explain format, const Plan& plan, const PlanContext& context);

  // The results of these calls, in order, are the whole text.
  [[nodiscard]] std::string opening() const;
  std::string next(const Stage& stage);
  [[nodiscard]] std::string closing() const { return is_graph_ ? "}\n" : ""; }

 private:
  [[nodiscard]] std::string as_text(const Levels& levels) const;
  std::string as_graph(const Levels& levels);

  bool is_graph_;
  const PlanContext& context_;
  std::string action_;
  std::size_t stages_;
  std::size_t stage_ = 0;
  std::size_t nodes_ = 0;
  std::vector<std::size_t> feeding_;     // the graph nodes of the previous level
  std::vector<std::size_t> last_nodes_;  // by stage
};

}  // namespace hmr::detail::plan
