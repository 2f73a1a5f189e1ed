// read_adios and read_hdf5. A split is a range of rows, and its rank reads no others.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <mutex>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "formats/array/array_formats.hpp"
#include "formats/file_node.hpp"
#include "formats/number_rows.hpp"
#include "io/error_context.hpp"
#include "io/local_copy.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

struct ArrayName {
  std::string path;
  std::string array;
  std::optional<std::size_t> step{};
};

template <class Real>
void unpack_numbers(const ArrayLayout& layout, const std::byte* stored, std::span<Real> numbers) {
  const std::size_t bytes = layout.number.element_bytes;
  for (Real& number : numbers) {
    const std::string_view bits(reinterpret_cast<const char*>(stored), bytes);
    stored += bytes;
    if (std::ranges::find(layout.missing, bits) != layout.missing.end()) {
      number = std::numeric_limits<Real>::quiet_NaN();
    } else if (layout.scale != 1 || layout.offset != 0) {
      number = static_cast<Real>(number * layout.scale + layout.offset);
    }
  }
}

// Every rank opens the file.
class ArraySource final : public UncutSource {
 public:
  ArraySource(Channel& channel, const ArrayPlugin& (*plugin)(), const ArrayName& name,
              Schema schema)
      : name_(fmt::format("{}, {} {}", name.path, plugin == hdf5_plugin ? "dataset" : "variable",
                          in_quotes(name.array))),
        schema_(schema) {
    on_all_ranks(channel, [&] {
      const std::string path =
          is_local(name.path) ? name.path : copy_.emplace().download(name.path);
      reader_ =
          with_error_context(name_, [&] { return plugin().read(path, name.array, name.step); });
      layout_ = reader_->layout();
      if (layout_.width == 0 && layout_.rows != 0)
        throw Error(name_ + ": the array's rows are empty");
    });
  }

  std::uint64_t bytes() const override { return layout_.rows * row_bytes(); }
  std::uint64_t split_bytes() const override { return split_rows_ * row_bytes(); }
  bool has_locations() const override { return true; }

  void cut(const SplitSizing& sizing) override {
    if (layout_.rows == 0) return;
    // A chunk may be a whole column of the array, and a split must still fit in memory.
    constexpr std::uint64_t kMostChunkedBytes = std::uint64_t{64} << 20;
    const std::uint64_t unit =
        std::min(layout_.chunk_rows, divide_up(kMostChunkedBytes, row_bytes()));
    split_rows_ = round_up(divide_up(sizing.bytes_per_split(bytes()), row_bytes()), unit);
  }

  std::vector<SplitRun> runs() const override {
    return {{{0, divide_up(layout_.rows, split_rows_)}, kAnyNode}};
  }

  SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const std::uint64_t first = split * split_rows_;
    const std::uint64_t rows = std::min(split_rows_, layout_.rows - first);
    scratch.grow(rows * row_bytes());
    if (layout_.may_have_holes) {
      read_written(split, rows, scratch.data());
    } else {
      read_rows(split, rows, scratch.data());
    }
    Batch batch = make_number_rows(schema_, rows, layout_.width);
    if (const std::size_t row =
            convert_numbers({scratch.data(), layout_.number, layout_.width, false}, batch);
        row != rows) {
      throw Error(fmt::format("{} has a number that does not fit {}", locate(split, row),
                              describe_type(schema_.columns[0])));
    }
    unpack(scratch.data(), batch);
    return {.batch = std::move(batch)};
  }

  std::string locate(std::uint64_t split, std::uint64_t position) const override {
    return fmt::format("{}, row {}", name_, split * split_rows_ + position + 1);
  }

 private:
  std::uint64_t row_bytes() const { return layout_.width * layout_.number.element_bytes; }

  void read_rows(std::uint64_t split, std::uint64_t rows, std::byte* out) const {
    with_error_context(name_, [&] {
      const std::scoped_lock lock(mutex_);
      reader_->read(split * split_rows_, rows, out);
    });
  }

  // Applies NetCDF's scale, offset and missing values. An integer field gets the stored numbers.
  void unpack(const std::byte* stored, const Batch& batch) const {
    const ColumnType type = schema_.columns[0];
    const bool is_packed = layout_.scale != 1 || layout_.offset != 0 || !layout_.missing.empty();
    if (!is_packed || type.kind != ElementKind::kFloat) return;
    const std::size_t count = batch.rows() * layout_.width;
    if (type.element_bytes == sizeof(float)) {
      unpack_numbers(layout_, stored, std::span(reinterpret_cast<float*>(batch.values(0)), count));
    } else {
      unpack_numbers(layout_, stored, std::span(reinterpret_cast<double*>(batch.values(0)), count));
    }
  }

  // ADIOS2 does not write the elements that no block covers. So the buffer is first filled with a
  // sentinel. If an element still equals it, a second read over zeros tells whether that is its
  // real value.
  void read_written(std::uint64_t split, std::uint64_t rows, std::byte* out) const {
    const std::size_t count = rows * layout_.width;
    const auto check = [&]<class Bits>(Bits /*zero*/) {
      const auto read_over = [&](Bits filling, Bits* elements) {
        std::fill_n(elements, count, filling);
        read_rows(split, rows, reinterpret_cast<std::byte*>(elements));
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
                      locate(split, unwritten / layout_.width),
                      layout_.width == 1 ? "" : " in full", layout_.rows));
    };
    switch (layout_.number.element_bytes) {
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
  std::unique_ptr<ArrayReader> reader_;
  ArrayLayout layout_;
  std::uint64_t split_rows_ = 1;
};

NodePtr array_node(const EnginePtr& engine, const std::string& call, const ArrayPlugin& (*plugin)(),
                   const ArrayName& name, Schema row) {
  refuse_credentials(name.path);
  const auto open = [=](const TaskRunner& runner, const Predicate& /*wanted*/) {
    return std::make_shared<ArraySource>(runner.channel(), plugin, name, row);
  };
  return source_node(
      engine, row,
      {call, "the arguments of " + call, digest_of_all(name.path, name.array, name.step), open,
       std::make_shared<InputPaths>(InputPaths{{name.path}})});
}

}  // namespace

NodePtr adios_node(const EnginePtr& engine, const std::string& path, const std::string& variable,
                   std::optional<std::size_t> step, Schema row) {
  return array_node(engine, "read_adios", adios_plugin, {path, variable, step}, row);
}

NodePtr hdf5_node(const EnginePtr& engine, const std::string& path, const std::string& dataset,
                  Schema row) {
  return array_node(engine, "read_hdf5", hdf5_plugin, {path, dataset}, row);
}

}  // namespace hmr::detail
