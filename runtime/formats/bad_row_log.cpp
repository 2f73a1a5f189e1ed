#include "formats/bad_row_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "io/decoding_reader.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kBadRowsPerGroup = 4096;
constexpr std::uint64_t kLogBytesPerRound = std::uint64_t{2} << 20;  // that the ranks exchange

struct SetAside {
  std::uint64_t line = 0;  // counted from the first of its group
  std::string text;        // the reason and the row, as the log has them

  auto fields() { return std::tie(line, text); }
};

struct GroupReport {
  std::uint64_t split;
  std::uint64_t first_row;
  std::uint64_t count;
  std::uint64_t bytes;  // about as many as the log takes
  int rank;

  [[nodiscard]] auto key() const { return std::pair(split, first_row); }
};

struct RankReport {
  std::vector<GroupReport> groups;
  std::uint64_t splits_read = 0;

  auto fields() { return std::tie(groups, splits_read); }
};

Buffer packed_rows(std::span<const BadRow> rows, char newline) {
  std::vector<SetAside> set_aside;
  std::uint64_t line = 0;
  const char* counted = rows.front().text.begin();
  for (const BadRow& row : rows) {
    line += std::count(counted, row.text.begin(), newline);
    counted = row.text.begin();
    set_aside.push_back({line, fmt::format("{}\n{}\n", row.why, row.text)});
  }
  return pack(std::move(set_aside));
}

// Finds out whether the file at a path starts with all the text that it is given.
class PrefixCheck {
 public:
  explicit PrefixCheck(const std::string& path) {
    if (path.empty() || is_stream(path) || !try_status(path)) return;
    try {
      reader_.emplace(list_input_files({path}).front(), DecodeOptions()).next_file();
    } catch (const Error&) {
      reader_.reset();
    }
  }

  [[nodiscard]] bool holds() const { return reader_.has_value(); }

  void add(std::string_view text) try {
    if (reader_ && reader_->read_text(text.size()) != text) reader_.reset();
  } catch (const Error&) {
    reader_.reset();
  }

 private:
  std::optional<DecodingReader> reader_;
};

}  // namespace

// Numbers the lines of groups that come in ascending order, and so reads each file once.
class BadRowLog::LineCounter {
 public:
  std::uint64_t first_line_of(const RowGroup& group) {
    if (std::exchange(file_, group.file) != group.file || group.offset < offset_) {
      offset_ = 0;
      line_ = 1;
    }
    const std::uint64_t from = std::exchange(offset_, group.offset);
    return line_ += count_newlines(*file_, group.layout, from, offset_);
  }

 private:
  const InputFile* file_ = nullptr;
  std::uint64_t offset_ = 0;
  std::uint64_t line_ = 1;
};

BadRowLog::BadRowLog(const TaskRunner& runner, const BadRows& rule)
    : counter_(rule.hmr_parts().first),
      path_(rule.hmr_parts().second),
      arena_(runner.buffer_manager(), SpillArena::kPersistent) {
  if (path_.empty()) return;
  on_all_ranks(runner.channel(), [&] {
    if (runner.channel().rank() == 0) file_ = std::make_unique<OutputFile>(path_);
  });
}

void BadRowLog::note(std::uint64_t split, const InputFile& file, TextLayout layout,
                     const TextSpan& lines, std::vector<BadRow> rows) {
  if (rows.empty() && path_.empty()) return;
  std::ranges::sort(rows, {}, [](const BadRow& row) { return row.text.begin(); });
  for (const BadRow& row : rows) {
    if (counter_ == 0 || row.is_fatal) fail_at(file, layout, lines.offset_of(row.text), row.why);
  }
  const std::size_t most = path_.empty() ? rows.size() : kBadRowsPerGroup;
  for (std::size_t first = 0; first < rows.size(); first += most) {
    const auto some = std::span(rows).subspan(first, std::min(most, rows.size() - first));
    RowGroup group{&file, layout, lines.offset_of(some.front().text), some.size()};
    if (!path_.empty()) group.rows = arena_.put(packed_rows(some, layout.newline));
    const std::scoped_lock lock(mutex_);
    groups_.insert_or_assign({split, first}, std::move(group));
  }
  const std::scoped_lock lock(mutex_);
  is_read_.resize(std::max<std::uint64_t>(is_read_.size(), split + 1));
  is_read_[split] = true;
}

std::string BadRowLog::text_of(const RowGroup& group, LineCounter& lines) {
  const std::uint64_t first_line = lines.first_line_of(group);
  std::string text;
  for (const SetAside& row : unpack<std::vector<SetAside>>(group.rows.load())) {
    fmt::format_to(std::back_inserter(text), "# {}:{}: {}", group.file->name, first_line + row.line,
                   row.text);
  }
  return text;
}

CounterDeltas BadRowLog::conclude(Channel& channel, std::uint64_t splits) {
  if (counter_ == 0) return {};
  RankReport mine{{}, static_cast<std::uint64_t>(std::ranges::count(is_read_, true))};
  for (const auto& [key, group] : groups_) {
    const std::uint64_t bytes = group.rows.size() + group.count * group.file->name.size();
    mine.groups.push_back({key.first, key.second, group.count, bytes, channel.rank()});
  }
  std::vector<GroupReport> reports;
  std::uint64_t splits_read = 0;
  for (const RankReport& of_rank : all_gather(channel, std::move(mine))) {
    reports.insert(reports.end(), of_rank.groups.begin(), of_rank.groups.end());
    splits_read += of_rank.splits_read;
  }
  std::ranges::stable_sort(reports, {}, &GroupReport::key);
  reports.erase(std::ranges::unique(reports, {}, &GroupReport::key).begin(), reports.end());
  CounterSum total{counter_, 0};
  for (const GroupReport& report : reports) total.sum += report.count;
  if (path_.empty()) return {{total}};

  PrefixCheck older_log(file_ && splits_read < splits ? path_ : "");
  LineCounter lines;
  for (std::span<const GroupReport> rest = reports; !rest.empty();) {
    std::size_t size = 0;
    for (std::uint64_t bytes = 0; size < rest.size() && bytes < kLogBytesPerRound; ++size) {
      bytes += rest[size].bytes;
    }
    const std::span<const GroupReport> round = rest.first(size);
    rest = rest.subspan(size);
    const auto texts = gather_from_all_ranks(channel, [&] {
      std::vector<std::string> own;
      for (const GroupReport& report : round) {
        if (report.rank == channel.rank()) own.push_back(text_of(groups_.at(report.key()), lines));
      }
      return own;
    });
    on_root(channel, [&] {
      std::vector<std::size_t> taken(texts.size());
      for (const GroupReport& report : round) {
        const std::string& text = texts[report.rank][taken[report.rank]++];
        older_log.add(text);
        file_->write(text);
      }
    });
  }
  on_root(channel, [&] {
    if (!older_log.holds()) file_->commit();
  });
  return {{total}};
}

}  // namespace hmr::detail
