#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "formats/binary/npy.hpp"
#include "formats/delimited/libsvm.hpp"
#include "formats/delimited/text_table.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

using TableLayout = std::variant<TextTableLayout, NpyLayout, LibsvmLayout>;

std::uint64_t data_start(const TableLayout& layout);

// The source of read_table and read_examples. A file's content, not its name, gives its format.
class TableSource final : public FileSource<TableLayout> {
 public:
  TableSource(const TaskRunner& runner, InputPaths& input, Schema schema,
              const TableOptions& options);

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::optional<VerbatimFormat> verbatim_format() const override;
  [[nodiscard]] TextInput read_verbatim(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  Schema schema_;
};

}  // namespace hmr::detail
