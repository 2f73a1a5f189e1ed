// A cache of precompiled copies of <hmr/hmr.hpp>, one for each compiler and set of flags.
//
// An entry records the size and the modification time of everything that it was made from, and is
// used only while all of those are unchanged. Any number of processes may share the cache. If it
// cannot be read or written, the headers are parsed as usual.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "driver/host_compiler.hpp"
#include "driver/options.hpp"

namespace hmrc {

// How one compiler precompiles the header.
struct HeaderRecipe {
  Arguments command;  // the compiler and its flags, without an input or an output
  // Precompiling costs as much time as this many uses save. So an entry is made only when it has
  // been asked for that often, and flags that are used once cost nothing extra.
  unsigned break_even;
  // Runs the command, to which an input and its outputs have been added.
  std::function<bool(const Arguments& command)> run;
};

class HeaderCache {
 public:
  // `prefix` holds hmrc's bin/ and include/.
  HeaderCache(const Options& options, const HostCompiler& host,
              const std::filesystem::path& prefix);

  // Whether `source` opens with standard headers and then <hmr/hmr.hpp>. Only then does it mean
  // the same with that header in front of it.
  [[nodiscard]] bool suits(const std::string& source) const;

  // A header that includes <hmr/hmr.hpp>, and has its precompiled form beside it as NAME.gch.
  [[nodiscard]] std::optional<std::string> find(const HeaderRecipe& recipe) const;

 private:
  [[nodiscard]] std::string key_of(const HeaderRecipe& recipe) const;
  [[nodiscard]] bool make(const HeaderRecipe& recipe, const std::filesystem::path& entry) const;
  [[nodiscard]] bool is_standard_header(const std::string& name) const;

  const Options& options_;
  const HostCompiler& host_;
  std::filesystem::path folder_;  // empty if there is no cache
  Arguments library_folders_;     // of the compilers, the system and HMR
  Arguments user_folders_;        // from -I and its like
};

// Where the cache is. Empty if the user has no folder for caches.
std::filesystem::path header_cache_folder(const std::filesystem::path& prefix);

}  // namespace hmrc
