#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <iostream>

#include <hmr/runtime/command_line.hpp>

#include "base/fault.hpp"
#include "exec/process.hpp"

namespace hmr {
namespace {

// CLI11 would read the path "[a,b]" as a list of two. A leading NUL, which no argument can hold,
// prevents that.
std::string escaped(const std::string& argument) {
  return argument.starts_with('[') ? '\0' + argument : argument;
}

std::string unescaped(const std::string& argument) {
  return argument.substr(argument.starts_with('\0') ? 1 : 0);
}

// CLI11 would read 010 as eight, and an empty argument as zero.
template <class Number>
Number read_number(const std::string& name, const std::string& text) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error == std::errc{} && end == last) return value;
  throw Error(name + ": " + detail::in_quotes(text) +
              (error == std::errc::result_out_of_range ? " is out of range"
               : std::is_unsigned_v<Number>            ? " is not a whole number of 0 or more"
               : std::is_integral_v<Number>            ? " is not a whole number"
                                                       : " is not a number"));
}

template <class Number, class Variable>
CLI::Option* add_number(CLI::App& app, const std::string& name, Variable& variable,
                        const std::string& help) {
  const auto store = [&variable, name](const std::string& text) {
    variable = read_number<Number>(name, unescaped(text));
  };
  return app.add_option_function<std::string>(name, store, help)
      ->type_name(std::is_integral_v<Number> ? "INTEGER" : "NUMBER");
}

template <class T>
CLI::Option* add(CLI::App& app, const std::string& name, T& value, const std::string& help) {
  if constexpr (std::is_arithmetic_v<T>) {
    return add_number<T>(app, name, value, help);
  } else if constexpr (requires { value.has_value(); }) {
    return add_number<typename T::value_type>(app, name, value, help);
  } else {
    return app.add_option(name, value, help)->transform(unescaped);
  }
}

}  // namespace

struct CommandLine::Parser {
  CLI::App app;
};

CommandLine::CommandLine(const std::string& description)
    : parser_(new Parser{CLI::App(description, program_invocation_short_name)}) {}

CommandLine::~CommandLine() = default;

template <class T>
CommandLine& CommandLine::required(const std::string& name, T& value, const std::string& help) {
  add(parser_->app, name, value, help)->required();
  return *this;
}

template <class T>
CommandLine& CommandLine::option(const std::string& name, T& value, const std::string& help) {
  add(parser_->app, name, value, help);
  return *this;
}

CommandLine& CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  parser_->app.add_flag(name, value, help);
  return *this;
}

void CommandLine::parse(int argc, const char* const* argv) {
  std::vector<std::string> last_first;
  for (int i = argc - 1; i > 0; --i) last_first.push_back(escaped(argv[i]));
  try {
    parser_->app.parse(last_first);
  } catch (const CLI::CallForHelp&) {
    if (detail::prints_for_the_job()) std::cout << parser_->app.help();
    std::exit(EXIT_SUCCESS);
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + " (see --help)");
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HMR_INSTANTIATE(member, T) \
  template CommandLine& CommandLine::member(const std::string&, T&, const std::string&)
HMR_INSTANTIATE(required, std::string);
HMR_INSTANTIATE(required, std::vector<std::string>);
HMR_INSTANTIATE(required, int);
HMR_INSTANTIATE(required, std::int64_t);
HMR_INSTANTIATE(required, std::uint64_t);
HMR_INSTANTIATE(required, double);
HMR_INSTANTIATE(option, std::string);
HMR_INSTANTIATE(option, std::vector<std::string>);
HMR_INSTANTIATE(option, int);
HMR_INSTANTIATE(option, std::int64_t);
HMR_INSTANTIATE(option, std::uint64_t);
HMR_INSTANTIATE(option, double);
HMR_INSTANTIATE(option, std::optional<int>);
HMR_INSTANTIATE(option, std::optional<std::int64_t>);
HMR_INSTANTIATE(option, std::optional<std::uint64_t>);
HMR_INSTANTIATE(option, std::optional<double>);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace hmr
