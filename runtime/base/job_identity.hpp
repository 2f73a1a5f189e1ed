// Tells the attempts of one job, which hmr-retry or a Slurm requeue has started again, from other
// jobs. It reads this process's environment. mpirun forwards variables to other hosts only with -x,
// so rank 0 must decide and tell the others.
#pragma once

#include <string>
#include <vector>

namespace hmr::detail {

struct JobAttempt {
  // The same for all attempts, and for all the programs that one command or batch script runs.
  std::string job;
  int number = 1;  // counted from 1
};

// Returns an entry for hmr-retry and then one for Slurm, if they have started the job. Slurm's
// identity survives a requeue, which starts hmr-retry anew.
std::vector<JobAttempt> job_attempts();

}  // namespace hmr::detail
