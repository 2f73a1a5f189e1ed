# All that HMR needs, for a host without root. See docs/cmake.md.
name: hmr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64 13.*
  - gxx_linux-64 13.*
  - cmake >=3.25
  - make
  - ninja
  - pkg-config
  - clangdev 19.*
  - llvmdev 19.*
  - openmpi 5.*
  - tbb-devel >=2021.8
  - libhwloc
  - libxml2-devel  # hwloc.pc requires it
  - fmt
  - cli11
  - nlohmann_json
  - xxhash
  - simdjson
  - zlib
  - lz4-c
  - zstd
  - libarchive
  - re2
  - libabseil
  # For kernels. Leave these out on a cluster that has no GPUs, or a toolkit of its own.
  - cuda-version 13.0.*
  - cuda-nvcc
