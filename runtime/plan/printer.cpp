#include "plan/printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>
#include <utility>

#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

// Escapes text for a quoted label, in which Graphviz also interprets backslashes and HTML entities.
std::string escaped_for_dot(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

std::string label_of(const PlanNode& node) {
  std::string label = fmt::format("{}\\n{}\\n", node.name, escaped_for_dot(node.what));
  for (const std::string& reason : node.why) label += fmt::format("{}\\l", escaped_for_dot(reason));
  return label;
}

}  // namespace

Printer::Printer(Explain format, const Plan& plan, const PlanContext& context)
    : is_graph_(format == Explain::kGraphviz),
      context_(context),
      action_(plan.action),
      stages_(plan.stages.size()) {}

std::string Printer::opening() const {
  const Machine& machine = context_.machine;
  std::string title =
      fmt::format("plan of {}, on {} with {} and {}", action_,
                  Several{static_cast<std::uint64_t>(machine.ranks), "rank"},
                  Several{machine.cores, "CPU worker"}, Several{machine.gpus, "GPU"});
  if (const auto& disabled = context_.settings.disabled_passes; !disabled.empty()) {
    title += fmt::format("; disabled passes: {}", fmt::join(disabled, ", "));
  }
  if (!is_graph_) return title + "\n";
  return fmt::format("digraph plan {{\n  label=\"{}\"; labelloc=t; node [shape=box];\n",
                     escaped_for_dot(title));
}

std::string Printer::next(const Stage& stage) {
  ++stage_;
  const Levels levels = describe(stage, context_.machine);
  if (!is_graph_) return as_text(levels);
  feeding_.clear();
  for (const auto& records : {stage.input, stage.other}) {
    if (records && records->stage != 0) feeding_.push_back(last_nodes_.at(records->stage - 1));
  }
  std::string graph = as_graph(levels);
  last_nodes_.push_back(nodes_ - 1);
  return graph;
}

std::string Printer::as_text(const Levels& levels) const {
  std::string text = fmt::format("stage {} of {}\n", stage_, stages_);
  for (const std::vector<PlanNode>& level : levels) {
    for (const PlanNode& node : level) {
      text += fmt::format("  {:<17}{}\n", node.name, node.what);
      for (const std::string& reason : node.why) text += fmt::format("  {:<17}- {}\n", "", reason);
    }
  }
  return text;
}

std::string Printer::as_graph(const Levels& levels) {
  std::string nodes;
  std::string edges;
  for (const std::vector<PlanNode>& level : levels) {
    std::vector<std::size_t> fed;
    for (const PlanNode& node : level) {
      nodes += fmt::format("    n{} [label=\"{}\"];\n", nodes_, label_of(node));
      for (std::size_t i = 0; i < feeding_.size(); ++i) {
        // If both levels have both kinds of device, each kind feeds only its own.
        if (feeding_.size() == level.size() && i != fed.size()) continue;
        edges += fmt::format("  n{} -> n{};\n", feeding_[i], nodes_);
      }
      fed.push_back(nodes_++);
    }
    feeding_ = std::move(fed);
  }
  return fmt::format("  subgraph cluster_{0} {{\n    label=\"stage {0}\";\n{1}  }}\n{2}", stage_,
                     nodes, edges);
}

}  // namespace hmr::detail::plan
