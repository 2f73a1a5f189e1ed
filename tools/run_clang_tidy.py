"""Runs clang-tidy over every file that a build tree compiles, and fails on any finding.

In a unity build, such a file is the one that includes the others. The samples, the benchmarks and
the lit programs are many and short, so they share a precompiled <hmr/hmr.hpp>, which is not checked
again. The unit tests and the tests of whole jobs check HMR's headers.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM_FOLDERS = [ROOT / "samples", ROOT / "tools", ROOT / "test/lit"]
# Older versions of clang-tidy also search the system headers, and take three times as long.
VERSION = 22
FLAGS = ["-U__DEPRECATED", "-Wno-unknown-warning-option"]
# A precompiled header and its users must agree in these.
HEADER_FLAGS = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fopenmp-simd", "-pthread"]


def precompile_header(build: Path, output: Path) -> None:
    include = build / "include"
    source = output.with_suffix(".hpp")
    source.write_text("#include <hmr/hmr.hpp>\n")
    flags = [*FLAGS, *HEADER_FLAGS, "-fpch-instantiate-templates", f"-isystem{include}"]
    subprocess.run([f"clang++-{VERSION}", *flags, source, "-o", output], check=True)


def is_program(file: Path) -> bool:
    is_in_folder = any(file.is_relative_to(folder) for folder in PROGRAM_FOLDERS)
    return is_in_folder and "#include <hmr/hmr.hpp>" in file.read_text()


def passes(file: Path, build: Path, header: Path) -> bool:
    flags = [*FLAGS, *HEADER_FLAGS, "-include-pch", str(header)] if is_program(file) else FLAGS
    command = [f"clang-tidy-{VERSION}", "--quiet", "-p", str(build), str(file)]
    done = subprocess.run(
        command + [f"--extra-arg={flag}" for flag in flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(re.sub(r".* warnings? generated.\n", "", done.stdout), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("only", nargs="?", default="", help="check only paths that contain this")
    options = parser.parse_args()
    build: Path = options.build.resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    files = sorted({Path(each["file"]) for each in commands if options.only in each["file"]})
    if not files:
        parser.error(f"no compiled file has '{options.only}' in its path")
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch) / "hmr.pch"
        precompile_header(build, header)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(lambda file: passes(file, build, header), files))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
