// A library for ctypes. Each function returns its error, or else an empty text.
#include <hmr/arrow.hpp>

#include "orders.hpp"

namespace {

template <class Work>
const char* error_of(const Work& work) {
  static std::string error;
  error.clear();
  try {
    work(hmr::Context());
  } catch (const hmr::Error& thrown) {
    error = thrown.what();
  }
  return error.c_str();
}

}  // namespace

extern "C" const char* export_orders(const char* path, ArrowArrayStream* stream) {
  return error_of([&](const hmr::Context& cx) { read_orders(cx, path).to_arrow(stream); });
}

extern "C" const char* import_orders(ArrowArrayStream* stream, const char* path) {
  return error_of([&](const hmr::Context& cx) { write_orders(cx.from_arrow<Order>(stream), path); });
}
