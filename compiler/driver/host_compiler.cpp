#include "driver/host_compiler.hpp"

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "driver/build_config.hpp"
#include "driver/process.hpp"

namespace hmrc {
namespace {

// The compiler lists these among its own, but they hold the user's headers.
bool is_in_cpath(const std::string& folder) {
  const char* list = std::getenv("CPATH");
  return list != nullptr &&
         (":" + std::string(list) + ":").find(":" + folder + ":") != std::string::npos;
}

void read_answer(const Answer& answer, HostCompiler& compiler) {
  std::istringstream macros(answer.output);
  for (std::string directive, name, value; macros >> directive >> name;) {
    std::getline(macros, value);
    compiler.macros[name] = value.empty() ? value : value.substr(1);
  }
  // The words around the list are translated, so it is known by its indentation.
  std::istringstream lines(answer.errors);
  std::string line;
  while (std::getline(lines, line) && line.find("#include <") == std::string::npos) {
  }
  while (std::getline(lines, line) && line.starts_with(' ')) {
    if (!is_in_cpath(line.substr(1))) compiler.system_folders.push_back(line.substr(1));
  }
}

}  // namespace

bool HostCompiler::searches(const std::string& folder) const {
  std::error_code ignored;
  return std::ranges::any_of(system_folders, [&](const std::string& each) {
    return std::filesystem::equivalent(each, folder, ignored);
  });
}

HostCompiler ask_host_compiler(const Options& options) {
  const std::string name = options.host_compiler.empty() ? kHostCompiler : options.host_compiler;
  const auto path = find_program(name);
  if (!path) throw DriverError("cannot find the host compiler " + name + " (see --host-compiler)");

  const Arguments question = Arguments{*path, options.standard, "-O2", "-w"} + options.platform +
                             options.code + Arguments{"-E", "-dM", "-x", "c++", "/dev/null"};
  const Answer answer = ask(question + Arguments{"-v"});
  if (!answer.succeeded) {
    std::cerr << ask(question).errors;
    throw DriverError("the host compiler " + *path + " does not take these flags");
  }
  HostCompiler compiler{*path, {}, {}};
  read_answer(answer, compiler);
  if (!compiler.macros.contains("__GNUC__")) {
    throw DriverError("the host compiler " + *path + " answers neither as g++ nor as clang does");
  }
  return compiler;
}

}  // namespace hmrc
