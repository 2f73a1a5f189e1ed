// libFuzzer's target. Whatever a file holds, a reader gives records or an hmr::Error, and it gives
// the same however the file is split. The first byte chooses a reader or a decoder, and the second
// the splits.
#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hmr/api/column_names.hpp>
#include <hmr/core/date.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/edge.hpp>
#include <hmr/core/example.hpp>
#include <hmr/core/sequence.hpp>

#include "data/select_rows.hpp"
#include "decoders.hpp"
#include "formats/fields.hpp"
#include "io/file.hpp"
#include "plan/node.hpp"
#include "source/single_worker.hpp"

namespace hmr::detail {
namespace {

using Row = std::tuple<long, Str, std::optional<double>, std::optional<Date>,
                       std::optional<Decimal<2>>, std::vector<int>>;
using Nested = std::tuple<std::vector<std::optional<std::pair<Str, std::vector<int>>>>,
                          std::map<Str, std::chrono::sys_seconds>>;
using Pair = std::pair<Str, Str>;
using Numbered = std::tuple<long, short, bool, Decimal<2>, Str, std::optional<double>>;

NodePtr reader_node(char choice) {
  const NamedSchema named{kSchema<Row>, {"a", "b", "", "c", "", "d", "", "e.f", "g"}};
  switch (choice) {
    case 0: return csv_node(nullptr, {}, named, {});
    case 1: return csv_node(nullptr, {}, {kSchema<Pair>}, {});
    case 2: return jsonl_node(nullptr, {}, named, {});
    case 3: return jsonl_node(nullptr, {}, {kSchema<Pair>}, {});
    case 4: return sequences_node(nullptr, {}, kSchema<Sequence>);
    case 5: return table_node(nullptr, {}, kSchema<Span<int>>, {});
    case 6: return table_node(nullptr, {}, kSchema<Example<float>>, {});
    case 12:
      return parquet_node(nullptr, {},
                          {kSchema<Numbered>, {"id", "small", "flag", "money", "text", "", "real"}},
                          {});
    case 13: return json_node(nullptr, {}, named, {});
    case 14: return jsonl_node(nullptr, {}, named_schema<Nested>(), {});
    default: return edges_node(nullptr, {}, kSchema<Edge>, {});
  }
}

// Each field of each record, or nothing if the file is refused.
std::optional<std::vector<std::string>> read_all(char choice, const InputFile& file,
                                                 std::size_t split_bytes) {
  static const SingleWorker runner;
  const SourceOp reader = std::get<SourceOp>(reader_node(choice)->op);
  reader.files->kept = {file};
  std::vector<std::string> cells;
  try {
    const std::shared_ptr<UncutSource> source = reader.open(runner, {});
    if (choice == 12 && source->guess_rows() > 100'000)
      return std::nullopt;  // a few bytes can hold billions
    source->cut({split_bytes, 1});
    source->prepare(runner, source->splits());
    Buffer scratch;
    for (std::uint64_t split = 0; split < source->splits(); ++split) {
      const Batch batch = source->read(split, scratch).batch.value_or(Batch());
      const std::vector<Field> fields = list_fields({batch.schema()});
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        for (const Field& field : fields) {
          cells.emplace_back(field.is_present(batch.view(), row) ? field.bytes(batch.view(), row)
                                                                 : "absent");
        }
      }
    }
    source->conclude(runner.channel());
  } catch (const Error&) {
    return std::nullopt;
  }
  return cells;
}

bool is_sound(char choice, std::string_view bytes, std::size_t part_bytes) {
  if (choice == 8) return manifest_round_trips(bytes);
  if (choice == 9)
    return decode_frames(bytes, part_bytes, TrafficClass::kBulk) ==
           decode_frames(bytes, SIZE_MAX, TrafficClass::kBulk);
  if (choice == 10) {
    return decode_frames(bytes, 8 * part_bytes, TrafficClass::kControl).size() <= bytes.size();
  }
  if (choice == 11) {
    const std::uint64_t hash = schema_hash(kSchema<Pair>);
    decode_batch(kSchema<Pair>, Buffer::copy_of(std::string(reinterpret_cast<const char*>(&hash),
                                                            sizeof(hash)) += bytes));
    return true;
  }
  const auto memory = std::make_shared<File>(memfd_create("input", 0), "input", "cannot write");
  memory->write(bytes);
  const InputFile file{"input", bytes.size(), 0, memory};
  return read_all(choice, file, part_bytes) == read_all(choice, file, bytes.size() + 1);
}

}  // namespace
}  // namespace hmr::detail

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  if (size < 2) return -1;
  const auto byte = [&](int index) { return static_cast<unsigned char>(bytes[index]); };
  if (!hmr::detail::is_sound(static_cast<char>(byte(0) % 15), {bytes + 2, size - 2},
                             1 + byte(1) % 32))
    std::abort();
  return 0;
}
