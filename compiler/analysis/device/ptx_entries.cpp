#include "analysis/device/ptx_entries.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

namespace hmrc {
namespace {

// Names, numbers, directives and single marks, without comments and strings. Empty at the end.
llvm::StringRef next_ptx_token(llvm::StringRef& rest) {
  for (;;) {
    rest = rest.ltrim();
    const char* closer = rest.consume_front("//")   ? "\n"
                         : rest.consume_front("/*") ? "*/"
                         : rest.consume_front("\"") ? "\""
                                                    : nullptr;
    if (closer == nullptr) break;
    rest = rest.split(closer).second;
  }
  const auto is_in_word = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; };
  std::size_t size = rest.empty() ? 0 : 1;
  if (size != 0 && (is_in_word(rest[0]) || rest[0] == '.' || rest[0] == '%')) {
    size += rest.drop_front().take_while(is_in_word).size();
  }
  const llvm::StringRef token = rest.take_front(size);
  rest = rest.drop_front(size);
  return token;
}

// Reads up to the closing parenthesis. A parameter is `.param`, its attributes, of which only the
// type is a letter and a number, its name, and perhaps a length.
std::vector<PtxParameter> read_ptx_parameters(llvm::StringRef& rest) {
  std::vector<PtxParameter> parameters;
  for (llvm::StringRef token = next_ptx_token(rest); !token.empty() && token != ")";
       token = next_ptx_token(rest)) {
    std::size_t number = 0;
    if (token == ".param") {
      parameters.push_back({"of no known type", 0});
    } else if (parameters.empty()) {
      continue;
    } else if (token.starts_with('.') && !token.substr(2).getAsInteger(10, number)) {
      parameters.back() = {token.str(), number / 8};
    } else if (token == "[" && !next_ptx_token(rest).getAsInteger(0, number)) {
      parameters.back().type += "[" + std::to_string(number) + "]";
      parameters.back().bytes *= number;
    }
  }
  return parameters;
}

}  // namespace

std::vector<PtxEntry> ptx_entries(std::string_view text) {
  std::vector<PtxEntry> entries;
  for (llvm::StringRef rest = text; !rest.empty();) {
    if (next_ptx_token(rest) != ".entry") continue;
    entries.push_back({next_ptx_token(rest).str()});
    if (next_ptx_token(rest) == "(") entries.back().parameters = read_ptx_parameters(rest);
  }
  return entries;
}

}  // namespace hmrc
