"""The channels between stages, compared on two ranks of this host."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import MPIRUN, DisagreementError, Result, Run, alternate, run_process

CHANNELS = ["network", "shared_memory", "files"]
# One large shuffle of each kind, and the many small ones of an iterative job.
JOBS = [("reduce", 16_000_000, 1), ("sort", 16_000_000, 1), ("reduce", 200_000, 50)]


def expected_checksum(job: str, pairs: int, rounds: int) -> int:
    values = np.arange(pairs, dtype=np.uint64)
    keys = values * np.uint64(0x9E3779B97F4A7C15)
    terms = values[np.argsort(keys)] * values if job == "sort" else keys ^ values
    return int(terms.sum()) * rounds % 2**64


def took_its_way(channel: str, summary: dict[str, int]) -> bool:
    sent = summary["shuffled_bytes"]
    shared = summary["shuffled_in_shared_memory_bytes"]
    filed = summary["shuffled_in_files_bytes"]
    ways = {
        "network": shared == filed == 0,
        "shared_memory": shared == sent and filed == 0,
        "files": filed >= sent and shared == 0,
    }
    return sent > 0 and ways[channel]


def contender(program: Path, channel: str, arguments: list[str], answer: int) -> Callable[[], Run]:
    stats = program.with_suffix(".json")
    settings = [f"HMR_CHANNEL={channel}", f"HMR_CHANNEL_DIR={program.parent}", f"HMR_STATS={stats}"]

    def run() -> Run:
        process, output = run_process(["env", *settings, *MPIRUN, "-np", "2", program, *arguments])
        checksum, seconds = output.split()
        if int(checksum) != answer or not took_its_way(channel, json.loads(stats.read_text())):
            raise DisagreementError(f"channels ({arguments[0]} through {channel})")
        return Run(float(seconds), process.peak_mb)

    return run


def measure_channels(program: Path, repeats: int) -> list[Result]:
    results = []
    for job, pairs, rounds in JOBS:
        arguments = [job, str(pairs), str(rounds)]
        answer = expected_checksum(job, pairs, rounds)
        network, *others = alternate(
            repeats, *(contender(program, channel, arguments, answer) for channel in CHANNELS)
        )
        title = f"{job}, {rounds} x {pairs / 1e6:g} M pairs"
        results.append(Result(title, f"{network.seconds:.2f} s through the network"))
        for channel, run in zip(CHANNELS[1:], others, strict=True):
            ratio = network.seconds / run.seconds
            results.append(Result(f"  {channel}", f"{ratio:.2f} x that ({run.seconds:.2f} s)"))
    return results
