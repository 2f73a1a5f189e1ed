// Finds the user's call into HMR that has led to the template that Clang is instantiating now.
//
// Clang's instantiation stack has that call only while it deduces a return type. It instantiates
// other functions at the end of the file, so the call is remembered when they are queued.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>

#include <map>
#include <memory>
#include <optional>

#include "analysis/ast/source_recorder.hpp"

namespace hmrc {

struct OperatorCall {
  clang::SourceLocation outermost;  // the operator, such as flat_map
  clang::SourceLocation innermost;  // the same, or a call in its lambda, such as emit
  const clang::NamedDecl* callee;   // of the outermost call
};

class OperatorCalls {
 public:
  explicit OperatorCalls(const Preprocessed& seen) : seen_(seen) {}

  // The result must be given the AST, since it tells this object what Clang instantiates.
  std::unique_ptr<clang::ASTConsumer> listen(clang::CompilerInstance& compiler);

  [[nodiscard]] std::optional<OperatorCall> current(const clang::Sema& sema) const;
  // The call that first needed this instantiation of a function or a class. It may be invalid.
  [[nodiscard]] clang::SourceLocation call_for(const clang::Decl* instantiation) const;

 private:
  class Listener;

  const Preprocessed& seen_;
  std::map<const clang::Decl*, OperatorCall> caused_by_;
};

// The type of the records, if `type` is a dataset or one of its base classes. Otherwise null.
clang::QualType record_type_of(const clang::CXXRecordDecl* type);

}  // namespace hmrc
