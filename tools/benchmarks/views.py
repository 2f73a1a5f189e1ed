"""Jobs over memory of the program's, against plain loops, on one core."""

from measure import Bench, Result, agree, alternate, self_timed, speedup, threads

DOUBLES = 50_000_000
JOBS = {
    "sum": ("a sum over view_local", 0.85),
    "stencil": ("a stencil over view_local", 0.67),
    "cached_stencil": ("a stencil over a cache", 0.67),
}


def measure_views(bench: Bench) -> list[Result]:
    results = []
    for job, (name, target) in JOBS.items():
        commands = [
            threads(1, [bench.tools / "timed_views", job, way, str(DOUBLES)])
            for way in ("hmr", "loop")
        ]
        ours, loop = alternate(bench.repeats, *map(self_timed, commands))
        agree(name, same=ours.answer == loop.answer)
        results += [
            speedup(name, ours, "a loop", loop, target),
            Result("  its peak memory", f"{ours.peak_mb:.0f} MB against {loop.peak_mb:.0f} MB"),
        ]
    return results
