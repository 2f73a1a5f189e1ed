#include "driver/options.hpp"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <deque>
#include <filesystem>
#include <sstream>

#include "driver/clang_flags.hpp"

namespace hmrc {

const char* const kUsage = R"(Usage: hmrc [flags] FILE...
       hmrc [flags] -- [LAUNCHER...] CXX ARGUMENT...

Compiles C++ that uses HMR, or C that uses dislib.h, and links it with the runtime. The second form
stands in front of a build system's compiler, and leaves to it whatever does not compile a source
that includes HMR.

  -o FILE               the output (default: a.out, or NAME.o with -c)
  -c                    compile, but do not link
  --gpu=auto|cuda|none  make CUDA kernels where nvcc is found (default), always, or never
  --gpu=emulated        run the kernels on the CPU, on a device of the program's own: for tests
  --gpu-arch=LIST       the compute capabilities to compile for, as in 75,90; the kernels run from
                        the oldest up (default: from 75 up)
  -Xptxas=FLAGS         pass flags to CUDA's assembler, such as -warn-spills
  --cpu-variant=baseline|avx2|avx512
                        the widest instruction set to compile the stages for (default: avx512)
  --vectorize=auto|always|never
                        run several records through a lambda's loops at once: where that is
                        faster (default), wherever it can be done, or nowhere
  --remarks             say which lambdas are vectorized and which reducers are recognized,
                        and why the others are not
  --full-errors         print all of Clang's errors and notes, with their template backtraces
  --precompile=auto|always|never
                        cache a precompiled <hmr/hmr.hpp>: for flags that are used repeatedly
                        (default), at once, or never
  --emit-dir DIR        only write the generated sources into DIR
  --host-compiler=CXX   the compiler for the host code (default: the one that built HMR)
  --nvcc=PATH           default: the one on the PATH, or in $CUDA_HOME/bin
  --keep                leave the generated sources and their objects in OUTPUT.hmrc
  -v                    print each command that is run
  --struct NAME FILE    print a struct NAME that reads this CSV, JSON or Parquet file
  --doctor              say which compiler, MPI, CUDA and devices there are, and what is missing
  --help, --version

As in g++: -I -D -U -isystem -iquote -idirafter -include --sysroot -x -std= -O (default: -O2) -g
-f... -m... -W... -w -E -M... -l -L -Wl,... -shared -pthread, @FILE, object files and libraries.
)";

namespace {

namespace fs = std::filesystem;

Gpu parse_gpu(const std::string& mode) {
  if (mode == "auto") return Gpu::kAuto;
  if (mode == "cuda") return Gpu::kCuda;
  if (mode == "none") return Gpu::kNone;
  if (mode == "emulated") return Gpu::kEmulated;
  throw DriverError("--gpu=" + mode + " is not valid: give auto, cuda, emulated or none");
}

hmr::CpuVariant parse_cpu_variant(const std::string& name) {
  if (name == "baseline") return hmr::CpuVariant::kBaseline;
  if (name == "avx2") return hmr::CpuVariant::kAvx2;
  if (name == "avx512") return hmr::CpuVariant::kAvx512;
  throw DriverError("--cpu-variant=" + name + " is not valid: give baseline, avx2 or avx512");
}

Vectorizing::Mode parse_vectorizing(const std::string& mode) {
  if (mode == "auto") return Vectorizing::Mode::kAuto;
  if (mode == "always") return Vectorizing::Mode::kAlways;
  if (mode == "never") return Vectorizing::Mode::kNever;
  throw DriverError("--vectorize=" + mode + " is not valid: give auto, always or never");
}

Precompiling parse_precompiling(const std::string& mode) {
  if (mode == "auto") return Precompiling::kAuto;
  if (mode == "always") return Precompiling::kAlways;
  if (mode == "never") return Precompiling::kNever;
  throw DriverError("--precompile=" + mode + " is not valid: give auto, always or never");
}

Arguments with_response_files_read(const Arguments& arguments) {
  llvm::SmallVector<const char*> words;
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext reader(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = reader.expandResponseFiles(words)) {
    throw DriverError(llvm::toString(std::move(error)));
  }
  return {words.begin(), words.end()};
}

class Parser {
 public:
  Options parse(const Arguments& arguments) {
    const auto dashes = std::ranges::find(arguments, "--");
    read({arguments.begin(), dashes});
    if (dashes != arguments.end()) read(unwrap({dashes + 1, arguments.end()}));
    return options_;
  }

 private:
  // Finds the compiler in the command, and returns its arguments.
  Arguments unwrap(Arguments command) {
    std::erase(command, "");  // what is left of a launcher that the configuration does not use
    if (command.empty()) throw DriverError("-- needs a compiler's command after it");
    if (options_.host_compiler.empty()) options_.host_compiler = command.front();
    const auto compiler = std::ranges::find(command, options_.host_compiler);
    if (compiler == command.end()) {
      throw DriverError("the command after -- does not call " + options_.host_compiler);
    }
    options_.wrapped = command;
    options_.launcher = {command.begin(), compiler};
    return {compiler + 1, command.end()};
  }

  [[nodiscard]] bool is_wrapping() const { return !options_.wrapped.empty(); }

  void read(const Arguments& arguments) {
    for (const std::string& word : with_response_files_read(arguments)) rest_.push_back(word);
    while (!rest_.empty()) {
      taken_.clear();
      current_ = take();
      if ((!is_wrapping() && own_flag()) || unpack()) continue;
      if (!current_.starts_with('-')) {
        add_file();
      } else if (!mode_flag() && !flag_with_value() && !plain_flag()) {
        if (respell()) continue;
        options_.code += taken_;
      }
      options_.compiler_flags += taken_;
    }
  }

  // For a flag that no rule here has matched. If it has a more usual spelling, that is put in its
  // place. Otherwise it is taken with its values, for the host compiler.
  bool respell() {
    const auto known = look_up_flag(taken_ + Arguments(rest_.begin(), rest_.end()));
    if (!known) {
      if (is_wrapping()) return false;  // the build system knows its compiler
      throw DriverError("unknown flag " + current_ + " (see --help)");
    }
    while (taken_.size() < known->words) take();
    if (known->canonical.front() == current_) return false;
    rest_.insert(rest_.begin(), known->canonical.begin(), known->canonical.end());
    return true;
  }

  std::string take() {
    if (rest_.empty()) throw DriverError(current_ + " needs a value");
    taken_.push_back(rest_.front());
    rest_.pop_front();
    return taken_.back();
  }

  // "-Ivalue" or "-I value"; "--flag=value" or "--flag value".
  std::optional<std::string> value_of(std::string_view flag) {
    if (current_ == flag) return take();
    const std::string prefix = std::string(flag) + (flag.starts_with("--") ? "=" : "");
    if (!current_.starts_with(prefix)) return std::nullopt;
    return current_.substr(prefix.size());
  }

  bool own_flag() {
    if (const auto mode = value_of("--gpu")) {
      options_.gpu = parse_gpu(*mode);
    } else if (const auto list = value_of("--gpu-arch")) {
      options_.architectures = parse_architectures(*list);
    } else if (const auto name = value_of("--cpu-variant")) {
      options_.widest_variant = parse_cpu_variant(*name);
    } else if (const auto when = value_of("--vectorize")) {
      options_.vectorizing.mode = parse_vectorizing(*when);
    } else if (current_ == "--remarks") {
      options_.vectorizing.remarks = true;
    } else if (current_ == "--full-errors") {
      options_.full_errors = true;
    } else if (const auto policy = value_of("--precompile")) {
      options_.precompiling = parse_precompiling(*policy);
    } else if (const auto folder = value_of("--emit-dir")) {
      options_.emit_dir = *folder;
    } else if (const auto compiler = value_of("--host-compiler")) {
      options_.host_compiler = *compiler;
    } else if (const auto nvcc = value_of("--nvcc")) {
      options_.nvcc = *nvcc;
    } else if (current_.starts_with("-Xptxas=")) {
      options_.device.push_back(current_);
    } else if (current_ == "--keep") {
      options_.keeps_files = true;
    } else if (const auto name = value_of("--struct")) {
      options_.struct_arguments = {*name};
      options_.struct_arguments.insert(options_.struct_arguments.end(), rest_.begin(), rest_.end());
      rest_.clear();
    } else if (current_ == "--doctor") {
      options_.wants_doctor = true;
    } else if (current_ == "--version") {
      options_.wants_version = true;
    } else if (is_any(current_, {"--help", "-h"})) {
      options_.wants_help = true;
    } else {
      return false;
    }
    return true;
  }

  // Flags that are handed on to a part of the compiler count as if they had been given plainly.
  bool unpack() {
    if (current_ == "-Xpreprocessor") return true;
    if (current_ == "-Xclang" && rest_.size() >= 3 && rest_[1] == "-Xclang" &&
        is_any(rest_[0], {"-include", "-include-pch"})) {
      rest_.erase(rest_.begin() + 1);
      return true;
    }
    if (!current_.starts_with("-Wp,")) return false;
    Arguments words;
    std::istringstream list(current_.substr(4));
    for (std::string word; std::getline(list, word, ',');) {
      words.push_back(word);
      if (is_any(word, {"-MD", "-MMD"})) words.emplace_back("-MF");  // here they name the file
    }
    rest_.insert(rest_.begin(), words.begin(), words.end());
    return true;
  }

  bool mode_flag() {
    if (current_ == "-c") {
      options_.compile_only = true;
    } else if (current_ == "-fsyntax-only") {
      options_.syntax_only = true;
    } else if (current_ == "-v") {
      options_.verbose = true;
    } else if (is_any(current_,
                      {"-E", "-M", "-MM", "-dumpversion", "-dumpfullversion", "-dumpmachine"}) ||
               current_.starts_with("-print-")) {
      options_.makes_no_object = true;
    } else if (current_ == "-S") {
      if (!is_wrapping()) throw DriverError("-S is not supported: compile what --emit-dir writes");
      options_.makes_no_object = true;
    } else if (const auto language = value_of("-x")) {
      if (!is_wrapping() && !is_any(*language, {"c++", "c", "none"})) {
        throw DriverError("-x " + *language + " is not supported: give c++, c or none");
      }
      language_ = *language;
    } else if (const auto output = value_of("-o")) {
      options_.output = *output;
    } else {
      return is_any(current_, {"-P", "-C", "-dM", "-dD", "-MG"});  // these only shape -E and -M
    }
    return true;
  }

  bool flag_with_value() {
    Arguments pair;
    const auto is = [&](Names flags) {
      return std::ranges::any_of(flags, [&](std::string_view flag) {
        const auto value = value_of(flag);
        if (value) pair = {std::string(flag), *value};
        return value.has_value();
      });
    };
    if (is({"-I", "-D", "-U", "-isystem", "-iquote", "-idirafter"})) {
      options_.preprocessor += pair;
    } else if (is({"-include-pch"})) {
      // The header is read anew, since a lambda or a record in it must be rewritten.
    } else if (is({"-include", "-imacros"})) {
      options_.forced_includes.push_back(pair[1]);
    } else if (is({"-MF", "-MT", "-MQ"})) {
      options_.dependencies += pair;
    } else if (is({"--sysroot", "--gcc-toolchain", "--gcc-install-dir", "--target"})) {
      options_.platform.push_back(pair[0] + "=" + pair[1]);
    } else if (is({"-isysroot", "-B"})) {
      options_.platform.push_back(pair[0] + pair[1]);
    } else if (current_ == "-target") {
      options_.platform.push_back("--target=" + take());
    } else if (is({"--param", "-mllvm", "-Xclang", "-Xassembler"})) {
      options_.code += taken_;
    } else if (is({"-l", "-L", "-Xlinker", "-T", "-z"}) || (current_ == "-u" && is({"-u"}))) {
      for (const std::string& word : pair) options_.link.push_back({word});
    } else {
      return false;
    }
    return true;
  }

  bool plain_flag() {
    if (current_.starts_with("-std=")) {
      const bool is_for_c = !is_wrapping() && current_.find("++") == std::string::npos;
      (is_for_c ? options_.c_standard : options_.standard) = current_;
    } else if (starts_with_any(current_, {"-stdlib=", "-nostdinc", "-specs=", "--specs="})) {
      options_.platform.push_back(current_);
    } else if (starts_with_any(current_, {"-Wl,", "-shared", "-static", "-nostdlib", "-rtlib="}) ||
               is_any(current_, {"-rdynamic", "-pie", "-no-pie", "-s", "-nodefaultlibs"})) {
      options_.link.push_back({current_});
    } else if (starts_with_any(current_, {"-O", "-g", "-f", "-m", "-Wa,", "-Q", "-Rpass"}) ||
               is_any(current_, {"-pthread", "-pipe", "-pg", "--coverage", "-coverage"})) {
      options_.code.push_back(current_);
    } else if (starts_with_any(current_, {"-W", "-pedantic", "--pedantic"}) || current_ == "-w") {
      options_.warnings.push_back(current_);
    } else if (is_any(current_, {"-MD", "-MMD", "-MP"})) {
      options_.dependencies.push_back(current_);
    } else {
      return false;
    }
    return true;
  }

  void add_file() {
    if (current_.starts_with('@'))
      throw DriverError("cannot read flags from " + current_.substr(1));
    const std::string extension = fs::path(current_).extension();
    const bool is_cxx = is_any(extension, {".cpp", ".cc", ".cxx", ".C", ".c++", ".cp", ".CPP"}) ||
                        (is_wrapping() && extension == ".c");  // as g++ reads it
    const bool is_for_linker =
        is_any(extension, {".o", ".a", ".so", ".lo"}) || current_.find(".so.") != std::string::npos;
    if (language_ == "none" ? is_cxx : language_ == "c++") {
      options_.link.push_back({current_, LinkItem::Kind::kCxx});
    } else if (!is_wrapping() && (language_ == "none" ? extension == ".c" : language_ == "c")) {
      options_.link.push_back({current_, LinkItem::Kind::kC});
    } else if (is_for_linker) {
      options_.link.push_back({current_});
    } else if (is_wrapping()) {
      options_.code.push_back(current_);  // the value of a flag that hmrc does not know
    } else {
      throw DriverError(current_ +
                        " is neither C++ (.cpp, .cc, .cxx), C (.c), an object file nor a library");
    }
  }

  std::deque<std::string> rest_;
  std::string current_;
  Arguments taken_;  // the current flag and its value, as they were spelt
  std::string language_ = "none";
  Options options_;
};

}  // namespace

Arguments Options::sources() const {
  Arguments found;
  for (const LinkItem& item : link) {
    if (item.kind != LinkItem::Kind::kForLinker) found.push_back(item.text);
  }
  return found;
}

bool Options::has_c_source() const {
  return std::ranges::find(link, LinkItem::Kind::kC, &LinkItem::kind) != link.end();
}

std::string Options::target_of(const std::string& source) const {
  const fs::path name = fs::path(source).filename();
  if (!emit_dir.empty()) return (emit_dir / name.stem()).string() + ".host.cpp";
  if (!output.empty()) return output;
  return compile_only ? fs::path(name).replace_extension(".o") : "a.out";
}

std::optional<std::string> Options::dependency_file(const std::string& target) const {
  std::string file = fs::path(target).replace_extension(".d");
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

Options parse_options(const Arguments& arguments) { return Parser().parse(arguments); }

void check_files(const Options& options) {
  if (options.link.empty()) throw DriverError("no input files (see --help)");
  if (options.compile_only && !options.output.empty() && options.sources().size() > 1) {
    throw DriverError("-o with -c names one output, but there are several sources");
  }
  if (options.c_standard != Options().c_standard && !options.has_c_source()) {
    throw DriverError(options.c_standard + " is for C, and there is no C source");
  }
  if (!options.emit_dir.empty() && options.has_c_source()) {
    throw DriverError("--emit-dir is for C++: nothing is generated from C");
  }
  for (const std::string& source : options.sources()) {
    std::error_code error;
    if (!fs::is_regular_file(source, error)) {
      throw DriverError("cannot read " + source + ": " + (error ? error.message() : "not a file"));
    }
    if (fs::equivalent(source, options.output, error)) {
      throw DriverError("the output would overwrite the source " + source);
    }
  }
}

}  // namespace hmrc
