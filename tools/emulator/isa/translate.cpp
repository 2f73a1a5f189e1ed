#include "isa/translate.hpp"

#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

const Opcode* find_in(Opcodes opcodes, std::string_view name) {
  for (const Opcode& opcode : opcodes) {
    if (opcode.name == name) return &opcode;
  }
  return nullptr;
}

const Opcode& opcode_of(const Lowering& in) {
  if (in.has(".f32") || in.has(".f64")) {
    if (const Opcode* opcode = find_in(float_opcodes(), in.opcode())) return *opcode;
  }
  for (const Opcodes family :
       {load_store_opcodes(), integer_opcodes(), bit_opcodes(), compare_opcodes(),
        convert_opcodes(), control_opcodes(), collective_opcodes(), atomic_opcodes(),
        async_copy_opcodes(), float_opcodes()}) {
    if (const Opcode* opcode = find_in(family, in.opcode())) return *opcode;
  }
  in.reject({"unknown instruction '", in.opcode(), "'"});
}

void lower_statement(FunctionBuilder& builder, Statement statement) {
  Lowering in(builder, std::move(statement));
  // A branch is conditional by itself. Any other guarded statement is jumped over.
  const std::optional<Operand> guard = in.opcode() == "bra" ? std::nullopt : in.take_guard();
  const std::size_t skip = guard ? emit_skip(in, *guard) : 0;
  opcode_of(in).lower(in);
  in.finish();
  if (guard) builder.aim_at_next(skip);
}

// A label marks a place in the code, or names a directive that an instruction refers to.
void lower_label(FunctionBuilder& builder, Lexer& lexer) {
  const std::string_view name = lexer.take();
  lexer.expect(":");
  if (lexer.accept(".branchtargets")) {
    std::vector<std::string_view> labels;
    do {
      labels.push_back(lexer.take_name());
    } while (lexer.accept(","));
    lexer.expect(";");
    builder.declare_targets(name, std::move(labels));
  } else if (lexer.accept(".callprototype") || lexer.accept(".calltargets")) {
    lexer.skip_past(";");  // a call is checked against the function that it reaches
  } else {
    builder.place_label(name);
  }
}

bool at_label(Lexer lexer) {
  lexer.take();
  return lexer.peek() == ":";
}

void lower_scope(FunctionBuilder& builder, Lexer& lexer) {
  lexer.expect("{");
  builder.open_scope();
  std::optional<std::size_t> used_bytes;
  while (!lexer.accept("}")) {
    if (lexer.accept(";")) continue;
    if (lexer.peek() == "{") {
      lower_scope(builder, lexer);
    } else if (lexer.peek() == ".loc") {
      lexer.skip_line();
    } else if (lexer.accept(".pragma")) {
      used_bytes = parse_pragma(lexer);
    } else if (lexer.at_dot()) {
      for (const Variable& variable : parse_variables(lexer)) builder.declare(variable);
    } else if (at_label(lexer)) {
      lower_label(builder, lexer);
    } else {
      Statement statement = parse_statement(lexer);
      statement.used_bytes = std::exchange(used_bytes, std::nullopt);
      lower_statement(builder, std::move(statement));
    }
  }
  builder.close_scope();
}

void build(Linker& linker, Function& function) {
  FunctionBuilder builder(linker, function);
  Lexer body(function.routine->body);
  lower_scope(builder, body);
  Lexer epilogue("ret;");
  lower_statement(builder, parse_statement(epilogue));
  builder.finish();
}

}  // namespace

std::shared_ptr<const Program> translate(Image& image, const Routine& kernel) {
  auto program = std::make_shared<Program>();
  Linker linker(image, *program);
  program->kernel = &linker.require(kernel);
  try {
    while (Function* function = linker.take_pending()) build(linker, *function);
  } catch (const Error& error) {
    fail(error.code, {error.detail, " in kernel ", readable_name(kernel.name)});
  }
  return program;
}

}  // namespace hmr::emulator
