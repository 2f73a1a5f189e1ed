"""Sums by key and a join, beside DuckDB. Both sides start with the pairs in memory."""

from measure import Bench, Result, agree, alternate, memory, peer, self_timed, speedup

PAIRS = "50000000"
MANY_KEYS = "10000000"


def compare(bench: Bench, title: str, job: str, keys: str, target: float) -> list[Result]:
    ours, theirs = alternate(
        bench.repeats,
        self_timed([bench.tools / "timed_keys", job, PAIRS, keys]),
        peer(job, PAIRS, keys),
    )
    agree(title, same=ours.answer == theirs.answer)
    return [speedup(title, ours, "DuckDB", theirs, target), memory(ours, theirs)]


def sum_by_key(bench: Bench) -> list[Result]:
    return [
        *compare(bench, "sum by key, 10 M keys", "uniform", MANY_KEYS, 4),
        *compare(bench, "  and generating the pairs", "generated", MANY_KEYS, 4),
        *compare(bench, "sum by key, 100 keys", "uniform", "100", 1.5),
        *compare(bench, "sum by key, Zipf", "zipf", MANY_KEYS, 1.5),
    ]


def join(bench: Bench) -> list[Result]:
    return compare(bench, "join, 50 M with 10 M", "join", MANY_KEYS, 1.5)
