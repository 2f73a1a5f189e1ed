"""check_kmeans.py POINTS CENTRES K ROUNDS [M]: compares CENTRES with the textbook algorithm's."""

import math
import sys
from pathlib import Path


def read(path):
    return [[float(x) for x in line.split()] for line in Path(path).read_text().splitlines()]


def weights(point, centres, m):
    distances = [math.dist(point, centre) for centre in centres]
    if m is None or min(distances) == 0:
        return [float(i == distances.index(min(distances))) for i in range(len(centres))]
    return [sum((d / other) ** (2 / (m - 1)) for other in distances) ** -m for d in distances]


points, found = read(sys.argv[1]), read(sys.argv[2])
centres = points[: int(sys.argv[3])]
m = float(sys.argv[5]) if len(sys.argv) > 5 else None
for _ in range(int(sys.argv[4])):
    by_centre = zip(*(weights(point, centres, m) for point in points), strict=True)
    centres = [
        [
            sum(w * x for w, x in zip(ws, axis, strict=True)) / sum(ws)
            for axis in zip(*points, strict=True)
        ]
        for ws in by_centre
    ]
if max(math.dist(a, b) for a, b in zip(centres, found, strict=True)) > 1e-4:
    sys.exit(f"expected {centres}, found {found}")
