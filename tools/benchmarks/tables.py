"""Nested files beside DuckDB, and summaries beside the reducers that a user would write."""

import inputs
from measure import Bench, Result, agree, alternate, peer, self_timed, speedup


def nested(bench: Bench) -> list[Result]:
    results = []
    for name in ("orders.jsonl", "orders.json", "orders.parquet"):
        path = inputs.nested_orders(bench.data) / name
        ours, theirs = alternate(
            bench.repeats,
            self_timed([bench.tools / "timed_tables", "read", path]),
            peer("nested", path),
        )
        agree(name, same=ours.answer == theirs.answer)
        results.append(speedup(f"nested {name}", ours, "DuckDB", theirs, target=1))
    return results


def summaries(bench: Bench) -> list[Result]:
    results = []
    for job in ("summary", "median"):
        for keys in ("100", "1000000"):
            ours, theirs = alternate(
                bench.repeats,
                *(
                    self_timed([bench.tools / "timed_tables", way, keys])
                    for way in (job, f"{job}_by_hand")
                ),
            )
            agree(job, same=ours.answer == theirs.answer)
            results.append(speedup(f"{job}, {keys} keys", ours, "by hand", theirs, target=1))
    return results
