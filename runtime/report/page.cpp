#include "report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "plan/units.hpp"
#include "report/advice.hpp"
#include "report/charts.hpp"
#include "report/plan_picture.hpp"
#include "report/style.hpp"
#include "report/text.hpp"

namespace hmr::detail::report {
namespace {

using Cells = std::vector<std::string>;

std::string bytes_or_dash(std::uint64_t bytes) {
  return bytes == 0 ? "–" : plan::Bytes{bytes}.text();
}
std::string time_text(double seconds) { return plan::Seconds{seconds}.text(); }
std::string percent(double part, double whole) {
  return fmt::format("{:.0f}%", whole > 0 ? 100 * part / whole : 0);
}
std::string note(const std::string& html) { return R"(<p class="note">)" + html + "</p>\n"; }
std::string wide(const std::string& html) { return R"(<div class="wide">)" + html + "</div>\n"; }

std::string section(const char* title, const std::string& html) {
  return html.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, html);
}

std::string table(const Cells& heads, const std::vector<Cells>& rows) {
  if (rows.empty()) return "";
  std::string html = fmt::format("<table><tr><th>{}</th></tr>\n", fmt::join(heads, "</th><th>"));
  for (const Cells& row : rows)
    html += fmt::format("<tr><td>{}</td></tr>\n", fmt::join(row, "</td><td>"));
  return wide(html + "</table>");
}

// Returns the indices of the `most` longest entries, in ascending order.
template <class Timed>
std::vector<std::size_t> longest_of(const std::vector<Timed>& all, std::size_t most) {
  std::vector<std::size_t> places(all.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::size_t place) { return all[place].seconds; });
  places.resize(std::min(most, places.size()));
  std::ranges::sort(places);
  return places;
}

std::string left_out(std::size_t shown, std::size_t all) {
  return shown == all ? "" : note(fmt::format("These are the {} longest of {}.", shown, all));
}

struct Utilization {
  double busy = 0;
  std::uint64_t splits = 0;
};

// Returns the utilization of a rank's cores, or of one of its GPUs.
Utilization utilization_of(const Rank& rank, std::optional<int> gpu) {
  Utilization use;
  for (const Track& track : rank.record.tracks) {
    if (track.kind != (gpu ? Track::Kind::kStream : Track::Kind::kCore) ||
        track.gpu != gpu.value_or(0))
      continue;
    use.splits += track.splits;
    for (const Span& span : track.spans) use.busy += span.busy;
  }
  return use;
}

class Page {
 public:
  explicit Page(const Job& job) : job_(job), palette_(job), shown_ranks_(ranks_to_show()) {}

  [[nodiscard]] std::string html() const {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: HMR report</title><style>{}</style></head><body>
)",
                       as_html(job_.program), kStyle) +
           heading() + section("Advice", advice()) + section("Timeline", timelines()) +
           section("Plans", plans()) + section("Phases", phases()) + section("Epochs", epochs()) +
           section("Devices", devices()) + section("Memory", memory()) +
           section("Between ranks", traffic()) + "</body></html>\n";
  }

 private:
  // Returns all ranks of a small job. Of a large one it returns the first, the busiest and the
  // idlest.
  [[nodiscard]] std::set<std::size_t> ranks_to_show() const {
    constexpr std::size_t kAtEachEnd = 8;
    std::vector<std::pair<double, std::size_t>> by_load;
    for (std::size_t rank = 0; rank < job_.ranks.size(); ++rank) {
      const Rank& each = job_.ranks[rank];
      if (!each.record.tracks.empty())
        by_load.emplace_back(utilization_of(each, {}).busy / each.cores, rank);
    }
    std::ranges::sort(by_load);
    std::set<std::size_t> chosen{0};
    for (std::size_t i = 0; i < by_load.size(); ++i) {
      if (i < kAtEachEnd || i + kAtEachEnd >= by_load.size()) chosen.insert(by_load[i].second);
    }
    return chosen;
  }

  [[nodiscard]] std::string which_ranks() const {
    if (shown_ranks_.size() == job_.ranks.size()) return "";
    const auto is_silent = [](const Rank& rank) { return rank.record.tracks.empty(); };
    const auto silent = std::ranges::count_if(job_.ranks, is_silent);
    if (silent != 0)
      return note(fmt::format("{} of the ranks did not get to hand in their timelines.", silent));
    return note("Rank 0 is shown, with the busiest and the idlest. HMR_TRACE has them all.");
  }

  [[nodiscard]] std::string heading() const {
    std::size_t gpus = 0;
    std::uint64_t shuffled = 0;
    std::uint64_t spilled = 0;
    std::uint64_t peak = 0;
    for (std::size_t rank = 0; rank < job_.ranks.size(); ++rank) {
      gpus += job_.ranks[rank].gpus.size();
      spilled += job_.spilled_by(rank);
      peak = std::max(peak, job_.ranks[rank].record.peak_bytes);
    }
    for (const Phase& phase : job_.phases) shuffled += phase.shuffled_bytes;
    const char* state = job_.state == Job::State::kDone     ? "finished"
                        : job_.state == Job::State::kFailed ? "failed"
                                                            : "is still running, or was killed";
    std::string html = fmt::format("<h1>{} <small>{}</small></h1>\n", as_html(job_.program), state);
    if (!job_.error.empty()) {
      html += fmt::format("<p class=\"error\"><b>{}</b> {}</p>\n",
                          job_.state == Job::State::kFailed ? "Error:" : "An error was caught:",
                          as_html(job_.error));
    }
    html += "<dl>";
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"Time", time_text(job_.seconds)},
             {"Ranks", std::to_string(job_.ranks.size())},
             {"Cores", std::to_string(job_.workers() - gpus)},
             {"GPUs", std::to_string(gpus)},
             {"Shuffled between ranks", bytes_or_dash(shuffled)},
             {"Spilled", bytes_or_dash(spilled)},
             {"Peak memory of a rank", bytes_or_dash(peak)}}) {
      html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
    }
    return html + "</dl>\n";
  }

  [[nodiscard]] std::string advice() const {
    constexpr std::size_t kMostShown = 12;
    const std::vector<Advice> all = advise(job_);
    std::string html;
    for (const auto& [title, text] : std::span(all).first(std::min(all.size(), kMostShown))) {
      html += fmt::format("<p class=\"advice\"><b>{}.</b> {}</p>\n", title, as_html(text));
    }
    if (all.size() > kMostShown) html += note(fmt::format("And {} more.", all.size() - kMostShown));
    return all.empty() ? note("Nothing stands out.") : html;
  }

  [[nodiscard]] std::string timelines() const {
    const std::string key = palette_.legend() + note("Paler means less busy.");
    if (job_.ranks.size() == 1) return wide(timeline_of_rank(job_, 0, palette_)) + key;
    std::string html = wide(timeline_of_ranks(job_, palette_)) + key + which_ranks();
    for (const std::size_t rank : shown_ranks_) {
      html += fmt::format(
          "<details{}><summary>Cores and streams of rank {}, on {}</summary>{}</details>\n",
          rank == 0 ? " open" : "", rank, as_html(job_.ranks[rank].host),
          wide(timeline_of_rank(job_, rank, palette_)));
    }
    return html;
  }

  [[nodiscard]] std::string plans() const {
    const std::vector<std::size_t> shown = longest_of(job_.actions, 40);
    const std::vector<std::size_t> opened = longest_of(job_.actions, 2);
    std::string html;
    for (const std::size_t place : shown) {
      const Action& action = job_.actions[place];
      const std::string title =
          fmt::format("<b>{}</b>: {} in {}", as_html(without_folders(action.name)),
                      time_text(action.seconds), plan::Several{action.runs, "run"});
      html += action.stages.empty()
                  ? note(title)
                  : fmt::format("<details{}><summary>{}</summary>{}</details>\n",
                                std::ranges::count(opened, place) != 0 ? " open" : "", title,
                                picture_of(action));
    }
    return html + left_out(shown.size(), job_.actions.size());
  }

  [[nodiscard]] std::string phases() const {
    std::vector<Cells> rows;
    for (const std::size_t place : longest_of(job_.phases, 40)) {
      const Phase& phase = job_.phases[place];
      std::uint64_t spilled = 0;
      for (const RankShare& share : phase.ranks) spilled += share.spilled_bytes;
      rows.push_back({palette_.swatch(phase.name), std::to_string(phase.runs),
                      time_text(phase.seconds), std::to_string(phase.cpu_tasks),
                      std::to_string(phase.gpu_tasks), percent(phase.longest_tasks, phase.seconds),
                      fmt::format("{:.2f}", job_.skew_of(phase)),
                      bytes_or_dash(phase.shuffled_bytes), bytes_or_dash(spilled)});
    }
    if (rows.empty()) return "";
    return table({"Phase", "Runs", "Time", "CPU tasks", "GPU tasks", "Longest task", "Skew",
                  "Shuffled", "Spilled"},
                 rows) +
           note(
               "The longest task is a share of the phase's time. Skew is the busiest rank's time "
               "over the mean.") +
           left_out(rows.size(), job_.phases.size());
  }

  [[nodiscard]] std::string epochs() const {
    const std::vector<Epochs> all = job_.epochs();
    std::vector<Cells> rows;
    for (const std::size_t place : longest_of(all, 40)) {
      const Epochs& each = all[place];
      rows.push_back({palette_.swatch(each.name), std::to_string(each.runs),
                      time_text(each.seconds), std::to_string(each.messages),
                      bytes_or_dash(each.bytes),
                      percent(each.busy_seconds, each.seconds * each.workers),
                      fmt::format("{:.2f}", each.imbalance())});
    }
    if (rows.empty()) return "";
    return table({"Call", "Epochs", "Time", "Messages", "Their size", "Busy", "Imbalance"}, rows) +
           note("The imbalance is the busiest worker's time over the mean.") +
           left_out(rows.size(), all.size());
  }

  [[nodiscard]] std::string devices() const {
    Utilization cores;
    Utilization gpus;
    const auto add = [](Utilization& to, Utilization use) {
      to = {to.busy + use.busy, to.splits + use.splits};
    };
    for (const Rank& rank : job_.ranks) {
      add(cores, utilization_of(rank, {}));
      for (int gpu = 0; std::cmp_less(gpu, rank.gpus.size()); ++gpu)
        add(gpus, utilization_of(rank, gpu));
    }
    const auto all = static_cast<double>(std::max<std::uint64_t>(cores.splits + gpus.splits, 1));
    std::vector<Cells> rows;
    const auto row = [&](const std::string& name, Utilization use) {
      const double share = static_cast<double>(use.splits) / all;
      rows.push_back({name, std::to_string(use.splits),
                      fmt::format(R"(<i class="bar c0" style="width:{:.0f}px"></i>{:.1f}%)",
                                  200 * share, 100 * share),
                      time_text(use.busy)});
    };
    if (job_.ranks.size() > 1) row("All cores", cores);
    if (job_.ranks.size() > 1 && gpus.splits != 0) row("All GPUs", gpus);
    for (const std::size_t index : shown_ranks_) {
      const Rank& rank = job_.ranks[index];
      row(fmt::format("Rank {}: {}", index,
                      plan::Several{static_cast<std::uint64_t>(rank.cores), "core"}),
          utilization_of(rank, {}));
      for (int gpu = 0; std::cmp_less(gpu, rank.gpus.size()); ++gpu) {
        row(fmt::format("Rank {}: GPU {}, {}", index, gpu, as_html(rank.gpus[gpu])),
            utilization_of(rank, gpu));
      }
    }
    return table({"Device", "Splits", "Share", "Busy, over all its cores or streams"}, rows) +
           which_ranks();
  }

  [[nodiscard]] std::string memory() const {
    std::set<std::size_t> shown = shown_ranks_;
    shown.insert(std::ranges::max_element(job_.ranks, {},
                                          [](const Rank& rank) { return rank.record.peak_bytes; }) -
                 job_.ranks.begin());
    std::vector<Cells> rows;
    for (const std::size_t index : shown) {
      const Rank& rank = job_.ranks[index];
      rows.push_back({fmt::format("Rank {}, on {}", index, as_html(rank.host)),
                      bytes_or_dash(rank.record.peak_bytes), bytes_or_dash(rank.budget_bytes),
                      bytes_or_dash(job_.spilled_by(index))});
    }
    return table({"Rank", "Peak", "Budget", "Spilled"}, rows);
  }

  [[nodiscard]] std::string traffic() const {
    if (job_.ranks.size() == 1) return "";
    return note("All that was sent: shuffles, messages and results.") + wide(traffic_matrix(job_));
  }

  const Job& job_;
  Palette palette_;
  std::set<std::size_t> shown_ranks_;
};

}  // namespace

std::string page_of(const Job& job) { return Page(job).html(); }

}  // namespace hmr::detail::report
