"""check_logreg.py LIBSVM REPORT...: compares each REPORT with the optimum of Newton's method."""

import math
import sys
from pathlib import Path


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def solve(rows):
    """Gauss-Jordan elimination of a positive definite system, its right side in the last column."""
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


lines = [line.split() for line in Path(sys.argv[1]).read_text().splitlines()]
pairs = [dict(map(float, pair.split(":")) for pair in line[1:]) for line in lines]
axes = range(int(max(max(each, default=0) for each in pairs)))
signed = [
    [float(line[0]) * each.get(i + 1, 0) for i in axes]
    for line, each in zip(lines, pairs, strict=True)
]

w = [0.0 for _ in axes]
for _ in range(15):
    misses = [(x, 1 / (1 + math.exp(dot(w, x)))) for x in signed]
    system = [
        [(i == j) + sum(p * (1 - p) * x[i] * x[j] for x, p in misses) for j in axes]
        + [w[i] - sum(p * x[i] for x, p in misses)]
        for i in axes
    ]
    w = [old - step for old, step in zip(w, solve(system), strict=True)]
objective = dot(w, w) / 2 + sum(math.log1p(math.exp(-dot(w, x))) for x in signed)
right = sum(dot(w, x) > 0 for x in signed)

expected = [*w, objective, right / len(signed), right, len(signed)]
for report in sys.argv[2:]:
    words = [word.strip("()") for word in Path(report).read_text().split()]
    found = [float(word) for word in words if not word.isalpha()]
    if not all(math.isclose(a, b, rel_tol=1e-4) for a, b in zip(expected, found, strict=True)):
        sys.exit(f"{report}: expected {expected}, found {found}")
