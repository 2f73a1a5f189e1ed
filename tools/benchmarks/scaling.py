"""Two ranks against two threads, and two threads against one."""

import filecmp

import inputs
from keys import MANY_KEYS, PAIRS
from measure import (
    MPIRUN,
    Bench,
    Command,
    Result,
    Run,
    agree,
    alternate,
    self_timed,
    speedup,
    threads,
    whole_process,
)


def slowdown(job: str, ranks: Run, one: Run) -> Result:
    ratio = ranks.seconds / one.seconds
    measured = f"{ratio:.2f} x the time ({ranks.seconds:.3g} s against {one.seconds:.3g} s)"
    return Result(f"two ranks: {job}", measured, "1.25 x", ratio <= 1.25)


def ranks(bench: Bench) -> list[Result]:
    def on_two(command: Command) -> Command:
        return threads(1, [*MPIRUN, "-np", "2", *command])

    count: Command = [bench.samples / "wordcount", inputs.dictionary(bench.data), "-o"]
    counts = alternate(
        bench.repeats,
        whole_process(on_two([*count, bench.ours])),
        whole_process(threads(2, [*count, bench.theirs])),
    )
    agree("word count on two ranks", same=filecmp.cmp(bench.ours, bench.theirs, shallow=False))
    add: Command = [bench.tools / "timed_keys", "uniform", PAIRS, MANY_KEYS]
    sums = alternate(bench.repeats, self_timed(on_two(add)), self_timed(threads(2, add)))
    agree("sum by key on two ranks", same=sums[0].answer == sums[1].answer)
    return [slowdown("word count", *counts), slowdown("sum by key", *sums)]


def cores(bench: Bench) -> list[Result]:
    points = inputs.points(bench.data, 250_000, 32, 256)
    job: Command = [bench.samples / "kmeans", points, "--k", "256", "--iterations", "100", "-o"]
    two, one = alternate(
        bench.repeats,
        whole_process(threads(2, [*job, bench.ours])),
        whole_process(threads(1, [*job, bench.theirs])),
    )
    agree("k-means on two threads", same=filecmp.cmp(bench.ours, bench.theirs, shallow=False))
    return [speedup("two threads: k-means", two, "one thread", one, target=1.8)]
