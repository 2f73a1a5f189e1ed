#include "analysis/device/hoist.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analysis/ast/instantiation.hpp"

namespace hmrc {
namespace {

using namespace clang;

class Hoister {
 public:
  Hoister(Unit& unit, const LiftedLambdas& lambdas, DeviceNames& names, SliceExtractor& extractor)
      : unit_(unit), lambdas_(lambdas), names_(names), extractor_(extractor) {}

  void hoist(const LambdaEnvironment& around) {
    const std::string& name = names_.hoisted(around);
    if (!done_.insert(name).second) return;
    const std::vector<HoistParameter> parameters = hoist_parameters(around);
    const bool wraps_packs = std::ranges::count(parameters, true, &HoistParameter::is_pack) > 1;
    const std::string declaration = header(parameters, wraps_packs) + "struct " + name + ";";
    const auto own_name = [](const HoistParameter& each) {
      return each.name + (each.is_pack ? "..." : "");
    };
    const std::string defined =
        name + (wraps_packs ? hoist_arguments(parameters, own_name) : "") + " {";

    const DeclaratorDecl* outside = member_defined_outside(around);
    SlicePiece& piece = place_for(around, outside);
    if (outside != nullptr) {
      // For one instantiation of a class it is specialized, and Clang then needs a general form.
      const bool is_special =
          !around.home->isDependentContext() && as_written(around.home) != around.home;
      insertions.at_end_of_class[around.home->getLocation()].parts.emplace_back(
          is_special ? header(parameters, wraps_packs) + "struct " + name + " {};" : declaration);
      start_outside_class(outside, header(parameters, false), defined, piece);
    } else {
      if (needs_namespace(around)) wrap_in_namespace(around, piece);
      if (wraps_packs) piece.parts.emplace_back(declaration);
      piece.parts.emplace_back(header(parameters, false) + "struct " + defined);
    }
    if (as_closure(around.written) != nullptr) {
      add_lambda(around, piece);
    } else {
      add_type(around, piece);
    }
    piece.parts.emplace_back("};");
  }

  Insertions insertions;

 private:
  // The member of its home that holds it, if that is defined after the class.
  static const DeclaratorDecl* member_defined_outside(const LambdaEnvironment& around) {
    const std::vector<const Decl*> outer = enclosing(around.written);
    const auto home = std::ranges::find(outer, around.home);
    const auto* member =
        home == outer.end() || home == outer.begin() ? nullptr : dyn_cast<DeclaratorDecl>(home[-1]);
    return member != nullptr && member->getQualifierLoc() ? member : nullptr;
  }

  SlicePiece& place_for(const LambdaEnvironment& around, const DeclaratorDecl* outside) {
    if (around.home != nullptr && outside == nullptr) {
      return insertions.at_end_of_class[around.home->getLocation()];
    }
    const Decl* outermost = around.written;
    while (!outermost->getLexicalDeclContext()->getRedeclContext()->isFileContext()) {
      outermost = cast<Decl>(outermost->getLexicalDeclContext());
    }
    const DeclContext* scope =
        outside != nullptr ? outside->getLexicalDeclContext() : around.written->getDeclContext();
    const Range place = unit_.expansion(outermost->getLocation()).value_or(Range());
    return insertions.before_declaration_at.emplace_back(place, SlicePiece{namespaces_of(scope)})
        .second;
  }

  // The primary template has a plain type in the place of each wrapped pack.
  [[nodiscard]] std::string header(const std::vector<HoistParameter>& parameters,
                                   bool wraps_packs) const {
    std::vector<std::string> declared;
    for (const HoistParameter& each : parameters) {
      std::string kind = "class";
      if (const auto* value = dyn_cast_or_null<NonTypeTemplateParmDecl>(each.users)) {
        kind = value->getType()->isReferenceType() ? "auto&" : "auto";
      } else if (const auto* generic = dyn_cast_or_null<TemplateTemplateParmDecl>(each.users)) {
        kind = unit_.text(unit_.expansion(generic->getTemplateParameters()->getSourceRange())
                              .value_or(Range())) +
               " class";
      }
      declared.push_back(
          each.is_pack && wraps_packs ? "class" : kind + (each.is_pack ? "... " : " ") + each.name);
    }
    return declared.empty() ? "" : "template <" + llvm::join(declared, ", ") + "> ";
  }

  void start_outside_class(const DeclaratorDecl* member, const std::string& own_header,
                           const std::string& defined, SlicePiece& piece) const {
    const auto* function = dyn_cast<FunctionDecl>(member);
    const unsigned own_lists =
        function != nullptr && function->isFunctionTemplateSpecialization() ? 1 : 0;
    const auto add = [&](SourceRange tokens) {
      piece.parts.emplace_back(Excerpt{unit_.expansion(tokens).value_or(Range())});
    };
    for (unsigned i = 0; i + own_lists < member->getNumTemplateParameterLists(); ++i) {
      const TemplateParameterList* list = member->getTemplateParameterList(i);
      const Expr* constraint = list->getRequiresClause();
      add({list->getTemplateLoc(),
           constraint != nullptr ? constraint->getEndLoc() : list->getRAngleLoc()});
    }
    piece.parts.emplace_back(own_header + "struct");
    add(member->getQualifierLoc().getSourceRange());
    piece.parts.emplace_back(" " + defined);
  }

  void wrap_in_namespace(const LambdaEnvironment& around, SlicePiece& piece) {
    piece.scope.push_back("namespace " + names_.hoisted(around));
    for (const Decl* entry : around.prologue) {
      if (is_namespace_business(entry)) add_entry(entry, piece);
    }
  }

  std::string declare(const StandIn& each) {
    const std::string type =
        each.type.isNull() ? type_parameter(each.name) : names_.stand_in_type(each, each.type);
    return type + (each.is_pack() ? "... " : " ") + each.name;
  }

  void add_lambda(const LambdaEnvironment& around, SlicePiece& piece) {
    std::vector<std::string> parameters;
    std::set<std::string> in_block;
    for (const StandIn& each : around.stand_ins) {
      parameters.push_back(declare(each));
      in_block.insert(each.name);
    }
    piece.parts.emplace_back("  HMR_PORTABLE static auto lifted(" + llvm::join(parameters, ", ") +
                             ") {");
    std::string closing = "  }";
    for (const Decl* entry : distinct_statements(around)) {
      // One that hides another came from an inner block.
      if (!isa<UsingDirectiveDecl>(entry) &&
          !in_block.insert(cast<NamedDecl>(entry)->getNameAsString()).second) {
        piece.parts.emplace_back("    {");
        closing += "}";
      }
      add_entry(entry, piece);
    }
    const auto lambda = llvm::find_if(
        lambdas_, [&](const auto& each) { return each.second.environment == &around; });
    piece.parts.emplace_back(LiftedText{unit_.program().lambdas[lambda->second.text].whole});
    piece.parts.emplace_back(closing);
  }

  void add_type(const LambdaEnvironment& around, SlicePiece& piece) {
    for (const StandIn& each : around.stand_ins) {
      if (!each.is_pack()) piece.parts.emplace_back("  static " + declare(each) + ";");
    }
    for (const Decl* entry : distinct_statements(around)) {
      if (!is_namespace_business(entry)) add_entry(entry, piece);
    }
    const TagDecl* type = around.written;
    const bool is_unnamed_enum = type->isEnum() && plain_name(type).empty();
    if (is_unnamed_enum) piece.parts.emplace_back("typedef");
    extractor_.extract_local(type, piece);
    if (is_unnamed_enum) piece.parts.back() = " " + name_of_local(type) + ";";
    leave_alias(type);
  }

  // It matters only where the function that declares the type is itself copied.
  void leave_alias(const TagDecl* type) {
    const auto range = unit_.spelling(type->getSourceRange());
    if (!range) return;
    const std::string name = name_of_local(type);
    std::string text = "typename " + names_.scope_nearby(type) + "::" + name;
    if (!plain_name(type).empty() || type->isFreeStanding()) {
      text = "using " + name + " = " + text;
      const auto* named = dyn_cast<EnumDecl>(type);
      if (named != nullptr && !named->isScoped()) {
        for (const Decl* each : named->enumerators()) text += "; " + enumerator(each);
      }
      if (!type->isFreeStanding()) text += "; " + name;
    }
    unit_.program().slice.edits.push_back({*range, text});
  }

  std::string enumerator(const Decl* entry) {
    const std::string name = cast<NamedDecl>(entry)->getNameAsString();
    return "static constexpr auto " + name + " = " + names_.scope_nearby(type_declared_by(entry)) +
           "::" + name;
  }

  // The text of `b` in `constexpr int a = 1, b = 2;` has that of `a` in it.
  static std::vector<const Decl*> distinct_statements(const LambdaEnvironment& around) {
    std::vector<const Decl*> entries;
    for (const Decl* entry : around.prologue) {
      if (!entries.empty() && isa<VarDecl>(entry) &&
          entries.back()->getBeginLoc() == entry->getBeginLoc()) {
        entries.pop_back();
      }
      entries.push_back(entry);
    }
    return entries;
  }

  void add_entry(const Decl* entry, SlicePiece& piece) {
    if (const auto* directive = dyn_cast<UsingDirectiveDecl>(entry)) {
      piece.parts.emplace_back("    " + extractor_.directive(directive));
    } else if (isa<EnumConstantDecl>(entry)) {
      piece.parts.emplace_back("    " + enumerator(entry) + ";");
    } else if (const TagDecl* type = type_declared_by(entry)) {
      const std::string name = name_of_local(type);
      piece.parts.emplace_back("    using " + name + " = typename " + names_.scope_nearby(type) +
                               "::" + name + ";");
    } else {
      const auto* variable = dyn_cast<VarDecl>(entry);
      if (variable != nullptr && !variable->isStaticLocal()) piece.parts.emplace_back("    static");
      extractor_.extract_local(entry, piece);
    }
  }

  Unit& unit_;
  const LiftedLambdas& lambdas_;
  DeviceNames& names_;
  SliceExtractor& extractor_;
  std::set<std::string> done_;
};

}  // namespace

Insertions hoist(Unit& unit, const SliceContents& needed, const LiftedLambdas& lambdas,
                 DeviceNames& names, SliceExtractor& extractor) {
  Hoister hoister(unit, lambdas, names, extractor);
  for (const LambdaEnvironment* around : needed.hoisted) hoister.hoist(*around);
  return std::move(hoister.insertions);
}

}  // namespace hmrc
