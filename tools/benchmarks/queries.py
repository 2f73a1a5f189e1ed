"""The standard suites: the 22 queries of TPC-H, and the 15 questions of H2O's db-benchmark."""

import math
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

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
    run_process,
    speedup,
    summary,
    threads,
    whole_process,
)

QUERIES = [str(number) for number in range(1, 23)]


def same_field(ours: str, theirs: str) -> bool:
    """A quotient is a double, whose last digits may differ. All other fields are exact."""
    if ours == theirs:
        return True
    try:
        is_quotient = len(theirs.partition(".")[2]) > 6
        return math.isclose(float(ours), float(theirs), rel_tol=1e-12 if is_quotient else 0)
    except ValueError:
        return False


def same_rows(ours: Path, theirs: Path) -> bool:
    left, right = (path.read_text().replace("\n", "\t\n\t").split("\t") for path in (ours, theirs))
    return len(left) == len(right) and all(map(same_field, left, right))


def overall(suite: str, ratios: Sequence[float], name: str, target: float) -> Result:
    mean = statistics.geometric_mean(ratios)
    return Result(
        f"{suite}, geometric mean", f"{mean:.2f} x {name}", f"{target:g} x", mean >= target
    )


def query_command(bench: Bench, tables: Path, query: str, output: Path) -> Command:
    return [bench.samples / "tpch", tables, "--query", query, "-o", output]


def tpch(bench: Bench, scale: int) -> list[Result]:
    tables = inputs.tpch_tables(bench.data, scale)
    results = []
    ratios = []
    for query in QUERIES:
        ours, theirs = alternate(
            bench.repeats,
            whole_process(query_command(bench, tables, query, bench.ours)),
            peer("tpch", tables, bench.theirs, query),
        )
        title = f"TPC-H {query}, scale {scale}"
        agree(title, same=same_rows(bench.ours, bench.theirs))
        results += [speedup(title, ours, "DuckDB", theirs, target=1), memory(ours, theirs)]
        ratios.append(theirs.seconds / ours.seconds)
    return [*results, overall(f"Scale {scale}", ratios, "DuckDB", 1.5)]


def tpch_on_ranks(bench: Bench) -> list[Result]:
    """Two ranks of one thread beside two threads, and three ranks that are short of memory."""
    tables = inputs.tpch_tables(bench.data, 10)
    small_tables = inputs.tpch_tables(bench.data, 1)
    on_two = on_one = 0.0
    for query in QUERIES:
        command = query_command(bench, tables, query, bench.ours)
        ranks, alone = alternate(
            bench.repeats,
            whole_process(threads(1, [*MPIRUN, "-np", "2", *command])),
            whole_process(threads(2, query_command(bench, tables, query, bench.theirs))),
        )
        agree(f"TPC-H {query} on two ranks", same=same_rows(bench.ours, bench.theirs))
        on_two += ranks.seconds
        on_one += alone.seconds

        command = query_command(bench, small_tables, query, bench.ours)
        run_process(["env", "HMR_MEMORY=64M", *MPIRUN, "-np", "3", *command])
        peer("tpch", small_tables, bench.theirs, query)()
        agree(f"TPC-H {query} with 64 MiB", same=same_rows(bench.ours, bench.theirs))
    measured = f"{on_two / on_one:.2f} x two threads ({on_two:.3g} s against {on_one:.3g} s)"
    return [
        Result("TPC-H on two ranks, scale 10", measured, "1.3 x", on_two <= 1.3 * on_one),
        Result("  three with 64 MiB, scale 1", "all 22 answers are DuckDB's"),
    ]


def ask(command: Command) -> dict[str, Run]:
    process, output = run_process(command)
    lines = (line.split() for line in output.splitlines())
    return {name: Run(float(time), process.peak_mb, tuple(rest)) for name, time, *rest in lines}


def same_answer(ours: Run, theirs: Run) -> bool:
    (rows, total), (their_rows, their_total) = ours.answer, theirs.answer
    return rows == their_rows and math.isclose(float(total), float(their_total), rel_tol=1e-9)


def h2o(bench: Bench) -> list[Result]:
    tables = inputs.h2o_tables(bench.data)
    script = Path(__file__).with_name("question_peers.py")
    contenders: dict[str, Command] = {
        "HMR": [bench.tools / "timed_questions"],
        **{name: [sys.executable, script, name] for name in ("DuckDB", "Polars")},
    }
    results = []
    ratios = []
    for task in ("groups", "joins"):
        rounds = [
            {name: ask([*command, task, tables]) for name, command in contenders.items()}
            for _ in range(bench.repeats)
        ]
        for question in rounds[0]["HMR"]:
            runs = {name: summary([each[name][question] for each in rounds]) for name in contenders}
            ours = runs.pop("HMR")
            agree(question, same=all(same_answer(ours, theirs) for theirs in runs.values()))
            name, theirs = min(runs.items(), key=lambda run: run[1].seconds)
            results.append(speedup(f"H2O {question}", ours, name, theirs, target=1))
            ratios.append(theirs.seconds / ours.seconds)
        results.append(memory(ours, min(runs.values(), key=lambda run: run.peak_mb)))
    return [*results, overall("H2O", ratios, "the faster", 2)]
