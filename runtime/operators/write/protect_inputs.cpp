#include "operators/write/protect_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string_view>
#include <utility>

#include "exec/engine.hpp"
#include "io/decoding_reader.hpp"

namespace hmr::detail {
namespace {

const InputPaths* files_of(const Node& node) {
  const auto* source = std::get_if<SourceOp>(&node.op);
  return source != nullptr ? source->files.get() : nullptr;
}

std::vector<std::string> input_paths_in(const std::vector<NodePtr>& lineage) {
  std::set<std::string> paths;
  for (const NodePtr& node : lineage) {
    const InputPaths* files = files_of(*node);
    const std::vector<std::string>& own = files != nullptr ? files->paths : node->made_from_paths;
    paths.insert(own.begin(), own.end());
  }
  return {paths.begin(), paths.end()};
}

// Two readers of the same paths may share a log, since both write the same rows to it.
std::vector<std::string> bad_row_logs_in(const std::vector<NodePtr>& lineage) {
  std::set<std::pair<std::string, std::vector<std::string>>> distinct;
  std::vector<std::string> logs;
  for (const NodePtr& node : lineage) {
    const InputPaths* files = files_of(*node);
    if (files == nullptr || files->bad_row_log.empty()) continue;
    if (distinct.emplace(files->bad_row_log, files->paths).second)
      logs.push_back(files->bad_row_log);
  }
  return logs;
}

// `mark` is what every file of that kind has near its start.
void refuse_other_content(const std::string& path, const char* setting, std::string_view mark) {
  constexpr std::size_t kHeadBytes = 1024;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  const std::string head = decoded_head(path, kHeadBytes);
  if (head.empty() || head.find(mark) != std::string::npos) return;
  throw Error(fmt::format(
      "{}: {} holds something else, which would be lost; remove it, or name another file", setting,
      path));
}

}  // namespace

std::vector<std::string> input_paths_of(const NodePtr& node) {
  return input_paths_in(lineage_of(node));
}

void protect_inputs(const NodePtr& node, const std::optional<PlannedOutput>& output) {
  const Engine& engine = *node->engine;
  const std::vector<NodePtr> lineage = lineage_of(node);
  const auto reads_files = [](const NodePtr& each) { return files_of(*each) != nullptr; };
  if (!output && std::ranges::none_of(lineage, reads_files)) return;
  on_root(engine.channel(), [&] {
    std::vector<PlannedOutput> outputs;
    if (output) outputs.push_back(*output);
    for (const std::string& path : bad_row_logs_in(lineage)) outputs.push_back({path});
    for (const std::string& path : engine.job_records()) outputs.push_back({path});
    if (outputs.empty()) return;
    const std::vector<std::string> inputs = input_paths_in(lineage);
    for (auto each = outputs.begin(); each != outputs.end(); ++each) {
      refuse_overlap(*each, inputs);
      for (auto later = each + 1; later != outputs.end(); ++later) {
        if (!outputs_collide(each->path, later->path)) continue;
        throw Error(
            fmt::format("cannot write {}: the job also writes {}; give each a path of its own",
                        each->path, later->path));
      }
    }
  });
}

std::vector<std::string> check_job_records(const Config& settings) {
  std::vector<std::string> paths;
  const auto add = [&](const std::optional<std::string>& path, const char* setting,
                       std::string_view mark) {
    if (!path || is_stream(*path)) return;
    refuse_other_content(*path, setting, mark);
    paths.push_back(is_local(*path) ? std::filesystem::absolute(*path).string() : *path);
  };
  add(settings.report, "HMR_REPORT", ": HMR report</title>");
  add(settings.trace, "HMR_TRACE", R"("traceEvents")");
  add(settings.stats, "HMR_STATS", R"("cpu_tasks")");
  add(settings.profile, "HMR_PROFILE", "");  // it has been read as a profile
  return paths;
}

}  // namespace hmr::detail
