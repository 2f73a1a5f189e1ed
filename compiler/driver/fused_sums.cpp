#include "driver/fused_sums.hpp"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "driver/process.hpp"
#include "driver/scratch_folder.hpp"

namespace hmrc {
namespace {

// Whether any of the bytes read as a vfmaddsub or a vfmsubadd. They may also be data or parts of
// other instructions, but looking for them is much faster than disassembling.
bool may_have_fused_sums(std::string_view object) {
  constexpr std::uint8_t kVex = 0xc4;                              // a prefix of three bytes
  constexpr std::uint8_t kEvex = 0x62;                             // a prefix of four bytes
  constexpr std::array kFma3{0x96, 0x97, 0xa6, 0xa7, 0xb6, 0xb7};  // in opcode map 2
  constexpr std::array kFma4{0x5c, 0x5d, 0x5e, 0x5f};              // in opcode map 3
  for (std::size_t i = 0; i + 4 < object.size(); ++i) {
    const auto prefix = static_cast<std::uint8_t>(object[i]);
    if (prefix != kVex && prefix != kEvex) continue;
    // The low bits of the prefix's second byte select the opcode map. Those of its third byte are
    // the `pp` field, which is 1 for these instructions.
    const int map = object[i + 1] & 3;
    if (map < 2 || (object[i + 2] & 3) != 1) continue;
    const int opcode = static_cast<std::uint8_t>(object[i + (prefix == kVex ? 3 : 4)]);
    if (map == 2 ? llvm::is_contained(kFma3, opcode) : llvm::is_contained(kFma4, opcode))
      return true;
  }
  return false;
}

}  // namespace

bool has_fused_sums(const HostCompiler& compiler, const std::string& object) {
  if (compiler.is_clang() || compiler.macros.at("__GNUC__") != "12") return false;
  if (!may_have_fused_sums(read_file(object))) return false;
  const auto objdump = find_program("objdump");
  if (!objdump) throw DriverError("cannot find objdump, which must check the code of g++ 12");
  const Answer code = ask({*objdump, "--disassemble", "--no-show-raw-insn", object});
  if (!code.succeeded) throw DriverError("objdump cannot read " + object + ": " + code.errors);
  return code.output.find("\tvfmaddsub") != std::string::npos ||
         code.output.find("\tvfmsubadd") != std::string::npos;
}

}  // namespace hmrc
