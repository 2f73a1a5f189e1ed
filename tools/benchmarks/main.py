"""Runs the benchmarks that are named, or all. Exits with 1 only if answers disagree."""

import argparse
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import inputs
import keys
import numeric
import queries
import scaling
import tables
import text
from channels import measure_channels
from graphs import measure_graphs
from limits import PAIRS, measure_setting, measure_spilling
from measure import (
    Bench,
    Command,
    DisagreementError,
    Result,
    agree,
    alternate,
    run_process,
    whole_process,
)
from messages import measure_messages
from passes import measure_passes
from scheduling import measure_scheduling
from sorting import measure_sorting
from views import measure_views

ROOT = Path(__file__).resolve().parents[2]


def mixed_jobs(bench: Bench) -> dict[str, Command]:
    points = inputs.points(bench.data, 2_000_000, 16, 32)
    return {
        "k-means": [bench.samples / "kmeans", points, "--k", "32", "--iterations", "10"],
        "stations": [bench.samples / "stations", inputs.measurements(bench.data, millions=100)],
        "word count": [bench.samples / "wordcount", inputs.dictionary(bench.data)],
        "reduce": [bench.tools / "large_jobs", "reduce", str(PAIRS)],
        "join": [bench.tools / "large_jobs", "join", str(PAIRS)],
    }


def reproducible(bench: Bench) -> list[Result]:
    return measure_setting(
        "reproducible", "HMR_REPRODUCIBLE=1", 2, mixed_jobs(bench), bench.repeats
    )


def recording(bench: Bench) -> list[Result]:
    os.chdir(bench.data)
    setting = "HMR_REPORT=job.html HMR_TRACE=job.json"
    return measure_setting("recorded", setting, 1.02, mixed_jobs(bench), bench.repeats)


def saving(bench: Bench) -> list[Result]:
    job: Command = [bench.tools / "large_jobs", "stages", "5000000"]
    setting = f"HMR_CHECKPOINT_DIR={bench.data / 'checkpoints'}"
    return measure_setting("saving", setting, 1.05, {"100 shuffles": job}, bench.repeats)


def simulated(bench: Bench) -> list[Result]:
    _, findings = run_process([bench.tools / "simulator"])
    return [Result(line, "") for line in findings.splitlines()]


def startup(bench: Bench) -> list[Result]:
    readme = ROOT / "README.md"
    [run] = alternate(51, whole_process([bench.samples / "wordcount", readme, "-o", bench.ours]))
    counts = sorted(Counter(readme.read_bytes().split()).items())
    agree("startup", same=bench.ours.read_bytes() == b"".join(b"%s\t%d\n" % row for row in counts))
    return [
        Result("word count, README", f"{run.seconds * 1e3:.1f} ms", "20 ms", run.seconds < 0.02)
    ]


def compile_time(bench: Bench) -> list[Result]:
    source = ROOT / "samples/wordcount.cpp"
    hmrc = bench.bin / "hmrc"

    subprocess.run(
        [hmrc, "--precompile=always", "--gpu=none", "-c", source, "-o", bench.ours], check=True
    )

    def build_time(job: str, gpu: str, limit: int) -> Result:
        command: Command = [hmrc, f"--gpu={gpu}", "-O2", source, "-o", bench.ours]
        [run] = alternate(bench.repeats, whole_process(command))
        return Result(job, f"{run.seconds:.1f} s", f"{limit} s", run.seconds < limit)

    parse = ["clang++-19", "-fsyntax-only", "-std=gnu++20", "-O2", "-w"]
    ours, clang = alternate(
        bench.repeats,
        whole_process(
            [
                hmrc,
                "--gpu=cuda",
                "--precompile=never",
                "--emit-dir",
                bench.data / "generated",
                source,
            ]
        ),
        whole_process([*parse, "-isystem", bench.bin.parent / "include", source]),
    )
    ratio = ours.seconds / clang.seconds
    cost = f"{ratio:.2f} x Clang's parse ({ours.seconds:.2f} s against {clang.seconds:.2f} s)"
    has_cuda = shutil.which("nvcc") and (bench.bin.parent / "lib/libhmr_cuda.a").exists()
    with_cuda = "  with CUDA"
    return [
        build_time("hmrc on the word count", "none", 3),
        build_time(with_cuda, "cuda", 10) if has_cuda else Result(with_cuda, "skipped: no nvcc"),
        Result("  its own pass, with kernels", cost, "1.5 x", ratio <= 1.5),
    ]


BENCHMARKS: dict[str, Callable[[Bench], list[Result]]] = {
    "wordcount": text.wordcount,
    "stations": text.stations,
    "tpch": lambda bench: queries.tpch(bench, 1),
    "tpch10": lambda bench: queries.tpch(bench, 10),
    "tpch_ranks": queries.tpch_on_ranks,
    "h2o": queries.h2o,
    "nested": tables.nested,
    "summaries": tables.summaries,
    "keys": keys.sum_by_key,
    "join": keys.join,
    "sort": lambda bench: measure_sorting(bench.tools / "timed_sort", bench.repeats),
    "kmeans": numeric.kmeans,
    "textbook": numeric.textbook,
    "views": measure_views,
    "logreg": numeric.logreg,
    "bandwidth": numeric.bandwidth,
    "ranks": scaling.ranks,
    "threads": scaling.cores,
    "spill": lambda bench: measure_spilling(bench.tools / "large_jobs", bench.repeats),
    "reproducible": reproducible,
    "recording": recording,
    "saving": saving,
    "passes": lambda bench: measure_passes(bench.tools / "plan_jobs", bench.ours, bench.repeats),
    "channels": lambda bench: measure_channels(bench.tools / "timed_jobs", bench.repeats),
    "scheduling": lambda bench: measure_scheduling(bench.tools / "timed_jobs", bench.repeats),
    "messages": lambda bench: measure_messages(bench.tools / "message_rate", bench.repeats),
    "graphs": lambda bench: measure_graphs(
        bench.tools / "timed_graphs", bench.samples / "graph500", bench.data, bench.repeats
    ),
    "simulated": simulated,
    "startup": startup,
    "compile": compile_time,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--repeats", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {min(unknown)}; give {', '.join(BENCHMARKS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")

    # These hold back NumPy's BLAS, which would flatter HMR.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    names = ("duckdb", "numpy", "polars", "pyspark", "scikit-learn", "scipy")
    peers = ", ".join(f"{name} {version(name)}" for name in names)
    print(f"{len(os.sched_getaffinity(0))} cores; {peers}; medians of {arguments.repeats}")
    bench = Bench(arguments.build, arguments.repeats)
    try:
        for name in arguments.names or BENCHMARKS:
            for result in BENCHMARKS[name](bench):
                verdict = result.target and f"{result.target}: {'met' if result.met else 'MISSED'}"
                print(f"{result.job:34}{result.measured:50}{verdict}".rstrip(), flush=True)
    except DisagreementError as job:
        sys.exit(f"{job}: the answers differ; see {bench.ours} and {bench.theirs}")


if __name__ == "__main__":
    main()
