#include "driver/options.hpp"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace hmrc {

const char* const kUsage = R"(Usage: hmrc [flags] FILE...

Compiles C++ that uses HMR, and links it with the runtime.

  -o FILE               the output (default: a.out, or NAME.o with -c)
  -c                    compile, but do not link
  --gpu=auto|cuda|none  make CUDA kernels where nvcc is found (default), always, or never
  --gpu=emulated        run the kernels on the CPU, on a device of the program's own: for tests
  -Xptxas=FLAGS         pass flags to CUDA's assembler, such as -warn-spills
  --emit-dir DIR        only write the generated sources into DIR
  --host-compiler=CXX   the compiler for the host code (default: the one that built HMR)
  -v                    print each command that is run
  --help, --version

As in g++: -I -D -U -isystem -iquote -std= -O (default: -O2) -g -f... -m... -W... -w
-MD -MMD -MF -MT -MP -l -L -Wl,... -shared -pthread, and object files and libraries.
)";

namespace {

using Names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool is_any(std::string_view text, Names names) {
  return std::ranges::find(names, text) != names.end();
}

Gpu parse_gpu(const std::string& mode) {
  if (mode == "auto") return Gpu::kAuto;
  if (mode == "cuda") return Gpu::kCuda;
  if (mode == "none") return Gpu::kNone;
  if (mode == "emulated") return Gpu::kEmulated;
  throw DriverError("--gpu=" + mode + " is not valid: give auto, cuda, emulated or none");
}

class Parser {
 public:
  explicit Parser(std::span<const std::string> arguments) : rest_(arguments) {}

  Options parse() {
    while (!rest_.empty()) {
      current_ = take();
      if (!current_.starts_with('-')) {
        add_file();
      } else if (!own_flag() && !flag_with_value() && !plain_flag()) {
        throw DriverError("unknown flag " + current_ + " (see --help)");
      }
    }
    return options_;
  }

 private:
  std::string take() {
    const std::string& first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  // "-Ivalue" or "-I value"; "--flag=value" or "--flag value".
  std::optional<std::string> value_of(std::string_view flag) {
    if (current_ == flag) {
      if (rest_.empty()) throw DriverError(current_ + " needs a value");
      return take();
    }
    const std::string prefix = std::string(flag) + (flag.starts_with("--") ? "=" : "");
    if (!current_.starts_with(prefix)) return std::nullopt;
    return current_.substr(prefix.size());
  }

  bool own_flag() {
    if (const auto mode = value_of("--gpu")) {
      options_.gpu = parse_gpu(*mode);
    } else if (const auto folder = value_of("--emit-dir")) {
      options_.emit_dir = *folder;
    } else if (const auto compiler = value_of("--host-compiler")) {
      options_.host_compiler = *compiler;
    } else if (const auto output = value_of("-o")) {
      options_.output = *output;
    } else if (current_.starts_with("-Xptxas=")) {
      options_.device.push_back(current_);
    } else if (current_ == "-c") {
      options_.compile_only = true;
    } else if (current_ == "-v") {
      options_.verbose = true;
    } else if (current_ == "--version") {
      options_.wants_version = true;
    } else if (is_any(current_, {"--help", "-h"})) {
      options_.wants_help = true;
    } else {
      return false;
    }
    return true;
  }

  bool flag_with_value() {
    const auto pass = [&](Names flags, const auto& add) {
      return std::ranges::any_of(flags, [&](std::string_view flag) {
        const auto value = value_of(flag);
        if (value) add({std::string(flag), *value});
        return value.has_value();
      });
    };
    const auto to = [](Arguments& list) {
      return [&list](const Arguments& pair) { list.insert(list.end(), pair.begin(), pair.end()); };
    };
    const auto to_linker = [&](const Arguments& pair) {
      for (const std::string& each : pair) options_.link.push_back({each, false});
    };
    return pass({"-I", "-D", "-U", "-isystem", "-iquote"}, to(options_.preprocessor)) ||
           pass({"-MF", "-MT", "-MQ"}, to(options_.dependencies)) ||
           pass({"-l", "-L", "-Xlinker"}, to_linker);
  }

  bool plain_flag() {
    if (current_.starts_with("-std=")) {
      if (!starts_with_any(current_.substr(5), {"c++2", "gnu++2"})) {
        throw DriverError(current_ + ": HMR needs C++20 or later");
      }
      options_.standard = current_;
    } else if (starts_with_any(current_,
                               {"-Wl,", "-shared", "-static", "-rdynamic", "-pie", "-no-pie"})) {
      options_.link.push_back({current_, false});
    } else if (starts_with_any(current_, {"-W", "-pedantic"}) || current_ == "-w") {
      options_.warnings.push_back(current_);
    } else if (is_any(current_, {"-MD", "-MMD", "-MP"})) {
      options_.dependencies.push_back(current_);
    } else if (starts_with_any(current_, {"-O", "-g", "-f", "-m"}) ||
               is_any(current_, {"-pthread", "-pipe", "-pg", "--coverage"})) {
      options_.code.push_back(current_);
    } else {
      return false;
    }
    return true;
  }

  void add_file() {
    const std::string extension = std::filesystem::path(current_).extension();
    const bool is_source = is_any(extension, {".cpp", ".cc", ".cxx", ".C", ".c++"});
    if (!is_source && !is_any(extension, {".o", ".a", ".so"}) &&
        current_.find(".so.") == std::string::npos) {
      throw DriverError(current_ +
                        " is neither C++ (.cpp, .cc, .cxx), an object file nor a library");
    }
    options_.link.push_back({current_, is_source});
  }

  std::span<const std::string> rest_;
  std::string current_;
  Options options_;
};

}  // namespace

Arguments Options::sources() const {
  Arguments found;
  for (const LinkItem& item : link) {
    if (item.is_source) found.push_back(item.text);
  }
  return found;
}

std::optional<std::string> Options::dependency_file(const std::string& target) const {
  std::string file = std::filesystem::path(target).replace_extension(".d");
  bool is_wanted = false;
  for (std::size_t i = 0; i < dependencies.size(); ++i) {
    is_wanted |= dependencies[i] == "-MD" || dependencies[i] == "-MMD";
    if (dependencies[i] == "-MF") file = dependencies[++i];
  }
  return is_wanted ? std::optional(file) : std::nullopt;
}

std::string Options::macro_directives() const {
  std::string text;
  for (std::size_t i = 0; i < preprocessor.size(); i += 2) {
    const std::string& macro = preprocessor[i + 1];
    const std::size_t equals = macro.find('=');
    const std::string value = equals == std::string::npos ? "1" : macro.substr(equals + 1);
    if (preprocessor[i] == "-D") text += "#define " + macro.substr(0, equals) + " " + value + "\n";
    if (preprocessor[i] == "-U") text += "#undef " + macro + "\n";
  }
  return text;
}

Options parse_options(std::span<const std::string> arguments) {
  Options options = Parser(arguments).parse();
  if (options.wants_help || options.wants_version) return options;
  if (options.link.empty()) throw DriverError("no input files (see --help)");
  if (options.compile_only && !options.output.empty() && options.sources().size() > 1) {
    throw DriverError("-o with -c names one output, but there are several sources");
  }
  for (const std::string& source : options.sources()) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(source, error)) {
      throw DriverError("cannot read " + source + ": " + (error ? error.message() : "not a file"));
    }
    if (std::filesystem::equivalent(source, options.output, error)) {
      throw DriverError("the output would overwrite the source " + source);
    }
  }
  return options;
}

}  // namespace hmrc
