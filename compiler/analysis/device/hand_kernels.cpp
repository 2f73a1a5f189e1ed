#include "analysis/device/hand_kernels.hpp"

#include <clang/AST/Expr.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>

#include "analysis/device/ptx_entries.hpp"
#include "analysis/records/columns.hpp"

namespace hmrc {
namespace {

using namespace clang;

// The text of a hmr::detail::Literal.
std::string literal_text(const TemplateArgument& argument) {
  const APValue& bytes =
      cast<TemplateParamObjectDecl>(argument.getAsDecl())->getValue().getStructField(0);
  std::string text;
  for (unsigned i = 0; i < bytes.getArrayInitializedElts(); ++i) {
    const auto byte = static_cast<char>(bytes.getArrayInitializedElt(i).getInt().getExtValue());
    if (byte == '\0') break;
    text += byte;
  }
  return text;
}

// One call of hmr::kernel, in one instantiation of the code around it.
class KernelCall {
 public:
  KernelCall(Unit& unit, const CallExpr* call) : unit_(unit), call_(call) {
    const TemplateArgumentList& arguments =
        *call->getDirectCallee()->getTemplateSpecializationArgs();
    file_ = literal_text(arguments[0]);
    kernel_.name = literal_text(arguments[1]);
  }

  void describe() {
    const auto text = unit_.spelling(call_->getSourceRange());
    if (!text) return error("hmr::kernel cannot be called in a #define or a system header");
    kernel_.call = *text;
    if (!read_file()) return;
    for (const auto* use : unit_.instantiations("HandKernelUse")) {
      const std::vector<QualType> types = type_arguments(use);
      if (unit_.ast().hasSameType(types[0], call_->getType()))
        add_use(types[1], types[2], types[3]);
    }
    unit_.program().hand_kernels.push_back(std::move(kernel_));
  }

 private:
  bool read_file() {
    namespace fs = std::filesystem;
    const fs::path source = unit_.program().files[kernel_.call.file].path;
    const fs::path path = source.parent_path() / file_;
    const bool is_ptx = path.extension() == ".ptx";
    if (!is_ptx && path.extension() != ".cu") {
      error("a kernel's file must end in .cu or .ptx, but '" + file_ + "' does not");
      return false;
    }
    const auto content = llvm::MemoryBuffer::getFile(path.string());
    if (!content) {
      error("cannot read " + path.string() + ": " + content.getError().message());
      return false;
    }
    kernel_.path = fs::canonical(path);
    kernel_.site = llvm::xxh3_64bits(kernel_.path + ":" + kernel_.name);
    if (is_ptx) kernel_.ptx = (*content)->getBuffer().str();
    return true;
  }

  [[nodiscard]] std::optional<std::vector<Column>> plain_columns_of(QualType record) const {
    auto columns = columns_of(unit_, record);
    return columns && std::ranges::none_of(*columns, &Column::is_opaque) ? columns : std::nullopt;
  }

  // `rest` is a tuple of the arguments.
  void add_use(QualType in, QualType out, QualType rest) {
    const auto read = plain_columns_of(in);
    const auto written = plain_columns_of(out);
    const auto arguments = plain_columns_of(rest);
    if (!read || !written || !arguments) {
      return error("a kernel takes only numbers of up to 64 bits, and runs of them, but '" +
                   unit_.name_of(!read      ? in
                                 : !written ? out
                                            : rest) +
                   "' holds something else");
    }
    if (std::ranges::any_of(*written, &Column::is_variable)) {
      return error("a kernel cannot write '" + unit_.name_of(out) + "', whose size varies");
    }
    const std::vector<QualType> parameters = parameters_for(*read, *written, *arguments);
    std::string list = "std::size_t";
    for (const QualType type : llvm::drop_begin(parameters)) list += ", " + spelling_of(type);
    const std::string mismatch = fmt::format(
        "'{0}' in {1} must be __global__ void {0}({2}): the rows, the columns of {3} to "
        "read, those of {4} to write, then any arguments",
        kernel_.name, file_, list, unit_.name_of(in), unit_.name_of(out));
    if (kernel_.ptx) check_ptx(*kernel_.ptx, parameters, mismatch);
    kernel_.signatures.push_back(
        {list, shape_of(*read) + shape_of(*written) + shape_of(*arguments), mismatch});
  }

  [[nodiscard]] std::vector<QualType> parameters_for(const std::vector<Column>& read,
                                                     const std::vector<Column>& written,
                                                     const std::vector<Column>& arguments) const {
    const ASTContext& ast = unit_.ast();
    const auto to_const = [&](QualType type) { return ast.getPointerType(type.withConst()); };
    std::vector<QualType> parameters{ast.getCanonicalType(ast.getSizeType())};
    for (const auto& [element, is_variable, elements, is_opaque] : read) {
      parameters.push_back(to_const(element));
      if (is_variable) parameters.push_back(to_const(ast.getIntTypeForBitwidth(64, 0)));
    }
    for (const Column& column : written) parameters.push_back(ast.getPointerType(column.element));
    for (const auto& [element, is_variable, elements, is_opaque] : arguments) {
      parameters.push_back(is_variable ? to_const(element) : element);
      if (is_variable) parameters.push_back(ast.getCanonicalType(ast.getSizeType()));
    }
    return parameters;
  }

  // See HandCode::shape, in <hmr/abi/hand_kernel.hpp>.
  [[nodiscard]] std::string shape_of(const std::vector<Column>& columns) const {
    std::string shape;
    for (const auto& [element, is_variable, elements, is_opaque] : columns) {
      const char kind = element->isFloatingType()        ? 'f'
                        : element->isBooleanType()       ? 'b'
                        : element == unit_.ast().CharTy  ? 'c'
                        : element->isSignedIntegerType() ? 's'
                                                         : 'u';
      shape +=
          fmt::format("{}{}{}", kind, unit_.ast().getTypeSize(element) / 8, is_variable ? "*" : "");
    }
    return shape + ";";
  }

  [[nodiscard]] std::string spelling_of(QualType type) const {
    if (!type->isPointerType()) return unit_.name_of(type);
    const QualType element = type->getPointeeType();
    return (element.isConstQualified() ? "const " : "") + unit_.name_of(element) + "*";
  }

  void check_ptx(const std::string& ptx, ArrayRef<QualType> parameters,
                 const std::string& mismatch) {
    const std::vector<PtxEntry> entries = ptx_entries(ptx);
    const auto entry = std::ranges::find(entries, kernel_.name, &PtxEntry::name);
    if (entry == entries.end()) {
      const auto names = llvm::map_range(entries, [](const PtxEntry& each) { return each.name; });
      return error(file_ + " has no .entry '" + kernel_.name + "'" +
                   (entries.empty() ? "" : ", only " + llvm::join(names, ", ")));
    }
    const std::string difference = first_difference(entry->parameters, parameters);
    if (difference.empty()) return;
    error(mismatch);
    unit_.note(call_->getBeginLoc(), difference);
  }

  // PTX tells neither pointers from integers nor, in its .b types, integers from floats.
  [[nodiscard]] std::string first_difference(const std::vector<PtxParameter>& found,
                                             ArrayRef<QualType> expected) const {
    if (found.size() != expected.size()) {
      return "it has " + std::to_string(found.size()) + " parameters instead of " +
             std::to_string(expected.size());
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& [type, bytes] = found[i];
      const bool is_of_kind =
          type.starts_with(".b") || type.starts_with(".f") == expected[i]->isFloatingType();
      if (is_of_kind && 8 * bytes == unit_.ast().getTypeSize(expected[i])) continue;
      return "its parameter " + std::to_string(i + 1) + " is " + type + ", which is not for " +
             spelling_of(expected[i]);
    }
    return "";
  }

  void error(const std::string& message) { unit_.error(call_->getBeginLoc(), message); }

  Unit& unit_;
  const CallExpr* call_;
  std::string file_;  // as it is written
  HandKernel kernel_;
};

}  // namespace

void find_hand_kernels(Unit& unit, const CodeIndex& code_index) {
  for (const CallExpr* call : code_index.kernel_calls) KernelCall(unit, call).describe();
}

}  // namespace hmrc
