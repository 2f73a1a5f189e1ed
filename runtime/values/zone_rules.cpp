#include <hmr/runtime/zone_rules.hpp>

#include <absl/time/time.h>
#include <fmt/format.h>

#include <hmr/runtime/error.hpp>

#include "base/fault.hpp"

namespace hmr::detail {

ZoneRules load_zone_rules(const std::string& name) {
  // Abseil would also take a path, or "localtime", which may mean another zone on each host.
  const bool is_name = !name.empty() && name.front() >= 'A' && name.front() <= 'Z' &&
                       name.find_first_of(std::string_view(".:\0", 3)) == std::string::npos;
  absl::TimeZone zone;
  if (!is_name || !absl::LoadTimeZone(name, &zone)) {
    throw Error(
        fmt::format("hmr::TimeZone: this host's time zone database (tzdata) has no zone {}; "
                    "give a name such as Europe/Berlin",
                    in_quotes(name)));
  }
  // Abseil spells a zone's rule out for 400 years. No change is planned even half as far ahead.
  constexpr int kBeyondPlans = 2300;
  absl::Time time = absl::UniversalEpoch();
  ZoneRules rules{{}, {zone.At(time).offset}};
  for (absl::TimeZone::CivilTransition change; zone.NextTransition(time, &change);) {
    time = zone.At(change.to).trans;
    rules.changes.push_back(absl::ToUnixSeconds(time));
    rules.offsets.push_back(zone.At(time).offset);
    rules.repeats = change.to.year() > kBeyondPlans;
  }
  return rules;
}

}  // namespace hmr::detail
