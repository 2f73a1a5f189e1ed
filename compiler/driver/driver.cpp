#include "driver/driver.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <set>

#include "analysis/analyze.hpp"
#include "driver/dependency_file.hpp"
#include "driver/forced_includes.hpp"
#include "driver/fused_sums.hpp"
#include "driver/process.hpp"
#include "driver/scratch_folder.hpp"
#include "driver/toolchain.hpp"
#include "emit/cuda_file.hpp"
#include "emit/hand_kernels.hpp"
#include "emit/host_file.hpp"

namespace hmrc {
namespace {

// Marks the constructors of std::pair as device code. <hmr/cuda/holders.cuh> says why.
constexpr std::string_view kPairsForTheDevice =
    "-Dexplicit(...)=__host__ __device__ explicit(__VA_ARGS__)";

namespace fs = std::filesystem;

class Driver {
 public:
  Driver(const Options& options, const fs::path& prefix)
      : options_(options), tools_(options, prefix), scratch_(options) {
    tools_.check();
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
    for (const auto& [text, kind] : options_.link) {
      inputs.push_back(kind == LinkItem::Kind::kForLinker ? text : object_for(text));
      const std::string& object = inputs.back();
      const std::string& target = options_.compile_only ? object : program;
      if (kind == LinkItem::Kind::kCxx && !compile(text, object, target)) return false;
      if (kind == LinkItem::Kind::kC && !run(tools_.c(text, object, target), options_.verbose)) {
        return false;
      }
    }
    return options_.compile_only || run(tools_.link(inputs, program), options_.verbose);
  }

 private:
  struct Generated {
    std::string host;
    std::string cuda;                               // empty if there are no kernels
    std::map<std::string, std::string> wrappers{};  // for each of the user's .cu files
    std::set<std::string> kernel_files{};           // those and the .ptx files
    bool has_eigen = false;
  };

  std::string object_for(const std::string& source) {
    return options_.compile_only ? options_.target_of(source) : scratch_.new_stem() + ".o";
  }

  [[nodiscard]] Kernels kernels() const {
    if (options_.requires_kernels()) return Kernels::kRequired;
    return tools_.has_cuda() ? Kernels::kWherePossible : Kernels::kNone;
  }

  [[nodiscard]] std::optional<Generated> generate(const std::string& source,
                                                  const std::string& stem,
                                                  const std::string& target) const {
    const std::string whole = with_forced_includes(options_, source, stem);
    const std::optional<Program> program = analyze(
        tools_.analysis(whole, target), {kernels(), options_.vectorizing, options_.full_errors},
        [](const Program& each) { return cuda_file(each).text; });
    if (!program) return std::nullopt;
    Generated files{stem + ".host.cpp", program->slice.stages.empty() ? "" : stem + ".device.cu"};
    const CudaFile cuda = cuda_file(*program);
    files.has_eigen = cuda.has_eigen;
    write_file(files.host, host_file(*program, cuda.key, options_.widest_variant));
    if (!files.cuda.empty()) write_file(files.cuda, cuda.text);
    for (const auto& [path, text] : hand_kernel_files(*program)) {
      const std::string wrapper =
          stem + ".hand" + std::to_string(files.wrappers.size() + 1) + ".cu";
      write_file(wrapper, options_.macro_directives() + text);
      files.wrappers[path] = wrapper;
    }
    for (const HandKernel& kernel : program->hand_kernels) files.kernel_files.insert(kernel.path);
    return files;
  }

  bool compile(const std::string& source, const std::string& object, const std::string& target) {
    const std::string stem = scratch_.new_stem();
    const std::optional<Generated> files = generate(source, stem, target);
    Arguments objects{stem + ".host.o"};
    if (!files || !compile_hand_kernels(*files, target, objects)) return false;
    if (files->cuda.empty() && files->wrappers.empty()) {
      return compile_host(source, files->host, object);
    }

    const std::string log = stem + ".log";
    const std::string kernels = stem + ".device.o";
    std::future<bool> device;
    if (!files->cuda.empty()) {
      Arguments command = tools_.device(files->cuda, kernels);
      if (files->has_eigen) command.emplace_back(kPairsForTheDevice);
      device = std::async(std::launch::async, run, command, options_.verbose, log);
    }
    if (!compile_host(source, files->host, objects[0])) return false;
    if (device.valid()) {
      if (device.get()) {
        objects.push_back(kernels);
      } else if (!go_on_without_kernels(source, log)) {
        return false;
      }
    }
    return run(tools_.combine(objects, object), options_.verbose);
  }

  // Some of HMR's static_asserts need the fields of a struct, so only the host compiler reaches
  // them. Its long backtrace is then replaced by Clang's short message.
  [[nodiscard]] bool compile_host(const std::string& source, const std::string& generated,
                                  const std::string& object) const {
    const std::string log = generated + ".log";
    const Arguments command = tools_.host(source, generated, object);
    bool succeeded = run(command, options_.verbose, log);
    if (succeeded && has_fused_sums(tools_.host_compiler(), object)) {
      const Arguments scalar{"-fno-tree-loop-vectorize", "-fno-tree-slp-vectorize"};
      succeeded = run(command + scalar, options_.verbose, log);
    }
    const std::string messages = read_file(log);
    const bool is_shortened = !succeeded && !options_.full_errors &&
                              messages.find("static assertion failed") != std::string::npos &&
                              report_errors(tools_.host_parse(source, generated));
    if (!is_shortened) std::cerr << messages;
    return succeeded;
  }

  // The user wrote these, so nvcc's messages are shown, and its refusal is always an error.
  bool compile_hand_kernels(const Generated& files, const std::string& target, Arguments& objects) {
    std::set<std::string> read = files.kernel_files;
    for (const auto& [path, wrapper] : files.wrappers) {
      objects.push_back(wrapper + ".o");
      if (!run(tools_.hand_written(wrapper, objects.back(), wrapper + ".d"), options_.verbose)) {
        std::cerr << "hmrc: error: nvcc rejected the kernels of " << path << "\n";
        return false;
      }
      read.merge(included_by_nvcc(wrapper + ".d"));
    }
    if (const auto rule = options_.dependency_file(target); rule && !read.empty()) {
      add_dependencies(*rule, read, std::ranges::count(options_.dependencies, "-MP") != 0);
    }
    return true;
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
