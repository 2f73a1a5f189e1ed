"""What each pass of the plan buys: a job that gives it something to do, with it and without."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import MPIRUN, DisagreementError, Result, Run, alternate, run_process


@dataclass(frozen=True)
class Trial:
    disabled: str
    job: str
    ranks: int = 1
    threads: int = 2
    on_gpus: bool = False


TRIALS = [
    Trial("fusion", "parted --records 100000000"),
    Trial("grain", "skewed --records 40000"),
    Trial("devices", "skewed --records 400000", on_gpus=True),
    Trial("locality", "keyed_again --records 4000000 --keys 4000000 --rounds 10", 2, 1),
    Trial("combiner", "keyed --records 30000000 --keys 30000000"),
    Trial("hierarchy", "keyed --records 2000000 --keys 100000 --rounds 50", 2, 4),
    Trial("tree", "keyed --records 1000 --keys 10 --rounds 2000", 4, 1),
    Trial("channel", "keyed --records 30000000 --keys 30000000", 2, 2),
]


def has_gpu(program: Path) -> bool:
    command = ["env", "HMR_DEVICES=gpu", str(program), "parted"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def run_trial(trial: Trial, program: Path, stats: Path, repeats: int) -> Result:
    answers: set[str] = set()
    shuffled: dict[str, int] = {}

    def contender(disabled: str) -> Callable[[], Run]:
        settings = [f"HMR_DISABLED_PASSES={disabled}", f"HMR_STATS={stats}"]
        if not trial.on_gpus:
            settings += ["HMR_DEVICES=cpu", f"HMR_THREADS={trial.threads}"]
        launch = [*MPIRUN, "-np", str(trial.ranks)] if trial.ranks > 1 else []

        def run() -> Run:
            process, answer = run_process(["env", *settings, *launch, program, *trial.job.split()])
            answers.add(answer)
            shuffled[disabled] = json.loads(stats.read_text())["shuffled_bytes"]
            return process

        return run

    on, off = alternate(repeats, contender(""), contender(trial.disabled))
    if len(answers) != 1:
        raise DisagreementError(trial.disabled)
    measured = f"{off.seconds / on.seconds:.2f} x ({on.seconds:.2f} s against {off.seconds:.2f} s)"
    if trial.ranks > 1:
        sent, without = shuffled[""] / 1e6, shuffled[trial.disabled] / 1e6
        measured += f"; {sent:.0f} MB shuffled against {without:.0f}"
    return Result(f"the pass {trial.disabled}", measured)


def measure_passes(program: Path, stats: Path, repeats: int) -> list[Result]:
    return [
        Result(f"the pass {trial.disabled}", "skipped: no GPU")
        if trial.on_gpus and not has_gpu(program)
        else run_trial(trial, program, stats, repeats)
        for trial in TRIALS
    ]
