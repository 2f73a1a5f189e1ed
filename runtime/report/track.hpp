// What one core, one stream of a GPU or one rank's main thread has done, in bounded memory.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace hmr::detail::report {

struct Span {
  double begin;
  double end;
  double busy;  // less than its length if it merges several spans
  std::uint32_t activity;
  std::uint32_t tasks;
  std::uint64_t messages = 0;  // that were handled, if it is of an epoch
};

struct Track {
  enum class Kind : std::uint8_t { kActions, kCore, kStream };

  Kind kind = Kind::kActions;
  int number = 0;  // of the core, or of the stream within its GPU
  int gpu = 0;
  std::vector<Span> spans{};
  std::uint64_t splits = 0;
  double resolution = 0;  // spans that together fit in this time have been merged

  // Spans must be added in order of time. Once there are `most`, neighbours are merged under the
  // activity that took longer.
  void add(Span span, std::size_t most);

  auto fields() { return std::tie(kind, number, gpu, spans, splits); }
};

}  // namespace hmr::detail::report
