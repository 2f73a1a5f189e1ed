// The formats and file systems whose libraries are large are served by plugins, which a program
// loads when it first needs one. A plugin links to no function of the runtime, and may throw any
// std::exception.
#pragma once

#include <exception>
#include <string>

#include "base/fault.hpp"

namespace hmr::detail {

// What `hmr_plugin()` of libhmr_NAME.so returns. If there is none, the error says how to get it. If
// the process has `rival_symbol` already, the plugin is bound to its own libraries first.
const void* load_plugin(const std::string& name, const std::string& format,
                        const char* rival_symbol = nullptr);

// Turns an exception from a plugin into an hmr::Error that starts with `location`.
template <class Call>
auto call_plugin(const std::string& location, const Call& call) {
  try {
    return call();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(location + ": " + error.what());
  }
}

}  // namespace hmr::detail
