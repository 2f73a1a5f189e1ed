#include "formats/adios/adios.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/plugin.hpp"
#include "formats/adios/adios_plugin.hpp"
#include "formats/file_node.hpp"
#include "formats/number_rows.hpp"
#include "io/local_copy.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

const AdiosPlugin& adios_plugin() {
  static const auto* plugin = static_cast<const AdiosPlugin*>(load_plugin("adios", "ADIOS2"));
  return *plugin;
}

class AdiosPieces final : public PieceWriter {
 public:
  AdiosPieces(const std::string& path, const NamedSchema& variable)
      : schema_(variable.schema), writer_(call_plugin(kAction, [&] {
          return adios_plugin().write(path, variable.names.at(0), variable.schema.columns[0]);
        })) {}

  void add(const Buffer& piece) override {
    const Batch batch = Batch::decode(schema_, piece);
    width_of_rows(batch, width_, kAction);
    if (batch.rows() != 0) put(batch.values(0), batch.rows());
  }

  void finish() override {
    if (is_empty_) put(nullptr, 0);
    call_plugin(kAction, [&] { writer_->finish(); });
  }

 private:
  static constexpr const char* kAction = "write_adios";

  void put(const std::byte* numbers, std::uint64_t rows) {
    is_empty_ = false;
    call_plugin(kAction, [&] {
      writer_->add(numbers, rows, schema_.columns[0].elements == 1 ? std::nullopt : width_);
    });
  }

  Schema schema_;
  std::unique_ptr<AdiosWriter> writer_;
  std::optional<std::uint64_t> width_;
  bool is_empty_ = true;
};

// Every rank opens the file.
class AdiosSource final : public UncutSource {
 public:
  AdiosSource(const TaskRunner& runner, const std::string& path, const std::string& variable,
              std::optional<std::size_t> step, Schema schema)
      : name_(fmt::format("{}, variable {}", path, in_quotes(variable))), schema_(schema) {
    on_all_ranks(runner.channel(), [&] {
      if (!is_local(path)) copy_.emplace().download(path);
      reader_ = call_plugin(
          name_, [&] { return adios_plugin().read(copy_ ? copy_->path() : path, variable, step); });
      shape_ = reader_->shape();
      if (shape_.width == 0 && shape_.rows != 0)
        throw Error(name_ + ": the array's rows are empty");
    });
  }

  std::uint64_t bytes() const override { return shape_.rows * row_bytes(); }
  std::uint64_t split_bytes() const override { return split_rows_ * row_bytes(); }
  bool has_locations() const override { return true; }

  void cut(const SplitSizing& sizing) override {
    if (shape_.rows != 0) split_rows_ = divide_up(sizing.bytes_per_split(bytes()), row_bytes());
  }

  std::vector<SplitRun> runs() const override {
    return {{{0, divide_up(shape_.rows, split_rows_)}, kAnyNode}};
  }

  SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const std::uint64_t first = split * split_rows_;
    const std::uint64_t rows = std::min(split_rows_, shape_.rows - first);
    scratch.grow(rows * row_bytes());
    read_written(split, rows, scratch.data());
    Batch batch = make_number_rows(schema_, rows, shape_.width);
    if (const std::size_t row =
            convert_numbers({scratch.data(), shape_.number, shape_.width, false}, batch);
        row != rows) {
      throw Error(fmt::format("{} has a number that does not fit {}", locate(split, row),
                              describe_type(schema_.columns[0])));
    }
    return {.batch = std::move(batch)};
  }

  std::string locate(std::uint64_t split, std::uint64_t position) const override {
    return fmt::format("{}, row {}", name_, split * split_rows_ + position + 1);
  }

 private:
  std::uint64_t row_bytes() const { return shape_.width * shape_.number.element_bytes; }

  // ADIOS2 leaves alone the elements that no block covers. So the buffer is filled first, and if an
  // element still has that filling, a second read over another one tells whether it is a real
  // value.
  void read_written(std::uint64_t split, std::uint64_t rows, std::byte* out) const {
    const std::size_t count = rows * shape_.width;
    const auto check = [&]<class Bits>(Bits /*zero*/) {
      const auto read_over = [&](Bits filling, Bits* elements) {
        std::fill_n(elements, count, filling);
        call_plugin(name_, [&] {
          const std::scoped_lock lock(mutex_);
          reader_->read(split * split_rows_, rows, reinterpret_cast<std::byte*>(elements));
        });
      };
      constexpr auto kUnusual = static_cast<Bits>(0xa5c3'96e1'd2b4'87a5);
      Bits* const first = reinterpret_cast<Bits*>(out);
      read_over(kUnusual, first);
      if (std::find(first, first + count, kUnusual) == first + count) return;
      std::vector<Bits> second(count);
      read_over(0, second.data());
      const std::size_t unwritten =
          std::mismatch(first, first + count, second.begin()).first - first;
      if (unwritten == count) return;
      throw Error(
          fmt::format("{} was never written{}: the file's blocks do not cover the array's {} rows",
                      locate(split, unwritten / shape_.width), shape_.width == 1 ? "" : " in full",
                      shape_.rows));
    };
    switch (shape_.number.element_bytes) {
      case 1: return check(std::uint8_t());
      case 2: return check(std::uint16_t());
      case 4: return check(std::uint32_t());
      default: return check(std::uint64_t());
    }
  }

  std::string name_;
  Schema schema_;
  mutable std::mutex mutex_;
  std::optional<LocalCopy> copy_;
  std::unique_ptr<AdiosReader> reader_;
  AdiosShape shape_;
  std::uint64_t split_rows_ = 1;
};

}  // namespace

NodePtr adios_node(const EnginePtr& engine, const std::string& path, const std::string& variable,
                   std::optional<std::size_t> step, Schema row) {
  refuse_credentials(path);
  const auto open = [=](const TaskRunner& runner, const Predicate& /*wanted*/) {
    return std::make_shared<AdiosSource>(runner, path, variable, step, row);
  };
  return source_node(
      engine, row,
      {"read_adios", "the arguments of read_adios", digest_of_all(path, variable, step), open,
       std::make_shared<InputPaths>(InputPaths{{path}})});
}

std::unique_ptr<PieceWriter> adios_writer(const std::string& path, const NamedSchema& variable) {
  return std::make_unique<AdiosPieces>(path, variable);
}

}  // namespace hmr::detail
