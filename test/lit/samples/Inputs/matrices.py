"""matrices.py ROWS DEPTH COLUMNS: writes seeded `a` (text), `b.npy`, and their product `expected`.

The numbers are whole, so that the product is exact in any order of summing.
"""

import random
import struct
import sys
from pathlib import Path

Matrix = list[list[int]]


def draw(rows: int, columns: int) -> Matrix:
    return [[random.randint(-9, 9) for _ in range(columns)] for _ in range(rows)]


def write_text(name: str, matrix: Matrix, separator: str) -> None:
    Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in matrix))


def write_npy(name: str, matrix: Matrix) -> None:
    shape = (len(matrix), len(matrix[0]))
    header = str({"descr": "<f8", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    numbers = b"".join(struct.pack(f"<{len(row)}d", *row) for row in matrix)
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header))
    Path(name).write_bytes(start + header.encode() + numbers)


def product(a: Matrix, b: Matrix) -> Matrix:
    columns = list(zip(*b, strict=True))
    return [[sum(x * y for x, y in zip(r, c, strict=True)) for c in columns] for r in a]


random.seed(3)
rows, depth, columns = map(int, sys.argv[1:])
a, b = draw(rows, depth), draw(depth, columns)
write_text("a", a, ",")
write_npy("b.npy", b)
write_text("expected", product(a, b), " ")
