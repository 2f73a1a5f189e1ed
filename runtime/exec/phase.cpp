#include "exec/phase.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/spin_wait.hpp"
#include "exec/dispatcher.hpp"
#include "sched/delays.hpp"

namespace hmr::detail {
namespace {

enum Signal : std::uint8_t { kRequest, kGrant, kCancel, kProgress };

struct Report {
  Counters counters;
  std::optional<Failure> failure;
  CounterDeltas deltas;

  auto fields() { return std::tie(counters, failure, deltas); }
};

std::vector<NodeDevices> devices_of(const Engine& engine) {
  std::vector<NodeDevices> nodes;
  nodes.reserve(engine.ranks().size());
  for (const RankStats& rank : engine.ranks()) {
    nodes.push_back({rank.threads, static_cast<int>(rank.gpus.size())});
  }
  return nodes;
}

std::uint64_t splits_of(const PhaseWork& work) {
  std::uint64_t splits = 0;
  for (const SplitRun& run : work.splits) splits += run.splits.size();
  return splits;
}

bool reads_all_of_stored(const PhaseWork& work) {
  return work.stored != nullptr && splits_of(work) == work.stored->entries().size();
}

// Collective, since stored splits may first be moved between ranks.
JobTracker place_splits(Engine& engine, const PhaseWork& work) {
  const DeviceUse use = work.gpu ? work.gpu->sharing.use : DeviceUse::kCpus;
  const auto nodes = engine.node_speeds().capacities(devices_of(engine), use, work.forecast);
  if (engine.size() > 1 && reads_all_of_stored(work) &&
      work.stored->rebalance(engine.channel(), engine.buffer_manager(), nodes, work.forecast)) {
    return {work.stored->runs(), nodes, work.forecast};
  }
  return {work.splits, nodes, work.forecast};
}

// The coordinator's side of a phase. It polls the network and carries the trackers' messages.
class Phase {
 public:
  Phase(Engine& engine, const PhaseWork& work, JobTracker job)
      : engine_(engine),
        work_(work),
        port_(engine.channel()),
        exchange_(engine.channel(), engine.tuning().backlog_bytes, work.exchange_options,
                  work.receiver),
        dispatcher_(engine, work, exchange_, std::move(job)) {}

  Counters run() {
    coordinate_until([](const Status& status) { return status.is_exhausted; });
    const std::uint64_t sent_while_mapping = exchange_.sent_bytes();
    dispatcher_.start_finishers();
    coordinate_until(
        [&](const Status& status) { return exchange_.all_delivered() && !status.owes_answers; });

    Report report{dispatcher_.counters(), dispatcher_.failure(), dispatcher_.deltas()};
    if (report.failure) {
      report.failure->fault.is_from_task = true;
      if (engine_.size() > 1) report.failure->fault.rank = engine_.rank();
    }
    for (GpuExecutor& gpu_executor : engine_.gpu_executors()) {
      report.counters.traffic += gpu_executor.take_traffic();
      report.counters.gpus_started += gpu_executor.take_start() ? 1 : 0;
    }
    report.counters.sent_while_mapping = sent_while_mapping;
    report.counters.sent_bytes = exchange_.sent_bytes();
    report.counters.shared_bytes = exchange_.shared_bytes();
    report.counters.filed_bytes = exchange_.filed_bytes();
    report.counters.spilled_bytes = engine_.buffer_manager().take_spilled_bytes();
    if (work_.add_counts_to) work_.add_counts_to(report.counters);
    const Counters total = conclude(all_gather(engine_.channel(), std::move(report)));
    exchange_.finish();
    return total;
  }

 private:
  using Status = Dispatcher::Status;

  // Returns once `done` holds and no task is running.
  template <class Done>
  void coordinate_until(const Done& done) {
    for (double last_traffic = dispatcher_.now();;) {
      bool moved = engine_.channel().poll();
      moved |= exchange_.pump();
      take_messages();
      const Status status = dispatcher_.dispatch();
      send_messages(status);
      if (engine_.rank() != 0 && engine_.context().settings.shows_progress) send_progress(status);
      if (status.is_idle && done(status)) return;
      if (moved) {
        last_traffic = dispatcher_.now();
      } else {
        pause(status, dispatcher_.now() - last_traffic);
      }
    }
  }

  void pause(const Status& status, double quiet) {
    if (engine_.size() == 1 && !status.is_idle && !status.may_reconsider) return dispatcher_.wait();
    const double seconds = status.is_idle ? wait_after(quiet) : nap_after(quiet);
    if (seconds == 0) return spin_wait();
    dispatcher_.wait(seconds);
  }

  void take_messages() {
    while (const std::optional<Message> message = port_.receive()) {
      switch (static_cast<Signal>(message->words[0])) {
        case kRequest:
          send(message->peer, kGrant,
               pack(dispatcher_.answer(message->peer, unpack<Request>(message->body))));
          break;
        case kGrant: dispatcher_.take(unpack<Grant>(message->body)); break;
        case kCancel:
          dispatcher_.cancel();
          all_know_of_failure_ = true;
          break;
        case kProgress: engine_.observer().progress()->advance(message->words[1]); break;
      }
    }
  }

  void send_messages(const Status& status) {
    if (const auto request = dispatcher_.start_request()) send(0, kRequest, pack(*request));
    if (!status.has_failed || std::exchange(all_know_of_failure_, true)) return;
    for (int rank = 0; rank < engine_.size(); ++rank) {
      if (rank != engine_.rank()) send(rank, kCancel);
    }
  }

  // The interval is such that rank 0 gets at most a thousand progress messages a second.
  void send_progress(const Status& status) {
    const double now = dispatcher_.now();
    if (status.splits_done == splits_told_ || now < told_at_ + std::max(0.2, engine_.size() / 1e3))
      return;
    told_at_ = now;
    port_.send(TrafficClass::kControl, {0, {kProgress, status.splits_done - splits_told_}});
    splits_told_ = status.splits_done;
  }

  void send(int rank, Signal signal, Buffer body = {}) {
    port_.send(TrafficClass::kControl, {rank, {signal}, std::move(body)});
  }

  Counters conclude(const std::vector<Report>& reports) {
    std::vector<Counters> counters;
    std::vector<NodeEffort> efforts;
    Counters total;
    const Failure* first = nullptr;
    for (const auto& [of_rank, failure, deltas] : reports) {
      counters.push_back(of_rank);
      efforts.push_back({of_rank.cpu_effort, of_rank.gpu_effort});
      total += of_rank;
      if (failure && (first == nullptr || failure->split < first->split)) first = &*failure;
    }
    engine_.stats().add(work_.label, counters, dispatcher_.now());
    engine_.observer().note_phase(work_.label, counters, dispatcher_.now());
    if (first != nullptr) first->fault.raise();
    for (const Report& report : reports) engine_.count(report.deltas);
    engine_.node_speeds().learn(devices_of(engine_), efforts, work_.forecast);
    return total;
  }

  Engine& engine_;
  const PhaseWork& work_;
  Port port_;
  Exchange exchange_;
  Dispatcher dispatcher_;
  bool all_know_of_failure_ = false;
  std::uint64_t splits_told_ = 0;
  double told_at_ = 0;
};

}  // namespace

Counters run_phase(Engine& engine, const PhaseWork& work) {
  if (report::Progress* progress = engine.observer().progress()) {
    progress->begin_phase(work.label.name, work.extent.value_or(report::Extent{splits_of(work)}));
  }
  return Phase(engine, work, place_splits(engine, work)).run();
}

}  // namespace hmr::detail
