// REQUIRES: cuda
// RUN: %hmrc --gpu=emulated -rdynamic %s -o %t
// DEFINE: %{job} = env HMR_DEVICES=gpu HMR_STATS=- HMR_THREADS=1

// A GPU on one of two ranks, and on neither.
// RUN: %{job} %mpirun -np 1 env HMR_EMULATOR_GPUS=0 %t sum : -np 1 %t sum | FileCheck %s --check-prefix=ONE
// ONE: 49999995000000
// ONE: "gpus": [],
// ONE: "gpu_tasks": 0
// ONE: "ordinal": 0,
// ONE: "cpu_tasks": 0,
// RUN: env HMR_EMULATOR_GPUS=0 %mpirun -np 2 %t sum | grep -x 49999995000000
// RUN: not %{job} HMR_EMULATOR_GPUS=0 %mpirun -np 2 %t sum 2>&1 | grep -c 'no rank has one' | grep -x 1

// Four ranks on two GPUs; and when each sees one.
// RUN: %{job} HMR_EMULATOR_GPUS=2 %mpirun -np 4 %t keys > %t.json
// RUN: grep ordinal %t.json | tr -dc 0-9 | grep -x 0101
// RUN: grep '"device_to_network_bytes": 0' %t.json
// RUN: %{job} HMR_EMULATOR_GPUS=2 %mpirun -np 2 env CUDA_VISIBLE_DEVICES=0 %t keys \
// RUN:   : -np 2 env CUDA_VISIBLE_DEVICES=1 %t keys | grep ordinal | tr -dc 0-9 | grep -x 0000

// An MPI that knows CUDA is given device buffers if the user asks, with their GPU selected.
// DEFINE: %{direct} = %{job} HMR_CUDA_AWARE_MPI=1 HMR_EMULATOR_GPUS=2
// RUN: for job in keys sort; do %{direct} MOCK_CUDA=works %mpirun -np 3 %t $job | FileCheck %s --check-prefix=DIRECT; done
// DIRECT: "device_to_network_bytes": {{[1-9]}}
// DIRECT: "network_to_device_bytes": {{[1-9]}}

// Its word is not enough.
// RUN: %{job} MOCK_CUDA=claimed %mpirun -np 2 %t keys | grep '"device_to_network_bytes": 0'
// RUN: %{job} HMR_CUDA_AWARE_MPI=0 MOCK_CUDA=works %mpirun -np 2 %t keys | grep '"device_to_network_bytes": 0'
// RUN: %{direct} MOCK_CUDA=off %mpirun -np 2 %t keys 2>&1 | FileCheck %s --check-prefixes=STAGED,UNAWARE
// RUN: %{direct} %mpirun -np 2 %t keys 2>&1 | FileCheck %s --check-prefixes=STAGED,UNAWARE
// RUN: %{direct} HMR_EMULATOR_GPUS=4 MOCK_CUDA=works %mpirun -np 2 %t keys 2>&1 | FileCheck %s --check-prefixes=STAGED,SEVERAL
// UNAWARE-DAG: warning: HMR_CUDA_AWARE_MPI has no effect where MPI has no CUDA support
// SEVERAL-DAG: warning: HMR_CUDA_AWARE_MPI has no effect where a rank has several GPUs
// STAGED-DAG: "device_to_network_bytes": 0

// RUN: not %{job} %t fault 2>&1 | FileCheck %s --check-prefix=FAULT
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <string_view>
#include <vector>

#include <hmr/hmr.hpp>

std::string_view mock_mode() {
  const char* mode = std::getenv("MOCK_CUDA");
  return mode == nullptr ? "" : mode;
}

// A stand-in for the CUDA support that Debian's Open MPI lacks, through MPI's profiling interface.
// Without it, MPI would crash on a device buffer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct PointerAttributes {
  int type;
  int device;
  long rest[16];
};
int cudaPointerGetAttributes(PointerAttributes* attributes, const void* pointer);
int cudaGetDevice(int* device);
int cudaStreamSynchronize(void* stream);
int cudaMemcpy(void* to, const void* from, std::size_t bytes, int kind);
int PMPI_Isend(const void*, int, void*, int, int, void*, void*);
int PMPI_Test(void*, int*, void*);
int PMPI_Imrecv(void*, int, void*, void*, void*);

// These take the place of Open MPI's own.
bool opal_built_with_cuda_support = false;
bool opal_cuda_support = false;

int MPIX_Query_cuda_support() {
  opal_built_with_cuda_support = mock_mode() == "off";
  return mock_mode().empty() ? 0 : 1;
}

static std::atomic<int> sending_gpu = -1;

static void require_sending_gpu() {
  int current = -1;
  if (sending_gpu != -1 && (cudaGetDevice(&current) != 0 || current != sending_gpu)) std::abort();
}

constexpr int kAnyMemory = 4;

static bool is_on_gpu(const void* data) {
  constexpr int kDeviceMemory = 2;
  PointerAttributes where{};
  if (mock_mode() != "works" || cudaPointerGetAttributes(&where, data) != 0 || where.type != kDeviceMemory) return false;
  sending_gpu = where.device;
  require_sending_gpu();
  return true;
}

int MPI_Isend(const void* data, int bytes, void* type, int peer, int tag, void* world, void* request) {
  static auto& staged = *new std::deque<std::vector<char>>;
  if (is_on_gpu(data)) {
    if (cudaMemcpy(staged.emplace_back(bytes).data(), data, bytes, kAnyMemory) != 0) std::abort();
    data = staged.back().data();
  }
  return PMPI_Isend(data, bytes, type, peer, tag, world, request);
}

// By request: where its bytes belong, and where they arrive.
static auto& arriving = *new std::map<void*, std::pair<void*, std::vector<char>>>;

int MPI_Imrecv(void* data, int bytes, void* type, void* message, void* request) {
  if (is_on_gpu(data)) data = (arriving[request] = {data, std::vector<char>(bytes)}).second.data();
  return PMPI_Imrecv(data, bytes, type, message, request);
}

int MPI_Test(void* request, int* is_done, void* status) {
  require_sending_gpu();
  const int result = PMPI_Test(request, is_done, status);
  if (*is_done != 0 && arriving.contains(request)) {
    const auto [to, bytes] = std::move(arriving.extract(request).mapped());
    if (cudaMemcpy(to, bytes.data(), bytes.size(), kAnyMemory) != 0 || cudaStreamSynchronize(nullptr) != 0) std::abort();
  }
  return result;
}
}
// NOLINTEND(readability-identifier-naming)

int main(int /*argc*/, char** argv) {
  const hmr::Context cx(hmr::detail::start_engine({}, {.frame_bytes = 200}));
  const std::string_view job = argv[1];
  if (job == "sum") {
    const long sum = cx.range(0, 10'000'000).sum();
    if (cx.is_root()) std::cout << sum << '\n'
                                << std::flush;
    return 0;
  }
  // A fault reads far past the end of the names.
  const long stride = job == "fault" ? 1L << 36 : 1;
  std::vector<std::string> names(500);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i * i);
  // FAULT: error: GPU 0 failed while it ran the lambdas at {{.*}}cluster.cpp:[[#@LINE+1]] and {{.*}}:[[#@LINE+9]]:
  const auto named = cx.range(0, 5000).map([&] HMR_FN(long i) {
    const auto& name = *(names.data() + i % 500 * stride);
    return std::pair(hmr::Str(name.data(), name.size()), i);
  });
  if (job == "sort") {
    const auto sorted = named.sort_by_key().collect();
    return sorted.size() == 5000 && std::ranges::is_sorted(sorted) ? 0 : 1;
  }
  const auto sums = named.reduce_by_key([] HMR_FN(long a, long b) { return a + b; }).collect();
  long right = 0;
  for (const auto& [name, sum] : sums) right += name == names[(sum - 22'500) / 10] ? 1 : 0;
  return right == 500 && sums.size() == 500 ? 0 : 1;
}
