#include "net/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/fault.hpp"
#include "base/settings.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kUseMpirun = "use the mpirun of the MPI library that HMR was built with";
constexpr std::string_view kUseSrunWithPmi =
    "give srun --mpi=pmix, or --mpi=pmi2 for MPICH, or use the mpirun of the MPI library that HMR "
    "was built with";

bool has_variable(const char* name) { return std::getenv(name) != nullptr; }

std::optional<std::uint64_t> count_in(const char* name) {
  const std::string_view text = variable_text(name);
  std::uint64_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ec != std::errc()) return std::nullopt;
  return count;
}

std::optional<std::string> error_for(std::string_view launch, std::string_view advice) {
  return fmt::format(
      "the launcher {}, but MPI sees only this one: {}. If each task is meant to be a job of its "
      "own, set HMR_STANDALONE=1",
      launch, advice);
}

std::optional<std::string> error_if_several(std::uint64_t tasks, std::string_view advice) {
  return tasks > 1 ? error_for(fmt::format("started {} ranks", tasks), advice) : std::nullopt;
}

// SLURM_NTASKS is also set in a batch script and in salloc's shell, which are single processes.
// Only srun makes a step with an ordinary id, and with --pty it gives a shell to its first task
// alone.
std::uint64_t tasks_of_slurm_step() {
  constexpr std::uint64_t kFirstSpecialStep = 0xfffffff0;
  const auto step =
      has_variable("SLURM_STEP_ID") ? count_in("SLURM_STEP_ID") : count_in("SLURM_STEPID");
  const bool is_shell = has_variable("SLURM_PTY_PORT") && count_in("SLURM_PROCID").value_or(0) == 0;
  if (step >= kFirstSpecialStep || is_shell) return 1;
  return count_in("SLURM_STEP_NUM_TASKS").value_or(step ? count_in("SLURM_NTASKS").value_or(1) : 1);
}

}  // namespace

bool has_process_manager() {
  constexpr std::array kVariables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(kVariables, has_variable);
}

// Slurm comes last, since the other launchers use srun to start their daemons, and their tasks
// inherit its variables.
std::optional<std::string> unconnected_tasks_error() {
  // Those of Open MPI, PMI, MVAPICH's mpirun_rsh (two) and jsrun.
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                           "MPIRUN_NPROCS", "JSM_NAMESPACE_SIZE"}) {
    if (const auto tasks = count_in(size)) {
      const bool is_srun = tasks == tasks_of_slurm_step();
      return error_if_several(*tasks, is_srun ? kUseSrunWithPmi : kUseMpirun);
    }
  }

  // Hydra with -pmi-port, Cray's PALS and its ALPS tell a task its rank and at most the number of
  // tasks on its host. If the first is alone there, any others will refuse to run.
  struct Variables {
    const char* rank;
    const char* tasks_on_host;
  };
  for (const auto [rank, tasks_on_host] :
       {Variables{"PMI_ID", "MPI_LOCALNRANKS"}, Variables{"PMI_PORT", "MPI_LOCALNRANKS"},
        Variables{"PALS_RANKID", "PALS_LOCAL_SIZE"}, Variables{"ALPS_APP_PE", "PALS_LOCAL_SIZE"}}) {
    if (!has_variable(rank)) continue;
    const bool is_first = count_in(rank) == 0;
    const bool is_alone =
        has_variable(tasks_on_host) ? count_in(tasks_on_host) == 1 : has_process_manager();
    if (is_first && is_alone) return std::nullopt;
    return error_for(fmt::format("may have started several ranks (it sets {})", rank), kUseMpirun);
  }
  return error_if_several(tasks_of_slurm_step(), kUseSrunWithPmi);
}

bool is_standalone() {
  const std::string_view value = variable_text("HMR_STANDALONE");
  if (value.empty() || value == "0" || value == "1") return value == "1";
  throw Error(fmt::format("HMR_STANDALONE={} is not valid: give one of 0, 1", in_quotes(value)));
}

}  // namespace hmr::detail
