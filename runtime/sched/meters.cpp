#include "sched/meters.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace hmr::detail {
namespace {

constexpr double kShortestTask = 1e-9;  // a clock may show none, and rates divide by it
// A launch's time varies, so it cannot explain all of a task's.
constexpr double kLeastWorkShare = 0.1;

}  // namespace

void CpuMeter::begin(double now) {
  ++running_;
  beginnings_ += now;
}

void CpuMeter::end(double began, double seconds) {
  beginnings_ = --running_ == 0 ? 0 : beginnings_ - began;
  effort_ += {std::max(seconds, kShortestTask), 1};
}

double CpuMeter::split_seconds(double now) const {
  const double usual =
      effort_.splits == 0 ? forecast_ : effort_.seconds / static_cast<double>(effort_.splits);
  return running_ == 0 ? usual : std::max(usual, running_seconds(now) / running_);
}

double CpuMeter::backlog(double now) const {
  return std::max(0.0, running_ * split_seconds(now) - running_seconds(now));
}

GpuMeter::GpuMeter(const Forecast& forecast)
    : has_forecast_(forecast.gpu_split > 0),
      model_(has_forecast_ ? GpuPrice{forecast.gpu_task, forecast.gpu_split, forecast.upload}
                           : GpuPrice{.split = 1}),
      launch_(forecast.gpu_task),
      launch_apart_(has_forecast_ ? 0 : forecast.gpu_task),
      scale_(has_forecast_ ? 1 : std::numeric_limits<double>::max()) {}

void GpuMeter::begin(std::uint64_t splits, bool are_resident, double now) {
  if (running_++ == 0) {
    counted_until_ = now;
    waits_for_stream_slot_ = true;
  }
  in_flight_ += model_.of(splits, are_resident);
}

void GpuMeter::note_stream_slot_running(double now) {
  if (std::exchange(waits_for_stream_slot_, false)) restart(now);
}

void GpuMeter::end(std::uint64_t splits, bool are_resident, bool succeeded, double now) {
  effort_ = {std::max(busy_seconds(now), kShortestTask), effort_.splits + (succeeded ? splits : 0),
             effort_.launches + 1};
  counted_until_ = now;
  const double units = model_.of(splits, are_resident);
  in_flight_ = --running_ == 0 ? 0 : in_flight_ - units;
  if (!succeeded) return;
  if (launch_ == 0 && !has_forecast_ && splits == 1) launch_ = effort_.seconds;  // an upper bound
  finished_ += units;
  // Streams overlap, so some of the time may have gone into the tasks that are still running.
  const double at_most = modelled_seconds(now, effort_.launches) / finished_;
  scale_ = finished_ >= in_flight_ ? at_most : std::min(scale(now), at_most);
}

GpuPrice GpuMeter::price(double now) const {
  const double by = scale(now);
  return {launch_apart_ + by * model_.task, by * model_.split, by * model_.upload};
}

double GpuMeter::backlog(double now) const {
  if (running_ == 0) return 0;
  const double launches = launch_apart_ * static_cast<double>(effort_.launches + running_);
  return std::max(0.0, launches + scale(now) * (finished_ + in_flight_) - busy_seconds(now));
}

double GpuMeter::splits_per_launch(double now) const {
  const GpuPrice known = price(now);
  return launch_ / (known.split + known.upload);
}

double GpuMeter::busy_seconds(double now) const {
  return effort_.seconds + (running_ == 0 ? 0 : now - counted_until_);
}

// The busy time without the launches that the model leaves out.
double GpuMeter::modelled_seconds(double now, std::uint64_t launches) const {
  const double busy = busy_seconds(now);
  return std::max(busy - launch_apart_ * static_cast<double>(launches), kLeastWorkShare * busy);
}

double GpuMeter::scale(double now) const {
  const double begun = finished_ + in_flight_;
  if (begun == 0) return scale_;
  return std::max(scale_, modelled_seconds(now, effort_.launches + running_) / begun);
}

}  // namespace hmr::detail
