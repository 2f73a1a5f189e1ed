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

// An exception as a value that can be sent to other ranks.
struct Fault {
  static constexpr int kNoRank = -1;

  std::string what;
  std::string where;
  // These are used only when the message is printed.
  int rank = kNoRank;  // set if the job has several ranks
  bool names_lambda = false;
  bool is_from_task = false;
  std::string action{};

  auto fields() { return std::tie(what, where, rank, names_lambda, is_from_task, action); }
  [[noreturn]] void raise() const;
};

// Describes the exception that is being handled. `place` is the current record's location in its
// file, if known. `operation` is named if one of HMR's own checks failed outside any lambda.
Fault current_fault(const std::string& place = {}, SourceLine operation = {});

// Throws an hmr::Error with the text "<doing> <path>: <strerror(errno)>".
[[noreturn]] void throw_system_error(std::string_view doing, std::string_view path);

std::string to_string(SourceLine line);
// Returns "the lambda at a.cpp:3", or "the lambdas at a.cpp:3 and a.cpp:5".
std::string name_lambdas(std::span<const SourceLine> lines);
// Quotes input for a message. It is cut short, and control characters are escaped.
std::string in_quotes(std::string_view text);

// Returns what() and where(), with the rank and the action if those are known.
std::string describe(const Error& error);

// Prints "<program>: error: <message>" on standard error.
void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_note(std::string_view message);
void print_progress(std::string_view message);

}  // namespace hmr::detail
