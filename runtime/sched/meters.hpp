// Measures the speed of a node's devices in this phase. It starts from the forecast, and follows
// the tasks' times. An overdue task counts before it ends. Times are seconds since the phase began.
#pragma once

#include <cstdint>

#include "sched/forecast.hpp"

namespace hmr::detail {

class CpuMeter {
 public:
  explicit CpuMeter(const Forecast& forecast) : forecast_(forecast.cpu_split) {}

  void begin(double now);
  // `seconds` leaves out the wait for a thread.
  void end(double began, double seconds);

  // Returns the time of one split on one core, or zero until there is a forecast or a task.
  [[nodiscard]] double split_seconds(double now) const;
  // Returns the time that the running tasks still need, summed over the cores.
  [[nodiscard]] double backlog(double now) const;
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] Effort effort() const { return effort_; }

 private:
  [[nodiscard]] double running_seconds(double now) const { return running_ * now - beginnings_; }

  double forecast_;
  Effort effort_;
  int running_ = 0;
  double beginnings_ = 0;  // the sum over the running tasks
};

struct GpuPrice {
  double task = 0;
  double split = 0;
  double upload = 0;

  [[nodiscard]] double of(std::uint64_t splits, bool are_resident) const {
    return task + static_cast<double>(splits) * (are_resident ? split : split + upload);
  }
};

class GpuMeter {
 public:
  explicit GpuMeter(const Forecast& forecast);

  void begin(std::uint64_t splits, bool are_resident, double now);
  void end(std::uint64_t splits, bool are_resident, bool succeeded, double now);
  // Until now, the running tasks have only waited for the GPU to start.
  void restart(double now) { counted_until_ = now; }
  // A stream slot has begun its task. As with a core, the wait for a thread is not device time.
  void note_stream_slot_running(double now);

  [[nodiscard]] bool has_forecast() const { return has_forecast_; }
  [[nodiscard]] bool is_known() const { return has_forecast_ || effort_.splits != 0; }
  // These need a rate that is known.
  [[nodiscard]] GpuPrice price(double now) const;
  [[nodiscard]] double backlog(double now) const;
  // How many splits take as long as a launch.
  [[nodiscard]] double splits_per_launch(double now) const;

  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] Effort effort() const { return effort_; }

 private:
  [[nodiscard]] double busy_seconds(double now) const;
  [[nodiscard]] double modelled_seconds(double now, std::uint64_t launches) const;
  [[nodiscard]] double scale(double now) const;

  bool has_forecast_;
  GpuPrice model_;  // the forecast; without one, a unit for each split
  double launch_;
  double launch_apart_;  // what the model leaves out of each task: the launch, or nothing
  double scale_;         // seconds for each unit of the model
  double finished_ = 0;  // in those units
  double in_flight_ = 0;
  int running_ = 0;
  bool waits_for_stream_slot_ = false;
  double counted_until_ = 0;
  Effort effort_;
};

}  // namespace hmr::detail
