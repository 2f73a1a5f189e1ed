#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {
namespace {

// A local type's name holds its function's signature, with any expression in it, and libstdc++
// cannot demangle all of those. In a list of that type alone, the mangled name ends with E, the
// length of the type's own name, that name, and EEE.
std::optional<std::string> list_of_local_type(std::string_view mangled) {
  constexpr std::string_view kEnd = "EEE";
  if (!mangled.starts_with("N3hmr6detail8TypeListIJZ") || !mangled.ends_with(kEnd))
    return std::nullopt;
  mangled.remove_suffix(kEnd.size());
  for (std::size_t size = 1; size < mangled.size(); ++size) {
    const std::size_t start = mangled.size() - size;
    if (mangled.substr(0, start).ends_with("E" + std::to_string(size))) {
      return "hmr::detail::TypeList<" + std::string(mangled.substr(start)) + ">";
    }
  }
  return std::nullopt;
}

std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
    text.replace(at, from.size(), to);
  }
}

bool is_any_of(char c, std::string_view these) { return these.find(c) != std::string_view::npos; }

// The address of a function is printed as "&f", or in a namespace as "&(a::f(int))".
void drop_parameters_of_addresses(std::string& text) {
  for (auto at = text.find("&("); at != std::string::npos; at = text.find("&(", at + 1)) {
    std::size_t parameters = at;
    std::size_t end = at + 2;
    for (int depth = 1; depth != 0 && end < text.size(); ++end) {
      if (text[end] == '(' && ++depth == 2) parameters = end;
      if (text[end] == ')') --depth;
    }
    if (parameters != at) text.erase(parameters, end - parameters).erase(at + 1, 1);
  }
}

// A generated struct that stands for a function in CUDA code counts too.
bool is_function_scope(std::string_view part) {
  return part.ends_with(')') || part == "main" || part.starts_with("hmr_scope_");
}

bool is_hidden_namespace(std::string_view part) {
  return part.starts_with("hmr_program_") || part == "host_side" || part == "device_side";
}

}  // namespace

void throw_undescribed_record(const std::type_info& type) {
  throw Error("the fields of " + demangled(type) + " are unknown: compile this program with hmrc");
}

std::string portable_name(const std::type_info& type) {
  if (const auto list = list_of_local_type(type.name())) return *list;
  std::string full = demangled(type);
  replace_all(full, "->", ".");  // it closes no bracket
  replace_all(full, "(anonymous namespace)::", "");
  replace_all(full, "> >", ">>");
  for (const char* qualified : {") const::", ") const &::", ") &::", ") &&::"}) {
    replace_all(full, qualified, ")::");
  }

  drop_parameters_of_addresses(full);

  struct Starts {
    std::size_t name;  // of the qualified name that is being read
    std::size_t part;  // of its last component
  };
  std::vector<Starts> open{{0, 0}};
  std::string name;
  for (std::size_t i = 0; i < full.size(); ++i) {
    Starts& starts = open.back();
    if (full.compare(i, 2, "::") == 0) {
      const std::string_view part = std::string_view(name).substr(starts.part);
      if (is_function_scope(part)) {
        name.resize(starts.name);
      } else if (is_hidden_namespace(part)) {
        name.resize(starts.part);
      } else {
        name += "::";
      }
      starts.part = name.size();
      ++i;
      continue;
    }
    name += full[i];
    if (is_any_of(full[i], "<([{")) {
      open.push_back({name.size(), name.size()});
    } else if (is_any_of(full[i], ">)]}") && open.size() > 1) {
      open.pop_back();
    } else if (is_any_of(full[i], " &")) {
      starts = {name.size(), name.size()};
    }
    // A struct with no name is numbered on the host, and has been given one in CUDA code.
    const std::string_view part = std::string_view(name).substr(open.back().part);
    if (part == "hmr_unnamed" || (part.starts_with("{unnamed type") && part.ends_with('}'))) {
      name.resize(open.back().part);
    }
  }
  return name;
}

}  // namespace hmr::detail
