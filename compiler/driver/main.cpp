#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>

#include "driver/build_config.hpp"
#include "driver/dependency_file.hpp"
#include "driver/doctor.hpp"
#include "driver/driver.hpp"
#include "driver/flag_rules.hpp"
#include "driver/pass_through.hpp"
#include "driver/process.hpp"
#include "driver/scratch_folder.hpp"

namespace hmrc {
namespace {

bool build(Options options) {
  const auto self = std::filesystem::canonical("/proc/self/exe");
  const auto prefix = self.parent_path().parent_path();
  if (options.wants_doctor) return examine_host(options, prefix);
  if (!options.struct_arguments.empty()) {  // that takes the runtime's readers, which hmrc lacks
    return run(Arguments{prefix / "lib/hmr/hmr-struct"} + options.struct_arguments,
               options.verbose);
  }
  if (const auto command = pass_through(options, prefix)) return run(*command, options.verbose);

  apply_flag_rules(options);
  check_files(options);
  std::optional<ScratchFolder> unread;
  if (options.syntax_only) options.emit_dir = unread.emplace().new_stem();
  const bool succeeded = drive(options, prefix);
  complete_rules(options, self);
  return succeeded;
}

}  // namespace
}  // namespace hmrc

int main(int argc, char** argv) {
  try {
    const hmrc::Options options = hmrc::parse_options(hmrc::Arguments(argv + 1, argv + argc));
    if (options.wants_help) {
      std::cout << hmrc::kUsage;
    } else if (options.wants_version) {
      std::cout << "hmrc " << hmrc::kVersion << "\n";
    } else if (!hmrc::build(options)) {
      return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "hmrc: error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
