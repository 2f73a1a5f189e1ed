// Tells the attempts of one job, which hmr-retry or a Slurm requeue has started again, from other
// jobs. It reads this process's environment. mpirun forwards variables to other hosts only with -x,
// so rank 0 must decide and tell the others.
#pragma once

#include <string>
#include <vector>

namespace hmr::detail {

// The same for all attempts of one job: hmr-retry's HMR_JOB_ID, or else one made from Slurm's
// cluster and job id. It is empty if neither has started the job. All the programs that one command
// or one batch script runs share it.
std::string job_identity();

// It is 0 for the first attempt with a job_identity(), and grows with each later one.
int attempt_number();

// Whether there has been an earlier attempt with the same job_identity().
bool is_later_attempt();

struct JobAttempt {
  std::string job;
  int number = 1;  // counted from 1
};

// One for hmr-retry and one for Slurm, in that order, as far as they have started the job. Slurm's
// outlasts a requeue, which starts hmr-retry anew.
std::vector<JobAttempt> job_attempts();

}  // namespace hmr::detail
