#include "driver/header_cache.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "driver/build_config.hpp"
#include "driver/dependency_file.hpp"
#include "driver/scratch_folder.hpp"
#include "model/scope_exit.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

// The files of an entry.
constexpr const char* kHeader = "hmr.hpp";
constexpr const char* kPrecompiled = "hmr.hpp.gch";
constexpr const char* kManifest = "manifest";  // a line with a path, then one with its stamp
constexpr const char* kMisses = "misses";      // has a byte for each, and is also the lock

// An entry can have 120 MB, so one that has not been used for this long is removed.
constexpr std::chrono::days kKeptFor{7};

std::string stamp_of(const fs::path& file) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(file.string(), status)) return "absent";
  return fmt::format("{} {}", status.getSize(),
                     status.getLastModificationTime().time_since_epoch().count());
}

bool is_up_to_date(const fs::path& entry) {
  std::ifstream manifest(entry / kManifest);
  for (std::string file, stamp; std::getline(manifest, file) && std::getline(manifest, stamp);) {
    if (stamp_of(file) != stamp) return false;
    if (file == entry / kPrecompiled) return true;  // the last, so the manifest is complete
  }
  return false;
}

void remove_unused(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const auto age = fs::file_time_type::clock::now() - entry.last_write_time();
    if (age > kKeptFor) fs::remove_all(entry);
  }
}

// Drops the white space and comments at the start. A comment that a backslash continues is left.
void skip_comments(llvm::StringRef& text) {
  while (true) {
    text = text.ltrim();
    if (text.starts_with("/*")) {
      text = text.drop_front(2).split("*/").second;
    } else if (text.starts_with("//") && !text.split('\n').first.rtrim().ends_with("\\")) {
      text = text.split('\n').second;
    } else {
      return;
    }
  }
}

}  // namespace

fs::path header_cache_folder(const fs::path& prefix) {
  const fs::path name = "precompiled-headers";
  if (fs::is_directory(prefix / name)) return prefix / name;  // a build tree has its own
  if (const char* chosen = std::getenv("HMR_CACHE_DIR")) {
    return *chosen == 0 ? fs::path() : fs::absolute(chosen) / name;
  }
  llvm::SmallString<128> caches;
  if (!llvm::sys::path::cache_directory(caches)) return {};
  return fs::absolute(caches.str().str()) / "hmr" / name;
}

HeaderCache::HeaderCache(const Options& options, const HostCompiler& host, const fs::path& prefix)
    : options_(options), host_(host), library_folders_(host.system_folders) {
  if (options.precompiling != Precompiling::kNever) folder_ = header_cache_folder(prefix);
  library_folders_ += {prefix / "include", fs::path(kClangResourceDir) / "include"};
  for (std::size_t i = 0; i < options.preprocessor.size(); i += 2) {
    if (is_any(options.preprocessor[i], {"-D", "-U"})) continue;
    user_folders_.push_back(fs::absolute(options.preprocessor[i + 1]));
  }
  const char* cpath = std::getenv("CPATH");
  std::istringstream folders(cpath == nullptr || *cpath == 0 ? "" : std::string(cpath) + ":");
  for (std::string folder; std::getline(folders, folder, ':');) {
    user_folders_.push_back(fs::current_path() / folder);
  }
}

bool HeaderCache::suits(const std::string& source) const {
  if (folder_.empty() || !options_.forced_includes.empty()) return false;
  if (!fs::is_regular_file(source)) return false;  // a pipe can be read only once
  const std::string whole = read_file(source);
  llvm::StringRef text = whole;
  for (skip_comments(text); text.consume_front("#include <"); skip_comments(text)) {
    const auto [name, rest] = text.split('>');
    if (name == "hmr/hmr.hpp") return true;
    if (!is_standard_header(name.str())) return false;
    text = rest;
  }
  return false;
}

bool HeaderCache::is_standard_header(const std::string& name) const {
  const auto holds = [&](const fs::path& folder) { return fs::is_regular_file(folder / name); };
  const auto is_in_library = [&](const fs::path& folder) {
    return holds(folder) && fs::exists(folder / "vector");
  };
  return name.find_first_of("./\n") == std::string::npos &&
         std::ranges::none_of(user_folders_, holds) &&
         std::ranges::any_of(host_.system_folders, is_in_library);
}

std::string HeaderCache::key_of(const HeaderRecipe& recipe) const {
  Arguments parts = recipe.command + library_folders_ + user_folders_;
  for (const auto& [name, value] : host_.macros) parts += {name, value};
  // Debug information names the working folder.
  if (std::ranges::any_of(recipe.command, [](auto& flag) { return flag.starts_with("-g"); })) {
    parts.push_back(fs::current_path());
  }
  return fmt::format("{:016x}", llvm::xxh3_64bits(fmt::format("{}", fmt::join(parts, "\n"))));
}

std::optional<std::string> HeaderCache::find(const HeaderRecipe& recipe) const try {
  const fs::path entry = folder_ / key_of(recipe);
  if (is_up_to_date(entry)) {
    std::error_code may_be_read_only;
    fs::last_write_time(entry, fs::file_time_type::clock::now(), may_be_read_only);
    return entry / kHeader;
  }

  if (fs::create_directories(entry)) remove_unused(folder_);
  int misses = -1;
  if (llvm::sys::fs::openFileForWrite((entry / kMisses).string(), misses,
                                      llvm::sys::fs::CD_OpenAlways, llvm::sys::fs::OF_Append)) {
    return std::nullopt;
  }
  const ScopeExit unlock([&] { close(misses); });
  // While one process makes the entry, the others go without it.
  if (llvm::sys::fs::tryLockFile(misses) || write(misses, ".", 1) != 1) return std::nullopt;
  if (is_up_to_date(entry)) return entry / kHeader;
  if (options_.precompiling != Precompiling::kAlways &&
      fs::file_size(entry / kMisses) < recipe.break_even) {
    return std::nullopt;
  }
  fs::resize_file(entry / kMisses, 0);
  return make(recipe, entry) ? std::optional(entry / kHeader) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

bool HeaderCache::make(const HeaderRecipe& recipe, const fs::path& entry) const {
  const std::string text = "#include <hmr/hmr.hpp>\n";
  const fs::path header = entry / kHeader;
  // Clang refuses a precompiled header if the time of its source has changed.
  if (!fs::exists(header) || read_file(header) != text) write_file(header, text);

  const fs::path output = entry / "new.gch";
  const fs::path rule = entry / "new.d";
  write_file(rule, "");
  const auto start = fs::last_write_time(rule);
  const ScopeExit tidy([&] {
    std::error_code ignored;
    fs::remove(output, ignored);
    fs::remove(rule, ignored);
  });
  if (!recipe.run(recipe.command +
                  Arguments{"-MD", "-MF", rule, "-x", "c++-header", header, "-o", output})) {
    return false;
  }

  // A folder's stamp changes when a header is added to it. The user's folders change too often for
  // that, so for them each name that would hide a library header is listed.
  std::set<fs::path> inputs(library_folders_.begin(), library_folders_.end());
  inputs.insert({header, recipe.command.front()});
  for (const std::string& file : prerequisites_in(rule)) {
    if (file == header) continue;
    bool is_library_header = false;
    for (const std::string& folder : library_folders_) {
      if (!file.starts_with(folder + "/")) continue;
      is_library_header = true;
      for (const fs::path hiding : user_folders_) {
        inputs.insert(hiding / file.substr(folder.size() + 1));
      }
    }
    // hmrc must see the user's own headers being read, since it may have to rewrite them.
    if (!is_library_header || fs::last_write_time(file) >= start) return false;
    inputs.insert(file);
  }

  fs::remove(entry / kManifest);
  fs::rename(output, entry / kPrecompiled);
  std::string manifest;
  for (const std::string& file :
       Arguments(inputs.begin(), inputs.end()) + Arguments{entry / kPrecompiled}) {
    manifest += file + "\n" + stamp_of(file) + "\n";
  }
  write_file(entry / kManifest, manifest);
  return true;
}

}  // namespace hmrc
