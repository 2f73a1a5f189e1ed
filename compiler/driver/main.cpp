#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>

#include "driver/build_config.hpp"
#include "driver/driver.hpp"

int main(int argc, char** argv) {
  try {
    const hmrc::Options options = hmrc::parse_options(hmrc::Arguments(argv + 1, argv + argc));
    if (options.wants_help) {
      std::cout << hmrc::kUsage;
    } else if (options.wants_version) {
      std::cout << "hmrc " << hmrc::kVersion << "\n";
    } else {
      const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
      if (!hmrc::drive(options, prefix)) return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "hmrc: error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
