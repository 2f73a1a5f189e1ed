#include "analysis/captures/this_capture.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/records/records.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool captures_this(const LambdaExpr* lambda) {
  return llvm::any_of(lambda->captures(), std::mem_fn(&LambdaCapture::capturesThis));
}

class ThisRewriter {
 public:
  ThisRewriter(Unit& unit, const LambdaExpr* written, Lambda& lambda)
      : unit_(unit), owner_(class_of_this(written->getLambdaClass())), lambda_(lambda) {}

  void read(const LambdaExpr* expression) {
    const FunctionTemplateDecl* generic = expression->getDependentCallOperator();
    const WalkCallbacks callbacks{[&](const Stmt* each) { statement(each); }};
    // What an instantiation has resolved comes first.
    for (const FunctionDecl* body : call_operators(expression->getLambdaClass()))
      walk(body, callbacks);
    if (generic != nullptr) walk_text(generic, callbacks);
  }

  // An inner lambda that captured `this` must capture what has replaced it.
  void rewrite_inner_lambdas() {
    std::vector<std::string> names;
    names.reserve(captures.size());
    for (const auto& [each, place] : captures) names.push_back("&" + each.name + " = " + each.name);
    const std::string list = names.empty() ? "hmr_nothing = 0" : llvm::join(names, ", ");
    for (const auto& [tokens, is_spelt] : inner_captures_) {
      const auto range = unit_.editable(tokens);
      if (range) add_once(lambda_.edits, {*range, is_spelt ? list : "=, " + list});
    }
  }

  std::vector<CaptureUse> captures;

 private:
  void statement(const Stmt* node) {
    if (const auto* inner = dyn_cast<LambdaExpr>(node)) return inner_lambda(inner);
    if (const auto* member = dyn_cast<MemberExpr>(node)) {
      const CXXThisExpr* self = new_use(member->getBase());
      if (self == nullptr) return;
      if (isa<FieldDecl>(member->getMemberDecl())) return use_field(member, self);
      return use_object(self->getLocation(), self->isImplicit() ? member : nullptr,
                        self->getType());
    }
    if (const auto* call = dyn_cast<UnresolvedMemberExpr>(node)) {
      if (call->isImplicitAccess() && is_outer(call->getBaseType()) &&
          handled_.insert(call->getMemberLoc()).second) {
        use_object(call->getMemberLoc(), call, call->getBaseType());
      }
    } else if (const auto* self = dyn_cast<CXXThisExpr>(node)) {
      if (!self->isImplicit() && new_use(self) != nullptr) {
        use_object(self->getLocation(), nullptr, self->getType());
      }
    }
  }

  void inner_lambda(const LambdaExpr* inner) {
    if (as_written(class_of_this(inner->getLambdaClass()))->getLocation() != owner_->getLocation())
      return;
    for (const LambdaCapture& capture : inner->captures()) {
      if (!capture.capturesThis()) continue;
      if (capture.isExplicit()) {
        // For `*this`, Clang gives the place of the star.
        const SourceLocation start = capture.getLocation();
        const auto next = Lexer::findNextToken(start, unit_.sources(), unit_.ast().getLangOpts());
        const bool has_star =
            next && next->is(tok::raw_identifier) && next->getRawIdentifier() == "this";
        handled_.insert(start);
        inner_captures_.push_back({{start, has_star ? next->getLocation() : start}, true});
      } else if (inner->getCaptureDefault() == LCD_ByCopy) {
        inner_captures_.emplace_back(inner->getCaptureDefaultLoc(), false);
      }
    }
  }

  // Returns false for the `this` of a class that is declared inside the lambda.
  [[nodiscard]] bool is_outer(QualType pointer) const {
    const CXXRecordDecl* record = pointer->getPointeeType()->getAsCXXRecordDecl();
    return record != nullptr && as_written(record)->getLocation() == owner_->getLocation();
  }

  const CXXThisExpr* new_use(const Expr* expression) {
    const auto* self = dyn_cast<CXXThisExpr>(expression->IgnoreParenImpCasts());
    const bool is_new =
        self != nullptr && is_outer(self->getType()) && handled_.insert(self->getLocation()).second;
    return is_new ? self : nullptr;
  }

  void use_field(const MemberExpr* use, const CXXThisExpr* self) {
    const auto* field = cast<FieldDecl>(use->getMemberDecl());
    if (field->isBitField() || plain_name(field).empty()) {
      return unit_.error(use->getExprLoc(),
                         "an HMR_FN lambda cannot capture a bit-field or a member of a union: copy "
                         "it to a local variable");
    }
    // A member that the class hides, as in Base::count, can be reached only through the object.
    if (use->hasQualifier()) {
      return use_object(self->getLocation(), self->isImplicit() ? use : nullptr, self->getType());
    }
    const Capture capture{.kind = Capture::Kind::kMember,
                          .name = field->getNameAsString(),
                          .is_const = self->getType()->getPointeeType().isConstQualified() &&
                                      !field->isMutable() && !field->getType()->isReferenceType()};
    const FieldDecl* written = find_field(owner_, capture.name);
    add(capture,
        {name_in_body(capture), nullptr, capture.name,
         written == nullptr ? QualType() : fixed_type(written)},
        use->getExprLoc());
    if (const auto range = own_text(use->getSourceRange())) {
      lambda_.edits.push_back({*range, name_in_body(capture)});
    }
  }

  // `implicit` is the member's name, if `this` is not spelt before it.
  void use_object(SourceLocation self, const Expr* implicit, QualType pointer) {
    const bool has_name = owner_->isLocalClass() == nullptr;
    const Capture capture{.kind = Capture::Kind::kObject,
                          .name = has_name ? owner_->getNameAsString() : "",
                          .is_const = pointer->getPointeeType().isConstQualified()};
    const std::string name = name_in_body(capture);
    add(capture,
        {name, nullptr, "", owner_->isDependentContext() ? QualType() : type_of_tag(owner_)}, self);
    const auto range = own_text(implicit != nullptr ? implicit->getBeginLoc() : self);
    if (!range) return;
    if (implicit == nullptr) return lambda_.edits.push_back({*range, "(&" + name + ")"});
    lambda_.edits.push_back({{range->file, range->begin, range->begin}, name + "."});
  }

  void add(const Capture& capture, const StandIn& stand_in, SourceLocation place) {
    if (std::ranges::count(lambda_.captures, stand_in.name, name_in_body) != 0) return;
    lambda_.captures.push_back(capture);
    captures.push_back({stand_in, place});
  }

  std::optional<Range> own_text(SourceRange tokens) {
    const auto range = unit_.editable(tokens);
    return range && lambda_.whole.contains(*range) ? range : std::nullopt;
  }

  Unit& unit_;
  const CXXRecordDecl* owner_;  // as written
  Lambda& lambda_;
  std::set<SourceLocation> handled_;
  std::vector<std::pair<SourceRange, bool>> inner_captures_;
};

bool is_part_of(const CXXRecordDecl* object, const CXXRecordDecl* part) {
  return object->getCanonicalDecl() == part->getCanonicalDecl() || object->isDerivedFrom(part);
}

void add_all_fields(const CXXRecordDecl* record, SourceLocation place,
                    std::vector<std::pair<const FieldDecl*, SourceLocation>>& used) {
  for (const CXXBaseSpecifier& base : record->bases()) {
    add_all_fields(base.getType()->getAsCXXRecordDecl(), place, used);
  }
  for (const FieldDecl* field : record->fields()) used.emplace_back(field, place);
}

// A base's member may be hidden by one of the same name, or closed to the lambda on the host.
Capture::UsedMember reach(Unit& unit, const CXXRecordDecl* object, const FieldDecl* field) {
  const std::string name = field->getNameAsString();
  const bool is_hidden = find_field(object, name) != field;
  if (field->getParent() == object || (!is_hidden && field->getAccess() != AS_private))
    return {name, name};
  const std::string base = field->getParent()->getNameAsString();
  const std::string accessor = "hmr_" + base + "_" + name + "()";
  if (const auto brace = unit.editable(field->getParent()->getBraceRange().getEnd())) {
    add_once(unit.program().host_edits,
             {{brace->file, brace->begin, brace->begin},
              "public: const auto& " + accessor + " const { return " + name + "; } "});
  }
  return {accessor, is_hidden ? base + "::" + name : name};
}

}  // namespace

std::vector<CaptureUse> capture_this(Unit& unit, const CodeIndex::LambdaText& text,
                                     Lambda& lambda) {
  if (!captures_this(text.written) && llvm::none_of(text.instances, captures_this)) return {};
  ThisRewriter rewriter(unit, text.written, lambda);
  for (const LambdaExpr* instance : text.instances) rewriter.read(instance);
  rewriter.read(text.written);
  rewriter.rewrite_inner_lambdas();
  return std::move(rewriter.captures);
}

void capture_members_of_methods(Unit& unit, const CodeIndex& code_index,
                                const LiftedLambda& lambda) {
  std::vector<Capture>& captures = unit.program().lambdas[lambda.text].captures;
  const auto capture = std::ranges::find(captures, Capture::Kind::kObject, &Capture::kind);
  if (capture == captures.end()) return;
  const CXXRecordDecl* closure = lambda.expression->getLambdaClass();
  const CXXRecordDecl* object = class_of_this(closure);
  if (object->getNumVBases() != 0) {
    return unit.error(lambda.expression->getBeginLoc(),
                      "an HMR_FN lambda cannot call a method of '" + object->getName() +
                          "', which has a virtual base: copy what it needs to local variables");
  }

  std::vector<std::pair<const FieldDecl*, SourceLocation>> used;
  for (const FunctionDecl* function : reached_from(unit, lambda.bodies)) {
    const bool is_lambda = llvm::is_contained(enclosing(function), closure);
    for_each_evaluated(function, [&](const Stmt* statement) {
      const auto* member = dyn_cast<MemberExpr>(statement);
      const auto* field =
          member == nullptr ? nullptr : dyn_cast<FieldDecl>(member->getMemberDecl());
      if (field == nullptr || !is_part_of(object, cast<CXXRecordDecl>(field->getParent()))) return;
      const bool is_own_capture = is_lambda && !member->hasQualifier() &&
                                  isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
      if (!is_own_capture) used.emplace_back(field, member->getMemberLoc());
    });
    // A copy or a comparison that the compiler supplies may have no body to look into.
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method != nullptr && method->isDefaulted() && is_part_of(object, method->getParent())) {
      add_all_fields(method->getParent(), lambda.expression->getBeginLoc(), used);
    }
  }

  std::set<const FieldDecl*> seen;
  for (const auto& [field, place] : used) {
    if (!seen.insert(field).second) continue;
    if (field->isBitField() || plain_name(field).empty()) {
      unit.error(place,
                 "an HMR_FN lambda cannot capture a bit-field or a member of a union: copy it "
                 "to a local variable");
      continue;
    }
    describe_capture(unit, code_index, field->getType(), "this->" + field->getNameAsString(),
                     place);
    add_once(capture->members, reach(unit, object, field));
  }
}

}  // namespace hmrc
