#!/usr/bin/env bash
# hosts.sh BUILD: mpirun over TCP, on three hosts that are network namespaces. All of it lies in
# namespaces of its own, with no way out. Ends with 77, for skipped, where those cannot be made.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
self=$(realpath "$0")

case $1 in
  --shell) # mpirun's stand-in for ssh. Each host needs its own name, or they would share memory.
    exec ip netns exec "host${2##*.}" unshare --uts bash -c "hostname host${2##*.}; ${*:3}" ;;
  --inside) build=$2 ;;
  *)
    apart=(unshare --net --mount --pid --fork --kill-child --mount-proc)
    ((EUID == 0)) || apart+=(--map-root-user)
    if ! "${apart[@]}" ip link add one type veth peer name two 2>/dev/null; then
      echo "skipped: network namespaces cannot be made here"
      exit 77
    fi
    exec "${apart[@]}" bash "$self" --inside "$(realpath "$1")" ;;
esac

mount -t tmpfs none /run
mkdir /run/work /run/small
mount -t tmpfs -o size=2m none /run/small
cd /run/work
ip link add switch type bridge
ip link set switch up
for n in 1 2 3; do
  ip netns add "host$n"
  ip link add "port$n" type veth peer name wire netns "host$n"
  ip link set "port$n" master switch up
  ip -n "host$n" address add "10.77.0.$n/24" dev wire
  ip -n "host$n" link set wire up
  ip -n "host$n" link set lo up
done
printf '#!/bin/sh\nexec bash "%s" --shell "$@"\n' "$self" >shell
chmod +x shell

export HMR_HEARTBEAT=3 HMR_THREADS=1 HMR_CHECKPOINT_DIR=/run/work/checkpoints TMPDIR=/run/work
job=(ip netns exec host1 unshare --uts bash -c 'hostname host1; exec "$@"' -
  mpirun --allow-run-as-root --bind-to none --host "10.77.0.1,10.77.0.2,10.77.0.3" -np 3
  --mca plm_rsh_agent /run/work/shell --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl "self,tcp"
  --mca oob_tcp_if_include wire --mca btl_tcp_if_include wire "$build/test/ordeals")

expect() { "$@" || { echo "FAILED: $*"; cat log; exit 1; }; }
await() {
  for _ in {1..600}; do
    ! "$@" || return 0
    sleep 0.05
  done
  return 1
}
begin() {
  echo "$1"
  rm -rf checkpoints pid.* log
  echo old >result
}
# Starts a command, and returns while the job waits in its third round.
start_and_hold() {
  touch hold
  "$@" >log 2>&1 &
  launcher=$!
  expect await grep -qs 'round 2' log
}
expect_clean_failure() {
  local status=0
  expect await test ! -e "/proc/$launcher"
  wait "$launcher" || status=$?
  expect test "$status" -ne 0
  expect grep -q "$1" log
  expect grep -qx old result
  expect bash "$(dirname "$self")/../lit/Inputs/all_have_ended.sh" pid.*
}
right_sum=5000350000

begin "a slow link is not a silent one"
if tc qdisc add dev port3 root tbf rate 4mbit burst 32k latency 200ms 2>/dev/null; then
  "${job[@]}" rounds >log 2>&1 || true
  expect grep -qx $right_sum result
  tc qdisc delete dev port3 root
else
  echo "skipped: this kernel cannot limit a link's rate"
fi

begin "a killed rank costs only the rounds since the last checkpoint"
start_and_hold "$build/bin/hmr-retry" --wait 0 "${job[@]}" rounds
kill -KILL "$(cat pid.2)"
rm hold
expect wait "$launcher"
expect grep -qx $right_sum result
expect test "$(grep '^round' log | xargs)" = "round 0 round 1 round 2 round 2 round 3"

begin "a rank that is lost in the ninth of ten stages, in a program without checkpoints"
touch hold
"$build/bin/hmr-retry" --wait 0 "${job[@]}" stages >log 2>&1 &
launcher=$!
expect await grep -qsx 9 stages
kill -KILL "$(cat pid.2)"
expect await bash "$(dirname "$self")/../lit/Inputs/all_have_ended.sh" pid.2
rm hold
expect wait "$launcher"
expect grep -qx 2019000 result
expect test "$(wc -l <stages)" -le 12
expect test -z "$(find checkpoints -type f)"

begin "a stopped rank"
start_and_hold "${job[@]}" rounds
kill -STOP "$(cat pid.1)"
expect_clean_failure "rank 1 has been silent"

begin "a full disk on every host"
HMR_MEMORY=4M HMR_SPILL_DIR=/run/small "${job[@]}" sort >log 2>&1 &
launcher=$!
expect_clean_failure "No space left on device; on rank"
expect test -z "$(ls -A /run/small)"

begin "a cut link, for which mpirun by itself would wait as long as TCP does"
start_and_hold "$build/bin/hmr-retry" --retries 0 "${job[@]}" rounds
ip link set port3 down
expect_clean_failure "rank 2 has been silent"
