#!/usr/bin/env bash
# Packs both folders of tools/gpu-check, and uses copies of them as a host with a GPU would.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../setup.sh"

"$root/tools/gpu-check" --quick
"$root/tools/gpu-check" --emulated
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$build/gpu-check" "real pack"
cp -r "$build/gpu-check-emulated" emulated

say "the real pack starts with its own libraries, and runs on the CPU"
ldd "real pack/bin/rounds" >libraries
for library in "real pack"/lib/*; do grep -q -F "${library##*/} => $scratch/real pack/" libraries; done
"real pack/run" --on cpu --mebibytes 1 --only wordcount --only kmeans --json real.json
python3 -c 'import json; assert json.load(open("real.json"))["rounds"][0]["seconds"] > 0'

say "the emulated pack gives the CPU's answers, also under a tool"
emulated/run --only jobs --only scale_points --json emulated.json
emulated/run --only tpch --on gpu | grep -E '^22 +agrees +agrees'
python3 -c 'import json; assert json.load(open("emulated.json"))["rounds"][0]["seconds"] is None'
GTEST_FILTER='Kernels.Maps*' emulated/run --only gpu_tests --on gpu | grep 'PASSED  \] [1-9]'
# shellcheck disable=SC2016 # run's own shell expands it
emulated/run --only few_keys --prefix 'touch "$GPU_CHECK_RUN" && env'
[[ -e few_keys.gpu && -e few_keys.peer && ! -e few_keys.cpu ]]

say "an edit to a kernel shows in the variant that is compiled from it, and only there"
sed -i 's/scale(p, factor)/scale(p, factor * TIMES)/' emulated/src/scale_points/kernels1.cu
emulated/recompile --variant doubled scale_points -DTIMES=2
if emulated/run --only scale_points --on gpu --variant doubled &>doubled.log; then exit 1; fi
grep 'instead of' doubled.log
emulated/recompile scale_points -DTIMES=1
emulated/run --only scale_points --on gpu
