#include "report/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "report/text.hpp"

namespace hmr::detail::report {

std::string trace_of(const Job& job) {
  std::string text = R"({"displayTimeUnit":"ms","traceEvents":[)";
  const auto out = std::back_inserter(text);
  // Both ends are rounded to the nanosecond, or a span might seem to overlap the next.
  const auto microseconds = [](double seconds) { return std::round(seconds * 1e9) / 1e3; };
  for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
    const RankRecord& record = job.ranks[rank].record;
    fmt::format_to(out,
                   R"({}{{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}}}})",
                   rank == 0 ? "\n" : ",\n", rank,
                   as_json(fmt::format("rank {} on {}", rank, job.ranks[rank].host)));
    std::vector<std::string> names(record.activities.size());
    std::ranges::transform(record.activities, names.begin(), as_json);
    for (std::size_t index = 0; index < record.tracks.size(); ++index) {
      const Track& track = record.tracks[index];
      // Perfetto takes thread numbers to be unique among all processes.
      const std::size_t thread = (rank + 1) * 10'000 + index;
      const char* category = track.kind == Track::Kind::kActions ? "action"
                             : track.kind == Track::Kind::kCore  ? "cpu"
                                                                 : "gpu";
      fmt::format_to(
          out, R"(,{}{{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})",
          '\n', rank, thread, name_of(track));
      for (const auto& [begin, end, busy, activity, tasks, messages] : track.spans) {
        fmt::format_to(
            out, R"(,{}{{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f})",
            '\n', names[activity], category, rank, thread, microseconds(begin),
            microseconds(end) - microseconds(begin));
        text += tasks == 1 && messages == 0 && busy == end - begin
                    ? "}"
                    : fmt::format(R"(,"args":{{"joined":{},"busy_us":{:.3f},"messages":{}}}}})",
                                  tasks, busy * 1e6, messages);
      }
    }
  }
  return text + "\n]}\n";
}

}  // namespace hmr::detail::report
