"""The graph algorithms on two ranks of one thread, beside SciPy and igraph, on Graph500's graph."""

import json
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import igraph
import numpy as np
from measure import MPIRUN, DisagreementError, Result, Run, run_process, speedup
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

SCALE = 20
TWO_RANKS = ["env", "HMR_THREADS=1", *MPIRUN, "-np", "2"]
Values = NDArray[np.float64]


class SciPyGraph:
    """As HMR builds it: without loops, and with the lightest of parallel edges."""

    def __init__(self, path: Path) -> None:
        edges = np.loadtxt(path)
        self.ids, ends = np.unique(edges[:, :2].astype(np.int64), return_inverse=True)
        size = len(self.ids)
        starts, stops = np.concatenate([ends, ends[:, ::-1]]).T
        weights = np.tile(edges[:, 2], 2)
        by_weight = np.argsort(weights)
        _, first = np.unique((starts * size + stops)[by_weight], return_index=True)
        kept = by_weight[first]
        kept = kept[starts[kept] != stops[kept]]
        places = starts[kept].astype(np.int32), stops[kept].astype(np.int32)
        self.weighted = csr_array((weights[kept], places), shape=(size, size))
        self.plain = csr_array((np.ones(len(kept)), places), shape=(size, size))
        self.degrees = np.diff(self.plain.indptr)

    def levels(self, order: NDArray[np.int32], parents: NDArray[np.int32]) -> Values:
        levels = np.full(len(self.ids), np.inf)
        levels[order[0]] = 0
        while np.isinf(levels[order[-1]]):
            levels[order[1:]] = levels[parents[order[1:]]] + 1
        return levels

    def pagerank(self, rounds: int) -> Values:
        ranks = np.full(len(self.ids), 1 / len(self.ids))
        for _ in range(rounds):
            base = (0.15 + 0.85 * ranks[self.degrees == 0].sum()) / len(self.ids)
            ranks = base + 0.85 * (self.plain @ (ranks / np.maximum(self.degrees, 1)))
        return ranks

    def components(self) -> Values:
        count, labels = csgraph.connected_components(self.plain, directed=False)
        least = np.full(count, np.inf)
        np.minimum.at(least, labels, self.ids)
        names: Values = least[labels]
        return names

    def time_triangles_in_igraph(self) -> tuple[float, int]:
        """It counts them for the transitivity, the share of paths of two edges that close."""
        starts, stops = self.plain.nonzero()
        graph = igraph.Graph(len(self.ids), np.column_stack([starts, stops])[starts < stops])
        seconds, transitivity = timed(graph.transitivity_undirected)
        degrees = self.degrees.astype(np.int64)
        return seconds, round(transitivity * int(degrees @ (degrees - 1)) / 6)

    def checksum(self, values: Values) -> float:
        return float(np.where(np.isinf(values), 0, values) @ (self.ids % 97 + 1))


def timed(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def run_scipy(graph: SciPyGraph, job: str, source: int) -> tuple[float, Values]:
    if job == "bfs":
        seconds, tree = timed(csgraph.breadth_first_order, graph.plain, source)
        return seconds, graph.levels(*tree)
    if job == "sssp":
        return timed(csgraph.dijkstra, graph.weighted, True, source)
    if job == "components":
        return timed(graph.components)
    return timed(graph.pagerank, 10)


def measure_graphs(program: Path, graph500: Path, data: Path, repeats: int) -> list[Result]:
    path = data / f"kronecker-{SCALE}.tsv"
    if not path.exists():
        run_process([program, path, "--write-scale", str(SCALE)])
    graph = SciPyGraph(path)
    sources = np.random.default_rng(1).choice(np.flatnonzero(graph.degrees), repeats)
    _, output = run_process([*TWO_RANKS, program, path, *map(str, graph.ids[sources])])
    reports = [json.loads(line) for line in output.splitlines()]

    results = []
    for job, title, target in [
        ("bfs", f"BFS, scale {SCALE}", 4),
        ("sssp", "  shortest paths", None),
        ("pagerank", "  PageRank, 10 rounds", None),
        ("components", "  components", None),
    ]:
        ours = [report for report in reports if report["job"] == job]
        theirs = [run_scipy(graph, job, source) for source in sources]
        for report, (_, values) in zip(ours, theirs, strict=True):
            if not math.isclose(report["answer"], graph.checksum(values), rel_tol=1e-9):
                raise DisagreementError(job)
        our_run = Run(statistics.median(report["seconds"] for report in ours), 0)
        their_run = Run(statistics.median(seconds for seconds, _ in theirs), 0)
        results.append(speedup(title, our_run, "SciPy", their_run, target))

    _, output = run_process([*TWO_RANKS, program, path, "0", "--only", "triangles"])
    report = json.loads(output)
    seconds, triangles = graph.time_triangles_in_igraph()
    if report["answer"] != triangles:
        raise DisagreementError("triangles")
    results.append(speedup("  triangles", Run(report["seconds"], 0), "igraph", Run(seconds, 0), 1))

    _, output = run_process([*TWO_RANKS, graph500, "--scale", str(SCALE), "--roots", "1"])
    [size] = [float(line.split()[-1]) for line in output.splitlines() if "bytes_per_edge" in line]
    return [*results, Result("  bytes per input edge", f"{size:.1f}", "30", size <= 30)]
