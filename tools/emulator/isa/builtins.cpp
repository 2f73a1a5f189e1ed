#include "isa/builtins.hpp"

#include <cstdio>
#include <cstring>

#include "machine/locate.hpp"

namespace hmr::emulator {
namespace {

// A call in progress, with checked access to the memory that its arguments point to.
struct BuiltinCall {
  const Instruction* in;
  Thread& thread;

  [[nodiscard]] const Signature& signature() const {
    return thread.block->launch().program->call_sites[in->immediate].signature;
  }

  [[nodiscard]] Word argument(std::size_t index) const {
    const Parameter& parameter = signature().parameters[index];
    Word value = 0;
    std::memcpy(&value, thread.place_of(parameter), std::min(parameter.bytes, sizeof value));
    return value;
  }

  [[nodiscard]] Word load(Address address, std::size_t bytes) const {
    Word value = 0;
    std::memcpy(&value, locate(in, thread, {Space::kGeneric, Access::kRead, address, bytes}),
                bytes);
    return value;
  }

  [[nodiscard]] std::string string_at(Address address, std::size_t limit = SIZE_MAX) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < limit) {
      const char c = from_word<char>(load(address++, 1));
      if (c == '\0') break;
      text += c;
    }
    return text;
  }
};

Next fail_assertion(const Instruction* in, Word* /*r*/, Thread& thread) {
  const BuiltinCall call{in, thread};
  fault(in, cudaErrorAssert,
        {call.string_at(call.argument(1)), ":", call.argument(2), ": assertion `",
         call.string_at(call.argument(0)), "` failed"});
}

template <class T>
std::string formatted(const std::string& specification, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

// printf's values lie one after the other, each promoted as in C and aligned to its size.
class Printer {
 public:
  explicit Printer(const BuiltinCall& call) : call_(call), next_(call.argument(1)) {}

  [[nodiscard]] int values_taken() const { return taken_; }

  std::string print(std::string_view format) {
    std::string text;
    while (!format.empty()) {
      const std::size_t last =
          format[0] == '%' ? format.find_first_not_of("-+ #0123456789.*hljzt", 1) : 0;
      if (last == std::string_view::npos) break;
      text += last == 0 ? std::string(1, format[0]) : convert(format.substr(0, last + 1));
      format.remove_prefix(last + 1);
    }
    return text;
  }

 private:
  Word take(std::size_t bytes) {
    ++taken_;
    next_ = round_up(next_, bytes) + bytes;
    return call_.load(next_ - bytes, bytes);
  }

  std::string convert(std::string_view written) {
    std::string specification;
    for (const char c : written) {
      specification += c == '*' ? std::to_string(from_word<int>(take(4))) : std::string(1, c);
    }
    const auto is_among = [&](std::string_view kinds) {
      return kinds.find(written.back()) != std::string_view::npos;
    };
    if (is_among("aAeEfFgG")) return formatted(specification, from_word<double>(take(8)));
    if (is_among("p")) return formatted(specification, std::bit_cast<void*>(take(8)));
    if (is_among("s")) {
      // With a precision, the text needs no NUL.
      const std::size_t dot = specification.find('.');
      const std::size_t limit =
          dot == std::string::npos ? SIZE_MAX : std::strtoul(&specification[dot + 1], nullptr, 10);
      return formatted(specification, call_.string_at(take(8), limit).c_str());
    }
    if (!is_among("cdiouxX")) return is_among("%") ? "%" : specification;
    if (written.find_first_of("ljzt") != std::string_view::npos) {
      return formatted(specification, take(8));
    }
    return formatted(specification, from_word<int>(take(4)));
  }

  const BuiltinCall& call_;
  Address next_;
  int taken_ = 0;
};

Next print_formatted(const Instruction* in, Word* /*r*/, Thread& thread) {
  const BuiltinCall call{in, thread};
  Printer printer(call);
  const std::string text = printer.print(call.string_at(call.argument(0)));
  std::fwrite(text.data(), 1, text.size(), stdout);
  const int result = printer.values_taken();
  std::memcpy(thread.place_of(call.signature().results[0]), &result, sizeof result);
  return in + 1;
}

}  // namespace

Handler builtin(std::string_view name, const Signature& signature) {
  const std::size_t arity = signature.parameters.size();
  const bool gives_int = signature.results.size() == 1 && signature.results[0].bytes == sizeof(int);
  if (name == "__assertfail" && arity == 5) return fail_assertion;
  if (name == "vprintf" && arity == 2 && gives_int) return print_formatted;
  return nullptr;
}

}  // namespace hmr::emulator
