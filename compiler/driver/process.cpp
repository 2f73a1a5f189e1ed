#include "driver/process.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>
#include <vector>

#include "driver/scratch_folder.hpp"

namespace hmrc {
namespace {

// With no `redirects`, it shares hmrc's standard streams.
bool execute(const Arguments& command, llvm::ArrayRef<std::optional<llvm::StringRef>> redirects) {
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  std::string why;
  const int status =
      llvm::sys::ExecuteAndWait(command.front(), arguments, std::nullopt, redirects, 0, 0, &why);
  if (status < 0) throw DriverError(command.front() + ": " + why);
  return status == 0;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  const auto found = llvm::sys::findProgramByName(name);
  if (!found || !llvm::sys::fs::can_execute(*found)) return std::nullopt;
  return *found;
}

bool run(const Arguments& command, bool verbose, const std::string& log) {
  if (verbose) {
    std::string line;
    llvm::raw_string_ostream out(line);
    for (const std::string& argument : command) llvm::sys::printArg(out << ' ', argument, false);
    std::fprintf(stderr, "%s\n", line.c_str() + 1);
  }
  return log.empty() ? execute(command, {}) : execute(command, {std::nullopt, log, log});
}

Answer ask(const Arguments& command) {
  ScratchFolder scratch;
  const std::string output = scratch.new_stem();
  const std::string errors = scratch.new_stem();
  const bool succeeded = execute(command, {std::nullopt, output, errors});
  return {succeeded, read_file(output), read_file(errors)};
}

}  // namespace hmrc
