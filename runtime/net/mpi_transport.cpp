#include "net/mpi_transport.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "base/check.hpp"
#include "net/heartbeat.hpp"
#include "net/launcher.hpp"

namespace hmr::detail {
namespace {

// MPICH's family also finds its launcher by ways of its own, such as PMI_PORT or Cray's libraries.
#ifdef OPEN_MPI
constexpr bool kNeedsProcessManager = true;
#else
constexpr bool kNeedsProcessManager = false;
#endif

bool started_by_us = false;

bool ask(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

// A CUDA-aware MPI uses device memory in whichever context is current, and does so in any call
// that makes progress, on any thread. So each such call is made with the rank's GPU selected.
class GpuInUse {
 public:
  void set(const NetworkGpu& gpu) {
    const std::scoped_lock lock(mutex_);
    gpu_ = gpu;
    is_set_ = gpu.select != nullptr;
  }

  [[nodiscard]] Buffer allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return gpu_.allocate ? gpu_.allocate(bytes) : Buffer();
  }

  [[nodiscard]] std::shared_ptr<void> select() {
    if (!is_set_) return nullptr;
    const std::scoped_lock lock(mutex_);
    return gpu_.select ? gpu_.select() : nullptr;
  }

 private:
  std::atomic<bool> is_set_ = false;  // so that a job without one takes no lock
  std::mutex mutex_;
  NetworkGpu gpu_;
};

// Open MPI 4 answers MPIX_Query_cuda_support by how it was built, even if its parameter
// opal_cuda_support is off, as it is in conda-forge's packages.
bool has_cuda_switched_off() {
  const auto* is_built = static_cast<bool*>(dlsym(RTLD_DEFAULT, "opal_built_with_cuda_support"));
  const auto* is_on = static_cast<bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  return is_built != nullptr && is_on != nullptr && *is_built && !*is_on;
}

// A heartbeat must end before MPI does, and the program may finalize MPI itself. That first deletes
// the attributes of MPI_COMM_SELF, so one of those owns the heartbeat.
struct RunningHeartbeat {
  MPI_Comm ring;
  std::optional<Heartbeat> heartbeat{};

  // Returns the attribute's key.
  static int hand_to_mpi(std::unique_ptr<RunningHeartbeat> running) {
    const auto on_delete = [](MPI_Comm /*self*/, int /*key*/, void* value, void* /*extra*/) -> int {
      const std::unique_ptr<RunningHeartbeat> ending(static_cast<RunningHeartbeat*>(value));
      ending->heartbeat.reset();
      return MPI_Comm_free(&ending->ring);
    };
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, running.release());
    return key;
  }
};

// A beat is an empty message, whose tag gives its kind.
Heartbeat::Ring ring_of(MPI_Comm ring, int before, int after, const std::shared_ptr<GpuInUse>& gpu,
                        const std::function<void(int)>& report) {
  const auto send = [=](Heartbeat::Beat beat) {
    const auto selected = gpu->select();
    MPI_Request request{};
    MPI_Isend(nullptr, 0, MPI_BYTE, after, beat, ring, &request);
    MPI_Request_free(&request);
  };
  const auto receive = [=]() -> std::optional<Heartbeat::Beat> {
    const auto selected = gpu->select();
    int found = 0;
    MPI_Status status{};
    // A probe that fails makes progress, which may bring the beat.
    for (int tries = 0; tries < 3 && found == 0; ++tries) {
      MPI_Iprobe(before, MPI_ANY_TAG, ring, &found, &status);
    }
    if (found == 0) return std::nullopt;
    MPI_Recv(nullptr, 0, MPI_BYTE, before, status.MPI_TAG, ring, MPI_STATUS_IGNORE);
    return static_cast<Heartbeat::Beat>(status.MPI_TAG);
  };
  return {send, receive, [=] {
            report(before);
            abort_mpi();
          }};
}

// An error in MPI ends the job with MPI's own message, whatever handler the program has for its
// communicator.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm ranks) {
    MPI_Comm_dup(ranks, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
    frames_sent_.resize(size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool is_busy() const override { return !sends_.empty(); }

  // Open MPI and MPICH have this extension, and other libraries need not link to it.
  [[nodiscard]] bool is_cuda_aware() const override {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr && query() == 1 && !has_cuda_switched_off();
  }

  void use_gpu(const NetworkGpu& gpu) override { gpu_->set(gpu); }

  bool watch(int seconds, const std::function<void(int)>& report) override {
    if (std::exchange(seconds_, seconds) == seconds || size_ == 1) return true;
    stop_heartbeat();
    if (seconds == 0) return true;
    int threading = 0;
    MPI_Query_thread(&threading);
    MPI_Allreduce(MPI_IN_PLACE, &threading, 1, MPI_INT, MPI_MIN, communicator_);
    if (threading < MPI_THREAD_MULTIPLE) return false;
    auto running = std::make_unique<RunningHeartbeat>();
    MPI_Comm_dup(communicator_, &running->ring);
    running->heartbeat.emplace(
        ring_of(running->ring, (rank_ + size_ - 1) % size_, (rank_ + 1) % size_, gpu_, report),
        Heartbeat::Seconds(seconds));
    heartbeat_key_ = RunningHeartbeat::hand_to_mpi(std::move(running));
    return true;
  }

  // A message that is left behind could reach the next communicator that gets this one's number.
  void close() override {
    std::uint64_t expected = 0;
    MPI_Request counting{};
    MPI_Ireduce_scatter_block(frames_sent_.data(), &expected, 1, MPI_UINT64_T, MPI_SUM,
                              communicator_, &counting);
    for (int is_known = 0; is_known == 0 || frames_received_ != expected || is_busy();) {
      if (!poll()) std::this_thread::yield();
      if (is_known == 0) MPI_Test(&counting, &is_known, MPI_STATUS_IGNORE);
    }
    stop_heartbeat();
    MPI_Comm_free(&communicator_);
  }

  void send(Frame frame) override {
    check(frame.bytes.size() <= INT_MAX, "a frame's size fits MPI's int");
    const auto selected = gpu_->select();
    Transfer& transfer = sends_.emplace_back(Transfer{std::move(frame)});
    const auto& [peer, traffic_class, bytes, is_whole_body] = transfer.frame;
    ++frames_sent_[peer];
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer,
              is_whole_body ? kWholeBodyTag : static_cast<int>(traffic_class), communicator_,
              &transfer.request);
  }

  std::optional<Frame> poll() override {
    const auto selected = gpu_->select();
    for (Transfer& transfer : sends_) transfer.test();
    std::erase_if(sends_, [](const Transfer& sent) { return sent.request == MPI_REQUEST_NULL; });
    while (start_receive(selected != nullptr)) {
    }
    for (std::deque<Transfer>& queue : receives_) {
      if (queue.empty() || !queue.front().test()) continue;
      Frame frame = std::move(queue.front().frame);
      queue.pop_front();
      ++frames_received_;
      return frame;
    }
    return std::nullopt;
  }

 private:
  // A frame's tag is its traffic class, or this for a bulk frame that is a whole body.
  static constexpr int kWholeBodyTag = kTrafficClasses;

  struct Transfer {
    Frame frame;
    MPI_Request request = MPI_REQUEST_NULL;

    bool test() {
      int done = 0;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    }
  };

  void stop_heartbeat() {
    if (heartbeat_key_ == MPI_KEYVAL_INVALID) return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, heartbeat_key_);
    MPI_Comm_free_keyval(&heartbeat_key_);
  }

  bool start_receive(bool has_gpu) {
    int found = 0;
    MPI_Message message{};
    MPI_Status status{};
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &found, &message, &status);
    if (found == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    const bool is_whole_body = status.MPI_TAG == kWholeBodyTag;
    const auto traffic_class =
        is_whole_body ? TrafficClass::kBulk : static_cast<TrafficClass>(status.MPI_TAG);
    const Buffer on_gpu = is_whole_body && has_gpu ? gpu_->allocate(size) : Buffer();
    Transfer& transfer = receives_.at(static_cast<std::size_t>(traffic_class)).emplace_back();
    transfer.frame = {status.MPI_SOURCE, traffic_class, on_gpu.size() != 0 ? on_gpu : Buffer(size),
                      is_whole_body};
    MPI_Imrecv(transfer.frame.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
    return true;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int seconds_ = 0;                                               // how long a rank may be silent
  std::shared_ptr<GpuInUse> gpu_ = std::make_shared<GpuInUse>();  // the heartbeat shares it
  int heartbeat_key_ = MPI_KEYVAL_INVALID;
  std::vector<std::uint64_t> frames_sent_;  // by rank
  std::uint64_t frames_received_ = 0;
  std::vector<Transfer> sends_;
  std::array<std::deque<Transfer>, kTrafficClasses> receives_;
};

}  // namespace

bool is_mpi_job() {
  return ask(MPI_Initialized) ||
         (!is_standalone() && (has_process_manager() || unconnected_tasks_error()));
}

std::unique_ptr<Transport> start_mpi(bool is_watched) {
  if (ask(MPI_Finalized)) throw Error("the program finalized MPI before it made a Context");
  const std::optional<std::string> unconnected =
      is_standalone() ? std::nullopt : unconnected_tasks_error();
  if (!ask(MPI_Initialized)) {
    if (unconnected && kNeedsProcessManager && !has_process_manager()) throw Error(*unconnected);
    // With more ranks than cores, Open MPI yields in every poll, which costs a whole time slice on
    // a busy host. HMR sleeps between its polls instead. A value that the user has set stays.
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, is_watched ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &provided);
    started_by_us = true;
  }
  auto transport = std::make_unique<MpiTransport>(MPI_COMM_WORLD);
  if (unconnected && transport->size() == 1) throw Error(*unconnected);
  return transport;
}

std::unique_ptr<Transport> join_mpi(const void* communicator) {
  if (!is_mpi_running())
    throw Error("make_context: MPI must be initialized, and not yet finalized");
  MPI_Comm ranks = *static_cast<const MPI_Comm*>(communicator);
  if (ranks == MPI_COMM_NULL) throw Error("make_context: the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(ranks, &joins_two_groups);
  if (joins_two_groups != 0) {
    throw Error(
        "make_context: that is an intercommunicator; join its groups with MPI_Intercomm_merge");
  }
  return std::make_unique<MpiTransport>(ranks);
}

bool is_mpi_running() { return ask(MPI_Initialized) && !ask(MPI_Finalized); }

void finish_mpi() {
  if (started_by_us && is_mpi_running()) MPI_Finalize();
}

void abort_mpi() {
  // MPI waits for its launcher, which a rank that is cut off cannot reach.
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::_Exit(EXIT_FAILURE);
  }).detach();
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace hmr::detail
