#include "exchange/exchange_options.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <memory>
#include <system_error>
#include <tuple>
#include <vector>

#include "exchange/block_store.hpp"
#include "exchange/neighbours.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

void check_memory_is_shared(Channel& channel) {
  if (channel.size() == 1) return;
  if (const auto& why = neighbours_of(channel).why_not_all) {
    throw Error(fmt::format(
        "the channel shared_memory needs ranks that all share memory: {}; give auto or network",
        *why));
  }
}

void make_channel_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw Error(fmt::format("the file channel failed on rank 0: cannot make the folder {}: {}",
                            folder, error.message()));
  }
}

// Each host may have a local folder of that name, so each rank writes a file and reads the next
// rank's.
void check_folder_is_shared(Channel& channel, const std::string& folder) {
  on_all_ranks(channel, [&] {
    if (folder.empty()) throw Error("the channel files needs a folder: set HMR_CHANNEL_DIR");
    if (channel.rank() == 0) make_channel_folder(folder);
  });
  const std::unique_ptr<BlockStore> block_store = make_file_block_store(channel.rank(), folder);
  try {
    const std::vector<BlockHandle> handles = gather_from_all_ranks(channel, [&] {
      const BlockHandle handle = block_store->put(Buffer::copy_of("probe"));
      block_store->seal();
      return handle;
    });
    const int next = (channel.rank() + 1) % channel.size();
    on_all_ranks(channel, [&] { std::ignore = block_store->fetch(next, {&handles[next], 1}); });
  } catch (const Error& error) {
    throw Error(fmt::format("{}; every rank must be able to write to {} and see the others' files",
                            error.what(), folder));
  }
}

}  // namespace

void check_exchange_options(Channel& channel, const ExchangeOptions& exchange_options) {
  if (exchange_options.channel == ChannelKind::kSharedMemory) check_memory_is_shared(channel);
  if (exchange_options.channel == ChannelKind::kFiles)
    check_folder_is_shared(channel, exchange_options.folder);
}

}  // namespace hmr::detail
