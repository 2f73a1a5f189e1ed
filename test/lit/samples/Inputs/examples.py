"""Writes the same seeded examples as `sparse` (LIBSVM) and as `dense` (a table with a header).

The features' scales differ by a factor of a million, one lies far from zero, and many are absent.
"""

import random
from pathlib import Path

random.seed(2)
sparse, dense = [], ["class,a,b,c,d,e,f"]
for _ in range(200):
    x = [random.gauss(0, 1) * (random.random() < 0.7) for _ in range(6)]
    positive = x[0] - 2 * x[1] + x[2] + x[5] + random.gauss(0, 1) > 0
    x = [x[0] * 1e4, x[1] / 100, x[2] + 50, *x[3:]]
    pairs = [f"{i}:{value}" for i, value in enumerate(x, start=1) if value != 0]
    sparse.append(" ".join(["+1" if positive else "-1", *pairs]))
    dense.append(",".join(map(str, [1 + positive, *x])))
Path("sparse").write_text("\n".join(sparse) + "\n")
Path("dense").write_text("\n".join(dense) + "\n")
