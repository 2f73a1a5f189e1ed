// Finds the columns of an edge's ends and of its weight by the names in a list's header.
#include <array>
#include <cctype>
#include <initializer_list>
#include <utility>
#include "formats/delimited/edge_layout.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

using Words = std::initializer_list<std::string_view>;
using Ends = std::pair<std::uint32_t, std::uint32_t>;

constexpr std::uint32_t kAbsent = EdgeLayout::kAbsent;

bool is_among(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

// "source" also finds "Source Node" and "source_id". An earlier word wins.
std::uint32_t column_named(const EdgeFields& names, Words words) {
  for (const std::string_view word : words) {
    const auto found = std::ranges::find_if(names, [&](std::string_view name) {
      const std::string plain = loose_name(name);
      return plain.starts_with(word) &&
             is_among(std::string_view(plain).substr(word.size()),
                      {"", "id", "node", "nodeid", "vertex", "vertexid"});
    });
    if (found != names.end()) return found - names.begin();
  }
  return kAbsent;
}

// The last word of "created_at" or "startTime".
std::string last_word(std::string_view name) {
  std::size_t start = name.size();
  while (start != 0 && std::isalnum(static_cast<unsigned char>(name[start - 1])) != 0) {
    const auto letter = static_cast<unsigned char>(name[--start]);
    if (start != 0 && std::isupper(letter) != 0 &&
        std::islower(static_cast<unsigned char>(name[start - 1])) != 0) {
      break;
    }
  }
  return loose_name(name.substr(start));
}

enum class Role : std::uint8_t {
  kUnknown,
  kQuantity,  // a measure of the edge
  kTime,      // when the edge was created
  kTimeOrDuration,
  kNumbering,
  kLabel,
};

Role role_of(std::string_view name) {
  const std::string plain = loose_name(name);
  const std::string last = last_word(name);
  if (is_among(plain, {"weight", "weights", "cost", "length", "distance", "value", "w", "dist",
                       "score", "rating", "count", "amount", "capacity", "duration", "traveltime",
                       "triptime", "transittime", "drivetime", "freeflowtime"})) {
    return Role::kQuantity;
  }
  if (is_among(last, {"weight", "wt", "cost"})) return Role::kQuantity;
  if (last == "by" || plain.ends_with("per" + last)) return Role::kUnknown;
  if (plain.find("timestamp") != std::string::npos || plain.starts_with("unix") ||
      plain.starts_with("epoch") || plain.starts_with("created") || plain.starts_with("updated") ||
      is_among(plain, {"t", "time", "when", "since"}) ||
      is_among(last, {"ts", "date", "datetime", "at", "year", "month", "day"})) {
    return Role::kTime;
  }
  if (plain.starts_with("time") || plain.starts_with("date") || is_among(last, {"time", "seen"})) {
    return Role::kTimeOrDuration;
  }
  if (name.empty() || is_among(plain, {"id", "edge", "edgeid", "eid", "index", "idx", "rowid",
                                       "key", "unnamed0"})) {
    return Role::kNumbering;
  }
  return is_among(plain, {"label", "type", "name"}) ? Role::kLabel : Role::kUnknown;
}

std::optional<Ends> named_ends(const EdgeFields& names) {
  const std::uint32_t from = column_named(names, {"source", "src", "from", "origin"});
  const std::uint32_t to =
      column_named(names, {"target", "destination", "dest", "dst", "to", "tgt"});
  if (from != kAbsent && to != kAbsent) return Ends(from, to);
  constexpr auto kPairs =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"u", "v"},
                                                                    {"v", "w"},
                                                                    {"u", "w"},
                                                                    {"i", "j"},
                                                                    {"a", "b"},
                                                                    {"x", "y"},
                                                                    {"s", "t"},
                                                                    {"h", "t"},
                                                                    {"start", "end"},
                                                                    {"row", "col"},
                                                                    {"row", "column"}});
  // Such short names count only if no column before them could hold the ids.
  const auto first = std::ranges::find(names, Role::kUnknown, role_of);
  if (first == names.end()) return std::nullopt;
  const std::uint32_t column = first - names.begin();
  for (const auto& [one, other] : kPairs) {
    const Ends ends(column_named(names, {one}), column_named(names, {other}));
    const bool is_in_order = ends.first == column || (ends.second == column && one == "start");
    if (is_in_order && std::max(ends.first, ends.second) != kAbsent) return ends;
  }
  // Finds a pair of names such as node1 and node2, or user_a and user_b.
  if (first + 1 == names.end()) return std::nullopt;
  const std::string one = loose_name(first[0]);
  const std::string other = loose_name(first[1]);
  const auto [in_one, in_other] = std::ranges::mismatch(one, other);
  if (one.size() > 1 && one.size() == other.size() && in_one != one.end() &&
      *in_one + 1 == *in_other && std::equal(in_one + 1, one.end(), in_other + 1)) {
    return Ends(column, column + 1);
  }
  return std::nullopt;
}

// Takes the first two columns whose names suggest no other role. A column such as `id` or `name`
// before them could also be an end of the edge, which makes the header ambiguous.
Ends unnamed_ends(const EdgeFields& names) {
  if (names.size() <= 2) return {0, 1};
  std::vector<std::uint32_t> free;
  std::vector<std::uint32_t> doubtful;
  for (std::uint32_t column = 0; column < names.size(); ++column) {
    if (role_of(names[column]) == Role::kUnknown) free.push_back(column);
    if (free.size() < 2 && is_among(loose_name(names[column]),
                                    {"id", "key", "name", "index", "idx", "row", "no", "linkid"})) {
      doubtful.push_back(column);
    }
  }
  if (free.size() >= 2 && doubtful.empty()) return {free[0], free[1]};
  if (free.size() == 1 && free[0] == 0 && doubtful.empty()) return {0, 1};
  if (free.size() == 1 && doubtful.size() == 1) return std::minmax(free[0], doubtful[0]);
  throw InvalidRow(
      R"(it is not clear which columns hold the ids: name them "source" and "target")");
}

std::optional<double> number_in(const EdgeFields& row, std::size_t column) {
  if (column >= row.size()) return std::nullopt;
  return to_number<double>(row[column],
                           row[column].find(',') != std::string_view::npos ? ',' : '.');
}

std::uint32_t weight_column(const EdgeFields& names, const EdgeFields& first_row, Ends ends,
                            bool needs_weights) {
  const std::uint32_t named =
      column_named(names, {"weight", "weights", "cost", "length", "distance", "value", "w"});
  if (named != kAbsent && named != ends.first && named != ends.second) return named;
  std::vector<std::uint32_t> candidates;
  bool has_doubtful_time = false;  // the column may be a duration, and so a weight
  for (std::uint32_t column = 0; column < names.size(); ++column) {
    if (column == ends.first || column == ends.second) continue;
    const Role role = role_of(names[column]);
    has_doubtful_time |= loose_name(names[column]) == "time";
    // A date or a Unix time has at least eight digits, which a duration seldom has.
    const bool is_duration =
        role == Role::kTimeOrDuration && number_in(first_row, column).value_or(1e7) < 1e7;
    if (role == Role::kQuantity || is_duration ||
        (role == Role::kUnknown && column > std::max(ends.first, ends.second))) {
      candidates.push_back(column);
    }
  }
  if (needs_weights && (candidates.size() > 1 || (has_doubtful_time && !candidates.empty()))) {
    throw InvalidRow(R"(it is not clear which column holds the weights: name it "weight")");
  }
  if (candidates.size() != 1) return kAbsent;
  const bool is_number =
      number_in(first_row, candidates[0]) ||
      (candidates[0] < first_row.size() && first_row[candidates[0]].starts_with('{'));
  const bool is_quantity = role_of(names[candidates[0]]) == Role::kQuantity;
  return needs_weights || is_number || is_quantity ? candidates[0] : kAbsent;
}

}  // namespace

bool names_both_ends(const EdgeFields& names) {
  const std::optional<Ends> ends = named_ends(names);
  if (!ends || std::ranges::any_of(names, starts_like_number)) return false;
  // Any other word before them is prose, as in "sorted by source target", and is no column.
  for (std::uint32_t column = 0; column < std::max(ends->first, ends->second); ++column) {
    const bool is_end = column == std::min(ends->first, ends->second);
    if (!is_end && role_of(names[column]) == Role::kUnknown) return false;
  }
  return true;
}

void bind_edge_columns(const EdgeFields& names, const EdgeFields& first_row, EdgeReading reading,
                       EdgeLayout& layout) {
  layout.columns = names.size();
  if (reading.is_vertex_list) {
    const std::uint32_t named = column_named(names, {"id", "vertex", "node"});
    layout.from = layout.to = named == kAbsent ? 0 : named;
    return;
  }
  const std::optional<Ends> named = named_ends(names);
  const Ends ends = named ? *named : unnamed_ends(names);
  std::tie(layout.from, layout.to) = ends;
  layout.weight = weight_column(names, first_row, ends, reading.needs_weights);
  layout.names_weights =
      layout.weight != kAbsent && role_of(names[layout.weight]) == Role::kQuantity;
}

}  // namespace hmr::detail
