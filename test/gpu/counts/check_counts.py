"""Holds the generated kernels to their counts on the emulator's meter, and prints those.

A job's counts are those of its last round, since the programs restart the meter before each round.
A run counts only if it gives the answer that the CPUs give.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SECTOR = 32
Counts = dict[str, float]


@dataclass
class Figure:
    job: str
    what: str
    value: float
    limit: float
    beside: str = ""


class Meter:
    def __init__(self, programs: Path, scratch: Path) -> None:
        self.programs = programs
        self.scratch = scratch

    def run(self, devices: str, program: str, *arguments: object) -> tuple[str, Counts]:
        counts, stats = self.scratch / "counts.json", self.scratch / "stats.json"
        stats.unlink(missing_ok=True)
        settings = {"HMR_DEVICES": devices, "HMR_EMULATOR_METER": counts, "HMR_STATS": stats}
        output = subprocess.run(
            [self.programs / program, *map(str, arguments)],
            env=os.environ | {"HMR_THREADS": "2"} | {k: str(v) for k, v in settings.items()},
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout
        totals = json.loads(counts.read_text())
        totals["radix_sort_atomics"] = sum(
            kernel["global_atomics"] + kernel["shared_atomics"]
            for name, kernel in totals.pop("kernels").items()
            if "DeviceRadixSort" in name
        )
        totals["atomics"] = totals["global_atomics"] + totals["shared_atomics"]
        if stats.exists():
            summary = json.loads(stats.read_text())
            totals["tasks"] = summary["gpu_tasks"]
            totals["tasks_handed_to_cpu"] = summary["tasks_handed_to_cpu"]
        return output, totals

    def round(self, program: str, *arguments: object, before: int = 1) -> tuple[str, Counts]:
        output, counts = self.run("gpu", program, *arguments, before + 1)
        if counts.get("tasks_handed_to_cpu") or not counts["launches"]:
            sys.exit(f"{program} {arguments} did not run on the GPU")
        return output, counts

    def checked_round(self, *arguments: object, before: int = 1) -> Counts:
        answer, counts = self.round("counted_jobs", *arguments, before=before)
        if answer != self.run("cpu", "counted_jobs", *arguments, 1)[0]:
            sys.exit(f"{arguments}: the GPU's answer is not the CPU's")
        return counts


def against_peers(meter: Meter, _: bool) -> Iterator[Figure]:
    # There are many keys only in a large input.
    for job, peer, size, record_bytes in [
        ("sum", "sum", 1 << 20, 4),
        ("scale", "scale", 1 << 20, 16),
        ("kmeans", "kmeans", 1 << 19, 64),
        ("kmeans_point_set", "kmeans", 1 << 19, 64),
        ("logreg", "logreg", 1 << 20, 256),
        ("few_keys", "few_keys_hash", 1 << 21, 8),
        ("many_keys", "many_keys_hash", 1 << 24, 8),
        ("sort", "sort", 1 << 20, 8),
        ("join", "join", 1 << 21, 8),
    ]:
        ours, generated = meter.round("gpu_check_rounds_emulated", job, size)
        theirs, by_hand = meter.round("gpu_check_peers_emulated", peer, size)
        for a, b in zip(ours.split()[1:], theirs.split()[1:], strict=True):
            if not math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-9):
                sys.exit(f"{job}: {a} where the hand-written kernel has {b}")
        records = size / record_bytes
        for what in ["global_sectors", "atomics", "bank_conflicts"]:
            value, other = generated[what] / records, by_hand[what] / records
            limit = 1.2 * other
            yield Figure(job, f"{what} a record", value, limit, f"by hand {other:.3f}")


def over_rows(meter: Meter, is_long: bool) -> Iterator[Figure]:
    shapes = [("floats", 4, width) for width in [2, 3, 16, 33, 128]]
    shapes += [("doubles", 8, width) for width in [2, 24]]
    if is_long:
        shapes = [(*kind, w) for kind in [("floats", 4), ("doubles", 8)] for w in range(2, 129)]
    for family, element, width in shapes:
        rows = max(2048, 64 * width) if width >= 16 else 16384
        row = element * width
        # A stored row of unknown width also has an offset.
        written = {"scores": element, "ends": 3 * element, "doubled": row + 8}
        sums = {"column_sums": 1, "class_sums": 21, "moments": 2, "histograms": 50}
        for job in [*sums, *written, "range", "heaviest"]:
            # The sectors reach their steady count only in the third round.
            counts = meter.checked_round(family, job, rows, width, before=2)
            needed = rows * (row + written.get(job, 0)) + 8 * width * sums.get(job, 0)
            name = f"{job}, {width} {family}"
            yield Figure(name, "sectors / needed", counts["global_sectors"] * SECTOR / needed, 1.5)
            yield Figure(name, "atomics a row", counts["atomics"] / rows, 2)


def hot_keys(meter: Meter, _: bool) -> Iterator[Figure]:
    records = 100_000
    for job in ["sum", "xor", "mean", "summary", "argmax", "struct_key"]:
        for keys in [100, 5000, records]:
            # The first round, which has several tasks and so a merge, and a later one.
            for before in [0, 1] if keys == records else [1]:
                arguments = ("keyed", f"hot_{job}", records, keys)
                counts = meter.checked_round(*arguments, before=before)
                name = f"hot_{job}, {keys} rare keys, round {before + 1}"
                # Afterwards the distinct keys are sorted for `collect`, and none of those is hot.
                atomics = counts["atomics"] - counts["radix_sort_atomics"]
                yield Figure(name, "atomics a record", atomics / records, 0.5)


def lambdas_run_once(meter: Meter, _: bool) -> Iterator[Figure]:
    records = 100_000
    for job, written in [("filter", 8 / 4), ("flat_map", 4 * 1.5)]:
        counts = meter.checked_round("lookup", job, records, 0)
        lookups = counts["global_sectors"] / records - (8 + written) / SECTOR
        yield Figure(job, "lookups a record", lookups, 1.25)


def word_count(meter: Meter, _: bool) -> Iterator[Figure]:
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(1, 12))) for _ in range(20_000)]
    stream = draw.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=100_000)
    text = meter.scratch / "words.txt"
    text.write_text("".join(word + draw.choice("       \n") for word in stream))
    expected, _counts = meter.run("cpu", "wordcount_emulated", text)
    answer, counts = meter.run("gpu", "wordcount_emulated", text)
    if answer != expected:
        sys.exit("the GPU's word count is not the CPU's")
    for what, limit in [("launches", 5), ("waits", 2), ("copies", 4)]:
        yield Figure("word count", f"{what} a task", counts[what] / counts["tasks"], limit)


def main() -> int:
    checks = [against_peers, over_rows, hot_keys, lambdas_run_once, word_count]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder build/test")
    parser.add_argument("--only", choices=[check.__name__ for check in checks])
    parser.add_argument("--long", action="store_true", help="try every width from 2 to 128")
    options = parser.parse_args()
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        meter = Meter(options.programs, Path(scratch))
        for check in checks:
            if options.only not in (None, check.__name__):
                continue
            for figure in check(meter, options.long):
                is_met = figure.value <= figure.limit
                missed += not is_met
                print(
                    f"{figure.job:46} {figure.what:24} {figure.value:8.3f}  "
                    f"{'within' if is_met else 'MISSES'} {figure.limit:.3f}  {figure.beside}",
                    flush=True,
                )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
