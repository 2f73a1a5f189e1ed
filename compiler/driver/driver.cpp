#include "driver/driver.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <set>
#include <system_error>

#include "analysis/analyze.hpp"
#include "driver/process.hpp"
#include "driver/toolchain.hpp"
#include "emit/cuda_file.hpp"
#include "emit/host_file.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path) {
  throw DriverError("cannot write " + path.string() + ": " +
                    std::generic_category().message(errno));
}

void write_file(const fs::path& path, const std::string& text) {
  std::ofstream out(path, std::ios::binary);
  if (!(out << text).flush()) cannot_write(path);
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "hmrc-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) cannot_write(name);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  // Numbered, since nvcc passes its file names through a shell.
  std::string new_stem() { return path_ / std::to_string(++count_); }

 private:
  fs::path path_;
  int count_ = 0;
};

class Driver {
 public:
  Driver(const Options& options, const fs::path& prefix)
      : options_(options), tools_(options, prefix) {
    if (options.requires_kernels() && options.emit_dir.empty()) tools_.require_cuda();
  }

  bool emit_all() {
    fs::create_directories(options_.emit_dir);
    std::set<fs::path> stems;
    for (const std::string& source : options_.sources()) {
      const fs::path stem = options_.emit_dir / fs::path(source).stem();
      if (!stems.insert(stem).second) {
        throw DriverError("two sources would both be written to " + stem.string() + ".host.cpp");
      }
      if (!generate(source, stem, stem.string() + ".host.cpp")) return false;
    }
    return true;
  }

  bool build_all() {
    const std::string program = options_.output.empty() ? "a.out" : options_.output;
    Arguments inputs;
    for (const auto& [text, is_source] : options_.link) {
      inputs.push_back(is_source ? object_for(text) : text);
      if (is_source &&
          !compile(text, inputs.back(), options_.compile_only ? inputs.back() : program)) {
        return false;
      }
    }
    return options_.compile_only || run(tools_.link(inputs, program), options_.verbose);
  }

 private:
  struct Generated {
    std::string host;
    std::string cuda;  // empty if there are no kernels
  };

  std::string object_for(const std::string& source) {
    if (!options_.compile_only) return scratch_.new_stem() + ".o";
    if (!options_.output.empty()) return options_.output;
    return fs::path(source).filename().replace_extension(".o");
  }

  [[nodiscard]] Kernels kernels() const {
    if (options_.requires_kernels()) return Kernels::kRequired;
    return tools_.has_cuda() ? Kernels::kWherePossible : Kernels::kNone;
  }

  [[nodiscard]] std::optional<Generated> generate(const std::string& source,
                                                  const std::string& stem,
                                                  const std::string& target) const {
    const std::optional<Program> program = analyze(tools_.analysis(source, target), kernels());
    if (!program) return std::nullopt;
    Generated files{stem + ".host.cpp", program->slice.stages.empty() ? "" : stem + ".device.cu"};
    write_file(files.host, host_file(*program));
    if (!files.cuda.empty()) write_file(files.cuda, cuda_file(*program));
    return files;
  }

  bool compile(const std::string& source, const std::string& object, const std::string& target) {
    const std::string stem = scratch_.new_stem();
    const std::optional<Generated> files = generate(source, stem, target);
    if (!files) return false;
    if (files->cuda.empty()) return run(tools_.host(source, files->host, object), options_.verbose);

    Arguments objects{stem + ".host.o", stem + ".device.o"};
    const std::string log = stem + ".log";
    auto device = std::async(std::launch::async, run, tools_.device(files->cuda, objects[1]),
                             options_.verbose, log);
    if (!run(tools_.host(source, files->host, objects[0]), options_.verbose)) return false;
    if (!device.get()) {
      if (!go_on_without_kernels(source, log)) return false;
      objects.pop_back();
    }
    return run(tools_.combine(objects, object), options_.verbose);
  }

  [[nodiscard]] bool go_on_without_kernels(const std::string& source,
                                           const std::string& log) const {
    const bool required = options_.requires_kernels();
    if (required || options_.verbose) std::cerr << std::ifstream(log).rdbuf();
    std::cerr << "hmrc: " << (required ? "error" : "warning") << ": nvcc rejected the kernels of "
              << source << (required ? "\n" : ", so it will run on CPUs only (-v shows why)\n");
    return !required;
  }

  const Options& options_;
  Toolchain tools_;
  ScratchFolder scratch_;
};

}  // namespace

bool drive(const Options& options, const fs::path& prefix) {
  Driver driver(options, prefix);
  return options.emit_dir.empty() ? driver.build_all() : driver.emit_all();
}

}  // namespace hmrc
