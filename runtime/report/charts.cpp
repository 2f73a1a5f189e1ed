#include "report/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "plan/units.hpp"
#include "report/text.hpp"

namespace hmr::detail::report {
namespace {

constexpr int kColumns = 480;
constexpr int kColumnWidth = 2;
constexpr int kMargin = 130;  // for the rows' names
constexpr int kShades = 4;

std::string name_ranks(std::size_t first, std::size_t end) {
  return end - first == 1 ? fmt::format("rank {}", first)
                          : fmt::format("ranks {}–{}", first, end - 1);
}

// How long a row's workers were busy in each slice of the job's time, by colour.
class Row {
 public:
  Row(std::string name, double seconds)
      : name_(std::move(name)), slice_(std::max(seconds, 1e-9) / kColumns) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  void add(const Track& track, const RankRecord& record, const Palette& palette) {
    ++workers_;
    for (const Span& span : track.spans) {
      const int colour = palette.colour_of(record.activities[span.activity]);
      const double density = span.busy / std::max(span.end - span.begin, 1e-12);
      for (auto column = static_cast<int>(span.begin / slice_);
           column < kColumns && column * slice_ < span.end; ++column) {
        busy_[column][colour] += density * (std::min(span.end, (column + 1) * slice_) -
                                            std::max(span.begin, column * slice_));
      }
    }
  }

  // Returns the colour that takes most of a slice, and how busy the slice is from 0 to kShades.
  [[nodiscard]] std::pair<int, int> style_of(int column) const {
    const auto& busy = busy_[column];
    const double share = std::reduce(busy.begin(), busy.end()) / slice_ / std::max(workers_, 1);
    return {
        std::ranges::max_element(busy) - busy.begin(),
        share <= 0 ? 0 : std::clamp(static_cast<int>(std::lround(share * kShades)), 1, kShades)};
  }

 private:
  std::string name_;
  double slice_;
  int workers_ = 0;
  std::vector<std::array<double, Palette::kOthers + 1>> busy_{kColumns};
};

std::string time_axis(double seconds, int height) {
  const double rough = std::max(seconds, 1e-6) / 8;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
  std::string svg;
  for (int tick = 0; tick * step <= seconds; ++tick) {
    const double x = kMargin + kColumns * kColumnWidth * tick * step / std::max(seconds, 1e-9);
    const bool is_brief = seconds < 1;
    svg += fmt::format(
        R"(<path class="tick" d="M{0:.0f} 0v{1}"/><text x="{0:.0f}" y="{2}" text-anchor="middle">{3:g} {4}</text>)",
        x, height + 4, height + 17, tick * step * (is_brief ? 1e3 : 1), is_brief ? "ms" : "s");
  }
  return svg;
}

std::string timeline(const std::vector<Row>& rows, double seconds) {
  constexpr int kTextHeight = 14;
  const auto count = static_cast<int>(rows.size());
  const int pitch = std::clamp(500 / std::max(count, 1), 5, 20);
  const int named_every = (kTextHeight + pitch - 1) / pitch;
  std::map<std::pair<int, int>, std::string> paths;
  std::string names;
  for (int index = 0; index < count; ++index) {
    const Row& row = rows[index];
    if (index % named_every == 0) {
      names += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", kMargin - 8,
                           index * pitch + std::max(pitch / 2 + 3, 9), row.name());
    }
    for (int first = 0, end = 0; first < kColumns; first = end) {
      const auto style = row.style_of(first);
      while (end < kColumns && row.style_of(end) == style) ++end;
      if (style.second == 0) continue;
      paths[style] += fmt::format("M{} {}h{}v{}h-{}z", kMargin + first * kColumnWidth,
                                  index * pitch, (end - first) * kColumnWidth,
                                  pitch - (pitch > 10 ? 2 : 1), (end - first) * kColumnWidth);
    }
  }
  std::string svg =
      fmt::format(R"(<svg class="timeline" role="img" aria-label="Timeline" viewBox="0 0 {} {}">)",
                  kMargin + kColumns * kColumnWidth + 30, count * pitch + 22);
  svg += time_axis(seconds, count * pitch) + names;
  for (const auto& [style, path] : paths) {
    svg += fmt::format(R"(<path class="c{}" opacity="{}" d="{}"/>)", style.first,
                       1.0 * style.second / kShades, path);
  }
  return svg + "</svg>\n";
}

}  // namespace

Palette::Palette(const Job& job) {
  std::map<std::string, double> busy;
  for (const Rank& rank : job.ranks) {
    for (const Track& track : rank.record.tracks) {
      if (track.kind == Track::Kind::kActions) continue;
      for (const Span& span : track.spans) busy[rank.record.activities[span.activity]] += span.busy;
    }
  }
  std::vector<std::pair<std::string, double>> longest(busy.begin(), busy.end());
  std::ranges::stable_sort(longest, std::greater(), [](const auto& each) { return each.second; });
  has_others_ = longest.size() > kOthers;
  for (int colour = 0; colour < kOthers && std::cmp_less(colour, longest.size()); ++colour) {
    colours_[longest[colour].first] = colour;
  }
}

int Palette::colour_of(const std::string& activity) const {
  const auto found = colours_.find(activity);
  return found == colours_.end() ? kOthers : found->second;
}

std::string Palette::swatch(const std::string& activity) const {
  return fmt::format(R"(<i class="swatch c{}"></i>{})", colour_of(activity),
                     as_html(without_folders(activity)));
}

std::string Palette::legend() const {
  std::vector<std::string> names(colours_.size());
  for (const auto& [name, colour] : colours_) names[colour] = name;
  if (has_others_) names.emplace_back("all others");
  std::string html = R"(<p class="legend">)";
  for (const std::string& name : names) html += "<span>" + swatch(name) + "</span> ";
  return html + "</p>\n";
}

std::string timeline_of_ranks(const Job& job, const Palette& palette) {
  constexpr std::size_t kMostRows = 100;
  const std::size_t run = divide_up(job.ranks.size(), kMostRows);
  std::vector<Row> rows;
  for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
    if (rank % run == 0)
      rows.emplace_back(name_ranks(rank, std::min(rank + run, job.ranks.size())), job.seconds);
    const RankRecord& record = job.ranks[rank].record;
    for (const Track& track : record.tracks) {
      if (track.kind != Track::Kind::kActions) rows.back().add(track, record, palette);
    }
  }
  return timeline(rows, job.seconds);
}

std::string timeline_of_rank(const Job& job, std::size_t rank, const Palette& palette) {
  const RankRecord& record = job.ranks[rank].record;
  std::vector<Row> rows;
  for (const Track& track : record.tracks) {
    if (track.kind != Track::Kind::kActions)
      rows.emplace_back(name_of(track), job.seconds).add(track, record, palette);
  }
  return timeline(rows, job.seconds);
}

std::string traffic_matrix(const Job& job) {
  constexpr std::size_t kMostCells = 25;
  constexpr std::size_t kTop = 20;
  const std::size_t ranks = job.ranks.size();
  const std::size_t run = divide_up(ranks, kMostCells);
  const std::size_t cells = divide_up(ranks, run);
  std::vector<std::uint64_t> bytes(cells * cells);
  for (std::size_t from = 0; from < ranks; ++from) {
    const std::vector<std::uint64_t>& sent = job.ranks[from].record.sent_bytes;
    for (std::size_t to = 0; to < sent.size(); ++to)
      bytes[from / run * cells + to / run] += sent[to];
  }
  const std::uint64_t most = std::max<std::uint64_t>(std::ranges::max(bytes), 1);
  const bool has_room_for_text = cells <= 8;
  const std::size_t width = has_room_for_text ? 72 : 30;
  const std::size_t height = has_room_for_text ? 28 : 18;
  const auto name = [&](std::size_t cell) {
    return name_ranks(cell * run, std::min((cell + 1) * run, ranks));
  };
  std::string svg =
      fmt::format(R"(<svg role="img" aria-label="Bytes between ranks" width="{}" height="{}">)",
                  kMargin + cells * width, kTop + cells * height);
  for (std::size_t from = 0; from < cells; ++from) {
    const std::size_t y = kTop + from * height;
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">from {}</text>)", kMargin - 8,
                       y + height / 2 + 4, name(from));
    svg +=
        fmt::format(R"(<text x="{}" y="13" text-anchor="middle">{}{}</text>)",
                    kMargin + from * width + width / 2, has_room_for_text ? "to " : "", from * run);
    for (std::size_t to = 0; to < cells; ++to) {
      const plan::Bytes sent{bytes[from * cells + to]};
      const std::size_t x = kMargin + to * width;
      svg += fmt::format(
          R"(<rect class="c0" x="{}" y="{}" width="{}" height="{}" opacity="{:.2f}"><title>{} to {}: {}</title></rect>)",
          x, y, width - 1, height - 1,
          0.05 + 0.6 * static_cast<double>(sent.count) / static_cast<double>(most), name(from),
          name(to), sent);
      if (!has_room_for_text || sent.count == 0) continue;
      svg += fmt::format(R"(<text class="strong" x="{}" y="{}" text-anchor="middle">{}</text>)",
                         x + width / 2, y + height / 2 + 4, sent);
    }
  }
  return svg +
         fmt::format("</svg>\n<p class=\"note\">The darkest cell is {}.</p>\n", plan::Bytes{most});
}

}  // namespace hmr::detail::report
