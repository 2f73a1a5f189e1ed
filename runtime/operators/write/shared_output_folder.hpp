#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <string>

#include "exec/engine.hpp"
#include "formats/output_format.hpp"
#include "io/file_system.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

// A folder that all ranks write parts into. Making it and committing it are collective.
class SharedOutputFolder {
 public:
  SharedOutputFolder(Engine& engine, const std::string& path, bool overwrites) : engine_(engine) {
    const std::string token = on_root(engine.channel(), [&] {
      folder_ = file_system_of(path).create_folder(path, overwrites);
      return folder_->token();
    });
    on_all_ranks(engine.channel(), [&] {
      if (!folder_) folder_ = file_system_of(path).join_folder(path, token);
    });
  }

  [[nodiscard]] StagedFolder& files() const { return *folder_; }

  // Writes a part whose pieces `add_pieces(PieceWriter&)` supplies. `subfolder` is empty, or ends
  // with a slash. Any thread may call it.
  template <class AddPieces>
  void write_part(const std::string& subfolder, std::uint64_t part, const OutputFormat& format,
                  const AddPieces& add_pieces) const {
    const auto file =
        folder_->create(subfolder + name_of_part(part, format, folder_->part_suffix()));
    const std::unique_ptr<PieceWriter> writer = format.start(*file);
    add_pieces(*writer);
    writer->finish();
    file->commit();
  }

  void commit() const {
    on_root(engine_.channel(), [&] { folder_->begin_commit(); });
    on_all_ranks(engine_.channel(), [&] {
      folder_->commit_files(std::bind_front(&Funnel::in_parallel, &engine_.funnel()));
    });
    on_root(engine_.channel(), [&] { folder_->end_commit(); });
  }

  static std::string name_of_part(std::uint64_t part, const OutputFormat& format,
                                  const std::string& suffix = "") {
    return fmt::format("part-{:08}{}.{}", part, suffix, format.extension());
  }

 private:
  Engine& engine_;
  std::unique_ptr<StagedFolder> folder_;
};

}  // namespace hmr::detail
