// Loads the rules of a time zone as a table, which any device can search.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hmr::detail {

struct ZoneRules {
  std::vector<std::int64_t> changes;  // in seconds since 1970, ascending
  std::vector<std::int32_t> offsets;  // from UTC: before the first change, and after each
  bool repeats = false;               // the last 400 years of the table recur for ever
};

// Throws if the host's time zone database has no such zone.
ZoneRules load_zone_rules(const std::string& name);

}  // namespace hmr::detail
