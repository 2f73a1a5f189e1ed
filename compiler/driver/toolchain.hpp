// The command lines of the tools that hmrc calls.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "driver/options.hpp"

namespace hmrc {

class Toolchain {
 public:
  // `prefix` holds bin/hmrc, include/ and lib/.
  Toolchain(const Options& options, std::filesystem::path prefix);

  // Whether there are nvcc, and the runtime's part that launches kernels.
  [[nodiscard]] bool has_cuda() const;
  // Throws unless all that --gpu asks for is there.
  void require_cuda() const;

  // `target` is what a dependency file is to name.
  [[nodiscard]] Arguments analysis(const std::string& source, const std::string& target) const;
  [[nodiscard]] Arguments host(const std::string& source, const std::string& generated,
                               const std::string& object) const;
  [[nodiscard]] Arguments device(const std::string& generated, const std::string& object) const;
  // For a file that includes the user's own kernels. `rule` is where nvcc lists what that includes.
  [[nodiscard]] Arguments hand_written(const std::string& generated, const std::string& object,
                                       const std::string& rule) const;
  [[nodiscard]] Arguments combine(const Arguments& objects, const std::string& object) const;
  [[nodiscard]] Arguments link(const Arguments& inputs, const std::string& output) const;

 private:
  [[nodiscard]] Arguments includes() const;
  [[nodiscard]] Arguments cuda_libraries() const;

  const Options& options_;
  std::filesystem::path prefix_;
  std::string host_compiler_;
  std::filesystem::path nvcc_;
};

}  // namespace hmrc
