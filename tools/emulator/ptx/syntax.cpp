#include "ptx/syntax.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace hmr::emulator {
namespace {

// Far beyond any real declaration, and small enough that sizes cannot overflow.
constexpr std::size_t kLargestCount = std::size_t{1} << 31;

std::optional<std::uint64_t> digits_in(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::optional<Literal> literal_spelled(std::string_view text) {
  const auto of = [](Type type, std::optional<std::uint64_t> bits) {
    return bits ? std::optional(Literal{type, *bits}) : std::nullopt;
  };
  if (text.ends_with('U')) text.remove_suffix(1);
  if (text.size() > 2 && text[0] == '0') {
    switch (text[1] | 0x20) {
      case 'x': return of(kB64, digits_in(text.substr(2), 16));
      case 'b': return of(kB64, digits_in(text.substr(2), 2));
      case 'f': return of(kF32, digits_in(text.substr(2), 16));
      case 'd': return of(kF64, digits_in(text.substr(2), 16));
      default: break;
    }
  }
  if (text.find_first_of(".eE") == std::string_view::npos) {
    return of(kB64, digits_in(text, text[0] == '0' ? 8 : 10));
  }
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) return std::nullopt;
  return Literal{kF64, std::bit_cast<std::uint64_t>(value)};
}

// All of a declaration that comes before the name.
Variable parse_qualifiers(Lexer& lexer) {
  const std::optional<Space> space = space_named(lexer.peek());
  if (!space) lexer.reject({"unknown directive '", lexer.peek(), "'"});
  lexer.take();
  Variable variable{.name = {}, .space = *space};
  std::size_t lanes = 1;
  bool pointer = false;  // what follows .ptr describes the pointee
  while (lexer.at_dot()) {
    const std::string_view word = lexer.take();
    if (word == ".align") {
      const std::size_t alignment = parse_count(lexer);
      if (!pointer) variable.alignment = alignment;
    } else if (const std::optional<Type> type = type_named(word)) {
      variable.element = *type;
    } else if (word == ".ptr") {
      pointer = true;
    } else if ((word == ".v2" || word == ".v4") && space != Space::kRegister) {
      lanes = word[2] - '0';
    } else if (!pointer || !space_named(word)) {
      lexer.reject({"unknown qualifier '", word, "'"});
    }
  }
  variable.bytes = lanes * variable.element.bytes;
  variable.alignment = std::max(variable.alignment, variable.bytes);
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable variable) {
  variable.name = lexer.take_name();
  if (lexer.accept("<")) {
    variable.family = parse_count(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    variable.bytes *= lexer.at_number() ? parse_count(lexer) : 0;
    if (variable.bytes > kLargestCount) lexer.reject({"the array is too large"});
    lexer.expect("]");
  }
  if (!lexer.accept("=")) return variable;

  const std::string_view first = lexer.peek();
  if (first == "{") lexer.take_braces();
  while (lexer.peek() != ";" && lexer.peek() != ",") lexer.take();
  const std::string_view values = variable.initializer = lexer.since(first);
  if (variable.bytes == 0) {
    variable.bytes = variable.element.bytes * (std::count(values.begin(), values.end(), ',') + 1);
  }
  return variable;
}

Operand parse_operand(Lexer& lexer);

std::vector<Operand> parse_operands(Lexer& lexer, std::string_view closer) {
  std::vector<Operand> operands;
  while (!lexer.accept(closer)) {
    if (!operands.empty() && !lexer.accept(",")) lexer.expect(closer);
    operands.push_back(parse_operand(lexer));
  }
  return operands;
}

Operand parse_operand(Lexer& lexer) {
  if (lexer.accept("{")) return {.kind = Operand::kVector, .elements = parse_operands(lexer, "}")};
  if (lexer.accept("(")) return {.kind = Operand::kList, .elements = parse_operands(lexer, ")")};
  if (lexer.accept("[")) {
    Operand address = parse_operand(lexer);
    address.kind = Operand::kAddress;
    lexer.expect("]");
    return address;
  }
  if (lexer.at_number() || lexer.peek() == "-") {
    Literal literal = parse_literal(lexer);
    literal.bits += parse_offset(lexer);
    return {.kind = Operand::kLiteral, .literal = literal};
  }
  Operand operand{.negated = lexer.accept("!"), .name = lexer.take_name()};
  if (lexer.at_dot()) lexer.take();
  operand.name = lexer.since(operand.name);
  operand.literal.bits = parse_offset(lexer);
  if (!lexer.accept("|")) return operand;
  return {.kind = Operand::kPair, .elements = {operand, parse_operand(lexer)}};
}

}  // namespace

std::optional<Type> type_named(std::string_view word) {
  if (word == ".pred") return Type{Type::kPredicate, 4};
  if (word.size() < 3 || word[0] != '.') return std::nullopt;
  const std::size_t kind = std::string_view("busf").find(word[1]);
  const std::uint64_t bits = digits_in(word.substr(2), 10).value_or(0);
  const std::uint64_t fewest = kind == Type::kFloat ? 32 : 8;
  if (kind == std::string_view::npos || !std::has_single_bit(bits) || bits < fewest || bits > 64) {
    return std::nullopt;
  }
  return Type{static_cast<Type::Kind>(kind), static_cast<std::uint8_t>(bits / 8)};
}

std::optional<Space> space_named(std::string_view word) {
  if (word == ".global") return Space::kGlobal;
  if (word == ".const") return Space::kConst;
  // A cluster is one block here, so its shared memory is the block's.
  if (word == ".shared" || word == ".shared::cta" || word == ".shared::cluster") {
    return Space::kShared;
  }
  if (word == ".local") return Space::kLocal;
  if (word == ".param" || word == ".param::entry" || word == ".param::func") return Space::kParam;
  if (word == ".reg") return Space::kRegister;
  return std::nullopt;
}

std::uint64_t Literal::as(Type wanted) const {
  if (wanted.kind != Type::kFloat || wanted == type) return bits;
  const double value = type == kF64   ? std::bit_cast<double>(bits)
                       : type == kF32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                      : static_cast<double>(static_cast<std::int64_t>(bits));
  if (wanted == kF64) return std::bit_cast<std::uint64_t>(value);
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

Literal parse_literal(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  std::optional<Literal> literal = lexer.at_number() ? literal_spelled(lexer.peek()) : std::nullopt;
  if (!literal) lexer.reject({"expected a number, not '", lexer.peek(), "'"});
  lexer.take();
  if (negative) {
    const std::uint64_t sign = std::uint64_t{1} << (8 * literal->type.bytes - 1);
    literal->bits = literal->type.kind == Type::kFloat ? literal->bits ^ sign : -literal->bits;
  }
  return *literal;
}

std::size_t parse_count(Lexer& lexer) {
  const Literal count = parse_literal(lexer);
  if (count.type != kB64 || count.bits > kLargestCount) lexer.reject({"expected a count"});
  return count.bits;
}

std::uint64_t parse_offset(Lexer& lexer) {
  std::uint64_t offset = 0;
  while (lexer.accept("+") || lexer.peek() == "-") offset += parse_literal(lexer).bits;
  return offset;
}

Variable parse_parameter(Lexer& lexer) { return parse_declarator(lexer, parse_qualifiers(lexer)); }

std::vector<Variable> parse_variables(Lexer& lexer) {
  const Variable common = parse_qualifiers(lexer);
  std::vector<Variable> variables;
  do {
    variables.push_back(parse_declarator(lexer, common));
  } while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

std::optional<std::size_t> parse_pragma(Lexer& lexer) {
  const std::string_view string = lexer.take();
  lexer.skip_past(";");
  if (!string.starts_with("\"used_bytes_mask ")) return std::nullopt;
  Lexer words(string.substr(1));
  words.take();
  return std::bit_width(parse_literal(words).bits);
}

Statement parse_statement(Lexer& lexer) {
  Statement statement;
  const std::string_view first = lexer.peek();
  if (lexer.accept("@")) {
    statement.guard = Operand{.negated = lexer.accept("!"), .name = lexer.take_name()};
  }
  statement.opcode = lexer.take_name();
  while (lexer.at_dot()) statement.modifiers.push_back(lexer.take());
  statement.operands = parse_operands(lexer, ";");
  statement.text = lexer.since(first);
  statement.text.remove_suffix(1);
  return statement;
}

}  // namespace hmr::emulator
