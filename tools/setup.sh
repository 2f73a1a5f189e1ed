# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. It all goes to standard error,
# and none of it reads standard input, since both may belong to a sample.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
formats=$build/formats

build_packages=(
  g++ cmake ninja-build ccache pkg-config
  llvm-19-dev libclang-19-dev libclang-cpp19-dev
  libopenmpi-dev openmpi-bin libtbb-dev libhwloc-dev libfmt-dev libcli11-dev nlohmann-json3-dev
  libxxhash-dev libsimdjson-dev liblz4-dev libzstd-dev zlib1g-dev libarchive-dev
  libre2-dev libabsl-dev tzdata
)
# shellcheck disable=SC2034 # for the scripts that run tests
test_packages=(
  libgtest-dev libgmock-dev llvm-19-tools python3-venv make clangd-19 dpkg-dev file graphviz
  clang-19 libclang-rt-19-dev zstd iproute2 strace valgrind chromium fonts-dejavu-core libeigen3-dev
)

say() { echo "hmr: $*" >&2; }

# Installs those of these Debian packages, and of the ones that every build needs, that are missing.
install_packages() {
  local wanted=("${build_packages[@]}" "$@") missing=() installed package
  # The environment of environment.yml has all that a build needs.
  if [[ $# -eq 0 && -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/clang/Tooling ]]; then
    return
  fi
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    if [[ ! -f $build/build.ninja || $# -gt 0 ]]; then
      say "this is not a Debian system, so nothing is installed. You need what these provide:"
      say "  ${wanted[*]}"
    fi
    return
  fi
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "${wanted[@]}" \
    2>/dev/null || true)
  for package in "${wanted[@]}"; do
    grep --quiet --line-regexp --fixed-strings "installed $package" <<<"$installed" ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local as_root=()
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "there is no sudo here. As root, run: apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  {
    # One unreachable source need not stop the install, which fails by itself if it must.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
  } </dev/null >&2
}

# Makes a Python environment in build/NAME with these packages, and prints its bin folder.
python_environment() {
  local folder=$build/$1
  shift
  if [[ $(cat "$folder/wanted" 2>/dev/null) != "$*" ]]; then
    say "installing with pip, into $folder: $*"
    python3 -m venv --clear "$folder" </dev/null >&2 &&
      "$folder/bin/pip" install --quiet "$@" </dev/null >&2 || exit 1
    echo "$*" >"$folder/wanted"
  fi
  echo "$folder/bin"
}

# conda_environment FOLDER PACKAGE... fails if there is no means to install them.
conda_environment() {
  local folder=$1 installer
  shift
  [[ $(cat "$folder/wanted" 2>/dev/null) != "$*" ]] || return 0
  installer=$(command -v micromamba mamba conda | head -n 1)
  [[ -n $installer ]] || return 1
  say "installing from conda-forge, into $folder: $*"
  rm -rf "$folder"
  "$installer" create --quiet --yes --prefix "$folder" --override-channels \
    --channel conda-forge "$@" </dev/null >&2 &&
    echo "$*" >"$folder/wanted"
}

# Installs the libraries of the optional formats and of S3 into $formats.
install_formats() {
  conda_environment "$formats" 'libparquet>=24' 'libadios2 >=2.11 nompi*' 'hdf5 >=1.12.1 nompi*' aws-sdk-cpp
}

# The generator of TPC-H's tables, and the tools that must read HMR's files alike.
test_tools() {
  python_environment test-tools tpchgen-cli==4.0.0 duckdb==2.0.1 polars==2.2.0 pyarrow==27.0.0
}

# build_targets [-DOPTION=VALUE | -UOPTION]... TARGET...
build_targets() {
  local options=()
  while [[ $1 == -[DU]* ]]; do
    options+=("$1")
    shift
  done
  mkdir -p "$build"
  (
    flock 9 # two scripts may start at once, as in a pipeline
    if [[ ! -f $build/build.ninja || ${#options[@]} -gt 0 ]]; then
      cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING "${options[@]}" || exit
    fi
    if [[ $(ninja -C "$build" -n "$@") != *"no work to do"* ]]; then
      ninja -C "$build" -j "$(nproc)" "$@"
    fi
  ) </dev/null >&2 9>"$build/.lock"
}
