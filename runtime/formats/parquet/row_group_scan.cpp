#include "formats/parquet/row_group_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "base/fault.hpp"
#include "formats/parquet/column_reader.hpp"

namespace hmr::detail::parquet_file {
namespace {

// Rows are filtered a window at a time, and passed on in chunks. Both stay in a core's cache.
constexpr std::uint32_t kWindowRows = 32 << 10;
constexpr std::size_t kChunkRows = 4 << 10;

bool may_pass(const FieldFilter& filter, const Field& field, const PlainDecoder* decoder,
              const Chunk& chunk) {
  if (filter.keys && filter.keys->keys() == 0) return false;
  if (decoder == nullptr) return true;
  if (field.is_text()) {
    return !filter.predicate || !field.type.is_variable() || !chunk.least || !chunk.most ||
           filter.predicate->may_pass(*chunk.least, *chunk.most);
  }
  const std::optional<OrdinalRange> bounds = decoder->bounds_of(chunk);
  if (!bounds) return true;
  return filter.predicate ? filter.predicate->may_pass(*bounds)
                          : !filter.keys->range().within(*bounds).is_empty();
}

// As std::iota, in blocks of a fixed length, which g++ vectorizes at -O2.
void number_from(std::uint32_t first, std::span<std::uint32_t> rows) {
  constexpr std::uint32_t kBlock = 16;
  for (; rows.size() >= kBlock; rows = rows.subspan(kBlock), first += kBlock) {
    for (std::uint32_t i = 0; i < kBlock; ++i) rows[i] = first + i;
  }
  std::iota(rows.begin(), rows.end(), first);
}

class RowGroupScan {
 public:
  RowGroupScan(const ScanPlan& plan, const OpenFile& file, std::size_t group)
      : plan_(plan),
        file_(file),
        group_(group),
        columns_(plan.columns),
        readers_(plan.fields.size()) {
    for (std::size_t field = 0; field < plan.fields.size(); ++field) {
      const PlainDecoder* decoder = file.decoder_of(field);
      if (decoder != nullptr && !decoder->is_safe_for(file.chunk_of(group, field)))
        open(field, true);
      if (!may_have_forbidden_null(field)) continue;
      checks_nulls_ = true;
      columns_.add(plan.fields[field].column);
      for (const std::size_t flag : plan.fields[field].flags) columns_.add(flag);
    }
    // An optional is present if any column within it has a value.
    for (std::size_t field = 0; field < plan.fields.size(); ++field) {
      const auto is_wanted = [&](std::size_t column) { return columns_.has(column); };
      if (is_wanted(plan.fields[field].column) ||
          std::ranges::any_of(plan.fields[field].flags, is_wanted)) {
        read_.push_back(field);
      }
    }
    for (const std::size_t field : read_) {
      for (const std::size_t flag : plan.fields[field].flags) flags_.push_back(flag);
    }
    for (const std::size_t flag : flags_) columns_.add(flag);
    if (!checks_nulls_) order_tests();
    check_unread_assembled_fields();
  }

  void run(const ChunkVisitor& visit) {
    if (!checks_nulls_ && !may_have_rows(plan_, file_, group_)) return;
    const auto group_rows = static_cast<std::uint32_t>(file_.footer().groups[group_].rows);
    const Buffer selection((kChunkRows + kWindowRows) * sizeof(std::uint32_t));
    auto* const rows = reinterpret_cast<std::uint32_t*>(selection.data());
    std::size_t waiting = 0;
    for (std::uint32_t next = 0; next < group_rows;) {
      const std::uint32_t count =
          std::min(next == 0 && !tests_.empty() ? kTrialRows : kWindowRows, group_rows - next);
      number_from(next, {rows + waiting, count});
      next += count;
      Selection passed(rows, waiting + filter({rows + waiting, count}));
      while (passed.size() >= kChunkRows || (next == group_rows && !passed.empty())) {
        const Selection chunk = passed.first(std::min(passed.size(), kChunkRows));
        visit({.batch = read(chunk)},
              [&](std::uint64_t at) { return file_.locate(group_, chunk[at]); });
        passed = passed.subspan(chunk.size());
      }
      waiting = passed.size();
      std::memmove(rows, passed.data(), passed.size_bytes());
      for (std::optional<ColumnReader>& reader : readers_) {
        if (reader) reader->release_before(waiting != 0 ? rows[0] : next);
      }
    }
  }

 private:
  // A filter of a join's keys is given up for the row group if it passes nearly all of its first
  // rows. That depends on the data alone, so the chunks are the same in every run.
  static constexpr std::uint32_t kTrialRows = 4 << 10;

  struct Test {
    std::size_t field;
    ValueTest test;
    double rank;
    std::uint64_t tested = 0;
    std::uint64_t passed = 0;

    [[nodiscard]] bool is_given_up() const {
      return test.keys != nullptr && tested >= kTrialRows / 4 && passed > tested / 5 * 4;
    }
  };

  // A null is allowed only where it makes an optional absent.
  [[nodiscard]] bool may_have_forbidden_null(std::size_t field) const {
    const Column& column = file_.column_of(field);
    if (column.max_definition_level == 0 || file_.chunk_of(group_, field).nulls == 0) return false;
    const std::vector<std::size_t>& flags = plan_.fields[field].flags;
    // Loading an assembled field finds its nulls, unless an optional struct around it may allow
    // them.
    return flags.empty() ? !file_.is_assembled(field)
                         : plan_.schema.columns[flags.back()].guarded != 1;
  }

  // Opening an assembled field checks its values. That is done now, since a filter may leave no row
  // to read, and a field that is not read is checked without being decoded.
  void check_unread_assembled_fields() {
    const bool may_be_read = checks_nulls_ || may_have_rows(plan_, file_, group_);
    for (std::size_t field = 0; field < plan_.fields.size(); ++field) {
      if (!file_.is_assembled(field)) continue;
      if (may_be_read && std::ranges::count(read_, field) != 0) {
        open(field);
      } else {
        file_.check_assembled(group_, field);
      }
    }
  }

  // A struct whose members are all optional can be there without any of them.
  void add_present_structs(Selection rows, const Batch& batch) {
    for (const OptionalStruct& each : plan_.structs) {
      if (each.needs_value || !batch.has(each.flag)) continue;
      const auto [known, is_new] = struct_presence_.try_emplace(each.flag);
      for (std::size_t field = 0; is_new && known->second.empty() && field < plan_.fields.size();
           ++field) {
        if (std::ranges::count(plan_.fields[field].flags, each.flag) != 0)
          known->second = file_.struct_presence(group_, field, each.name);
      }
      const std::vector<std::uint8_t>& is_there = known->second;
      // The optionals around it are then present too.
      const auto inner = std::ranges::find_if(plan_.fields, [&](const Field& field) {
        return std::ranges::count(field.flags, each.flag) != 0;
      });
      for (const std::size_t flag : inner->flags) {
        for (std::size_t row = 0; flag <= each.flag && !is_there.empty() && row < rows.size();
             ++row)
          batch.values(flag)[row] |= std::byte{is_there[rows[row]]};
      }
    }
  }

  // A filter comes early if its column is cheap to decode, and if it drops many rows.
  void order_tests() {
    for (const FieldFilter& filter : plan_.filters) {
      const auto cost =
          static_cast<double>(file_.chunk_of(group_, filter.field).decompressed_bytes);
      tests_.push_back({filter.field,
                        {filter.predicate ? &*filter.predicate : nullptr, filter.keys.get()},
                        cost / (1.01 - filter.selectivity)});
    }
    std::ranges::stable_sort(tests_, {}, &Test::rank);
  }

  ColumnReader& open(std::size_t field, bool converts_all = false) {
    std::optional<ColumnReader>& reader = readers_[field];
    if (!reader)
      reader.emplace(plan_.fields[field].type, file_.pages_of(group_, field, converts_all));
    return *reader;
  }

  template <class Work>
  auto with_reader(std::size_t field, const Work& work) {
    return file_.in_column(group_, field, [&] { return work(open(field)); });
  }

  std::size_t filter(std::span<std::uint32_t> rows) {
    for (Test& each : tests_) {
      if (rows.empty() || each.is_given_up()) continue;
      each.tested += rows.size();
      rows = rows.first(with_reader(
          each.field, [&](ColumnReader& reader) { return reader.filter(each.test, rows); }));
      each.passed += rows.size();
    }
    return rows.size();
  }

  Batch read(Selection rows) {
    std::vector<std::uint64_t> bytes(plan_.schema.size, BatchLayout::kAbsent);
    for (const std::size_t flag : flags_) bytes[flag] = 0;
    for (const std::size_t field : read_) {
      const std::size_t column = plan_.fields[field].column;
      if (!columns_.has(column)) continue;
      bytes[column] =
          with_reader(field, [&](ColumnReader& reader) { return reader.bytes_of(rows); });
    }
    Batch batch(plan_.schema, rows.size(), bytes, false);
    for (const std::size_t field : read_) {
      const std::size_t column = plan_.fields[field].column;
      if (!batch.has(column)) continue;
      with_reader(field, [&](ColumnReader& reader) {
        reader.read(rows, bytes[column], batch.values(column), batch.offsets(column));
      });
    }
    set_flags(rows, batch);
    return batch;
  }

  void set_flags(Selection rows, const Batch& batch) {
    const auto has_nulls = [&](std::size_t field) {
      return with_reader(
          field, [&](ColumnReader& reader) { return reader.read_presence(rows, is_present_); });
    };
    for (const std::size_t flag : flags_)
      std::fill_n(batch.values(flag), rows.size(), std::byte{0});
    for (const std::size_t field : read_) {
      if (!plan_.fields[field].is_optional()) continue;
      if (!has_nulls(field)) is_present_.assign(rows.size(), 1);
      for (const std::size_t flag : plan_.fields[field].flags) {
        auto* const flags = reinterpret_cast<std::uint8_t*>(batch.values(flag));
        std::ranges::transform(is_present_, std::span(flags, rows.size()), flags, std::bit_or());
      }
    }
    add_present_structs(rows, batch);
    for (const std::size_t field : read_) {
      const Field& checked = plan_.fields[field];
      const bool may_be_null =
          checked.is_optional() && plan_.schema.columns[checked.flags.back()].guarded == 1;
      if (may_be_null || !has_nulls(field)) continue;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (is_present_[row] != 0 || !checked.is_present(batch.view(), row)) continue;
        throw Error(fmt::format("{}: {} is null, which only a std::optional can be",
                                file_.locate(group_, rows[row]), in_quotes(checked.name)));
      }
    }
  }

  const ScanPlan& plan_;
  const OpenFile& file_;
  std::size_t group_;
  ColumnSet columns_;
  bool checks_nulls_ = false;      // every row is read, to look for a forbidden null
  std::vector<std::size_t> read_;  // the fields whose values or presence are wanted
  std::vector<std::size_t> flags_;
  std::vector<Test> tests_;
  std::vector<std::optional<ColumnReader>> readers_;  // by field, opened when first needed
  std::vector<std::uint8_t> is_present_;
  std::map<std::size_t, std::vector<std::uint8_t>> struct_presence_;  // by flag
};

}  // namespace

bool may_have_rows(const ScanPlan& plan, const OpenFile& file, std::size_t group) {
  return std::ranges::all_of(plan.filters, [&](const FieldFilter& filter) {
    return may_pass(filter, plan.fields[filter.field], file.decoder_of(filter.field),
                    file.chunk_of(group, filter.field));
  });
}

void scan_row_group(const ScanPlan& plan, const OpenFile& file, std::size_t group,
                    const ChunkVisitor& visit) {
  if (file.footer().groups[group].rows != 0) RowGroupScan(plan, file, group).run(visit);
}

}  // namespace hmr::detail::parquet_file
