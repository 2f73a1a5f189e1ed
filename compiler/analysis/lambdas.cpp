#include "analysis/lambdas.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "analysis/records.hpp"
#include "analysis/template_bindings.hpp"
#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;
using Kind = Capture::Kind;

template <class T>
void add_once(std::vector<T>& all, const T& item) {
  if (std::ranges::find(all, item) == all.end()) all.push_back(item);
}

// An instantiated pack is several parameters of one name.
bool comes_from_pack(const ValueDecl* variable) {
  const auto* function = dyn_cast<FunctionDecl>(variable->getDeclContext());
  const FunctionDecl* pattern =
      function == nullptr ? nullptr : function->getTemplateInstantiationPattern();
  return pattern != nullptr && llvm::any_of(pattern->parameters(), [&](const ParmVarDecl* each) {
           return each->isParameterPack() && each->getLocation() == variable->getLocation();
         });
}

class Lifter {
 public:
  Lifter(Unit& unit, const Survey& survey) : unit_(unit), survey_(survey) {}

  void lift(const LambdaExpr* expression) {
    const CXXRecordDecl* closure = expression->getLambdaClass();
    if (lifted.contains(closure)) return;
    const auto whole = unit_.spelling(expression->getSourceRange());
    const auto introducer = unit_.spelling(expression->getIntroducerRange());
    if (!whole || !introducer) {
      return unit_.error(expression->getBeginLoc(),
                         "hmrc cannot lift a lambda that is written in a #define: return it from a "
                         "function instead");
    }
    LiftedLambda lambda{expression, {*whole, *introducer, site_of(*whole)}};
    for (const FunctionDecl* function : enclosing_functions(closure)) {
      for (const TemplateBinding& binding : template_bindings(function)) {
        if (!binding.is_simple()) continue;
        lambda.written.template_parameters.push_back({binding.name, binding.is_type()});
      }
    }
    for (const LambdaCapture& capture : expression->captures()) {
      if (capture.capturesVariable()) add_variable(lambda, capture);
      if (capture.capturesThis()) add_this(lambda);
      if (capture.capturesVLAType()) {
        unit_.error(expression->getBeginLoc(),
                    "an HMR_FN lambda cannot capture a variable-length array: use a std::vector");
      }
    }
    // A plain lambda that captures nothing is fine on the host as it is.
    if (is_marked(closure) || !lambda.captures.empty()) merge(lambda.written);
    lifted.emplace(closure, std::move(lambda));
  }

  LiftedLambdas lifted;

 private:
  // The same in every file that includes the lambda, however that spells the header's path.
  [[nodiscard]] std::uint64_t site_of(Range whole) const {
    const StringRef file = llvm::sys::path::filename(unit_.program().files[whole.file].path);
    return llvm::xxh3_64bits(file.str() + ":" + std::to_string(whole.begin) + unit_.text(whole));
  }

  static void add(LiftedLambda& lambda, const Capture& capture, QualType type) {
    if (llvm::is_contained(lambda.written.captures, capture)) return;
    lambda.written.captures.push_back(capture);
    lambda.captures.push_back({capture, type});
  }

  void add_variable(LiftedLambda& lambda, const LambdaCapture& capture) {
    const ValueDecl* variable = capture.getCapturedVar();
    const std::string name = variable->getNameAsString();
    const QualType type = variable->getType().getNonReferenceType();
    const auto inner = survey_.lambda_of_closure.find(type->getAsCXXRecordDecl());
    if (inner != survey_.lambda_of_closure.end()) {
      lift(inner->second);
      return add(lambda, {Kind::kLambda, name}, type);
    }
    describe_capture(unit_, survey_, type, name, capture.getLocation());
    const auto* plain = dyn_cast<VarDecl>(variable);
    const bool is_constant = plain != nullptr && variable->getType()->isScalarType() &&
                             plain->isUsableInConstantExpressions(unit_.ast());
    const Kind kind = is_constant ? Kind::kConstant : Kind::kVariable;
    add(lambda, {comes_from_pack(variable) ? Kind::kPack : kind, name}, type);
  }

  // Data members are captured one by one. Any other use of `this` takes the whole object.
  void add_this(LiftedLambda& lambda) {
    std::set<SourceLocation> handled;
    const auto outer_this = [&](const Expr* expression) -> const CXXThisExpr* {
      const auto* self = dyn_cast<CXXThisExpr>(expression->IgnoreParenImpCasts());
      const CXXRecordDecl* owner =
          self == nullptr ? nullptr : self->getType()->getPointeeCXXRecordDecl();
      const auto declared = owner == nullptr ? std::nullopt : unit_.expansion(owner->getLocation());
      return declared && !lambda.written.whole.contains(*declared) ? self : nullptr;
    };
    const auto on_statement = [&](const Stmt* statement) {
      const auto* member = dyn_cast<MemberExpr>(statement);
      const auto* bare = dyn_cast<CXXThisExpr>(statement);
      const CXXThisExpr* self = member != nullptr ? outer_this(member->getBase())
                                : bare != nullptr ? outer_this(bare)
                                                  : nullptr;
      if (self == nullptr || (bare != nullptr && self->isImplicit())) return;
      if (!handled.insert(self->getLocation()).second) return;
      if (member != nullptr && isa<FieldDecl>(member->getMemberDecl())) {
        use_member(lambda, member);
      } else {
        use_object(lambda, self, member);
      }
    };
    walk(lambda.expression->getLambdaClass(), {on_statement});
  }

  void use_member(LiftedLambda& lambda, const MemberExpr* use) {
    const auto* field = cast<FieldDecl>(use->getMemberDecl());
    const std::string name = field->getNameAsString();
    const QualType type = field->getType().getNonReferenceType();
    if (field->isBitField() || name.empty()) {
      return unit_.error(use->getExprLoc(),
                         "an HMR_FN lambda cannot capture a bit-field or a "
                         "member of a union: copy it to a local variable");
    }
    describe_capture(unit_, survey_, type, name, use->getExprLoc());
    add(lambda, {Kind::kMember, name}, type);
    add_this_use(lambda, use->getSourceRange(), name, false);
  }

  void use_object(LiftedLambda& lambda, const CXXThisExpr* self, const MemberExpr* member) {
    const auto* method =
        member == nullptr ? nullptr : dyn_cast<CXXMethodDecl>(member->getMemberDecl());
    if (method != nullptr && method->isInstance() && !method->isConst()) {
      return unit_.error(member->getExprLoc(),
                         "an HMR_FN lambda cannot call '" + method->getNameAsString() +
                             "', which may change the captured object: make it const");
    }
    const QualType type = self->getType()->getPointeeType();
    describe_capture(unit_, survey_, type, "(*this)", self->getLocation());
    add(lambda, {Kind::kObject, ""}, type);
    if (member != nullptr && self->isImplicit()) {
      add_this_use(lambda, member->getBeginLoc(), "", true);
    } else {
      add_this_use(lambda, self->getSourceRange(), "", false);
    }
  }

  void add_this_use(LiftedLambda& lambda, SourceRange tokens, const std::string& member,
                    bool is_before) {
    auto range = unit_.spelling(tokens);
    if (!range || !lambda.written.whole.contains(*range)) {
      return unit_.error(tokens.getBegin(),
                         "hmrc cannot capture a member that is named in a "
                         "#define: pass it to the macro as an argument");
    }
    if (is_before) range->end = range->begin;
    add_once(lambda.written.this_uses, {*range, member});
  }

  // One text serves all instantiations, so it captures what any of them does.
  void merge(const Lambda& instance) {
    std::vector<Lambda>& lambdas = unit_.program().lambdas;
    const auto known = std::ranges::find(lambdas, instance.whole, &Lambda::whole);
    if (known == lambdas.end()) return lambdas.push_back(instance);
    for (const Capture& capture : instance.captures) {
      const auto same = std::ranges::find(known->captures, name_in_body(capture), name_in_body);
      if (same == known->captures.end()) {
        known->captures.push_back(capture);
      } else if (same->kind != capture.kind) {
        same->kind = Kind::kLambda;  // declared `auto`, which suits any type
      }
    }
    for (const ThisUse& use : instance.this_uses) add_once(known->this_uses, use);
  }

  Unit& unit_;
  const Survey& survey_;
};

// Such a lambda is lifted as part of the one around it.
bool is_inside_marked(const CXXRecordDecl* closure) {
  return llvm::any_of(enclosing_functions(closure), [](const FunctionDecl* function) {
    return is_marked(dyn_cast<CXXRecordDecl>(function->getParent()));
  });
}

}  // namespace

LiftedLambdas lift_lambdas(Unit& unit, const Survey& survey) {
  Lifter lifter(unit, survey);
  for (const LambdaExpr* lambda : survey.lambdas) {
    const CXXRecordDecl* closure = lambda->getLambdaClass();
    if (is_marked(closure) && !is_inside_marked(closure)) lifter.lift(lambda);
  }
  return std::move(lifter.lifted);
}

}  // namespace hmrc
