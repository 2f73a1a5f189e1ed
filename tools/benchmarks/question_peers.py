"""The peers' side of H2O's db-benchmark: question_peers.py PEER TASK DIR

Prints what timed_questions.cpp does. The tables are in memory before a question is timed, and its
answer is kept in memory.
"""

import sys
import time
from collections.abc import Callable, Iterator

Answer = tuple[str, float, int, float]

TABLES = {"groups": ["measures"], "joins": ["x", "small", "medium", "big"]}

# The columns that go into the checksum are named a, b and c.
GROUPS = [
    "SELECT id1, sum(v1) a FROM measures GROUP BY ALL",
    "SELECT id1, id2, sum(v1) a FROM measures GROUP BY ALL",
    "SELECT id3, sum(v1) a, avg(v3) b FROM measures GROUP BY ALL",
    "SELECT id4, avg(v1) a, avg(v2) b, avg(v3) c FROM measures GROUP BY ALL",
    "SELECT id6, sum(v1) a, sum(v2) b, sum(v3) c FROM measures GROUP BY ALL",
    "SELECT id4, id5, quantile_cont(v3, 0.5) a, stddev(v3) b FROM measures GROUP BY ALL",
    "SELECT id3, max(v1) - min(v2) a FROM measures GROUP BY ALL",
    "SELECT id6, unnest(max(v3, 2)) a FROM measures GROUP BY id6",
    "SELECT id2, id4, pow(corr(v1, v2), 2) a FROM measures GROUP BY ALL",
    "SELECT id1, id2, id3, id4, id5, id6, sum(v3) a, count(*) b FROM measures GROUP BY ALL",
]
# The other table, the key and the kind.
JOINS = [
    ("small", "id1", "inner"),
    ("medium", "id2", "inner"),
    ("medium", "id2", "left"),
    ("medium", "id5", "inner"),
    ("big", "id3", "inner"),
]
CHECKED = {"a", "b", "c", "v1", "v2"}


def with_duckdb(task: str, folder: str) -> Iterator[Answer]:
    import duckdb

    database = duckdb.connect()
    database.execute("SET preserve_insertion_order = false")
    for table in TABLES[task]:
        database.read_parquet(f"{folder}/{table}.parquet").create(table)
    joins = [f"SELECT * FROM x {kind} JOIN {other} USING ({key})" for other, key, kind in JOINS]
    for number, query in enumerate(GROUPS if task == "groups" else joins, start=1):
        start = time.perf_counter()
        database.execute(f"CREATE TEMP TABLE answer AS {query}")
        seconds = time.perf_counter() - start
        answer = database.table("answer")
        sums = " + ".join(f"sum({name})" for name in answer.columns if name in CHECKED)
        [(rows, total)] = answer.aggregate(f"count(*), {sums}").fetchall()
        database.execute("DROP TABLE answer")
        yield f"{task[0]}{number}", seconds, rows, total


def with_polars(task: str, folder: str) -> Iterator[Answer]:
    import polars as pl

    tables = {name: pl.read_parquet(f"{folder}/{name}.parquet").lazy() for name in TABLES[task]}
    v1, v2, v3 = pl.col("v1"), pl.col("v2"), pl.col("v3")
    if task == "groups":
        by = tables["measures"].group_by
        queries = [
            by("id1").agg(a=v1.sum()),
            by("id1", "id2").agg(a=v1.sum()),
            by("id3").agg(a=v1.sum(), b=v3.mean()),
            by("id4").agg(a=v1.mean(), b=v2.mean(), c=v3.mean()),
            by("id6").agg(a=v1.sum(), b=v2.sum(), c=v3.sum()),
            by("id4", "id5").agg(a=v3.median(), b=v3.std()),
            by("id3").agg(a=v1.max() - v2.min()),
            by("id6").agg(a=v3.top_k(2)).explode("a"),
            by("id2", "id4").agg(a=pl.corr(v1, v2) ** 2),
            by("id1", "id2", "id3", "id4", "id5", "id6").agg(a=v3.sum(), b=pl.len()),
        ]
    else:
        queries = [tables["x"].join(tables[other], key, how) for other, key, how in JOINS]
    for number, query in enumerate(queries, start=1):
        start = time.perf_counter()
        answer = query.collect()
        seconds = time.perf_counter() - start
        total = sum(answer[name].sum() for name in answer.columns if name in CHECKED)
        rows = len(answer)
        del answer
        yield f"{task[0]}{number}", seconds, rows, total


PEERS: dict[str, Callable[[str, str], Iterator[Answer]]] = {
    "DuckDB": with_duckdb,
    "Polars": with_polars,
}

if __name__ == "__main__":
    for line in PEERS[sys.argv[1]](*sys.argv[2:]):
        print(*line)
