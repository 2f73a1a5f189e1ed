"""check_layers.py ROOT: fails if a module includes one above it, or a library that is not its."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

RUNTIME = [
    "abi",
    "api",
    "base",
    "values",
    "sched",
    "data",
    "net",
    "io",
    "memory",
    "source",
    "device",
    "am",
    "plan",
    "formats",
    "report",
    "gpu",
    "exchange",
    "exec",
    "shuffle",
    "operators",
    "checkpoint",
    "context",
    "graph",
    "algorithms",
    "dislib",
    "struct_printer",
]
PUBLIC = {"runtime/abi", "runtime/api"}

# The parts of hmrc's analysis. Each may include those before it.
ANALYSIS = [
    "compiler/analysis/ast",
    "compiler/analysis/records",
    "compiler/analysis/captures",
    "compiler/analysis/reducers",
    "compiler/analysis/device",
    "compiler/analysis/checks",
    "compiler/analysis/pushdown",
    "compiler/analysis/simd",
    "compiler/analysis",
]

# What each module may include, beside itself.
ALLOWED: dict[str, set[str]] = {
    **{f"runtime/{name}": {f"runtime/{n}" for n in RUNTIME[:i]} for i, name in enumerate(RUNTIME)},
    "runtime/cuda": PUBLIC | {"runtime/base", "runtime/gpu", "dsl/core", "dsl/cuda"},
    # The graph algorithms are users of the DSL that are compiled once, into the library.
    "runtime/algorithms": PUBLIC | {"runtime/graph", "dsl/api", "dsl/graph"},
    "dsl/core": PUBLIC,
    "dsl/cpu": PUBLIC | {"dsl/core"},
    "dsl/cuda": PUBLIC | {"dsl/core"},
    "dsl/api": PUBLIC | {"dsl/core", "dsl/cpu"},
    "dsl/graph": PUBLIC | {"dsl/core", "dsl/cpu", "dsl/api"},
    "dsl": PUBLIC | {"dsl/core", "dsl/cpu", "dsl/api", "dsl/graph"},
    "compiler/model": {"runtime/abi"},
    **{name: {"compiler/model", *ANALYSIS[:i]} for i, name in enumerate(ANALYSIS)},
    "compiler/emit": {"compiler/model", "runtime/abi"},
    "compiler/driver": {"compiler/analysis", "compiler/emit", "compiler/model", "runtime/abi"},
    "samples": {"dsl", "samples/dislib", "samples/graph"},
    "samples/dislib": set(),
    "samples/graph": {"dsl"},
    "samples/tpch": {"dsl"},
}

# Where each library may be included.
LIBRARIES: dict[str, tuple[str, ...]] = {
    "mpi.h": ("runtime/net/mpi_transport.cpp", "dsl/mpi.hpp", "samples/heat.cpp"),
    "oneapi/": ("runtime/device/funnel.cpp",),
    "hwloc.h": ("runtime/base/topology.cpp",),
    "cuda": ("runtime/cuda/", "dsl/cuda/"),
    "cub/": ("runtime/cuda/", "dsl/cuda/"),
    "xxhash.h": ("runtime/gpu/", "runtime/base/checksum.cpp", "compiler/emit/file_constants.cpp"),
    "lz4.h": ("runtime/memory/block_file.cpp",),
    "simdjson.h": (
        "runtime/formats/json/",
        "runtime/formats/field_texts.cpp",
        "runtime/struct_printer/",
    ),
    "zlib.h": ("runtime/io/compression.cpp",),
    "zstd.h": ("runtime/io/compression.cpp",),
    "archive.h": ("runtime/io/archive.cpp",),
    "archive_entry.h": ("runtime/io/archive.cpp",),
    "iconv.h": ("runtime/io/encoding.cpp",),
    "re2/": ("runtime/values/compiled_regex.cpp",),
    "absl/": ("runtime/values/zone_rules.cpp",),
    "aws/": ("runtime/io/s3/plugin/",),
    "arrow/": ("runtime/formats/parquet/plugin/",),
    "parquet/": ("runtime/formats/parquet/plugin/",),
    "adios2.h": ("runtime/formats/array/adios/plugin/",),
    "hdf5.h": ("runtime/formats/array/hdf5/plugin/",),
    "clang/": ("compiler/analysis/", "compiler/driver/clang_flags.cpp"),
    "llvm/": ("compiler/analysis/", "compiler/driver/"),
    "fmt/": ("compiler/", *(f"runtime/{name}/" for name in RUNTIME[2:])),
    "CLI/": ("runtime/context/",),
    "nlohmann/": (
        "runtime/exec/",
        "runtime/checkpoint/manifest.cpp",
        "runtime/formats/json/",
        "runtime/report/text.cpp",
    ),
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
RAW_STRING = re.compile(r'\bR"(\w*)\(.*?\)\1"', re.DOTALL)


def module_at(folder: Path) -> str:
    """The subfolders of a runtime module belong to that module."""
    return "/".join(folder.parts[:2]) if folder.parts[0] == "runtime" else str(folder)


def module_of(header: str, *, quoted: bool, includer: str) -> str | None:
    """None for a header that is not HMR's."""
    folder = Path(header).parent
    if quoted:
        return module_at(includer.split("/")[0] / folder) if folder.name else includer
    if not header.startswith("hmr/"):
        return None
    renamed = {"hmr": "dsl", "hmr/abi": "runtime/abi", "hmr/runtime": "runtime/api"}
    return renamed.get(str(folder), f"dsl/{folder.name}")


def faults_in(root: Path, path: Path) -> Iterator[str]:
    name = str(path.relative_to(root))
    module = module_at(path.parent.relative_to(root))
    if module not in ALLOWED:
        yield f"{name}: {module} is not a known module"
        return
    # What hmrc will write is not its own code.
    code = RAW_STRING.sub(lambda text: "\n" * text[0].count("\n"), path.read_text())
    for number, line in enumerate(code.splitlines(), start=1):
        if module.startswith("samples") and "detail::" in line:
            yield f"{name}:{number}: a sample may use only the public DSL"
        if not (include := INCLUDE.match(line)):
            continue
        header = include[2]
        used = module_of(header, quoted=include[1] == '"', includer=module)
        misplaced = any(
            header.startswith(k) and not name.startswith(v) for k, v in LIBRARIES.items()
        )
        if misplaced or used not in {None, module, *ALLOWED[module]}:
            yield f"{name}:{number}: {module} may not include {header}"


def main(root: Path) -> None:
    sources = [
        path
        for top in ("runtime", "dsl", "compiler", "samples")
        for path in sorted((root / top).rglob("*"))
        if path.suffix in {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
    ]
    if not sources:
        sys.exit(f"there are no sources in {root}")
    if faults := [fault for path in sources for fault in faults_in(root, path)]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
