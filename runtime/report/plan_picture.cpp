#include "report/plan_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/fault.hpp"
#include "report/text.hpp"

namespace hmr::detail::report {
namespace {

// A file that has changed since the program was built would show the wrong lines.
bool is_as_compiled(const char* path) {
  namespace fs = std::filesystem;
  std::error_code error;
  return fs::is_regular_file(path, error) &&
         fs::last_write_time(path, error) <= fs::last_write_time("/proc/self/exe", error);
}

// Returns the source from the lambda's first line until its braces close.
std::string excerpt_at(SourceLine place) {
  constexpr int kMostLines = 8;
  constexpr std::size_t kMostColumns = 160;
  if (!is_as_compiled(place.file)) return {};
  std::ifstream file(place.file);
  std::string html;
  std::string line;
  std::size_t indent = 0;
  std::ptrdiff_t depth = 0;
  for (int number = 1; number < place.line + kMostLines && std::getline(file, line); ++number) {
    if (number < place.line) continue;
    std::erase(line, '\r');
    std::ranges::replace(line, '\t', ' ');
    const std::size_t blanks = std::min(line.find_first_not_of(' '), line.size());
    if (number == place.line) indent = blanks;
    html += as_html(line.substr(std::min(indent, blanks), kMostColumns)) + "\n";
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth <= 0) return html;
  }
  return html.empty() ? html : html + "…";
}

std::string html_of(const plan::PlanNode& node) {
  const char* kind = node.name.starts_with("GPU")   ? " gpu"
                     : node.name.starts_with("CPU") ? " cpu"
                                                    : "";
  std::string html = fmt::format(R"(<div class="box{}"><b>{}</b> {})", kind, node.name,
                                 as_html(without_folders(node.what)));
  if (!node.why.empty()) {
    html += "<details><summary>why</summary>";
    for (const std::string& reason : node.why)
      html += "<p>" + as_html(without_folders(reason)) + "</p>";
    html += "</details>";
  }
  return html + "</div>";
}

std::string html_of(const StagePicture& stage, std::size_t number) {
  constexpr std::size_t kMostLambdas = 8;
  std::string html = fmt::format(R"(<div class="stage"><h4>Stage {}</h4>)", number);
  for (const std::vector<plan::PlanNode>& level : stage.levels) {
    html += R"(<div class="level">)";
    for (const plan::PlanNode& node : level) html += html_of(node);
    html += "</div>";
  }
  std::set<std::string> shown;
  for (const SourceLine lambda : stage.lambdas) {
    if (shown.size() == kMostLambdas || !shown.insert(to_string(lambda)).second) continue;
    const std::string excerpt = excerpt_at(lambda);
    if (excerpt.empty()) continue;
    html += fmt::format("<figure><figcaption>{}</figcaption><pre>{}</pre></figure>",
                        as_html(to_string(lambda)), excerpt);
  }
  return html + "</div>\n";
}

}  // namespace

std::string picture_of(const Action& action) {
  constexpr std::size_t kMostStages = 12;  // a loop can make a plan of any length
  std::string html = R"(<div class="plan">)";
  const std::size_t stages = action.stages.size();
  for (std::size_t stage = 0; stage < stages; ++stage) {
    if (stage + 1 < kMostStages || stage + 1 == stages) {
      html += html_of(action.stages[stage], stage + 1);
    } else if (stage + 1 == kMostStages) {
      html += fmt::format(
          R"(<div class="stage"><h4>Stages {} to {}</h4>HMR_EXPLAIN=1 prints them.</div>)",
          stage + 1, stages - 1);
    }
  }
  return html + "</div>\n";
}

}  // namespace hmr::detail::report
