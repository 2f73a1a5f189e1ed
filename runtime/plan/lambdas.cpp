#include "plan/lambdas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <string_view>
#include <utility>

#include "base/fault.hpp"
#include "device/variants.hpp"

namespace hmr::detail::plan {
namespace {

// Reads the predicate that starts at `next`, and moves `next` past it.
Predicate read_predicate(const PredicateNode*& next, const Step& step) {
  const PredicateNode& node = *next++;
  if (node.kind <= PredicateNode::kAny) {
    std::vector<Predicate> children(node.children);
    for (Predicate& child : children) child = read_predicate(next, step);
    return Predicate::of(node.kind, std::move(children));
  }
  try {
    return {node.kind,
            {},
            node.is_negated,
            static_cast<std::size_t>(node.column),
            step.kernel->operand(step.stage.get(), node.step, node.operand)};
  } catch (const std::exception&) {
    return {};  // the filter itself fails in the same way, if it comes to this operand
  }
}

}  // namespace

Predicate predicate_of(const Step& step) {
  const PredicateNode* next = step.kernel->flow.predicate;
  return next != nullptr ? read_predicate(next, step) : Predicate();
}

bool only_copies(const Kernel& kernel) {
  const StageFlow& flow = kernel.flow;
  const auto is_computed = [](int source) { return source == StageFlow::kComputed; };
  return kernel.keeps_count && flow.is_pure && flow.outputs != 0 &&
         std::none_of(flow.reads, flow.reads + kernel.input.size, std::identity()) &&
         std::none_of(flow.sources, flow.sources + flow.outputs, is_computed);
}

LambdaList lambdas_of(std::span<const Step> steps) {
  LambdaList lambdas;
  for (const Step& step : steps) step.kernel->list_lambdas(step.stage.get(), lambdas);
  return lambdas;
}

std::string name_uses(std::span<const LambdaUse> lambdas) {
  constexpr std::size_t kMostNamed = 16;  // a loop can make a chain of any length
  std::string text;
  for (const LambdaUse& lambda : lambdas.first(std::min(lambdas.size(), kMostNamed))) {
    const std::string_view sink = lambda.operation;
    text += fmt::format("{}{} at {}", text.empty() ? "" : ", ",
                        sink == "combine" || sink == "merge" ? "reduce_by_key" : sink,
                        to_string(lambda.line));
  }
  if (lambdas.size() > kMostNamed) text += fmt::format(" and {} more", lambdas.size() - kMostNamed);
  return text;
}

std::string why_not_on_gpus(std::span<const Step> steps, const Machine& machine) {
  if (steps.empty()) return "there is no lambda to run";
  for (const LambdaUse& lambda : lambdas_of(steps)) {
    if (!lambda.is_marked) {
      return fmt::format("the lambda at {} has no HMR_FN, so it has no kernel",
                         to_string(lambda.line));
    }
  }
  if (machine.gpus == 0) return "no rank has a GPU: " + machine.why_no_gpu;
  for (const Step& step : steps) {
    if (find_device_kernel(*step.kernel) != nullptr) continue;
    return fmt::format(
        "the steps that end at {} have no kernel: their records own memory, or their file was "
        "compiled without kernels",
        to_string(step.line));
  }
  return {};
}

std::string why_reduce_is_not_on_gpus(const Stage& stage, const Machine& machine) {
  if (!stage.op) return why_not_on_gpus(stage.reduce_work().steps, machine);
  return machine.gpus == 0 ? "no rank has a GPU: " + machine.why_no_gpu
                           : stage.op->why_not_on_gpus();
}

}  // namespace hmr::detail::plan
