"""The scheduler on this host: beside a rank that is slow, and with nothing to do."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import MPIRUN, Command, DisagreementError, Result, Run, alternate, run_process

SLOW_JOBS = {
    "a stage": ["compute", "2000000", "1"],
    "a cached loop": ["compute_cached", "200000", "30"],
}


def timed(command: Command, answers: set[str]) -> Callable[[], Run]:
    def run() -> Run:
        process, output = run_process(command)
        answer, seconds = output.split()
        answers.add(answer)
        return Run(float(seconds), process.peak_mb)

    return run


def on_core(core: int, *command: str | Path) -> list[str | Path]:
    return ["taskset", "--cpu-list", str(core), *command]


@contextmanager
def slowed_to_a_quarter(core: int) -> Iterator[None]:
    spin = on_core(core, sys.executable, "-c", "while True: pass")
    rivals = [subprocess.Popen(spin) for _ in range(3)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def slow_rank(name: str, job: Command, repeats: int) -> list[Result]:
    """The ideal is the sum of the two cores' rates, each measured with the whole job."""
    fast, slow = (on_core(core, *job) for core in sorted(os.sched_getaffinity(0))[:2])
    answers: set[str] = set()
    pairs = [
        [*MPIRUN, "-np", "1", *a, ":", "-np", "1", *b] for a, b in [(fast, slow), (slow, fast)]
    ]
    with slowed_to_a_quarter(sorted(os.sched_getaffinity(0))[1]):
        on_fast, on_slow, *together = alternate(
            repeats, *(timed(command, answers) for command in [fast, slow, *pairs])
        )
    if len(answers) != 1:
        raise DisagreementError(name)
    ideal = 1 / (1 / on_fast.seconds + 1 / on_slow.seconds)
    pace = on_fast.seconds / on_slow.seconds
    return [
        Result(
            f"{name}, rank {rank} slow",
            f"{run.seconds / ideal:.2f} x the ideal {ideal:.2f} s, at a pace of {pace:.2f}",
            "1.15 x",
            run.seconds <= 1.15 * ideal,
        )
        for rank, run in zip((1, 0), together, strict=True)
    ]


def empty_iterations(program: Path, repeats: int) -> list[Result]:
    records, rounds = 1000, 10_000
    job: Command = [program, "count_cached", str(records), str(rounds)]
    answers: set[str] = set()
    runs = alternate(repeats, timed(job, answers), timed([*MPIRUN, "-np", "2", *job], answers))
    if answers != {str(records * rounds)}:
        raise DisagreementError("empty iteration")
    micros = [run.seconds / rounds * 1e6 for run in runs]
    return [
        Result(name, f"{each:.0f} us", f"{limit} us", each < limit)
        for name, each, limit in zip(
            ("an empty iteration", "  on two ranks"), micros, (100, 300), strict=True
        )
    ]


def measure_scheduling(program: Path, repeats: int) -> list[Result]:
    results = empty_iterations(program, repeats)
    if len(os.sched_getaffinity(0)) < 2:
        return [*results, Result("a slow rank", "skipped: it needs two cores")]
    for name, arguments in SLOW_JOBS.items():
        results += slow_rank(name, [program, *arguments], repeats)
    return results
