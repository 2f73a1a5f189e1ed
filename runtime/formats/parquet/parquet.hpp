// Parquet files, of which each row group is a split.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "formats/output_format.hpp"
#include "formats/parquet/parquet_plugin.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

// The source of read_parquet.
class ParquetSource final : public UncutSource {
 public:
  ParquetSource(const TaskRunner& runner, InputPaths& input, Schema schema,
                std::vector<Field> fields);

  [[nodiscard]] std::uint64_t bytes() const override { return bytes_; }
  void cut(const SplitSizing& /*sizing*/) override {}
  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override;
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] bool has_locations() const override { return true; }
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  struct Part {
    InputFile file;
    std::vector<std::uint64_t> columns;  // by field
    std::vector<RowGroup> groups;
    std::vector<TickPeriod> periods{};  // by field

    auto fields() { return std::tie(file, columns, groups, periods); }
  };

  struct Split {
    std::size_t part;
    std::size_t group;
    std::uint64_t first_row;
  };

  [[nodiscard]] Part inspect(const InputFile& file) const;
  void require_one_unit(std::size_t field) const;
  [[nodiscard]] std::shared_ptr<const ParquetFooter> footer_of(std::size_t part,
                                                               int descriptor) const;
  void fill(const Batch& batch, const Field& field, const ParquetColumn& column,
            std::uint64_t split) const;

  Schema schema_;
  std::vector<Field> fields_;
  std::vector<Part> parts_;
  std::vector<Split> splits_;
  std::vector<SplitRun> runs_;
  std::uint64_t bytes_ = 0;

  // A footer grows with the row groups, so it is not read for each. Splits come mostly in order.
  mutable std::mutex mutex_;
  mutable std::size_t last_part_ = 0;
  mutable std::shared_ptr<const ParquetFooter> last_footer_;
};

std::unique_ptr<OutputFormat> parquet_format(const NamedSchema& record);

}  // namespace hmr::detail
