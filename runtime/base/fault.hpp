// How failures are described, sent between ranks and shown.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/error.hpp>

namespace hmr::detail {

// An exception as a value that can travel.
struct Fault {
  static constexpr int kNoRank = -1;

  std::string what;
  std::string where;
  // These are only for a message that is printed.
  int rank = kNoRank;  // the one of several that it has struck
  bool names_lambda = false;
  bool is_from_task = false;
  std::string action{};

  auto fields() { return std::tie(what, where, rank, names_lambda, is_from_task, action); }
  [[noreturn]] void raise() const;
};

// Call in a handler. `place` is where the record at hand lies in its file, if that is known.
// `operation` is named if one of HMR's own checks has failed outside any lambda.
Fault current_fault(const std::string& place = {}, SourceLine operation = {});

// "<doing> <path>: <what errno says>"
[[noreturn]] void throw_system_error(std::string_view doing, std::string_view path);

std::string to_string(SourceLine line);
// As in "the lambda at a.cpp:3", or "the lambdas at a.cpp:3 and a.cpp:5".
std::string name_lambdas(std::span<const SourceLine> lines);
// Input shown in a message: in quotes, cut short, and with control characters escaped.
std::string in_quotes(std::string_view text);

// what() and where() together, with the rank and the action if those are known.
std::string describe(const Error& error);

// "<program>: error: <message>" on standard error.
void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_note(std::string_view message);
void print_progress(std::string_view message);

}  // namespace hmr::detail
