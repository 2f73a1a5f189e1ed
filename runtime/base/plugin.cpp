#include "base/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace hmr::detail {

const void* load_plugin(const std::string& name, const std::string& format) {
  // It is found by the program's own run path, or by LD_LIBRARY_PATH, and is never unloaded.
  void* library = dlopen(fmt::format("libhmr_{}.so", name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "hmr_plugin");
  if (entry == nullptr) {
    throw Error(
        fmt::format("cannot load the plugin for {}: {}. If HMR was built without it, run "
                    "tools/add-formats in HMR's folder, and "
                    "build the program again. If a program such as Python has loaded older "
                    "libraries, start it with build/formats/lib in LD_LIBRARY_PATH",
                    format, dlerror()));  // NOLINT(concurrency-mt-unsafe): per thread
  }
  return reinterpret_cast<const void* (*)()>(entry)();
}

}  // namespace hmr::detail
