#include "operators/write/write_partitions.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/checksum.hpp"
#include "data/scatter.hpp"
#include "data/select_rows.hpp"
#include "exec/maps.hpp"
#include "exec/partition_buffers.hpp"
#include "formats/hive/partition_names.hpp"

namespace hmr::detail {
namespace {

// Numbers the subfolders of one batch, and spells each name only once.
struct Subfolders {
  Subfolders(const Batch& batch, std::span<const Field> keys) : of_row(batch.rows()) {
    std::unordered_map<std::string, std::uint32_t> by_bytes;
    std::map<std::string, std::uint32_t> by_name;  // equal names may have other bytes, as NaNs do
    std::string bytes;
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      bytes.clear();
      for (const Field& key : keys) {
        const std::string_view value = key.bytes(batch.view(), row);
        const std::uint64_t size = key.is_present(batch.view(), row) ? value.size() : UINT64_MAX;
        bytes.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(value);
      }
      const auto [known, is_new] = by_bytes.try_emplace(bytes);
      if (is_new) {
        const auto [named, is_first] =
            by_name.try_emplace(partition_path(keys, batch.view(), row), names.size());
        if (is_first) names.push_back(named->first);
        known->second = named->second;
      }
      of_row[row] = known->second;
    }
  }

  std::vector<std::string> names;
  std::vector<std::uint32_t> of_row;
};

class SubfolderSink final : public Sink {
 public:
  SubfolderSink(const Engine& engine, std::span<const Field> keys)
      : Sink("write"),
        keys_(keys),
        ranks_(engine.size()),
        buckets_(round_up(kLeastBuckets, engine.size())),
        blocks_(engine.buffer_manager(), SpillArena::kTransient) {}

  [[nodiscard]] Routing routing() override { return {.receiver = blocks_.receiver()}; }

  void add(Exchange& exchange, Order order, const Batch& batch) override {
    Subfolders subfolders(batch, keys_);
    std::vector<std::uint32_t> bucket_of_name;
    bucket_of_name.reserve(subfolders.names.size());
    for (const std::string& name : subfolders.names)
      bucket_of_name.push_back(checksum_of(name) % buckets_);
    for (std::uint32_t& each : subfolders.of_row) each = bucket_of_name[each];
    const auto send = [&](std::size_t bucket, const Batch& rows) {
      exchange.send(static_cast<int>(bucket % ranks_), bucket, {order, rows.bytes()});
    };
    scatter({&batch, 1}, subfolders.of_row, buckets_, {send});
  }

  // Consecutive blocks of one bucket. `number` counts them within it.
  struct Window {
    std::uint64_t number;
    std::vector<ManagedBuffer> blocks{};
    std::uint64_t bytes = 0;
  };

  std::vector<Window> take_windows(std::uint64_t most_bytes) {
    std::vector<Window> windows;
    for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
      std::uint64_t count = 0;
      for (BufferedBlock& block : blocks_.take(bucket)) {
        if (count == 0 || windows.back().bytes + block.bytes.size() > most_bytes)
          windows.push_back({count++});
        windows.back().bytes += block.bytes.size();
        windows.back().blocks.push_back(std::move(block.bytes));
      }
    }
    return windows;
  }

 private:
  static constexpr std::size_t kLeastBuckets = 64;  // with many more, the blocks become too small

  std::span<const Field> keys_;
  std::size_t ranks_;
  std::size_t buckets_;
  PartitionBuffers blocks_;
};

Batch load_window(Schema schema, std::vector<ManagedBuffer> blocks) {
  std::vector<Batch> batches;
  batches.reserve(blocks.size());
  for (ManagedBuffer& block : blocks)
    batches.push_back(Batch::decode(schema, std::exchange(block, {}).load()));
  return concatenate(schema, batches);
}

}  // namespace

void write_partitions(Engine& engine, const plan::Stage& stage, std::span<const Field> keys,
                      const OutputFormat& format, const SharedOutputFolder& folder) {
  constexpr std::uint64_t kMostFileBytes = std::uint64_t{256} << 20;
  constexpr std::size_t kRowsPerPiece = 4096;
  SubfolderSink sink(engine, keys);
  run_maps(engine, stage, sink);
  // A window is in memory twice while it is loaded, and its rows are indexed and encoded.
  std::vector<SubfolderSink::Window> windows =
      sink.take_windows(std::min(kMostFileBytes, engine.budget().per_worker / 3));
  const auto write_window = [&](std::size_t index) {
    const Batch batch = load_window(stage.schema, std::move(windows[index].blocks));
    const Subfolders subfolders(batch, keys);
    const RowsByBucket rows(subfolders.of_row, subfolders.names.size());
    for (std::size_t each = 0; each < subfolders.names.size(); ++each) {
      folder.write_part(subfolders.names[each], windows[index].number, format,
                        [&](PieceWriter& writer) {
                          for (std::span<const RowRef> rest = rows[each]; !rest.empty();) {
                            const auto piece = rest.first(std::min(rest.size(), kRowsPerPiece));
                            writer.add(format.encode(select_rows(batch, piece)));
                            rest = rest.subspan(piece.size());
                          }
                        });
    }
  };
  on_all_ranks(engine.channel(),
               [&] { engine.funnel().in_parallel(windows.size(), write_window); });
  // A folder without any file would be taken for a mistake.
  if (holds_on_all_ranks(engine.channel(), windows.empty())) {
    on_root(engine.channel(), [&] { folder.files().create("_SUCCESS")->commit(); });
  }
}

}  // namespace hmr::detail
