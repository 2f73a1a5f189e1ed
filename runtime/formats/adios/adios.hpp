// The arrays of ADIOS2 BP files.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/adios/adios_plugin.hpp"
#include "formats/output_format.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// The source of read_adios. Every rank opens the file.
class AdiosSource final : public UncutSource {
 public:
  AdiosSource(const TaskRunner& runner, const std::string& path, const std::string& variable,
              std::optional<std::size_t> step, Schema schema);

  [[nodiscard]] std::uint64_t bytes() const override { return shape_.rows * row_bytes(); }
  void cut(const SplitSizing& sizing) override;
  [[nodiscard]] std::vector<SplitRun> runs() const override;
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_rows_ * row_bytes(); }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] bool has_locations() const override { return true; }
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  [[nodiscard]] std::uint64_t row_bytes() const {
    return shape_.width * shape_.number.element_bytes;
  }
  void read_written(std::uint64_t split, std::uint64_t rows, std::byte* out) const;

  std::string name_;
  Schema schema_;
  mutable std::mutex mutex_;
  std::unique_ptr<AdiosReader> reader_;
  AdiosShape shape_;
  std::uint64_t split_rows_ = 1;
};

std::unique_ptr<PieceWriter> adios_writer(const std::string& path, const NamedSchema& variable);

}  // namespace hmr::detail
