#include "emit/lifting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace hmrc {
namespace {

using Kind = Capture::Kind;

// In the CUDA file a parameter stands in for each capture, under the name that the body uses.
std::string name_outside(const Capture& capture, Side side) {
  if (side == Side::kDevice) return name_in_body(capture);
  if (capture.kind == Kind::kObject) return "*this";
  return capture.kind == Kind::kMember ? "this->" + capture.name : capture.name;
}

std::string ellipsis(const Capture& capture) { return capture.is_pack ? "..." : ""; }

std::string declared_type(const Capture& capture, Side side) {
  // By its own name, a class template needs no `template` before its members' names.
  if (capture.kind == Kind::kObject && !capture.name.empty()) return capture.name;
  // In a lambda's parameters, nvcc gives each element of a pack the type of the first.
  if (capture.is_pack && side == Side::kDevice) return type_parameter(capture.name);
  return "decltype(" + name_outside(capture, side) + ")";
}

std::string parameter_for(const Capture& capture, Side side) {
  const std::string declarator = ellipsis(capture) + " " + name_in_body(capture);
  // On the host a copy of a lambda has another type. nvcc loses a pack behind two generic lambdas.
  if (capture.is_lambda && side == Side::kHost) return "const auto&" + declarator;
  const bool is_const = capture.is_const || capture.is_lambda;
  return fmt::format("::hmr::detail::{}Capture<{}>{}", is_const ? "Const" : "",
                     declared_type(capture, side), declarator);
}

std::string argument_for(const Capture& capture, Side side) {
  if (capture.kind != Kind::kObject) return name_outside(capture, side) + ellipsis(capture);
  std::vector<std::string> members;
  members.reserve(capture.members.size());
  for (const auto& [on_host, on_device] : capture.members) {
    members.push_back("hmr_object." + (side == Side::kHost ? on_host : on_device));
  }
  return fmt::format(
      "::hmr::detail::members_of({}, [](::hmr::detail::ConstCapture<{}> hmr_object) "
      "{{ return ::hmr::detail::tie_members({}); }})",
      name_outside(capture, side), declared_type(capture, side), fmt::join(members, ", "));
}

}  // namespace

std::string site_type(const Lambda& lambda, Side side) {
  std::string arguments;
  for (const std::string& each : lambda.site_arguments) arguments += ", " + each;
  for (const Capture& capture : lambda.captures) {
    if (!capture.is_dependent) continue;
    // Compilers differ on whether an init-capture is const.
    const char* bare =
        capture.is_initialized || capture.kind == Kind::kObject ? "cvref" : "reference";
    arguments += fmt::format(", ::std::remove_{}_t<{}>{}", bare, declared_type(capture, side),
                             ellipsis(capture));
  }
  return fmt::format("::hmr::detail::LambdaSite<{:#x}{}>", lambda.site, arguments);
}

Lifting lifting(const Lambda& lambda, Side side) {
  std::string outside;
  std::vector<std::string> parameters;
  std::string constants;
  std::string arguments;
  for (const Capture& capture : lambda.captures) {
    if (capture.type_is_named) {
      outside += fmt::format("using {} = {}; ", type_alias(name_in_body(capture)),
                             declared_type(capture, side));
    }
    if (capture.kind == Kind::kConstant) {
      outside += fmt::format("constexpr auto hmr_{0} = {0}; ", capture.name);
      constants +=
          fmt::format("[[maybe_unused]] static constexpr auto {0} = hmr_{0}; ", capture.name);
    } else {
      parameters.push_back(parameter_for(capture, side));
      arguments += ", " + argument_for(capture, side);
    }
  }
  return {fmt::format("{}return ::hmr::detail::with_captures<{}>([]({}) {{ {}return [&]", outside,
                      site_type(lambda, side), fmt::join(parameters, ", "), constants),
          "; }" + arguments + ")", parameters, constants};
}

}  // namespace hmrc
