#include "report/recorder.hpp"

#include <algorithm>

namespace hmr::detail::report {

Recorder::Recorder(int cores, std::size_t workers_in_job)
    : most_spans_(std::clamp<std::size_t>(500'000 / workers_in_job, 32, 20'000)) {
  record_.tracks.emplace_back();
  for (int core = 0; core < cores; ++core) record_.tracks.push_back({Track::Kind::kCore, core});
}

std::uint32_t Recorder::activity(const std::string& name) {
  const auto [known, is_new] = activities_.try_emplace(name, activities_.size());
  if (is_new) record_.activities.push_back(name);
  return known->second;
}

void Recorder::add(Track& track, std::uint32_t activity, double begin, double end) const {
  track.add({begin, end, end - begin, activity, 1}, most_spans_);
}

void Recorder::add_action(std::uint32_t activity, double begin, double end) {
  add(record_.tracks.front(), activity, begin, end);
}

void Recorder::add_task(std::size_t core, std::uint64_t splits, std::uint32_t activity,
                        double begin, double end) {
  Track& track = record_.tracks[1 + core];
  track.splits += splits;
  add(track, activity, begin, end);
}

void Recorder::add_epoch(std::uint32_t activity, std::span<const WorkerEffort> efforts,
                         double begin, double end) {
  if (record_.epochs.size() <= activity) record_.epochs.resize(activity + 1);
  EpochTotals& totals = record_.epochs[activity];
  ++totals.runs;
  totals.seconds += end - begin;
  totals.busiest_seconds += std::ranges::max(efforts, {}, &WorkerEffort::busy_seconds).busy_seconds;
  for (std::size_t track = 1; const auto& [busy, messages, bytes] : efforts) {
    totals.busy_seconds += busy;
    totals.messages += messages;
    totals.bytes += bytes;
    record_.tracks[track++].add({begin, end, busy, activity, 1, messages}, most_spans_);
  }
}

void Recorder::add_gpu_task(int gpu, const void* stream, std::uint64_t splits,
                            std::uint32_t activity, double begin, double end) {
  std::vector<Track>& tracks = record_.tracks;
  const auto [known, is_new] = streams_.try_emplace(stream, tracks.size());
  if (is_new) {
    const auto number = std::ranges::count_if(tracks, [&](const Track& track) {
      return track.kind == Track::Kind::kStream && track.gpu == gpu;
    });
    tracks.push_back({Track::Kind::kStream, static_cast<int>(number), gpu});
  }
  tracks[known->second].splits += splits;
  add(tracks[known->second], activity, begin, end);
}

}  // namespace hmr::detail::report
