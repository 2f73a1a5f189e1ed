#pragma once

#include <exception>
#include <string>

#include <hmr/runtime/error.hpp>

namespace hmr::detail {

// Returns `call()`. Plugins and the decoders of Parquet and Arrow throw standard exceptions that
// name no file, so this rethrows one as an hmr::Error that starts with `context`.
template <class Call>
auto with_error_context(const std::string& context, const Call& call) {
  try {
    return call();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(context + ": " + error.what());
  }
}

}  // namespace hmr::detail
