"""Puts cases together as a program of two source files, and finds the case that a line is in."""

import re
from collections.abc import Sequence
from pathlib import Path

from .cases import Case

SOURCES = ("main.cpp", "library.cpp")

# What holds for a whole file cannot differ among its cases, so it follows from the seed's hundreds.
DIALECTS = ["", "using namespace std;", "", "#include <math.h>\n#include <stdlib.h>"]
SEEDS_OF_A_DIALECT = 100

HEADERS = """algorithm array bit cassert cmath compare concepts cstdint cstdio cstdlib cstring
functional limits numbers numeric optional span string string_view tuple type_traits utility variant
vector"""

PRELUDE = """
#include <hmr/hmr.hpp>

#ifdef UNLIFTED
#include <serial.hpp>
using serial::Context;
using serial::Dataset;
#else
using hmr::Context;
using hmr::Dataset;
#endif
"""


def dialect_of(seed: int) -> str:
    return DIALECTS[seed // SEEDS_OF_A_DIALECT % len(DIALECTS)]


def write_program(cases: Sequence[Case], folder: Path) -> list[str]:
    """Returns the sources that it needs. `PROGRAM SEED` runs a case and prints a line."""
    folder.mkdir(parents=True, exist_ok=True)
    prelude = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    prelude += PRELUDE + dialect_of(cases[0].seed) + "\n"
    for case in cases:
        if case.header:
            (folder / f"case_{case.seed}.hpp").write_text(_indented(case.header))
    written = []
    for index, name in enumerate(SOURCES):
        parts = [
            f"\n// case {case.seed}: {', '.join(case.used)}\n{case.sources[index]}"
            for case in cases
            if case.sources[index]
        ]
        if index == 0:
            parts.append(_main(cases))
        if parts:
            (folder / name).write_text(_indented(prelude + "".join(parts)))
            written.append(name)
    return written


def seeds_named(message: str, folder: Path) -> set[int]:
    """The cases whose lines a compiler's message names, as Clang, g++ or nvcc spell places."""
    seeds = {int(seed) for seed in re.findall(r"\bcase_(\d+)\.hpp", message)}
    for name, line in re.findall(r"\b(main\.cpp|library\.cpp)[:(](\d+)", message):
        before = "\n".join((folder / name).read_text().splitlines()[: int(line)])
        marks = re.findall(r"^// (?:case (\d+)|all cases)", before, re.MULTILINE)
        if marks and marks[-1]:
            seeds.add(int(marks[-1]))
    return seeds


def _main(cases: Sequence[Case]) -> str:
    lines = ["", "// all cases"]
    lines += [f"long {entry}(const Context& cx);" for case in cases for entry in case.entries]
    lines += [
        "int main(int, char** argv) {",
        "const Context cx;",
        'std::printf("case %s:", argv[1]);',
    ]
    for case in cases:
        lines += [
            f'if (std::atol(argv[1]) == {case.seed}) std::printf(" %ld", {entry}(cx));'
            for entry in case.entries
        ]
    return "\n".join([*lines, 'std::printf("\\n");', "}", ""])


def _indented(text: str) -> str:
    """For whoever must read a failing case."""
    lines = []
    depth = 0
    for line in map(str.strip, text.splitlines()):
        indent = 0 if line.startswith("#") else depth - line.startswith("}")
        lines.append("  " * indent + line if line else "")
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"
