#include <cxxabi.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {
namespace {

std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

}  // namespace

void throw_undescribed_record(const std::type_info& type) {
  throw Error("the fields of " + demangled(type) + " are unknown: compile this program with hmrc");
}

std::uint64_t bare_name_hash(const std::type_info& type) {
  std::string name;
  int depth = 0;
  for (const char c : demangled(type)) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) name += c;
    if (depth == 0 && c == ':') name.clear();
    if (c == '>' || c == ')') --depth;
  }
  return std::hash<std::string>()(name);
}

}  // namespace hmr::detail
