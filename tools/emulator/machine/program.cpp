#include "machine/program.hpp"

namespace hmr::emulator {

std::string Program::describe(const Instruction* in) const {
  for (const auto& [address, function] : functions) {
    const std::size_t index = (address_of(in) - address_of(function.code.data())) / sizeof *in;
    if (index >= function.code.size()) continue;
    const std::string statement = quoted(function.sources[index]);
    if (&function == kernel) return join({statement});
    return join({statement, " of ", readable_name(function.routine->name)});
  }
  return "an unknown place";
}

}  // namespace hmr::emulator
