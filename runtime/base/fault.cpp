#include "base/fault.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>

#include <hmr/runtime/support.hpp>

#include "base/status_line.hpp"

namespace hmr::detail {
namespace {

// Thrown by hmr::fail, or by a check in one of the DSL's types.
class Failure : public Error {
  using Error::Error;
};

// Wraps any exception that a lambda has thrown.
class LambdaError : public Error {
 public:
  LambdaError(const std::string& what, SourceLine line, bool is_failure)
      : Error(what), line(line), is_failure(is_failure) {}

  SourceLine line;
  bool is_failure;
};

class RaisedFault : public Error {
 public:
  explicit RaisedFault(const Fault& raised)
      : Error(raised.what, raised.where), fault(std::make_shared<const Fault>(raised)) {}

  std::shared_ptr<const Fault> fault;  // so that a copy cannot throw
};

void print(std::string_view severity, std::string_view message) {
  const std::string line =
      fmt::format("{}: {}: {}\n", program_invocation_short_name, severity, message);
  clear_status_line();
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

void Fault::raise() const { throw RaisedFault(*this); }

void throw_failure(const char* why, std::size_t size) { throw Failure({why, size}); }

void rethrow_from(SourceLine lambda) {
  try {
    throw;
  } catch (const LambdaError&) {
    throw;
  } catch (const Failure& failure) {
    throw LambdaError(failure.what(), lambda, true);
  } catch (...) {
    throw LambdaError(current_fault().what, lambda, false);
  }
}

Fault current_fault(const std::string& place, SourceLine operation) {
  try {
    throw;
  } catch (const LambdaError& error) {
    const std::string lambda = "in the lambda at " + to_string(error.line);
    if (!error.is_failure) {
      return {error.what(), place.empty() ? lambda : fmt::format("{}, on {}", lambda, place),
              Fault::kNoRank, true};
    }
    return {fmt::format("{}{}{} ({})", place, place.empty() ? "" : ": ", error.what(), lambda),
            {},
            Fault::kNoRank,
            true};
  } catch (const Failure& failure) {
    return {failure.what(),
            operation.line == 0 ? "" : "in the operator at " + to_string(operation)};
  } catch (const RaisedFault& raised) {
    return *raised.fault;
  } catch (const Error& error) {
    return {error.what(), error.where()};
  } catch (const std::bad_alloc&) {
    return {"out of memory", {}};
  } catch (const std::exception& error) {
    return {error.what(), {}};
  } catch (...) {
    return {"an exception that is not a std::exception", {}};
  }
}

void throw_system_error(std::string_view doing, std::string_view path) {
  const int code = errno;
  throw Error(fmt::format("{} {}: {}", doing, path, std::generic_category().message(code)));
}

std::string to_string(SourceLine line) { return fmt::format("{}:{}", line.file, line.line); }

std::string name_lambdas(std::span<const SourceLine> lines) {
  std::string text = lines.size() == 1 ? "the lambda at " : "the lambdas at ";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    text += (i == 0 ? "" : i + 1 == lines.size() ? " and " : ", ") + to_string(lines[i]);
  }
  return text;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kShown = 60;
  std::string shown = "'";
  for (const char c : text.substr(0, kShown)) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown + (text.size() > kShown ? "...'" : "'");
}

std::string describe(const Error& error) {
  std::string text =
      *error.where() == '\0' ? error.what() : fmt::format("{} ({})", error.what(), error.where());
  const auto* raised = dynamic_cast<const RaisedFault*>(&error);
  if (raised == nullptr) return text;
  if (raised->fault->rank != Fault::kNoRank) {
    text += fmt::format("; on rank {}", raised->fault->rank);
  }
  if (!raised->fault->action.empty()) text += "; during " + raised->fault->action;
  return text;
}

void print_error(std::string_view message) { print("error", message); }
void print_warning(std::string_view message) { print("warning", message); }
void print_note(std::string_view message) { print("note", message); }
void print_progress(std::string_view message) { print("progress", message); }

}  // namespace hmr::detail
