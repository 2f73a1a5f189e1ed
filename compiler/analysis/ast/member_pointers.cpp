#include "analysis/ast/member_pointers.hpp"

#include <clang/AST/Expr.h>
#include <fmt/format.h>

#include <ranges>
#include <utility>

namespace hmrc {
namespace {

using namespace clang;

// A field is returned by reference, so that a string or a vector is not copied. A method whose
// result owns memory can run only on CPUs.
std::string lambda_for(const std::string& pointer, const ValueDecl* member) {
  const auto* method = dyn_cast<CXXMethodDecl>(member);
  const bool is_method = method != nullptr;
  const bool is_portable =
      !is_method || method->getReturnType().isDestructedType() == QualType::DK_none;
  return fmt::format(
      "[] {} (const ::hmr::detail::ClassOf<decltype({})>& hmr_record) -> {} {{ return "
      "hmr_record.{}{}; }}",
      is_portable ? "HMR_FN" : "", pointer, is_method ? "decltype(auto)" : "const auto&",
      member->getNameAsString(), is_method ? "()" : "");
}

}  // namespace

std::map<std::string, std::string> replace_member_pointers(const Unit& unit,
                                                           const CodeIndex& code_index) {
  // A template's text has many instances, and a header may have been read twice.
  std::map<std::pair<std::string, std::size_t>, std::pair<Range, const ValueDecl*>> by_place;
  for (const UnaryOperator* pointer : code_index.member_pointers) {
    const ValueDecl* member = cast<DeclRefExpr>(pointer->getSubExpr())->getDecl();
    const std::optional<Range> range = unit.spelling(pointer->getSourceRange());
    if (!range || member->getIdentifier() == nullptr) continue;
    by_place[{unit.program().files[range->file].path, range->begin}] = {*range, member};
  }
  std::map<std::string, std::string> texts;
  // From the last to the first, so that the offsets hold.
  for (const auto& [range, member] : by_place | std::views::values | std::views::reverse) {
    const SourceFile& file = unit.program().files[range.file];
    texts.try_emplace(file.path, file.text)
        .first->second.replace(range.begin, range.end - range.begin,
                               lambda_for(unit.text(range), member));
  }
  return texts;
}

}  // namespace hmrc
