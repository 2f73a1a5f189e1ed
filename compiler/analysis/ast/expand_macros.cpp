#include "analysis/ast/expand_macros.hpp"

#include <algorithm>
#include <ranges>
#include <string_view>

namespace hmrc {
namespace {

using namespace clang;

std::string spell_tokens(const std::vector<Token>& tokens, const Preprocessor& preprocessor) {
  std::string text;
  for (const Token& token : tokens) text += preprocessor.getSpelling(token) + " ";
  // Only hmrc's own parse may see the attribute.
  constexpr std::string_view kMark = R"([ [ clang :: annotate ( "hmr" ) ] ])";
  for (auto at = text.find(kMark); at != std::string::npos; at = text.find(kMark, at)) {
    text.replace(at, kMark.size(), "HMR_FN");
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> expand_macros(const Unit& unit,
                                                 const Preprocessor& preprocessor) {
  std::map<std::string, std::string> texts;
  // From the last to the first, so that the offsets hold.
  for (const auto& [call, start] : std::views::reverse(unit.macros_to_expand())) {
    const SourceFile& file = unit.program().files[call.file];
    std::string& text = texts.try_emplace(file.path, file.text).first->second;
    const std::string breaks(std::ranges::count(unit.text(call), '\n'), '\n');
    text.replace(call.begin, call.end - call.begin,
                 spell_tokens(unit.preprocessed().expansions.at(start), preprocessor) + breaks);
  }
  return texts;
}

}  // namespace hmrc
