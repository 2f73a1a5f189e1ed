// read_parquet. Each row group is a split.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "base/checksum.hpp"
#include "formats/file_node.hpp"
#include "formats/parquet/row_group_scan.hpp"
#include "source/file_source.hpp"

namespace hmr::detail::parquet_file {
namespace {

// What all ranks know of one field in one file.
struct FieldSummary {
  std::uint64_t bytes = 0;  // when decompressed
  OrdinalRange bounds{};
  TickPeriod period{};
  bool may_be_duration = false;  // only Arrow's schema would say so
};

struct FileSummary {
  std::uint64_t start = 0;
  std::uint64_t groups = 0;
  std::uint64_t rows = 0;
  std::uint64_t arrow_schema = 0;  // a checksum
  FieldOrigins origins{};
  std::vector<FieldSummary> by_field{};

  auto fields() { return std::tie(groups, rows, arrow_schema, origins, by_field); }
};

FileSummary summarize(const InputFile& input, std::span<const Field> fields) {
  // Spark leaves empty markers such as _SUCCESS beside its parts.
  if (input.size == 0 && input.name[input.name.rfind('/') + 1] == '_') return {};
  if (input.size == 0) throw Error(input.name + ": the file is empty");
  const OpenFile file(input, fields);
  const Footer& footer = file.footer();
  FileSummary summary{.groups = footer.groups.size(),
                      .arrow_schema = checksum_of(footer.arrow_schema),
                      .origins = file.origins()};
  for (const RowGroup& group : footer.groups) summary.rows += group.rows;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const Column& column = file.column_of(field);
    FieldSummary& own = summary.by_field.emplace_back(FieldSummary{.period = column.period});
    own.may_be_duration = column.type == PhysicalType::kInt64 &&
                          column.annotation == Annotation::kNone && !footer.arrow_schema.empty();
    const PlainDecoder* decoder = file.decoder_of(field);
    for (std::size_t group = 0; group < footer.groups.size(); ++group) {
      const Chunk& chunk = file.chunk_of(group, field);
      for (const Chunk& leaf : file.chunks_of(group, field)) own.bytes += leaf.decompressed_bytes;
      // A sample of the row groups is enough to guess from.
      const bool is_sampled =
          group % (footer.groups.size() / 16 + 1) == 0 || group + 1 == footer.groups.size();
      if (decoder != nullptr && is_sampled)
        own.bounds.cover(decoder->bounds_of(chunk).value_or(OrdinalRange()));
    }
  }
  return summary;
}

class ParquetSource final : public FileSource<FileSummary> {
 public:
  ParquetSource(const FileScan& scan, const std::vector<Field>& fields)
      : FileSource(scan, [&](const InputFile& file) { return summarize(file, fields); }),
        fields_(fields),
        totals_(fields.size()),
        plan_{schema(), fields_},
        most_open_(scan.runner.workers() + 1) {
    for (const auto& [file, summary] : parts()) {
      groups_ += summary.groups;
      rows_ += summary.rows;
      for (std::size_t field = 0; field < summary.by_field.size(); ++field) {
        totals_[field].bytes += summary.by_field[field].bytes;
        totals_[field].bounds.cover(summary.by_field[field].bounds);
      }
    }
    if (parts().size() > 1) on_root(scan.runner.channel(), [&] { require_one_unit(); });
  }

  std::uint64_t bytes() const override {
    std::uint64_t bytes = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (plan_.columns.has(fields_[field].column)) bytes += totals_[field].bytes;
    }
    return std::max(bytes, rows_);  // a row that takes no bytes in the file still takes time
  }

  std::uint64_t split_bytes() const override {
    return std::max<std::uint64_t>(bytes() / std::max<std::uint64_t>(groups_, 1), 1);
  }

  std::uint64_t guess_rows() const override { return rows_; }

  std::optional<double> guess_share(const Predicate& predicate) const override {
    std::optional<double> share;
    for (const FieldFilter& filter : filters_of(predicate))
      share = share.value_or(1) * filter.selectivity;
    return share;
  }

  bool takes_pushdown() const override { return true; }

  void push_down(const ScanSpec& spec) override {
    plan_.columns = spec.columns;
    plan_.filters = filters_of(spec.predicate);
    for (const auto& [column, keys] : spec.join_keys) {
      const auto field = std::ranges::find(fields_, column, &Field::column);
      if (field == fields_.end() || !KeyFilter::takes(field->type)) continue;
      const std::size_t number = field - fields_.begin();
      const OrdinalRange bounds = totals_[number].bounds;
      const double values =
          static_cast<double>(bounds.is_empty() ? rows_ : std::min(bounds.extent(), rows_)) + 1;
      plan_.filters.push_back(
          {number, {}, keys, std::min(static_cast<double>(keys->keys()) / values, 1.0)});
    }
  }

  std::vector<std::string> describe_pushdown() const override {
    std::vector<std::string> read;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (plan_.columns.has(fields_[field].column)) read.push_back(name_of(field));
    }
    std::vector<std::string> lines;
    if (read.size() != fields_.size()) {
      lines.push_back(fmt::format("reads {} of {} fields{}{}", read.size(), fields_.size(),
                                  read.empty() ? "" : ": ", fmt::join(read, ", ")));
    }
    for (const FieldFilter& filter : plan_.filters) {
      lines.push_back(filter.predicate
                          ? filter.predicate->describe(name_of(filter.field))
                          : fmt::format("{} is tested against {}", name_of(filter.field),
                                        filter.keys->is_exact() ? "a bitmap" : "a Bloom filter"));
    }
    constexpr std::size_t kMostFooters = 100;  // that are read again just for the plan
    if (!plan_.filters.empty() && parts().size() <= kMostFooters) {
      lines.push_back(
          fmt::format("the statistics rule out {} of {} row groups", count_skipped(), groups_));
    }
    return lines;
  }

  void stream(std::uint64_t split, Buffer& /*scratch*/, const ChunkVisitor& visit) const override {
    const auto [part, group] = find_part(split);
    scan_row_group(plan_, *open(part), group, visit);
  }

  SplitData read(std::uint64_t split, Buffer& scratch) const override {
    return read_chunks(schema(), split, scratch);
  }

 private:
  std::uint64_t count_splits(const Part& part) const override { return part.layout.groups; }

  [[nodiscard]] std::string name_of(std::size_t field) const {
    return fields_[field].name.empty() ? fmt::format("column {}", field + 1) : fields_[field].name;
  }

  [[nodiscard]] std::vector<FieldFilter> filters_of(const Predicate& predicate) const {
    std::vector<FieldFilter> filters;
    for (std::size_t field = 0; field < fields_.size() && !predicate.is_true(); ++field) {
      const Field& each = fields_[field];
      const auto filter = ColumnFilter::of(predicate, each.column, each.type, each.period());
      if (filter)
        filters.push_back({field, filter, nullptr, filter->selectivity(totals_[field].bounds)});
    }
    return filters;
  }

  [[nodiscard]] std::uint64_t count_skipped() const {
    std::uint64_t skipped = 0;
    for (const Part& part : parts()) {
      for (std::size_t group = 0; group < part.layout.groups; ++group) {
        skipped += may_have_rows(plan_, *open(part), group) ? 0 : 1;
      }
    }
    return skipped;
  }

  // An integer field gets a time in the file's own unit, so all files must have the same unit.
  void require_one_unit() const {
    const bool are_alike = std::ranges::all_of(parts(), [&](const Part& part) {
      return part.layout.groups == 0 ||
             part.layout.arrow_schema == parts().back().layout.arrow_schema;
    });
    std::vector<std::pair<const Part*, TickPeriod>> first(fields_.size());
    for (const Part& part : parts()) {
      for (std::size_t field = 0; field < part.layout.by_field.size(); ++field) {
        const Field& wanted = fields_[field];
        if (wanted.period().num != 0 || wanted.is_text() || wanted.is_nested() ||
            wanted.type.logical_type == LogicalType::kDate)
          continue;
        const FieldSummary& summary = part.layout.by_field[field];
        const TickPeriod period =
            summary.may_be_duration && !are_alike
                ? open(part)->arrow_period_of(open(part)->column_of(field).leaf)
                : summary.period;
        if (period.num == 0) continue;
        if (first[field].first == nullptr) first[field] = {&part, period};
        if (period == first[field].second) continue;
        throw Error(
            fmt::format("column {} counts {} in {}, but {} in {}: read it into a std::chrono time "
                        "point or duration",
                        wanted.name.empty() ? std::to_string(field + 1) : in_quotes(wanted.name),
                        describe_unit(first[field].second), first[field].first->file.name,
                        describe_unit(period), part.file.name));
      }
    }
  }

  // A footer grows with the number of row groups, so the latest ones are kept. Splits come mostly
  // in order. Each file is opened under its own lock, so that many small files open in parallel.
  std::shared_ptr<const OpenFile> open(const Part& part) const {
    std::unique_lock all(mutex_);
    auto known = std::ranges::find(recent_, &part, [](const auto& each) { return each->part; });
    if (known == recent_.end()) {
      if (recent_.size() == most_open_) recent_.pop_front();
      known = recent_.insert(recent_.end(), std::make_shared<Recent>(&part));
    }
    const std::shared_ptr<Recent> own = *known;
    all.unlock();
    const std::scoped_lock lock(own->mutex);
    if (!own->file) own->file = std::make_shared<OpenFile>(part.file, fields_);
    return own->file;
  }

  struct Recent {
    explicit Recent(const Part* part) : part(part) {}

    const Part* part;
    std::mutex mutex;
    std::shared_ptr<const OpenFile> file;
  };

  std::vector<Field> fields_;
  std::vector<FieldSummary> totals_;  // over all files
  std::uint64_t groups_ = 0;
  std::uint64_t rows_ = 0;
  ScanPlan plan_;
  std::size_t most_open_;
  mutable std::mutex mutex_;
  mutable std::deque<std::shared_ptr<Recent>> recent_;
};

}  // namespace
}  // namespace hmr::detail::parquet_file

namespace hmr::detail {

NodePtr parquet_node(const EnginePtr& engine, std::vector<std::string> paths,
                     const NamedSchema& record, const ParquetOptions& options) {
  const auto& [renamed] = options;  // the digest has it by way of the fields
  return fields_node<parquet_file::ParquetSource>(
      engine, "read_parquet", {std::move(paths), {.is_enabled = false}}, record.schema,
      fields_to_read("read_parquet", record, renamed, /*has_objects=*/true));
}

}  // namespace hmr::detail
