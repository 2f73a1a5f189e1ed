#pragma once

#include <memory>
#include <string>

#include "exchange/block_store.hpp"

namespace hmr::detail {

// A block store in one private file in `folder`, which all ranks must see. The blocks lie back to
// back, and the handles hold their checksums. The file gets its name when it is sealed, so a job
// that is killed earlier leaves nothing behind if the file system supports O_TMPFILE.
std::unique_ptr<BlockStore> make_file_block_store(int rank, std::string folder);

}  // namespace hmr::detail
