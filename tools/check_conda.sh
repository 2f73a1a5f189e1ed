#!/usr/bin/env bash
# check_conda.sh FOLDER: the part of tools/check-packaging that runs inside the conda environment.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$1"

build=$PWD/build
# shellcheck disable=SC2119 # it needs no more than every build does
install_packages
build_targets hmrc
rm -rf installed project
cmake --install build --prefix "$PWD/installed" >/dev/null
cp -r "$root/test/lit/cmake/Inputs/wordcount" project
cp "$root/samples/wordcount.cpp" project
cmake -S project -B project/build -DHMR_ROOT="$PWD/installed" -DHMR_GPU=emulated
cmake --build project/build
installed/bin/hmrc --gpu=cuda project/wordcount.cpp -o wordcount

echo b a b >words
counts() { [[ $("$@" words | xargs) == 'a 1 b 2' ]]; }
counts env HMR_DEVICES=gpu project/build/wordcount
# Open MPI 5 keeps to loopback only where there is no other interface.
counts unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh \
  mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,sm \
  -np 2 ./wordcount

# Of the system's libraries, only glibc may be in use.
if ldd installed/bin/hmrc wordcount project/build/wordcount | grep -F '=>' |
  grep -v -F -e "$CONDA_PREFIX" | grep -v -E 'lib(c|m|dl|rt|pthread|util)\.so'; then
  say "these come from outside the environment"
  exit 1
fi
