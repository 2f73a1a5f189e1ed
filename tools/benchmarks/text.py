"""Jobs that go from a text file to a sorted one."""

import math
from fractions import Fraction

import inputs
from measure import (
    MPIRUN,
    Bench,
    Command,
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


def wordcount(bench: Bench) -> list[Result]:
    """MR-MPI and Spark take so long that they run once."""
    text, as_utf8 = inputs.dictionary(bench.data), inputs.dictionary(bench.data, as_utf8=True)
    outputs = {name: bench.data / f"{name}.out" for name in ("DuckDB", "Polars", "MR-MPI", "Spark")}
    ours, duckdb, polars = alternate(
        bench.repeats,
        whole_process([bench.samples / "wordcount", text, "-o", bench.ours]),
        peer("wordcount", as_utf8, outputs["DuckDB"]),
        peer("wordcount_polars", as_utf8, outputs["Polars"]),
    )
    mrmpi: Command = [
        *MPIRUN,
        "-np",
        "2",
        bench.tools / "mrmpi_wordcount",
        as_utf8,
        outputs["MR-MPI"],
    ]
    peers: list[tuple[str, Run, int]] = [
        ("DuckDB", duckdb, 4),
        ("Polars", polars, 4),
        ("MR-MPI", self_timed(mrmpi)(), 10),
        ("Spark", peer("wordcount_spark", as_utf8, outputs["Spark"])(), 20),
    ]
    counts = bench.ours.read_bytes().decode("latin-1").encode()
    for name, output in outputs.items():
        agree(f"wordcount, with {name}", same=counts == output.read_bytes())
    results = [speedup("word count, 400 MB", ours, *each) for each in peers]
    return [*results, memory(ours, min(duckdb, polars, key=lambda run: run.peak_mb))]


def stations(bench: Bench) -> list[Result]:
    rows = inputs.measurements(bench.data, millions=100)
    ours, theirs = alternate(
        bench.repeats,
        whole_process([bench.samples / "stations", rows, "-o", bench.ours]),
        peer("stations", rows, bench.theirs),
    )
    expected = []
    for line in bench.theirs.read_text().splitlines():
        name, least, greatest, total, count = line.split("\t")
        mean = math.floor(Fraction(total) * 10 / int(count) + Fraction(1, 2)) / 10
        expected.append(f"{name}={float(least)}/{mean}/{float(greatest)}")
    agree("stations", same=bench.ours.read_text() == "{" + ", ".join(expected) + "}\n")
    return [speedup("stations, 100 M rows", ours, "DuckDB", theirs, target=3), memory(ours, theirs)]
