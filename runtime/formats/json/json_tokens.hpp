// What the readers of JSON share on top of simdjson: the text of a value, and a cache of keys.
#pragma once

#include <simdjson.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <hmr/abi/kernel.hpp>

#include "formats/parse_values.hpp"

namespace hmr::detail {

namespace json = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= kTextPadding);

// The first character of a value, which tells its kind.
inline char first_of(json::value& value) { return value.raw_json_token().front(); }

// Returns a string's content, a null `data` for null, and for any other value the JSON as it is
// written. The content of a string with escapes lasts only until the parser's next document.
inline std::string_view text_of(json::value& value) {
  std::string_view token = value.raw_json_token();
  if (token.front() == '{') return trim_blanks(value.get_object().value().raw_json().value());
  if (token.front() == '[') return trim_blanks(value.get_array().value().raw_json().value());
  while (static_cast<unsigned char>(token.back()) <= ' ' && token.size() > 1)
    token.remove_suffix(1);
  if (token.front() == '"') {
    const bool is_plain =
        token.size() > 1 && token.back() == '"' && token.find('\\') == std::string_view::npos;
    return is_plain ? token.substr(1, token.size() - 2) : value.get_string().value();
  }
  if (is_digit(token.front()) || token.front() == '-') return token;
  if (token == "null") return {};
  // Python writes NaN and Infinity without quotes.
  if (token == "true" || token == "false" || token == "NaN" || token == "Infinity") return token;
  throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
}

// Remembers what each key of one kind of object stands for. Objects mostly have their keys in the
// same order, so it first tries the key that came next the last time.
template <class Target>
class KeyCache {
 public:
  struct Entry {
    Target target{};
    std::string_view key{};
    Entry* next = nullptr;
  };

  // What comes before an object's first key.
  Entry* start() { return &start_; }

  // `make(key)` gives the Target of a new key.
  template <class Make>
  Entry* find(Entry* previous, json::field& member, const Make& make) {
    if (previous->next != nullptr && member.key().unsafe_is_equal(previous->next->key))
      return previous->next;
    const std::string_view key = member.unescaped_key().value();
    auto known = entries_.find(key);
    if (known == entries_.end()) {
      known = entries_.emplace(key, Entry{make(key)}).first;
      known->second.key = known->first;
    }
    // The comparison above reads that many bytes of the file, as they are written.
    const bool is_comparable =
        key.size() < kTextPadding && key.find_first_of("\"\\") == std::string_view::npos;
    previous->next = is_comparable ? &known->second : nullptr;
    return &known->second;
  }

 private:
  Entry start_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace hmr::detail
