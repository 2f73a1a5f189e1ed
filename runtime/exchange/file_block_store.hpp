#pragma once

#include <memory>
#include <string>

#include "exchange/block_store.hpp"

namespace hmr::detail {

// One private file in `folder`, which all ranks see: the parcels back to back, with their checksums
// in the receipts. It takes its name when it is sealed, so a job that is killed before then leaves
// nothing where the file system has nameless files.
std::unique_ptr<BlockStore> make_file_block_store(int rank, std::string folder);

}  // namespace hmr::detail
