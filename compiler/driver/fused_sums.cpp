#include "driver/fused_sums.hpp"

#include "driver/process.hpp"

namespace hmrc {

bool has_fused_sums(const HostCompiler& compiler, const std::string& object) {
  if (compiler.is_clang() || compiler.macros.at("__GNUC__") != "12") return false;
  const auto objdump = find_program("objdump");
  if (!objdump) throw DriverError("cannot find objdump, which must check the code of g++ 12");
  const Answer code = ask({*objdump, "--disassemble", "--no-show-raw-insn", object});
  if (!code.succeeded) throw DriverError("objdump cannot read " + object + ": " + code.errors);
  return code.output.find("\tvfmaddsub") != std::string::npos ||
         code.output.find("\tvfmsubadd") != std::string::npos;
}

}  // namespace hmrc
