"""Timing a whole process, and comparing it with a peer."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# With no traffic beyond this host.
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
]


class DisagreementError(Exception):
    """HMR and its peer gave different answers, so their times mean nothing."""


class Bench:
    def __init__(self, build: Path, repeats: int) -> None:
        self.bin = build / "bin"
        self.samples = build / "samples"
        self.tools = build / "test"
        self.data = build / "bench-data"
        self.data.mkdir(exist_ok=True)
        self.ours = self.data / "ours.out"
        self.theirs = self.data / "theirs.out"
        self.repeats = repeats


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    answer: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    job: str
    measured: str
    target: str = ""
    met: bool = True


def agree(job: str, *, same: bool) -> None:
    if not same:
        raise DisagreementError(job)


def run_process(command: Command) -> tuple[Run, str]:
    """GNU time reports the memory, since a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "--format=%M", f"--output={report.name}", *command],
            stdout=subprocess.PIPE,
            check=True,
            encoding="latin-1",
        )
        seconds = time.perf_counter() - start
        return Run(seconds, int(report.read()) * 1024 / 1e6), done.stdout


def whole_process(command: Command) -> Callable[[], Run]:
    return lambda: run_process(command)[0]


def self_timed(command: Command) -> Callable[[], Run]:
    """For a program that prints its seconds, and then its answer."""

    def run() -> Run:
        process, output = run_process(command)
        seconds, *answer = output.split()
        return Run(float(seconds), process.peak_mb, tuple(answer))

    return run


def peer(*arguments: str | Path) -> Callable[[], Run]:
    """A peer times its own work, without Python's start and its imports."""
    return self_timed([sys.executable, Path(__file__).with_name("peers.py"), *arguments])


def summary(runs: Sequence[Run]) -> Run:
    """The median time, the greatest memory and the last answer."""
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(run.peak_mb for run in runs), runs[-1].answer)


def alternate(repeats: int, *contenders: Callable[[], Run]) -> list[Run]:
    """Each one's summary. They take turns, so drift hits all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(repeats)]
    return [summary(runs) for runs in zip(*rounds, strict=True)]


def speedup(job: str, ours: Run, name: str, theirs: Run, target: float | None = None) -> Result:
    ratio = theirs.seconds / ours.seconds
    measured = f"{ratio:.2f} x {name} ({ours.seconds:.3g} s against {theirs.seconds:.3g} s)"
    if target is None:
        return Result(job, measured)
    return Result(job, measured, f"{target:g} x", ratio >= target)


def memory(ours: Run, theirs: Run) -> Result:
    measured = f"{ours.peak_mb:.0f} MB against {theirs.peak_mb:.0f} MB"
    return Result("  its peak memory", measured, "no more", ours.peak_mb <= theirs.peak_mb)


def threads(count: int, command: Command) -> Command:
    return ["env", f"HMR_THREADS={count}", *command]
