#include "driver/clang_flags.hpp"

#include <clang/Basic/Version.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>

#if CLANG_VERSION_MAJOR >= 22
#include <clang/Options/Options.h>
namespace clang_driver = clang;
#else
#include <clang/Driver/Options.h>
namespace clang_driver = clang::driver;
#endif

namespace hmrc {

std::optional<KnownFlag> look_up_flag(const Arguments& words) {
  namespace table = clang_driver::options;
  using llvm::opt::Option;

  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  const llvm::opt::InputArgList list(pointers.data(), pointers.data() + pointers.size());
  unsigned taken = 0;
  const auto flag = clang_driver::getDriverOptTable().ParseOneArg(
      list, taken, llvm::opt::Visibility(table::ClangOption));
  if (!flag || flag->getOption().getKind() == Option::UnknownClass ||
      flag->getOption().hasFlag(table::Unsupported)) {
    return std::nullopt;
  }
  const Option option = flag->getOption();
  Arguments canonical{option.getPrefixedName().str()};
  if (option.getRenderStyle() == Option::RenderJoinedStyle ||
      option.getRenderStyle() == Option::RenderCommaJoinedStyle) {
    canonical.front() +=
        llvm::join(Arguments(flag->getValues().begin(), flag->getValues().end()), ",");
  } else {
    canonical.insert(canonical.end(), flag->getValues().begin(), flag->getValues().end());
  }
  return KnownFlag{taken, canonical};
}

}  // namespace hmrc
