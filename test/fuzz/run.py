"""Fuzzes the readers: run.py FUZZER [RUNS [SEED]]. A finding is left in the working folder."""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

NPY = b"{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }\n"
CSV = 'Title\nA;b;c;d;e f;g\r\n1;"x\n""y";1.234,5;31.12.2024;-0,5;1 2\n2;é;NA;3 Jan 2024;;[]\n'
MANIFEST = (
    b'{"hmr_checkpoint":1,"origin":[1,2,3],"counters":[[1,2]],"files":["part-0"],'
    b'"files_read":[{"paths":[[97]],"stamp":1}],'
    b'"datasets":[{"columns":[[0,8,1]],"pieces":[[0,0,9,9,5]]}]}'
)


PARQUET = 12  # its seeds are files that the build has made


def words(*numbers):
    return b"".join(number.to_bytes(8, "little") for number in numbers)


# By the number of their reader or decoder.
SEEDS = [
    (0, CSV.encode()),
    (0, CSV.encode("utf-16")),
    (0, b'sep=,\na,b,c,d,ef,g\n1e3,x,"1,234.5",2024-01-02 00:00,1.50,3\n'),
    (1, b'"a\n,b",c\r\n\nd, "e""" \n5" disk,\n'),
    (1, gzip.compress(b"a\tb\n", mtime=0)),
    (2, b'{"a":1,"b":"\\u00e9\\n","c":null,"d":"2024-01-02","e":{"f":1.5},"g":[1,2],"h":{}}\n'),
    (3, b'["a",{"b":1}]\n\n["",""]'),
    (4, b";\n>a b\nACGT\nac\n\n>c\nN\n"),
    (4, b"@a\nAC\n+\n@+\n@b\nG\n+b\n+\n"),
    (5, b"# note\nx,y\n1,2\n-3,4e1\n"),
    (5, b"\x93NUMPY\x01\x00" + len(NPY).to_bytes(2, "little") + NPY + bytes(8)),
    (6, b"+1 1:0.5 7:2 # note\n-1 qid:3 2:1e-3\n"),
    (7, b"% note\nfrom to\n1 2 0.5\n2 3 1\n"),
    (7, b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 3 1\n"),
    (0, b'a,b,c,d,ef,g\n1,"x\\"",,02/01/2024,,\n# note\n2,"\\\\",,13/01/2024,,\n'),
    (4, b"@a\nAC\nG\n+\n@+\n+\n@b\nG\n+\n@\n"),
    (5, b"price\n3,00\n\xe2\x88\x921,05\n"),
    (7, b"c note\np sp 3 2\na 1 2 4\na 2 3 1\n"),
    (7, b"4 2 1\n2 5\n1 5 3 6\n2 6\n\n"),
    (7, b"% bip positive\n1 1 {'weight': 2.5}\n2 1 {}\n"),
    (8, MANIFEST),
    (9, words(1, 0, 0, 0, 3) + b"abc" + words(1, 7, 8, 9, 0) + words(2, 0, 0, 0, 1) + b"x"),
    (10, words(1, 0, 0, 0, 0) + words(0, 0, 0, 0, 0)),
    (11, words(1, 0, 1, 0, 0, 0, 0, 0, 1, *[0] * 6) + bytes(64) + bytes(64)),
]


def main(fuzzer, runs="4000", seed="1"):
    with tempfile.TemporaryDirectory() as corpus:
        for number, (reader, text) in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(bytes([reader, 4]) + text)
        for made in Path(fuzzer).resolve().parents[1].glob("made_inputs/short_*"):
            Path(corpus, made.name).write_bytes(bytes([PARQUET, 4]) + made.read_bytes())
        limits = ["-max_len=2500", "-timeout=10", "-verbosity=0", "-print_funcs=0"]
        return subprocess.call([fuzzer, f"-runs={runs}", f"-seed={seed}", *limits, corpus])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
