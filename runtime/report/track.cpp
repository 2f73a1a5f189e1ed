#include "report/track.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail::report {
namespace {

void append(std::vector<Span>& spans, Span span, double resolution) {
  if (spans.empty() || span.end - spans.back().begin >= resolution) return spans.push_back(span);
  Span& last = spans.back();
  last = {last.begin,
          span.end,
          last.busy + span.busy,
          span.busy > last.busy ? span.activity : last.activity,
          last.tasks + span.tasks,
          last.messages + span.messages};
}

}  // namespace

void Track::add(Span span, std::size_t most) {
  append(spans, span, resolution);
  if (spans.size() < most) return;
  // Any two neighbours then take at least the resolution, so at most half as many are left.
  resolution = std::max(2 * resolution,
                        4 * (span.end - spans.front().begin) / static_cast<double>(most) + 1e-9);
  for (const Span& each : std::exchange(spans, {})) append(spans, each, resolution);
}

}  // namespace hmr::detail::report
