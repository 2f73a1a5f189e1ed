// The formats and file systems whose libraries are large are served by plugins, which a program
// loads when it first needs one. A plugin links to no function of the runtime, and may throw any
// std::exception.
#pragma once

#include <string>

namespace hmr::detail {

// What `hmr_plugin()` of libhmr_NAME.so returns. If there is none, the error says how to get it. If
// the process has `rival_symbol` already, the plugin is bound to its own libraries first.
const void* load_plugin(const std::string& name, const std::string& format,
                        const char* rival_symbol = nullptr);

}  // namespace hmr::detail
