// Turns text into UTF-8, by iconv.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <hmr/runtime/error.hpp>

#include "io/byte_stream.hpp"

namespace hmr::detail {

// iconv's name for the encoding of text that starts with `head`: that of its byte-order mark, or
// else `chosen`. It is empty for UTF-8, which needs no conversion.
std::string encoding_of(std::string_view head, const std::string& chosen);

// The stream throws this after it has returned all the text before an invalid character. The caller
// adds the location.
struct InvalidText : Error {
  using Error::Error;
};

// Throws if iconv does not know the encoding.
std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> input, const std::string& encoding);

}  // namespace hmr::detail
