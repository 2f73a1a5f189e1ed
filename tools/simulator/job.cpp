#include "job.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/arithmetic.hpp"
#include "exec/stats.hpp"
#include "plan/optimizer.hpp"
#include "plan/predict.hpp"

namespace hmr::simulator {
namespace {

namespace plan = detail::plan;

constexpr std::size_t kMarksOfAnAction = 4;  // which the ranks compare before it
constexpr std::size_t kMarkBytes = 64;
constexpr double kListsPerPhase = 6;  // over all nodes, which each makes for itself
constexpr double kPairBytes = 16;
constexpr double kParcelBytes = 192;  // of a batch with no rows, and its message's header
constexpr double kSecondsToMergePair = 20e-9;

// It is cut as a file is.
class Input final : public detail::UncutSource {
 public:
  explicit Input(std::uint64_t bytes) : bytes_(bytes) {}

  [[nodiscard]] std::uint64_t bytes() const override { return bytes_; }
  void cut(const detail::SplitSizing& sizing) override {
    split_bytes_ = sizing.bytes_per_split(bytes_);
  }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] std::vector<detail::SplitRun> runs() const override {
    return {{{0, detail::divide_up(bytes_, split_bytes_)}}};
  }
  [[nodiscard]] detail::SplitData read(std::uint64_t /*split*/,
                                       detail::Buffer& /*scratch*/) const override {
    throw std::logic_error("a simulated task reads nothing");
  }

 private:
  std::uint64_t bytes_;
  std::uint64_t split_bytes_ = 1;
};

std::vector<detail::SplitRun> in_equal_parts(std::uint64_t splits, int nodes) {
  std::vector<detail::SplitRun> runs(nodes);
  for (int node = 0; node < nodes; ++node) {
    runs[node] = {
        {detail::share_start(splits, nodes, node), detail::share_start(splits, nodes, node + 1)},
        node};
  }
  return runs;
}

}  // namespace

Job::Job(const Machine& machine, const Work& work, Devices devices) : work_(work), world_(machine) {
  const auto nodes = static_cast<int>(machine.nodes.size());
  context_.machine = {.ranks = nodes,
                      .hosts = nodes,
                      .cores = 0,
                      .gpus_have_started = machine.gpus_have_started,
                      .link = {2 * (machine.latency + 2 * machine.per_frame), machine.bandwidth}};
  context_.machine.gpu = {machine.gpu_start, machine.gpu_task, machine.bus, machine.gpu_memory};
  context_.settings.stages.devices = devices;
  for (const NodeModel& node : machine.nodes) {
    const int gpus = devices == Devices::kCpu ? 0 : node.gpus;
    devices_.push_back({node.cores, gpus});
    context_.machine.cores += node.cores;
    context_.machine.gpus += gpus;
  }
  if (work.reads_cache) fill_cache();
}

void Job::load_profile_of(const Job& earlier) {
  for (const auto& [key, rates] : earlier.context_.profile.works) {
    context_.profile.works[key] = rates.for_next_job();
  }
}

double Job::run_round() {
  Network& network = world_.network;
  const double start = network.end();
  network.all_gather(std::vector(size(), kMarksOfAnAction), kMarkBytes);
  const plan::Stage stage = refined_stage();
  const PassResult result = run_map(stage);
  learn(stage, result);
  switch (work_.output) {
    case Output::kFold: network.all_reduce(kParcelBytes, kSecondsToMergePair); break;
    case Output::kCache: network.all_gather(result.stretches, sizeof(detail::PieceRun)); break;
    case Output::kShuffle: run_shuffle(stage); break;
  }
  return network.end() - start;
}

double Job::seconds() const {
  double end = world_.network.end();
  for (const std::vector<GpuModel>& gpus : world_.gpus) {
    for (const GpuModel& gpu : gpus) end = std::max(end, gpu.ready_at.value_or(0));
  }
  return end;
}

plan::Stage Job::refined_stage() const {
  plan::Stage stage{.scan = {.name = "input", .stored = cache_}};
  stage.maps.emplace_back().has_kernels = true;
  if (!cache_) stage.scan.listed = std::make_shared<Input>(work_.bytes);
  if (work_.output == Output::kCache) {
    stage.ending = plan::Ending::kCache;
  } else {
    const bool folds = work_.output == Output::kFold;
    stage.ending = folds ? plan::Ending::kFold : plan::Ending::kReduceByKey;
    stage.shuffle = {.route = folds ? plan::Shuffle::kToRoot : plan::Shuffle::kAllToAll};
    stage.reduce = plan::Work();
  }
  plan::optimize_stage(stage, context_);
  return stage;
}

std::vector<detail::GpuSharing> Job::sharing(const plan::Stage& stage) const {
  std::vector<detail::GpuSharing> all(size());
  const plan::Work& map = stage.maps.front();
  if (!map.uses_gpus()) return all;
  const std::uint64_t most = map.task_bytes / (stage.scan.bytes / stage.scan.splits);
  for (int node = 0; node < size(); ++node) {
    all[node] = {.gpus = devices_[node].gpus,
                 .splits_per_task =
                     detail::splits_per_gpu_task(stage.scan.splits, context_.machine.gpus, most),
                 .use = map.use,
                 .uploads_stay = work_.reads_cache,
                 .slowness = node_speeds_.gpu_slowness(),
                 .splits_that_fit = most};
    for (int gpu = 0; gpu < devices_[node].gpus; ++gpu) {
      for (const auto& [begin, end] : world_.gpus[node][gpu].resident) {
        all[node].reserved.push_back({{begin, end}, gpu});
      }
    }
    std::ranges::sort(all[node].reserved, {},
                      [](const detail::Reservation& each) { return each.splits.begin; });
    all[node].join_reservations(most);
  }
  return all;
}

void Job::fill_cache() {
  const std::uint64_t splits = refined_stage().scan.splits;
  cache_ = std::make_shared<detail::MaterializedDataset>(
      detail::MaterializedDataset{nullptr, splits, work_.bytes});
  cached_runs_ = in_equal_parts(splits, size());
}

// A node gives up the end of a run.
void Job::move_cached(const detail::Move& move) {
  const double bytes = static_cast<double>(move.splits.size()) * static_cast<double>(work_.bytes) /
                       static_cast<double>(cache_->splits);
  Network& network = world_.network;
  network.receive(move.to, network.send(move.from, 0, bytes), bytes, false);
  const auto run = std::ranges::find_if(cached_runs_, [&](const detail::SplitRun& each) {
    return each.splits.size() != 0 && each.splits.end == move.splits.end;
  });
  run->splits.end = move.splits.begin;
  cached_runs_.insert(run + 1, {move.splits, move.to});
}

PassResult Job::run_map(const plan::Stage& stage) {
  const plan::Work& map = stage.maps.front();
  const plan::Input input = plan::input_of(stage.scan);
  const detail::Forecast forecast = plan::predict(map.key, input, context_);
  const auto capacities = node_speeds_.capacities(devices_, map.use, forecast);
  if (cache_) {
    const std::vector<detail::Move> moves = balancer_.plan(cached_runs_, capacities, forecast);
    for (const detail::Move& move : moves) move_cached(move);
    if (!moves.empty()) {
      world_.network.all_gather(std::vector<std::size_t>(size(), 2), sizeof(detail::SplitRun));
    }
  }
  const double bytes = input.split_bytes();
  const Splits splits{.count = input.splits,
                      .on_core = bytes / work_.core_rate,
                      .on_gpu = map.uses_gpus() ? bytes / work_.gpu_rate : 0,
                      .upload = bytes / world_.machine.bus,
                      .jitter = work_.jitter,
                      .stay_on_gpus = work_.reads_cache};
  detail::JobTracker tracker(cache_ ? cached_runs_ : stage.scan.listed->runs(), capacities,
                             forecast);
  PassResult result = Pass(world_, splits, std::move(tracker), sharing(stage), forecast).run();
  end_phase(result, forecast);
  return result;
}

// The tables empty when the map has ended, so none of this overlaps it. All workers meet the same
// keys.
void Job::run_shuffle(const plan::Stage& stage) {
  Network& network = world_.network;
  const plan::Shuffle& shuffle = stage.shuffle_node();
  const auto keys = static_cast<double>(work_.keys);
  const double parcels = std::min<double>(keys, shuffle.buckets);  // of one table
  const double bytes = keys * kPairBytes + parcels * kParcelBytes;
  const double to_merge = keys * kSecondsToMergePair + parcels * world_.machine.per_element;
  const auto on_every_worker = [&](double seconds) {
    for (int node = 0; node < size(); ++node) network.spend(node, 0, seconds);
  };
  const double workers = static_cast<double>(context_.machine.cores) / size();

  on_every_worker(parcels * world_.machine.per_element);  // to cut its table
  double tables = workers * size();                       // that reach the buckets
  if (shuffle.route == plan::Shuffle::kTreeIfSmall &&
      bytes <= static_cast<double>(shuffle.tree_bytes)) {
    on_every_worker(workers * to_merge);  // the coordinator does this alone
    network.all_reduce(bytes, to_merge);
    tables = 1;
  } else if (size() > 1) {
    if (stage.cpu_combiner && stage.cpu_combiner->per_node) {
      on_every_worker(to_merge);
      tables = size();
    }
    network.all_to_all(bytes * tables / size(), parcels * tables / size());
    end_phase({}, {});
  }

  const Splits buckets{.count = shuffle.buckets, .on_core = tables * to_merge / shuffle.buckets};
  detail::JobTracker tracker(in_equal_parts(buckets.count, size()),
                             node_speeds_.capacities(devices_, detail::DeviceUse::kCpus, {}));
  const std::vector<detail::GpuSharing> no_gpus(size());
  const PassResult merged = Pass(world_, buckets, std::move(tracker), no_gpus, {}).run();
  end_phase(merged, {});
  network.all_gather(merged.stretches, sizeof(detail::PieceRun));
}

void Job::end_phase(const PassResult& result, const detail::Forecast& forecast) {
  world_.network.all_gather(std::vector<std::size_t>(size(), 1), sizeof(detail::Counters));
  for (int node = 0; node < size(); ++node) {
    world_.network.spend(node, 0, kListsPerPhase * size() * world_.machine.per_element);
  }
  if (!result.efforts.empty()) node_speeds_.learn(devices_, result.efforts, forecast);
}

void Job::learn(const plan::Stage& stage, const PassResult& result) {
  const plan::Input input = plan::input_of(stage.scan);
  plan::Observed observed{
      .uploaded_bytes = detail::scaled(result.uploaded_splits, input.split_bytes()),
      .made_bytes = detail::scaled(work_.keys * context_.machine.cores, kPairBytes),
      .had_choice = !stage.maps.front().is_placed};
  for (int node = 0; node < size(); ++node) {
    observed.on_cpus += result.efforts[node].cpus;
    observed.on_gpus += result.efforts[node].gpus;
    for (const GpuModel& gpu : world_.gpus[node]) {
      const bool is_ready = gpu.state(world_.network.free_at(node)) == detail::GpuState::kReady;
      context_.machine.gpus_have_started |= is_ready;
    }
  }
  plan::learn(stage.maps.front().key, input, observed, context_);
}

}  // namespace hmr::simulator
