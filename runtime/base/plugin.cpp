#include "base/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <hmr/runtime/error.hpp>

namespace hmr::detail {

const void* load_plugin(const std::string& name, const std::string& format,
                        const char* rival_symbol) {
  // It is found by the program's own run path, or by LD_LIBRARY_PATH, and is never unloaded.
  const std::string file = fmt::format("libhmr_{}.so", name);
  const bool has_rival = rival_symbol != nullptr && dlsym(RTLD_DEFAULT, rival_symbol) != nullptr;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | (has_rival ? RTLD_DEEPBIND : 0));
  void* entry = library == nullptr ? nullptr : dlsym(library, "hmr_plugin");
  if (entry == nullptr) {
    const std::string why = dlerror();  // NOLINT(concurrency-mt-unsafe): it is kept per thread
    // The loader names a file that it has found by its whole path.
    if (why.starts_with(file)) {
      throw Error(fmt::format(
          "cannot load the plugin for {}: {}. If HMR was built without it, run tools/add-formats "
          "in HMR's folder, and build the program again",
          format, why));
    }
    throw Error(fmt::format(
        "the plugin for {} exists, but cannot be loaded: {}. If a program such as Python has "
        "loaded older libraries, start it with build/formats/lib in LD_LIBRARY_PATH",
        format, why));
  }
  return reinterpret_cast<const void* (*)()>(entry)();
}

}  // namespace hmr::detail
