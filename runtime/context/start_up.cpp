// Starts an engine: the ranks agree on their settings, and each sets up its workers and GPUs.
#include <algorithm>
#include <atomic>
#include <filesystem>
#include <functional>
#include <iterator>
#include <set>
#include <utility>

#include "base/settings.hpp"
#include "context/handshake.hpp"
#include "device/variants.hpp"
#include "exec/engine.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/write/protect_inputs.hpp"

namespace hmr::detail {
namespace {

Routes routes_among(const std::vector<RankStats>& ranks, int rank, const Tuning& tuning) {
  std::vector<int> threads(ranks.size());
  std::ranges::transform(ranks, threads.begin(), &RankStats::threads);
  const auto on_next_host = std::ranges::find_if(
      ranks, [&](const RankStats& each) { return each.host != ranks.front().host; });
  return {threads, static_cast<std::size_t>(on_next_host - ranks.begin()), rank,
          MailSizes{tuning.parcel_bytes, tuning.mailbox_bytes}};
}

// A bad path is reported before the job, and not at the first spill.
void prepare_spill_dir(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  static_cast<void>(BufferManager({}, folder).make_file());
}

// Limits the workers to as many as `memory` allows, unless the user has given their number.
std::vector<CpuGroup> groups_within(std::uint64_t memory, const std::vector<Placement>& ranks,
                                    int rank, std::optional<int> threads) {
  std::vector<CpuGroup> groups = cpu_groups(ranks, rank, threads);
  const auto most_threads = static_cast<int>(
      std::clamp<std::uint64_t>(memory / 2 / Budget::kUsualWorkerBytes, 2, kMostThreads));
  int all = 0;
  for (const CpuGroup& group : groups) all += group.threads;
  return threads || all <= most_threads ? groups : cpu_groups(ranks, rank, most_threads);
}

}  // namespace

Engine::Engine(std::shared_ptr<Cluster> cluster, const Config& config, const Tuning& tuning)
    : cluster_(std::move(cluster)), context_{.tuning = tuning} {
  cluster_->agree("the start of a Context", {});
  channel().set_limits({tuning.frame_bytes, tuning.credits});

  Config settings;
  const std::vector<Handshake> handshakes = gather_from_all_ranks(channel(), [&] {
    const Environment environment = read_environment();
    settings = resolve_settings(config, environment);
    if (hmr_cuda_driver != nullptr) {
      calibration_ = std::make_unique<GpuCalibration>(settings.cache_dir);
    }
    Handshake handshake = make_handshake(settings, calibration_.get(), size() == 1);
    if (settings.spill_dir) prepare_spill_dir(*settings.spill_dir);
    std::ranges::move(setting_warnings(environment), std::back_inserter(handshake.warnings));
    if (rank() == 0) {
      explains_ = settings.explain.value_or(Explain::kOff);
      if (settings.profile) handshake.profile = read_profile(*settings.profile);
      // The files are opened now, so that a bad path is reported before the job and not after it.
      check_record_paths(settings);
      job_records_ = check_job_records(settings);
      if (settings.stats) stats_file_ = std::make_unique<OutputFile>(*settings.stats);
      if (settings.profile) profile_file_ = std::make_unique<OutputFile>(*settings.profile);
    }
    return handshake;
  });
  context_.settings = settings_of_job(handshakes);
  if (const auto kind = context_.settings.stages.channel)
    check_exchange_options(channel(), exchange_options(*kind));
  static std::atomic_flag has_warned;
  if (!cluster_->watch(context_.settings.heartbeat) && rank() == 0 && !has_warned.test_and_set()) {
    print_warning(
        "there is no heartbeat, so a lost rank may hang the job: start MPI with "
        "MPI_THREAD_MULTIPLE, or set HMR_HEARTBEAT=0 to do without");
  }
  if (rank() == 0) print_warnings(handshakes);

  const std::uint64_t memory =
      settings.memory ? *settings.memory : share_of_host(handshakes, rank());
  const auto groups = groups_within(memory, placements_of(handshakes), rank(), settings.threads);
  funnel_ = std::make_unique<Funnel>(groups, tuning.batch_bytes);
  cpu_variant_ = std::min(widest_cpu_variant(), settings.cpu_variant.value_or(CpuVariant::kAvx512));
  stats_ =
      Stats(all_gather(channel(), RankStats{.host = handshakes[rank()].placement.host,
                                            .cpu_groups = static_cast<int>(funnel_->groups()),
                                            .threads = static_cast<int>(funnel_->slots().size()),
                                            .memory = memory,
                                            .cpu_variant = cpu_variant_,
                                            .gpus = make_gpu_executors(handshakes)}));
  message_runtime_ = std::make_unique<MessageRuntime>(
      channel(), routes_among(ranks(), rank(), tuning), groups, tuning.credits);
  describe_machine(handshakes);
  choose_send_path(settings.cuda_aware_mpi.value_or(false));
  fit_into_memory(settings.spill_dir);
  adopt(handshakes.front().profile);
  observer_ = std::make_unique<Observer>(channel(), settings, context_, ranks());
  if (rank() != 0 || settings.threads || cluster_->is_guest()) return;
  if (const std::optional<std::string> binding = describe_binding(handshakes)) {
    print_warning(*binding);
    observer_->note({report::Finding::Kind::kBoundRank, *binding});
  }
}

std::vector<GpuStats> Engine::make_gpu_executors(const std::vector<Handshake>& handshakes) {
  std::vector<VisibleGpus> visible;
  visible.reserve(handshakes.size());
  for (const Handshake& each : handshakes) {
    visible.push_back({each.placement.host, each.gpus.visible});
  }
  const std::vector<GpuShare> shares = assign_gpus(visible, rank());
  std::vector<int> ordinals(shares.size());
  std::ranges::transform(shares, ordinals.begin(), &GpuShare::gpu);
  std::vector<GpuStats> listed;
  for (const auto [ordinal, memory] : shares) {
    Driver& driver = *hmr_cuda_driver();
    const std::string& name = visible[rank()].gpus[ordinal].name;
    Gpu gpu{.driver = driver,
            .index = static_cast<int>(gpu_executors_.size()),
            .ordinal = ordinal,
            .peers = ordinals,
            .tuning = tuning(),
            .in_parallel = std::bind_front(&Funnel::in_parallel, funnel_.get()),
            .pool = std::make_shared<MemoryPool>(driver, ordinal,
                                                 std::min(memory, tuning().gpu_bytes))};
    if (context_.settings.stages.devices == Devices::kAuto) {
      gpu.on_calibrated = std::bind_front(&GpuCalibration::record, calibration_.get(), name);
    }
    gpu_executors_.emplace_back(std::move(gpu));
    listed.push_back({ordinal, name});
  }
  return listed;
}

// No query tells whether every layer under MPI can read device memory, and a layer that cannot will
// crash, so the user must opt in. MPI has one current GPU for all its transfers, so the rank must
// have only one.
void Engine::choose_send_path(bool is_direct_wanted) const {
  const std::vector<GpuStats>& gpus = ranks()[rank()].gpus;
  NetworkGpu gpu;
  std::string obstacle;
  if (is_direct_wanted && size() > 1 && !gpus.empty()) {
    if (!channel().is_cuda_aware()) {
      obstacle = "MPI has no CUDA support, or has it switched off";
    } else if (gpus.size() > 1) {
      obstacle = "a rank has several GPUs: start a rank for each";
    } else {
      gpu = {std::bind_front(&Driver::select, hmr_cuda_driver(), gpus.front().ordinal),
             [pool = gpu_executors_.front().pool()](std::size_t bytes) {
               const std::shared_ptr<MemoryPool> alive = pool.lock();
               return alive ? alive->allocate_for_network(bytes) : Buffer();
             }};
    }
  }
  channel().use_gpu(gpu);
  if (gpus_in_job() == 0) return;
  const std::vector<std::string> obstacles = all_gather(channel(), std::move(obstacle));
  if (rank() != 0) return;
  for (const std::string& each : std::set(obstacles.begin(), obstacles.end())) {
    if (!each.empty()) print_warning("HMR_CUDA_AWARE_MPI has no effect where " + each);
  }
}

void Engine::describe_machine(const std::vector<Handshake>& handshakes) {
  plan::Machine& machine = context_.machine;
  machine = {.ranks = size(), .cores = 0, .why_no_gpu = handshakes.front().gpus.why_none};
  std::set<std::string> hosts;
  for (const RankStats& each : ranks()) {
    hosts.insert(each.host);
    machine.cores += each.threads;
    machine.gpus += each.gpus.size();
    if (gpu_name_.empty() && !each.gpus.empty()) gpu_name_ = each.gpus.front().name;
  }
  machine.hosts = static_cast<int>(hosts.size());
  machine.link = calibrate_link(channel(), tuning().frame_bytes);
  if (machine.gpus == 0) return;
  std::uint64_t least = UINT64_MAX;
  for (const GpuExecutor& gpu : gpu_executors_) least = std::min(least, gpu.budget());
  machine.gpu_bytes = std::ranges::min(all_gather(channel(), least));
  share_gpu_rates();
}

void Engine::fit_into_memory(const std::optional<std::string>& spill_dir) {
  Budget& least = context_.machine.budget;
  for (const RankStats& each : ranks()) {
    const Budget own = Budget::of(each.memory, each.threads, tuning().least_worker_bytes);
    least = {std::min(least.total, own.total), std::min(least.per_worker, own.per_worker),
             std::min(least.for_records, own.for_records)};
    if (&each == &ranks()[rank()]) {
      buffer_manager_ =
          std::make_unique<BufferManager>(own, spill_dir.value_or(temporary_folder()));
    }
  }
  // A table needs twice its size while it grows and while it is written out.
  context_.tuning.combiner_bytes =
      std::min<std::uint64_t>(tuning().combiner_bytes, least.per_worker / 2);
  context_.tuning.backlog_bytes =
      std::min<std::uint64_t>(tuning().backlog_bytes, least.per_worker / 2);
  if (least.is_ample()) keep_freed_memory();
}

void Engine::adopt(const SavedProfile& saved) {
  if (gpu_name_.empty()) gpu_name_ = saved.gpu_name;  // a run without GPUs keeps their rates
  for (auto [key, rates] : saved.entries) {
    if (saved.gpu_name != gpu_name_) rates.gpu_runs = 0;
    context_.profile.works[key] = rates;
  }
}

}  // namespace hmr::detail
