"""The peers' side of each benchmark: peers.py JOB INPUT OUTPUT [...]. Prints the seconds taken."""

import sys
import time
from collections.abc import Callable

import duckdb
import numpy as np
from sklearn.cluster import KMeans


def export(query: str, source: str, output: str) -> float:
    """Runs a query over the file $source, and writes its rows as TSV with no quoting."""
    database = duckdb.connect()
    start = time.perf_counter()
    database.execute(
        f"COPY ({query}) TO $output (HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')",
        {"source": source, "output": output},
    )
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


def stations(source: str, output: str) -> float:
    rows = (
        "read_csv($source, columns = {'name': 'VARCHAR', 'degrees': 'DECIMAL(4, 1)'}, delim = ';',"
        " header = false, auto_detect = false)"
    )
    columns = "name, min(degrees), max(degrees), sum(degrees), count(*)"
    return export(f"SELECT {columns} FROM {rows} GROUP BY name ORDER BY name", source, output)


def kmeans(source: str, output: str, k: str, rounds: str) -> float:
    """Only `fit` is timed, with the points already in memory."""
    points = np.load(source)
    model = KMeans(int(k), init=points[: int(k)], n_init=1, max_iter=int(rounds), tol=0)
    start = time.perf_counter()
    model.fit(points)
    seconds = time.perf_counter() - start
    if model.n_iter_ != int(rounds):
        sys.exit(f"scikit-learn stopped after {model.n_iter_} rounds")
    np.savetxt(output, model.cluster_centers_)
    return seconds


JOBS: dict[str, Callable[..., float]] = {
    "kmeans": kmeans,
    "stations": stations,
    "wordcount": wordcount,
}

if __name__ == "__main__":
    print(JOBS[sys.argv[1]](*sys.argv[2:]))
