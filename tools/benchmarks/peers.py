"""The peers' side of each benchmark: peers.py JOB ARGUMENT...

Prints the seconds taken, and then the answer unless that goes to a file. Each job imports its own
library, so that the others do not count as its memory.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

AS_TSV = "HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"


def export(query: str, source: str, output: str) -> float:
    """Runs a query over the file $source, and writes its rows as TSV with no quoting."""
    import duckdb

    database = duckdb.connect()
    start = time.perf_counter()
    database.execute(f"COPY ({query}) TO $output ({AS_TSV})", {"source": source, "output": output})
    return time.perf_counter() - start


def wordcount(source: str, output: str) -> float:
    """Cuts at blanks only: that is DuckDB's fastest way, and this text has no other white space."""
    lines = (
        "read_csv($source, columns = {'line': 'VARCHAR'}, delim = chr(1), quote = '', escape = '',"
        " header = false, auto_detect = false)"
    )
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
    counts = f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word ORDER BY word"
    return export(counts, source, output)


def wordcount_polars(source: str, output: str) -> float:
    import polars as pl

    start = time.perf_counter()
    lines = pl.scan_csv(
        source, has_header=False, separator="\x01", quote_char=None, schema={"word": pl.String}
    )
    words = lines.select(pl.col("word").str.split(" ").explode()).filter(pl.col("word") != "")
    counts = words.group_by("word").len().sort("word")
    counts.sink_csv(output, separator="\t", include_header=False, quote_style="never")
    return time.perf_counter() - start


def wordcount_spark(source: str, output: str) -> float:
    """With DataFrames, which are Spark's fastest way, and without the start of its session."""
    from pyspark.sql import SparkSession, functions

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[*]")
    settings = {"ui.enabled": "false", "driver.host": "127.0.0.1", "sql.shuffle.partitions": "4"}
    for name, value in {**settings, "ui.showConsoleProgress": "false"}.items():
        builder = builder.config(f"spark.{name}", value)
    spark = builder.getOrCreate()
    start = time.perf_counter()
    words = spark.read.text(source).select(functions.explode(functions.split("value", " ")))
    counts = words.where("col != ''").groupBy("col").count().orderBy("col")
    counts.select(functions.concat_ws("\t", "col", "count")).write.text(f"{output}.parts")
    seconds = time.perf_counter() - start
    parts = sorted(Path(f"{output}.parts").glob("part-*"))
    Path(output).write_bytes(b"".join(part.read_bytes() for part in parts))
    shutil.rmtree(f"{output}.parts")
    return seconds


def stations(source: str, output: str) -> float:
    rows = (
        "read_csv($source, columns = {'name': 'VARCHAR', 'degrees': 'DECIMAL(4, 1)'}, delim = ';',"
        " header = false, auto_detect = false)"
    )
    columns = "name, min(degrees), max(degrees), sum(degrees), count(*)"
    return export(f"SELECT {columns} FROM {rows} GROUP BY name ORDER BY name", source, output)


def tpch(source: str, output: str, query: str) -> float:
    """Views of the files are made, and their footers read once, before the time is taken."""
    import duckdb

    database = duckdb.connect()
    for table in Path(source).glob("*.parquet"):
        database.read_parquet(str(table)).create_view(table.stem)
    text = Path(__file__).with_name("tpch.sql").read_text().split(";")[int(query) - 1]
    start = time.perf_counter()
    database.execute(f"COPY ({text}) TO $output ({AS_TSV})", {"output": output})
    return time.perf_counter() - start


def kmeans(source: str, output: str, k: str, rounds: str) -> float:
    """Only `fit` is timed, with the points already in memory."""
    import numpy as np
    from sklearn.cluster import KMeans

    points = np.load(source)
    model = KMeans(int(k), init=points[: int(k)], n_init=1, max_iter=int(rounds), tol=0)
    start = time.perf_counter()
    model.fit(points)
    seconds = time.perf_counter() - start
    # It stops once no point moves, and is charged for the rounds that this spares it.
    seconds *= int(rounds) / model.n_iter_
    np.savetxt(output, model.cluster_centers_)
    return seconds


def logreg(source: str, steps: str) -> str:
    """The steps of timed_numbers.cpp. Drawing the batches is not timed, though HMR's is."""
    import numpy as np

    rows = np.load(source)
    numbers = np.arange(len(rows), dtype=np.uint32)
    weights = np.zeros(rows.shape[1] - 1, np.float32)
    seconds = 0.0
    for step in range(int(steps)):
        lots = (numbers ^ np.uint32(step * 0x85EBCA6B % 2**32)) * np.uint32(0x9E3779B9)
        chosen = np.flatnonzero(lots < (2**32 - 1) // 10)
        start = time.perf_counter()
        batch = rows.take(chosen, axis=0)
        labels, x = batch[:, 0], batch[:, 1:]
        weights += 10 / len(rows) * (labels / (1 + np.exp(labels * (x @ weights))) @ x)
        seconds += time.perf_counter() - start
    return " ".join(map(str, [seconds, *weights]))


def query_pairs(tables: dict[str, tuple[str, str]], numbers: str, kind: str = "TABLE") -> str:
    """Makes tables of a count and a key, as timed_keys.cpp does. Times a query over them."""
    import duckdb

    database = duckdb.connect()
    database.execute("""
        CREATE MACRO times(x, factor) AS x::UBIGINT * factor::UBIGINT & 4294967295::UBIGINT;
        CREATE MACRO fold(x, bits) AS xor(x, x >> bits);
        CREATE MACRO scramble(x) AS
            fold(times(fold(times(x, 2654435761), 15), 2246822519), 13)::BIGINT""")
    for name, (count, key) in tables.items():
        pairs = f"SELECT {key} AS k, i % 1000 AS v FROM range({count}) numbers(i)"
        database.execute(f"CREATE {kind} {name} AS {pairs}")
    start = time.perf_counter()
    [(count, total)] = database.execute(f"SELECT count(*), sum(n) FROM ({numbers})").fetchall()
    return f"{time.perf_counter() - start} {count} {total}"


def sum_by_key(count: str, key: str, kind: str = "TABLE") -> str:
    sums = "SELECT xor(k, sum(v)::BIGINT) AS n FROM pairs GROUP BY k"
    return query_pairs({"pairs": (count, key)}, sums, kind)


def uniform(count: str, keys: str) -> str:
    return sum_by_key(count, f"scramble(i) % {keys}")


def generated(count: str, keys: str) -> str:
    return sum_by_key(count, f"scramble(i) % {keys}", "VIEW")


def zipf(count: str, keys: str) -> str:
    return sum_by_key(count, f"floor(pow({keys}, scramble(i) / 4294967296))::BIGINT")


def join(count: str, keys: str) -> str:
    tables = {"many": (count, f"scramble(scramble(i) % {keys})"), "few": (keys, "scramble(i)")}
    return query_pairs(tables, "SELECT xor(k, many.v * few.v) AS n FROM many JOIN few USING (k)")


def nested(path: str) -> str:
    """DuckDB is told the types of the JSON, as HMR is."""
    import duckdb

    columns = """{id: 'BIGINT', placed: 'TIMESTAMP', fees: 'MAP(VARCHAR, BIGINT)',
        lines: 'STRUCT(sku VARCHAR, quantity INT, tags VARCHAR[])[]',
        gift_to: 'STRUCT(city VARCHAR, zip BIGINT)'}"""
    source = (
        "read_parquet($path)"
        if path.endswith(".parquet")
        else f"read_json($path, columns = {columns})"
    )
    query = f"""
        SELECT sum(id + epoch_us(placed) % 1000) + sum(strlen(gift_to.city) + gift_to.zip)
          + sum(list_sum([strlen(line.sku) + line.quantity FOR line IN lines]))
          + sum(list_sum([strlen(tag) FOR tag IN flatten([line.tags FOR line IN lines])]))
          + sum(list_sum([strlen(fee.key) + fee.value FOR fee IN map_entries(fees)]))
        FROM {source}"""
    database = duckdb.connect()
    start = time.perf_counter()
    [(total,)] = database.execute(query, {"path": path}).fetchall()
    return f"{time.perf_counter() - start} {total}"


JOBS: list[Callable[..., float | str]] = [
    *(wordcount, wordcount_polars, wordcount_spark, stations, tpch),
    *(kmeans, logreg, uniform, generated, zipf, join, nested),
]

if __name__ == "__main__":
    print({job.__name__: job for job in JOBS}[sys.argv[1]](*sys.argv[2:]))
