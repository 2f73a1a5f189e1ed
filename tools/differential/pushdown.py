"""Seeded jobs over Parquet, which must give the same rows with pushdown, without it, and in loops.

A hundred seeds share one program of random lambdas. Each seed then draws its own tables, captured
values, chain of operators and cluster: see pushdown.hpp.
"""

import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from .compare import BUILD_SECONDS, Finding, Tools

SEEDS_OF_A_PROGRAM = 100
TRAITS = ["have rows", "prune fields", "filter in the scan", "use a join's keys", "stream a join"]

# Ways to read a row `r`, and what each kind may be compared with. Many pairs of types convert.
SUBJECTS = {
    "int": [
        *("r.id", "r.small", "r.big", "r.tiny", "r.inner.a", "r.both.first", "r.get_small()"),
        *("inner_of(r).a", "id_of(r)", "std::get<0>(r.both)", "r.maybe.value_or(3)"),
        *("(r.maybe ? *r.maybe : r.small)", "(r.extra ? r.extra->a : 0)", "(r.small + 1)"),
        *("static_cast<unsigned char>(r.small)", "static_cast<unsigned>(r.inner.a)"),
        *("static_cast<signed char>(r.id)", "(r.flag ? r.small : r.inner.a)"),
    ],
    "real": ["r.real", "r.approx", "r.inner.x", "r.either()", "static_cast<float>(r.real)"],
    "money": ["r.money"],
    "day": ["r.day"],
    "code": ["r.code"],
    "text": ["r.word", "r.note", "r.both.second", "r.get_word()", "r.word.substr(0, 2)"],
    "optional": ["r.maybe"],
}
NUMBERS = ["p.whole", "p.real", "p.approx", "0", "-3", "2.5", "7U", "0.1", "0.1F", "p.whole + 1"]
OPERANDS = {
    "int": [*NUMBERS, "p.id", "p.id", "p.big", "-1L", "240", "1e30", "ULONG_MAX", "'\\5'"],
    "real": [*NUMBERS, "p.real", "-0.0", "HUGE_VAL", "p.id"],
    "money": ["p.money", "p.finer", "p.whole", "3", "Money::from_units(-150)", "p.money * 2"],
    "day": ["p.day", "p.day + 20", "Date(1970, 1, 15)"],
    "code": ["p.code", "'b'", "99"],
    "text": ["p.word", '"ab"', '""', 'Str("banana, which is long")', '"\\xc3"'],
    "optional": ["p.whole", "4", "std::nullopt"],
}
FIELDS = {
    "id": ["r.id", "r.small", "id_of(r)", "r.id + 1"],
    "small": ["r.small", "r.inner.a", "r.get_small()", "r.tiny", "r.maybe.value_or(0)"],
    "big": ["r.big", "static_cast<unsigned long>(r.id)"],
    "tiny": ["r.tiny"],
    "real": ["r.real", "r.inner.x", "r.approx", "r.either()"],
    "approx": ["r.approx"],
    "money": ["r.money", "-r.money"],
    "day": ["r.day", "r.day + 1"],
    "code": ["r.code"],
    "flag": ["r.flag", "r.maybe.has_value()"],
    "word": ["r.word", "r.note", "r.both.second", "r.flag ? r.word : r.note"],
    "note": ["r.note", "r.get_word()"],
    "maybe": ["r.maybe", "r.small"],
    "extra": ["r.extra", "r.inner"],
    "inner": ["r.inner", "inner_of(r)", "r.extra.value_or(r.inner)", "Inner{r.small, r.real}"],
    "both": ["r.both", "std::pair(r.both.first, r.word)"],
}
CHANGES = [
    *("r.small += 2;", "increment(r.inner.a);", "std::swap(r.word, r.note);", "r.id = r.small;"),
    *("{ auto& [a, x] = r.inner; x = a; }", "{ int& alias = r.small; alias = -alias; }"),
    *("r.maybe.reset();", "if (r.extra) r.extra->a = r.small;", "r = Row{r.id, r.inner.a};"),
    *("[&] { r.day = r.day + 9; }();", "{ double* at = &r.real; *at = 1; }", "r.code = 'b';"),
    "std::tie(r.small, r.inner.a) = std::pair(r.inner.a, r.small);",
]
KEYS = [
    ["r.id", "long{r.small}", "id_of(r)"],
    ["r.small", "r.inner.a", "r.maybe.value_or(0)"],
    ["r.big"],
    ["r.day"],
    ["r.word", "r.note"],
    ["std::pair(r.small, r.code)", "std::pair(r.inner.a, r.code)"],
    ["std::pair(r.word, r.day)", "std::pair(r.note, r.day)"],
    ["r.maybe"],
]
SUMS = [("small", "int"), ("word", "Str"), ("day", "Date"), ("id", "long")]


class Lambdas:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.pick = self.random.choice

    def test(self) -> str:
        kind = self.pick([*SUBJECTS, "int", "int", "text"])
        subject = self.pick(SUBJECTS[kind])
        operand = self.pick(SUBJECTS[kind] if self.random.random() < 0.1 else OPERANDS[kind])
        sign = self.pick(["==", "!=", "<", "<=", ">", ">="])
        forms = [f"{subject} {sign} {operand}"] * 2 + [f"{operand} {sign} {subject}"]
        if kind == "text":
            forms += [f"{subject}.{each}({operand})" for each in ("starts_with", "ends_with")]
            forms += [f"{subject}.find({operand}) {each}" for each in ("!= Str::npos", "== 1")]
        return self.pick(forms)

    def condition(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.4:
            return self.test()
        a, b = self.condition(depth - 1), self.condition(depth - 1)
        both = f"({a} && {b})"
        return self.pick([both, both, f"({a} || {b})", f"!({a})", f"(r.flag ? {a} : {b})"])

    def head(self, parameter: str = "") -> str:
        parameter = parameter or self.pick(["const Row& r", "const auto& r", "Row r"])
        return f"[p] {'HMR_FN' if self.random.random() < 0.9 else ''}({parameter})"

    def filter(self) -> str:
        a, b = self.condition(), self.condition(1)
        bodies = [
            *[f"return {a};"] * 3,
            f"if ({a}) return false; return {b};",
            f"if ({a}) {{ return true; }} return {b};",
            f"if ({a}) {{ if (r.flag) return true; }} return {b};",
            f"const bool fits = {a}; return !fits && {b};",
            f"bool fits = {a}; if (r.flag) fits = !fits; return fits;",
            f"for (int i = 0; i < r.small; ++i) {{ if (i == 15) return true; }} return {a};",
        ]
        if self.random.random() < 0.2:
            return f"Keep{{{self.head('Row r')} {{ {self.pick(CHANGES)} return {a}; }}}}"
        return f"Keep{{{self.head()} {{ {self.pick(bodies)} }}}}"

    def row(self, names: Sequence[str] = ("r",)) -> str:
        """A new row. Some of its fields come from those of the named rows."""
        share = self.pick([0.2, 0.5, 0.9])
        values = {
            field: self.pick([ways[0], *ways])
            for field, ways in FIELDS.items()
            if self.random.random() < share
        }
        fields = (
            f".{field} = " + re.sub(r"\br\b", self.pick(names), value)
            for field, value in values.items()
        )
        return f"Row{{{', '.join(fields)}}}"

    def map(self) -> str:
        if self.random.random() < 0.3:
            return f"Change{{{self.head('Row r')} {{ {self.pick(CHANGES)} return r; }}}}"
        early = f"if ({self.test()}) return {self.row()}; " if self.random.random() < 0.2 else ""
        return f"Change{{{self.head()} {{ {early}return {self.row()}; }}}}"

    def chain(self) -> str:
        count = self.pick([1, 1, 2, 3])
        steps = (self.pick([self.filter, self.filter, self.map])() for _ in range(count))
        return "fused(" + ",\n      ".join(steps) + ")"

    def join(self, kind: str) -> str:
        keys = self.pick(KEYS)
        left, right = (f"{self.head()} {{ return {self.pick(keys)}; }}" for _ in range(2))
        first = "std::optional<Row>" if kind == "Full" else "Row"
        second = "Row" if kind == "Inner" else "std::optional<Row>"
        names = ["a", "b"]
        body = "const auto& [a, b] = both;"
        if kind != "Inner":
            body = "const Row b = both.second ? *both.second : Row{.small = 5};"
            body += " const Row& a = both.first;" if kind != "Full" else ""
            body += " const Row a = both.first.value_or(b);" if kind == "Full" else ""
        merge = self.head(f"const std::pair<{first}, {second}>& both")
        merge += f" {{ {body} return {self.row(names)}; }}"
        return f"joined<Kind::k{kind}>({left}, {right},\n      {merge})"

    def sum(self) -> str:
        field, kind = self.pick(SUMS)
        pair = f"{self.head()} {{ return std::pair(r.{field}, long{{r.inner.a}}); }}"
        make = self.head(f"const std::pair<{kind}, long>& sum")
        make += f" {{ return Row{{.{field} = sum.first, .inner = {{int(sum.second), 0}}}}; }}"
        return f"summed({pair},\n      {make})"

    def program(self) -> str:
        operators = [
            *(self.chain() for _ in range(16)),
            *(self.join(kind) for kind in ("Inner", "Inner", "Left", "Full", "Semi", "Anti")),
            self.sum(),
            f"sorted({self.head()} {{ return {self.pick(self.pick(KEYS))}; }})",
            "united()",
        ]
        return (
            '#include <climits>\n#include "pushdown.hpp"\n\n'
            "std::vector<Operator> operators_of(const Operands& p) {\n  return {\n"
            + "".join(f"    {each},\n" for each in operators)
            + "  };\n}\n"
        )


def compare_jobs(
    seeds: Sequence[int], tools: Tools, folder: Path, traits: Counter[str]
) -> list[Finding]:
    """The seeds must be of one program. `traits` counts the jobs that exercise each thing."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.cpp").write_text(Lambdas(seeds[0] // SEEDS_OF_A_PROGRAM).program())

    def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
        limited = ["timeout", str(BUILD_SECONDS), *command]
        return subprocess.run(limited, cwd=folder, capture_output=True, text=True, errors="replace")

    here = Path(__file__).resolve().parent
    built = run(tools.hmrc, "--gpu=none", "-O0", "-w", "-I", here, "main.cpp", "-o", "program")
    if built.returncode != 0:
        return [Finding(seeds[0], "its program does not compile:\n" + built.stderr[:4000])]
    ran = run("./program", *map(str, seeds))
    lines = [line.split(" ", 2) for line in ran.stdout.splitlines()]
    for _, flags, _ in lines:
        traits.update(name for name, flag in zip(TRAITS, flags, strict=True) if flag == "1")
    findings = [Finding(int(seed), fault) for seed, _, fault in lines if fault]
    if ran.returncode != 0:
        last = seeds[min(len(lines), len(seeds) - 1)]
        findings.append(Finding(last, f"status {ran.returncode}\n{ran.stderr[:4000]}"))
    return findings
