#!/usr/bin/env bash
# slurm.sh BUILD: jobs under a real Slurm of two nodes, in namespaces with no way out. Ends with 77,
# for skipped, unless it runs as root and Slurm is installed.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
here=$(dirname "$(realpath "$0")")

if [[ $1 != --inside ]]; then
  apart=(unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
  if ((EUID != 0)) || ! command -v slurmctld >/dev/null || ! "${apart[@]}" true; then
    echo "skipped: this needs root, namespaces and Slurm"
    exit 77
  fi
  exec "${apart[@]}" bash "$0" --inside "$(realpath "$1")"
fi
build=$2
unset "${!SLURM_@}"
# shellcheck source=test/reliability/slurm_cluster.sh
source "$here/slurm_cluster.sh"
start_slurm
mkdir /run/work
cd /run/work
export HOME=$PWD TMPDIR=$PWD PATH=$build/bin:$PATH

expect() { "$@" || { echo "FAILED: $*"; tail -n 30 log /run/slurm/*.log; exit 1; }; }
await() {
  for _ in {1..900}; do
    ! "$@" || return 0
    sleep 0.2
  done
  return 1
}
state_is() { [[ $(squeue --noheader --states=all --jobs="$job" --format=%T) == "$1" ]]; }
begin() {
  echo "$1"
  expect await slurm_is_idle
  rm -rf checkpoints pid.* log stages cpus
  echo old >result
}

sed -n '/^### Slurm/,/^```$/p' "$here/../../docs/running.md" | sed '1,/^```sh/d;$d' >script
cat >job <<JOB
#!/bin/sh
echo "\$(hostname) \$SLURM_CPUS_ON_NODE" >>cpus
exec "$build/test/ordeals" "\$ORDEAL"
JOB
chmod +x job
# submit ORDEAL [OPTION...] runs the manual's script as it stands, on the two nodes.
submit() {
  job=$(ORDEAL=$1 sbatch --parsable --nodes=2 --output=log --open-mode=append "${@:2}" script)
}

begin "the manual's script uses every CPU of unequal nodes"
submit rounds
expect await state_is COMPLETED
expect grep -qx 5000350000 result
expect test "$(sort cpus | xargs)" = "large 2 small 1"
expect test -s "job-$job.html"

begin "tasks that MPI has not connected stop"
expect test "$(ORDEAL=rounds srun --mpi=none --nodes=2 ./job >log 2>&1 || echo failed)" = failed
expect grep -q -e --mpi=pmix log
expect grep -qx old result

begin "a requeued job goes on from what it has saved by itself"
touch hold
submit stages
expect await grep -qsx 9 stages
scontrol requeue "$job"
expect await state_is PENDING
rm hold
expect await state_is COMPLETED
expect grep -qx 2019000 result
expect test "$(wc -l <stages)" -le 12
expect test -z "$(find checkpoints -type f)"

begin "a job that meets its time limit is not retried, and the next one resumes"
touch hold
submit rounds --time=1
expect await state_is TIMEOUT
expect grep -qx old result
expect test "$(wc -l <cpus)" -eq 2
expect await bash "$here/../lit/Inputs/all_have_ended.sh" pid.*
rm hold log
submit rounds --nodes=1
expect await state_is COMPLETED
expect grep -qx 5000350000 result
expect grep -q 'after 2 rounds' log
