#include "emit/host_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "emit/edits.hpp"
#include "emit/file_constants.hpp"
#include "emit/hand_kernels.hpp"
#include "emit/lane_code.hpp"
#include "emit/lifting.hpp"

namespace hmrc {
namespace {

std::vector<Edit> edits_for(const Program& program, const Lambda& lambda) {
  std::vector<Edit> edits = lambda.edits;
  for (const auto* more : {&program.edits, &program.host_edits}) {
    edits.insert(edits.end(), more->begin(), more->end());
  }
  return edits;
}

// Returns the operand at an offset of the filter's text, for <hmr/cpu/operand.hpp>.
std::string operand_lambda(const Program& program, const Lambda& lambda) {
  const std::vector<Edit> edits = edits_for(program, lambda);
  const Lifting lifted = lifting(lambda, Side::kHost);
  std::string text = "[](unsigned hmr_offset";
  for (const std::string& parameter : lifted.parameters) text += ", [[maybe_unused]] " + parameter;
  text += ") { " + lifted.constants;
  for (const Range operand : lambda.operands) {
    text += fmt::format("if (hmr_offset == {}) return ::hmr::detail::operand_of(({})); ",
                        operand.begin - lambda.whole.begin, edited(program, operand, edits));
  }
  return text + "return ::hmr::detail::Operand(); }";
}

// The lanes run the loops, and then a copy of the lambda without those loops runs for each record.
std::string lane_lambda(const Program& program, const Lambda& lambda, const LaneVariant& variant) {
  std::vector<Edit> edits = edits_for(program, lambda);
  const auto [file, begin, end] = lambda.whole;
  Lifting lifted = lifting(lambda, Side::kHost);
  lifted.parameters.insert(lifted.parameters.begin(), "auto& hmr_group");
  const std::string loops = lane_statements(variant.code, edited(program, variant.record, edits));
  for (const Edit& shortcut : lane_shortcuts(variant.code, file)) {
    std::erase_if(edits, [&](const Edit& edit) { return lies_in(edit, shortcut.range); });
    edits.push_back(shortcut);
  }
  return fmt::format(
      "[]({}) {{ {}\n{}  hmr_group.finish([&](int hmr_lane) {{ return [&, hmr_lane]\n{}{}}}; }});\n"
      "  return true;\n{}}}",
      fmt::join(lifted.parameters, ", "), lifted.constants, loops,
      line_directive(program, file, lambda.introducer.end),
      edited(program, {file, lambda.introducer.end, end - 1}, edits),
      line_directive(program, file, end));
}

// Returns the call that attaches a second lambda. Lambdas are numbered for the linker, so one in a
// header must be followed by as many in every source file that includes it.
std::string companion_of(const Program& program, const Lambda& lambda) {
  if (lambda.lanes) {
    return fmt::format(".template with_lanes<{}>({})", lambda.lanes->is_forced,
                       lane_lambda(program, lambda, *lambda.lanes));
  }
  if (!lambda.operands.empty()) return ".with_operands(" + operand_lambda(program, lambda) + ")";
  return lambda.whole.file != 0 && lambda.captures.empty() ? ".with_nothing([](auto&) {})" : "";
}

// The outer parentheses keep the commas from a macro that has the lambda as an argument.
void add_lifting(const Program& program, const Lambda& lambda, std::vector<Edit>& edits) {
  const auto [file, begin, end] = lambda.whole;
  const std::string line = fmt::format("{{{}, {}}}", string_literal(program.files[file].path),
                                       line_at(program, file, begin));
  const std::string companion = companion_of(program, lambda);
  if (lambda.captures.empty()) {
    edits.push_back({lambda.introducer, fmt::format("(::hmr::detail::lift_captureless<{}>({}, []",
                                                    site_type(lambda, Side::kHost), line)});
    edits.push_back({{file, end, end}, ")" + companion + ")", true});
  } else {
    const Lifting lifted = lifting(lambda, Side::kHost);
    const std::size_t after_captures = lambda.introducer.end;
    edits.push_back({{file, begin, begin}, "(::hmr::detail::lift(" + line + ", "});
    edits.push_back({{file, after_captures, after_captures}, " { " + lifted.before, true});
    edits.push_back({{file, end, end}, lifted.after + companion + "; }))", true});
  }
  edits.insert(edits.end(), lambda.edits.begin(), lambda.edits.end());
}

std::vector<Edit> all_edits(const Program& program) {
  std::vector<Edit> edits = program.edits;
  for (const Lambda& lambda : program.lambdas) add_lifting(program, lambda, edits);
  for (const Record& record : program.records) {
    const auto [file, brace, end] = record.closing_brace;
    edits.push_back({{file, brace, brace}, field_list(record)});
  }
  edits.insert(edits.end(), program.host_edits.begin(), program.host_edits.end());
  std::ranges::move(hand_kernel_edits(program), std::back_inserter(edits));
  return edits;
}

class HostWriter {
 public:
  explicit HostWriter(const Program& program) : program_(program), edits_(all_edits(program)) {
    for (const Edit& edit : edits_) write_in(program.files[edit.range.file].real_path);
    for (const SourceFile& file : program.files) {
      if (file.real_path.find('"') != std::string::npos)
        write_in(file.real_path);  // no #include can name it
    }
  }

  [[nodiscard]] bool has_edits() const { return !edits_.empty(); }

  [[nodiscard]] std::string flattened(std::size_t file) const {
    const SourceFile& source = program_.files[file];
    std::size_t copied = source.text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    std::string text = line_directive(program_, file, 0);
    for (const auto& [directive, path, header] : source.inclusions) {
      text += edited(program_, {file, copied, directive.begin}, edits_) + "\n";
      if (!written_in_.contains(path)) {
        // A quoted name is looked up beside its includer, which this text no longer is.
        const std::string spelt = edited(program_, directive, {});
        text += (spelt.ends_with('>') ? spelt : "#include \"" + path + "\"") + "\n";
      } else if (header) {
        text += flattened(*header) + "\n\n";
      }
      text += line_directive(program_, file, directive.end);
      copied = directive.end;
    }
    return text + edited(program_, {file, copied, source.text.size()}, edits_);
  }

 private:
  // Any file that includes it must be written in too, or it would bring the original.
  void write_in(const std::string& path) {
    if (!written_in_.insert(path).second) return;
    for (const SourceFile& file : program_.files) {
      if (std::ranges::count(file.inclusions, path, &Inclusion::path) != 0) {
        write_in(file.real_path);
      }
    }
  }

  const Program& program_;
  std::vector<Edit> edits_;
  std::set<std::string> written_in_;
};

// A program that sets Eigen's alignment or vectorization itself keeps its choice.
const char* eigen_preamble(const EigenUse& eigen) {
  const auto is_choice = [](const std::string& setting) {
    return setting.find("ALIGN") != std::string::npos ||
           setting.starts_with("EIGEN_DONT_VECTORIZE");
  };
  const bool applies =
      eigen.is_called_by_lambdas && std::ranges::none_of(eigen.settings, is_choice);
  return applies ? "#include <hmr/cpu/before_eigen.hpp>\n" : "";
}

}  // namespace

std::string host_file(const Program& program, std::uint64_t key, hmr::CpuVariant widest) {
  const HostWriter writer(program);
  // A struct or an assert may come before the user's own #include of HMR.
  const char* preamble = writer.has_edits() ? "#include <hmr/cpu/lift.hpp>\n" : "";
  return fmt::format(
      "// Generated by hmrc: the host side. Each stage whose lambdas are all lifted is compiled\n"
      "// for each instruction set up to kWidestVariant by CpuStage, in <hmr/cpu/kernel.hpp>.\n"
      "{}{}{}{}\n{}",
      host_constants(program, key, widest), eigen_preamble(program.eigen), preamble,
      writer.flattened(0), embedded_ptx(program));
}

}  // namespace hmrc
