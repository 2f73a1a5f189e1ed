"""The tests that run hmrc, the samples and mpirun as a user would. CTest passes the parameters."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]  # lit runs this file with these two defined
parameters = globals()["lit_config"].params
here = Path(__file__).parent
root = here.parents[1]
build = Path(parameters["build"])
tools = build / "test-tools/bin"
server = build / "s3-server/bin"

config.name = "HMR"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "test/lit")
# The samples come last, since sort and sum are also system commands.
path = [build / "bin", build / "test", os.environ["PATH"], parameters["llvm_bin"], tools, server]
config.environment["PATH"] = os.pathsep.join(map(str, [*path, build / "samples"]))
config.environment["HMR_CACHE_DIR"] = str(build / "test/cache")

has_cuda = shutil.which("nvcc") is not None and (build / "lib/libhmr_cuda.a").exists()
if has_cuda:
    config.available_features.add("cuda")
if (build / "lib/hmr/libhmr_parquet.so").exists():
    config.available_features.add("formats")
if (tools / "tpchgen-cli").exists():
    config.available_features.update(["tpchgen", "peers"])
if Path("/usr/include/eigen3").exists():
    config.available_features.add("eigen")
if (server / "weed").exists():
    config.available_features.add("weed")
if len(os.sched_getaffinity(0)) > 1:
    config.available_features.add("multicore")
config.available_features.update(filter(shutil.which, ["chromium", "strace", "valgrind"]))
if subprocess.getstatusoutput("unshare -rmpf true")[0] == 0:
    config.available_features.add("namespaces")
if "avx2" in Path("/proc/cpuinfo").read_text():
    config.available_features.add("avx2")

config.substitutions += [
    # One CPU variant compiles faster. The tests of vector code call plain hmrc, and get all three.
    ("%hmrc", "hmrc --cpu-variant=baseline"),
    ("%gpu", "--gpu=emulated" if has_cuda else "--gpu=none"),
    ("%diagnose", "not hmrc --gpu=none --emit-dir %t.dir %s 2>&1"),
    ("%every_stage_has_kernel", f"{sys.executable} {here}/Inputs/every_stage_has_kernel.py"),
    ("%ran_on_gpus", f"{sys.executable} {here}/Inputs/ran_on_gpus.py"),
    ("%all_have_ended", f"bash {here}/Inputs/all_have_ended.sh"),
    ("%on_gpu", "env HMR_DEVICES=gpu HMR_STATS=gpu.json"),
    ("%agrees_with ", f"awk -f {root}/tools/gpu_check/agree.awk -v tolerance=1e-5 -v reference="),
    ("%mpirun", parameters["mpirun"]),
    ("%build", str(build)),
    ("%python", sys.executable),
    ("%peer_python", f"{tools}/python -B"),
    ("%root", str(root)),
]

# For the tests in cmake/. tools/check-packaging tries other values, and asks for the slow tests.
host_compiler = parameters.get("cxx", "c++")
for program, feature in [("clangd-19", "clangd"), ("ccache", "ccache"), ("dpkg-shlibdeps", "dpkg")]:
    if shutil.which(program):
        config.available_features.add(feature)
if "slow" not in parameters:
    config.excludes += ["fetch_content.test", "rebuilds.test"]
# A test may leave out only its steps under `%if`, so the missing feature itself is reported.
# A run of only some tests names the features that they use.
wanted = set(parameters.get("features", "avx2,cuda,formats,namespaces,strace").split(","))
for feature in sorted(wanted - config.available_features):
    print(f"skipped: the steps that need {feature}")
config.substitutions += [
    ("%install", f"cmake --install {build} > /dev/null --prefix"),
    ("%configure", f"cmake --log-level=WARNING -DCMAKE_CXX_COMPILER={host_compiler}"),
    ("%generator", f"-G '{parameters.get('generator', 'Ninja')}'"),
    ("%cmake_gpu", "-DHMR_GPU=emulated" if has_cuda else "-DHMR_GPU=none"),
    ("%on_kernels", "env HMR_DEVICES=gpu" if has_cuda else "env"),
    ("%cxx", host_compiler),
]
