// The formats whose libraries are large are served by plugins, which a program loads when it first
// needs one. A plugin uses no function of the runtime, and reports with any std::exception.
#pragma once

#include <exception>
#include <string>

#include "base/fault.hpp"

namespace hmr::detail {

// What `hmr_plugin()` of libhmr_NAME.so returns. If there is none, the error says how to get it.
const void* load_plugin(const std::string& name, const std::string& format);

// Gives an error of a plugin's the place where it arose.
template <class Call>
auto call_plugin(const std::string& place, const Call& call) {
  try {
    return call();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(place + ": " + error.what());
  }
}

}  // namespace hmr::detail
