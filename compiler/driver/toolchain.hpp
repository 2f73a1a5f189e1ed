// The command lines of the tools that hmrc calls.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "driver/header_cache.hpp"
#include "driver/host_compiler.hpp"
#include "driver/options.hpp"

namespace hmrc {

class Toolchain {
 public:
  // `prefix` holds bin/hmrc, include/ and lib/.
  Toolchain(const Options& options, std::filesystem::path prefix);

  // Throws if a file that hmrc needs is missing, or nvcc lacks an architecture. Warns of a flag
  // that kernels cannot follow.
  void check() const;
  // Whether there are nvcc, and the runtime's part that launches kernels.
  [[nodiscard]] bool has_cuda() const;
  [[nodiscard]] const std::string& what_cuda_needs() const { return why_no_cuda_; }
  [[nodiscard]] const std::filesystem::path& nvcc() const { return nvcc_; }
  [[nodiscard]] const HostCompiler& host_compiler() const { return host_; }
  // Throws unless all that --gpu asks for is there.
  void require_cuda() const;

  // `target` is what a dependency file is to name. These two may precompile <hmr/hmr.hpp> first.
  [[nodiscard]] Arguments analysis(const std::string& source, const std::string& target) const;
  [[nodiscard]] Arguments host(const std::string& source, const std::string& generated,
                               const std::string& object) const;
  // Clang's parse of the host file, which unlike the analysis knows the fields of the user's
  // structs.
  [[nodiscard]] Arguments host_parse(const std::string& source, const std::string& generated) const;
  [[nodiscard]] Arguments device(const std::string& generated, const std::string& object) const;
  // For a file that includes the user's own kernels. `rule` is where nvcc lists what that includes.
  [[nodiscard]] Arguments hand_written(const std::string& generated, const std::string& object,
                                       const std::string& rule) const;
  [[nodiscard]] Arguments combine(const Arguments& objects, const std::string& object) const;
  [[nodiscard]] Arguments link(const Arguments& inputs, const std::string& output) const;

  // Prints the macros that are defined at the end of the source.
  [[nodiscard]] Arguments list_macros(const std::string& source) const;
  [[nodiscard]] Arguments c(const std::string& source, const std::string& object,
                            const std::string& target) const;
  // The user's whole command, for the host compiler.
  [[nodiscard]] Arguments host_alone() const;

 private:
  [[nodiscard]] Arguments clang_flags() const;
  [[nodiscard]] Arguments host_flags() const;
  [[nodiscard]] Arguments host_precompiled_header(const std::string& source) const;
  [[nodiscard]] Arguments own_headers() const;
  [[nodiscard]] Arguments mpi_headers() const;
  [[nodiscard]] Arguments dependencies(const std::string& target) const;
  [[nodiscard]] Arguments c_flags() const;
  [[nodiscard]] Arguments side_files(const std::string& target) const;
  [[nodiscard]] Arguments cuda_libraries() const;

  const Options& options_;
  std::filesystem::path prefix_;
  HostCompiler host_;
  HeaderCache header_cache_;
  std::filesystem::path nvcc_;
  std::string why_no_cuda_;  // empty if kernels can be made
};

}  // namespace hmrc
