"""Loops over numbers, beside scikit-learn, NumPy and plain loops under TBB."""

import inputs
import numpy as np
from measure import (
    Bench,
    Result,
    Run,
    agree,
    alternate,
    memory,
    peer,
    self_timed,
    speedup,
    whole_process,
)

# Points, width and k. There are fewer points where each costs more.
SHAPES = [
    *[(4_000_000, 2, 8), (1_000_000, 2, 256), (2_000_000, 7, 50), (2_000_000, 16, 32)],
    *[(1_000_000, 32, 8), (250_000, 32, 256), (250_000, 100, 100), (250_000, 128, 8)],
    (100_000, 128, 256),
]


def gap(ours: Run, theirs: Run) -> float:
    """The greatest difference between two answers, as a share of the greatest number in them."""
    a, b = np.array(ours.answer, float), np.array(theirs.answer, float)
    return float(np.max(np.abs(a - b)) / np.max(np.abs(b)))


def kmeans(bench: Bench) -> list[Result]:
    results = []
    for count, width, k in SHAPES:
        points = inputs.points(bench.data, count, width, k)
        settings = ["--k", str(k), "--iterations", "30"]
        ours, plain, theirs = alternate(
            bench.repeats,
            whole_process([bench.samples / "kmeans", points, *settings, "-o", bench.ours]),
            self_timed([bench.tools / "timed_numbers", "lloyd", points, "30", "--k", str(k)]),
            peer("kmeans", points, bench.theirs, str(k), "30"),
        )
        # Rounding decides the odd point on a border, which moves a small cluster's centre a little.
        for centres in (np.loadtxt(bench.ours).ravel(), np.array(plain.answer, float)):
            apart = np.sqrt(np.mean((centres - np.loadtxt(bench.theirs).ravel()) ** 2))
            agree(f"kmeans ({apart:.3g} apart)", same=bool(apart < 0.02))
        job = f"k-means, {count / 1e6:g} M x {width}, k = {k}"
        target = 3 if width <= 32 else 1
        results.append(speedup(job, ours, "scikit-learn", theirs, target))
        results.append(speedup("  from the textbook loop", plain, "scikit-learn", theirs, target))
        results.append(memory(ours, theirs))
    return results


def textbook(bench: Bench) -> list[Result]:
    results = []
    for count, width, k in [(2_000_000, 16, 32), (2_000_000, 3, 100), (250_000, 100, 100)]:
        points = inputs.points(bench.data, count, width, k)
        raw = inputs.made(points.with_suffix(".raw"), np.load(points).tofile)
        ours, theirs = alternate(
            bench.repeats,
            self_timed([bench.tools / "timed_numbers", "textbook", points, "3", "--k", str(k)]),
            self_timed([bench.tools / "by_hand", "textbook", raw, "3", str(k), str(width)]),
        )
        agree(f"textbook ({gap(ours, theirs):.3g} apart)", same=gap(ours, theirs) < 1e-9)
        results.append(speedup(f"textbook, {width} wide, k = {k}", ours, "TBB", theirs, target=3))
    return results


def logreg(bench: Bench) -> list[Result]:
    results = []
    for count, width in [(2_000_000, 28), (500_000, 200)]:
        examples = inputs.examples(bench.data, count, width)
        ours, theirs = alternate(
            bench.repeats,
            self_timed([bench.tools / "timed_numbers", "logreg", examples, "100"]),
            peer("logreg", examples, "100"),
        )
        agree("logreg", same=gap(ours, theirs) < 1e-3)
        job = f"mini-batches, {count / 1e6:g} M x {width}"
        results += [speedup(job, ours, "NumPy", theirs, target=2), memory(ours, theirs)]
    return results


def bandwidth(bench: Bench) -> list[Result]:
    results = []
    for job, title in [("sum", "cached sum"), ("multiply", "vector multiplication")]:
        arguments = [job, "100000000", "10"]
        ours, theirs = alternate(
            bench.repeats,
            self_timed([bench.tools / "timed_numbers", *arguments]),
            self_timed([bench.tools / "by_hand", *arguments]),
        )
        agree(title, same=ours.answer == theirs.answer)
        results.append(speedup(f"{title}, 800 MB", ours, "a bare loop", theirs, target=0.85))
    return results
