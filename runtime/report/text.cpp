#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/table_text.hpp"

namespace hmr::detail::report {

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = printable_bytes(text);
    shown += size != 0 ? std::string(text.substr(0, size))
                       : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(size != 0 ? size : 1);
  }
  return shown;
}

std::string as_html(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string as_json(std::string_view text) { return nlohmann::json(printable(text)).dump(); }

// A source location follows "at " or "(", and ends in a colon and its line.
std::string without_folders(std::string_view name) {
  std::string brief;
  while (true) {
    const std::size_t after_at = name.find(" at ");
    const std::size_t start =
        std::min(after_at == std::string_view::npos ? after_at : after_at + 3, name.find('('));
    std::size_t colon = name.find(':', start);
    while (colon != std::string_view::npos &&
           name.find_first_of("0123456789", colon) != colon + 1) {
      colon = name.find(':', colon + 1);
    }
    if (colon == std::string_view::npos) return brief += name;
    const std::string_view path = name.substr(start + 1, colon - start - 1);
    brief += name.substr(0, start + 1);
    brief += path.substr(path.rfind('/') + 1);
    name.remove_prefix(colon);
  }
}

std::string name_of(const Track& track) {
  if (track.kind == Track::Kind::kActions) return "actions";
  if (track.kind == Track::Kind::kCore) return fmt::format("core {}", track.number);
  return fmt::format("GPU {} stream {}", track.gpu, track.number);
}

}  // namespace hmr::detail::report
