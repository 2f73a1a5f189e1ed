"""Checks that seeded programs agree unlifted, lifted on the CPU, and on the emulated GPU."""

import argparse
import itertools
import os
import sys
import tempfile
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .cases import make_case
from .compare import Finding, Tools, compare
from .forms import reducer_seeds
from .program import SEEDS_OF_A_DIALECT
from .pushdown import SEEDS_OF_A_PROGRAM, TRAITS, compare_jobs

QUICK_CASES = 14
LONG_CASES = 400
CASES_OF_A_PROGRAM = 25


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="check-lifting", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with bin/hmrc")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the first case; the others follow it"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--cases", type=int, default=QUICK_CASES, help="how many (default: %(default)s)"
    )
    size.add_argument(
        "--long", dest="cases", action="store_const", const=LONG_CASES, help=f"{LONG_CASES} cases"
    )
    size.add_argument("--only", type=int, nargs="+", metavar="SEED", help="just these cases")
    size.add_argument(
        "--reducers",
        dest="only",
        action="store_const",
        const=reducer_seeds(),
        help="a case for each of forms/reducers.toml",
    )
    parser.add_argument(
        "--pushdown",
        action="store_true",
        help="check jobs over Parquet instead, with and without pushdown; needs tools/add-formats",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs there")
    parser.add_argument(
        "--gpu",
        choices=["emulated", "none", "unlifted"],
        default="emulated",
        help="none: lift for the CPU only; unlifted: only try the generator, without hmrc",
    )
    parser.add_argument(
        "--sanitize", action="store_true", help="with --gpu unlifted: under ASan and UBSan"
    )
    parser.add_argument("--cxx", default="g++", help="the compiler of the unlifted build")
    parser.add_argument(
        "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="compilers at once"
    )
    arguments = parser.parse_args()
    if arguments.cases < 1 or arguments.jobs < 1 or min(arguments.only or [arguments.seed]) < 0:
        parser.error("--cases and --jobs must be positive, and no seed negative")
    if arguments.sanitize and arguments.gpu != "unlifted":
        parser.error("--sanitize needs --gpu unlifted")
    if not (arguments.build / "bin/hmrc").exists():
        parser.error(f"there is no {arguments.build}/bin/hmrc")
    return arguments


def programs_of(seeds: list[int]) -> list[list[int]]:
    programs = []
    for _, group in itertools.groupby(seeds, lambda seed: seed // SEEDS_OF_A_DIALECT):
        alike = list(group)
        programs += [
            alike[i : i + CASES_OF_A_PROGRAM] for i in range(0, len(alike), CASES_OF_A_PROGRAM)
        ]
    return programs


def check_pushdown(seeds: list[int], tools: Tools, keep: Path | None) -> int:
    traits: Counter[str] = Counter()

    def check(program: list[int]) -> list[Finding]:
        with tempfile.TemporaryDirectory(prefix="hmr-differential-") as scratch:
            folder = (keep or Path(scratch)).resolve() / f"from_{program[0]}"
            return compare_jobs(program, tools, folder, traits)

    groups = itertools.groupby(seeds, lambda seed: seed // SEEDS_OF_A_PROGRAM)
    failed = 0
    with ThreadPoolExecutor(tools.jobs) as pool:
        for findings in pool.map(check, [list(group) for _, group in groups]):
            for finding in findings:
                print(f"case {finding.seed} FAILED: {finding.cause}", flush=True)
            failed += len(findings)
    print(f"{len(seeds)} cases, {failed} failed")
    print(", ".join(f"{traits[name]} {name}" for name in TRAITS))
    is_idle = len(seeds) >= SEEDS_OF_A_PROGRAM and not all(traits[name] for name in TRAITS)
    return 1 if failed or is_idle else 0


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    tools = Tools(
        build / "bin/hmrc",
        build / "include",
        arguments.cxx,
        arguments.gpu,
        arguments.sanitize,
        arguments.jobs,
    )
    seeds = sorted(set(arguments.only or range(arguments.seed, arguments.seed + arguments.cases)))
    if arguments.pushdown:
        return check_pushdown(seeds, tools, arguments.keep)
    failed: list[int] = []
    refused = 0
    for program in programs_of(seeds):
        cases = {seed: make_case(seed) for seed in program}
        with tempfile.TemporaryDirectory(prefix="hmr-differential-") as scratch:
            folder = (arguments.keep or Path(scratch)).resolve() / f"from_{program[0]}"
            findings = compare(list(cases.values()), tools, folder)
        for finding in sorted(findings, key=lambda finding: finding.seed):
            verdict = "FAILED" if finding.is_failure else "refused, as it may be"
            print(f"case {finding.seed} {verdict} ({', '.join(cases[finding.seed].used)})")
            print(textwrap.indent(finding.cause, "    "))
            failed += [finding.seed] if finding.is_failure else []
            refused += not finding.is_failure
        passed = len(program) - len(findings)
        print(f"cases {program[0]} to {program[-1]}: {passed} of {len(program)} pass", flush=True)
    ways = {
        "emulated": "unlifted, on the CPU and emulated",
        "none": "unlifted and on the CPU; the GPU is skipped",
        "unlifted": "unlifted only",
    }
    print(f"{len(seeds)} cases, {len(failed)} failed, {refused} refused ({ways[arguments.gpu]})")
    if failed:
        print(f"To see one alone: tools/check-lifting --only {failed[0]} --keep DIR")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
