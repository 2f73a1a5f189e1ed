#include "model/program.hpp"

#include <fmt/format.h>

namespace hmrc {

std::string name_in_body(const Capture& capture) {
  if (capture.kind == Capture::Kind::kObject) return "hmr_this";
  return capture.kind == Capture::Kind::kMember ? "hmr_this_" + capture.name : capture.name;
}

std::string site_type(const Lambda& lambda) {
  std::vector<std::string> arguments;
  arguments.reserve(lambda.template_parameters.size());
  for (const auto& [name, is_type] : lambda.template_parameters) {
    arguments.push_back(is_type ? name : "::hmr::detail::Constant<" + name + ">");
  }
  const std::string instance =
      fmt::format(", ::hmr::detail::Instance<{}>", fmt::join(arguments, ", "));
  return fmt::format("::hmr::detail::LambdaSite<{:#x}{}>", lambda.site,
                     arguments.empty() ? "" : instance);
}

}  // namespace hmrc
