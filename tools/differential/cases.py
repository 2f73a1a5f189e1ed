"""Makes a case of a seed: a context, a job in it, and the files that they lie in."""

import random
from dataclasses import dataclass

from .forms import contexts
from .lambdas import Host
from .operators import write_job
from .writer import Bindings, Writer

LAYOUTS = [
    *["in the source"] * 4,
    *["callees in a header"] * 3,
    *["in a header"] * 2,
    "in the library",
    "in a header of both files",
    "twins in two files",
    "twins in two namespaces",
]


@dataclass(frozen=True)
class Case:
    seed: int
    header: str  # the text of case_SEED.hpp
    sources: tuple[str, str]  # its parts of main.cpp and library.cpp
    entries: list[str]  # its functions from a Context to a long
    used: list[str]  # the names of its forms
    refusals: list[str]  # patterns for the errors with which hmrc may refuse it


@dataclass(frozen=True)
class _Text:
    declarations: list[str]
    context: str  # and what comes later
    call: str
    writer: Writer


def make_case(seed: int) -> Case:
    choices = random.Random(f"layout {seed}")
    layout = choices.choice(LAYOUTS)
    is_global = not layout.startswith("twins") and choices.random() < 0.3
    space = "" if is_global else f"case_{seed}"
    include = f'#include "case_{seed}.hpp"\n'
    header = ""
    sources = ["", ""]
    entries: list[str] = []

    def add_entry(file: int, scope: str, text: _Text) -> None:
        entry = f"run_{seed}_{len(entries)}"
        call = text.call.replace("SIDE", str(len(entries)))
        sources[file] += _within(
            scope, [f"static long call_{entry}(const Context& cx) {{\nreturn {call};\n}}"]
        )
        sources[file] += (
            f"long {entry}(const Context& cx) {{ return {scope}::call_{entry}(cx); }}\n"
        )
        entries.append(entry)

    if layout.startswith("twins"):
        for twin in (0, 1):
            in_files = layout == "twins in two files"
            scope = space if in_files else f"{space}::twin_{twin}"
            text = _write(seed, twin, scope, is_shared=False)
            whole = [*text.declarations, text.context]
            file = twin if in_files else 0
            sources[file] += _within(scope, ["namespace {", *whole, "}"] if in_files else whole)
            add_entry(file, scope, text)
    else:
        is_shared = layout == "in a header of both files"
        text = _write(seed, 0, space, is_shared)
        whole = [*text.declarations, text.context]
        cut = len(whole) if layout.startswith("in a header") else 0
        if layout == "callees in a header":
            cut = choices.randint(len(whole) // 2, len(whole) - 1)
        header = "#pragma once\n" + _within(space, whole[:cut]) if cut else ""
        for file in [0, 1] if is_shared else [int(layout == "in the library")]:
            sources[file] += (include if header else "") + _within(space, whole[cut:])
            add_entry(file, space, text)
    used = list(dict.fromkeys([layout, *text.writer.used]))
    return Case(seed, header, (sources[0], sources[1]), entries, used, text.writer.refusals)


def _write(seed: int, variant: int, scope: str, is_shared: bool) -> _Text:
    writer = Writer(seed, variant, f"::{scope}" if scope else "", is_shared)
    context = writer.pick(contexts())
    writer.used.append(f"context {context.name}")
    bindings: Bindings = {"N": str(writer.random.randrange(20, 70))}
    call = writer.fill(context.call, bindings)
    bindings["RUN"] = "$RUN"  # until the context's names are there for its offers
    declared = writer.fill(context.declare, bindings)
    job = write_job(Host(writer, context.offers, bindings, has_local_types=writer.chance(0.3)))
    return _Text(
        writer.declarations, "\n".join([declared.replace("$RUN", job), *writer.later]), call, writer
    )


def _within(scope: str, parts: list[str]) -> str:
    if not parts:
        return ""
    return "\n".join([f"namespace {scope} {{", *parts, "}"] if scope else parts) + "\n"
