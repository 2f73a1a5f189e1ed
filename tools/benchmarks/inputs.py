"""The benchmarks' inputs. Each is made once, from a package or a fixed seed."""

import gzip
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")


def made(path: Path, write: Callable[[BinaryIO], object]) -> Path:
    if not path.exists():
        draft = path.with_suffix(".draft")
        with draft.open("wb") as out:
            write(out)
            out.flush()
            os.fsync(out.fileno())  # or the write-back would run beside the first timing
        draft.rename(path)
    return path


def dictionary(folder: Path, *, as_utf8: bool = False) -> Path:
    """GCIDE ten times over. DuckDB refuses its few bytes that are not UTF-8, so gets a copy."""

    def write(out: BinaryIO) -> None:
        text = gzip.decompress(GCIDE.read_bytes())
        out.writelines([text.decode("latin-1").encode() if as_utf8 else text] * 10)

    return made(folder / ("gcide-utf8.txt" if as_utf8 else "gcide.txt"), write)


def measurements(folder: Path, millions: int) -> Path:
    """Rows of name;temperature, for 400 stations with names of 3 to 24 letters."""

    def write(out: BinaryIO) -> None:
        random = np.random.default_rng(1)
        lengths = np.clip(random.lognormal(2, 0.4, 400), 3, 24).astype(int)
        names = [random.integers(97, 123, n, np.uint8).tobytes() + b";" for n in lengths]
        means = random.uniform(-50, 300, len(names))
        texts = {tenths: b"%.1f\n" % (tenths / 10) for tenths in range(-999, 1000)}
        for _ in range(millions):
            chosen = random.integers(len(names), size=1_000_000)
            tenths = np.clip(random.normal(means[chosen], 100), -999, 999).astype(int)
            rows = zip(chosen.tolist(), tenths.tolist(), strict=True)
            out.write(b"".join([names[station] + texts[value] for station, value in rows]))

    return made(folder / f"measurements-{millions}m.txt", write)


def made_folder(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.mkdir(exist_ok=True)
        write(draft)
        os.sync()
        draft.rename(path)
    return path


def tpch_tables(folder: Path, scale: int) -> Path:
    """Parquet files as tpchgen-cli writes them by default, with the rows of the TPC's dbgen."""
    generator = Path(sys.executable).with_name("tpchgen-cli")

    def write(draft: Path) -> None:
        options = [f"--scale-factor={scale}", f"--output-dir={draft}"]
        subprocess.run([generator, "parquet", *options], check=True)

    return made_folder(folder / f"tpch-{scale}", write)


def nested_orders(folder: Path) -> Path:
    """Two million orders with lists of structs, lists of text, a map and an optional struct."""
    import duckdb

    orders = """
        SELECT i AS id,
          make_timestamp(1700000000000000 + (hash(i) % 10000000000000)::BIGINT) AS placed,
          [{'sku': 'sku-' || hash(i, j) % 100000, 'quantity': (hash(j, i) % 20)::INT,
            'tags': ['tag-' || hash(i, j, k) % 50 FOR k IN range((hash(i, j) % 3)::INT)]}
           FOR j IN range((hash(i, 1) % 6)::INT)] AS lines,
          map_from_entries([('fee-' || j, (hash(i, j) % 999)::BIGINT)
                            FOR j IN range(i % 3)]) AS fees,
          if(i % 4 = 0, {'city': 'city-' || hash(i) % 999, 'zip': i % 99999}, NULL) AS gift_to
        FROM range(2000000) numbers(i)"""

    def write(draft: Path) -> None:
        draft.mkdir(exist_ok=True)
        for name, options in {"jsonl": "", "json": "(ARRAY true)", "parquet": ""}.items():
            duckdb.execute(
                f"COPY ({orders}) TO $path {options}", {"path": f"{draft}/orders.{name}"}
            )

    return made_folder(folder / "orders", write)


def h2o_tables(folder: Path) -> Path:
    """The tables of H2O's db-benchmark with 10 M rows, no missing values and no order."""
    import polars as pl

    rows = 10_000_000
    random = np.random.default_rng(4)

    def named(numbers: np.ndarray, digits: int = 0) -> pl.Series:
        return "id" + pl.Series(numbers).cast(pl.String).str.zfill(digits)

    def draw(values: int) -> np.ndarray:
        return random.integers(1, values + 1, rows, np.int32)

    def measures() -> pl.DataFrame:
        few, many = 100, rows // 100
        texts = [named(draw(few), 3), named(draw(few), 3), named(draw(many), 10)]
        numbers = [draw(few), draw(few), draw(many), draw(5), draw(15)]
        names = ["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"]
        columns = [*texts, *numbers, random.uniform(0, 100, rows).round(6)]
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    # Nine tenths of the keys of each kind are on both sides of a join.
    counts = [10, rows // 1000, rows]
    keys = [random.permutation(count * 11 // 10).astype(np.int32) + 1 for count in counts]

    def joined(size: int, kinds: int, value: str) -> pl.DataFrame:
        pools = [
            every[:count] if value == "v1" else every[-count:]
            for every, count in zip(keys[:kinds], counts, strict=False)
        ]
        ids = [random.permutation(np.resize(pool, size)) for pool in pools]
        return pl.DataFrame(
            {f"id{kind + 1}": each for kind, each in enumerate(ids)}
            | {f"id{kind + 4}": named(each) for kind, each in enumerate(ids)}
            | {value: random.uniform(0, 100, size).round(6)}
        )

    def write(draft: Path) -> None:
        measures().write_parquet(draft / "measures.parquet")
        joined(rows, 3, "v1").write_parquet(draft / "x.parquet")
        for kinds, name in enumerate(("small", "medium", "big"), start=1):
            joined(counts[kinds - 1], kinds, "v2").write_parquet(draft / f"{name}.parquet")

    return made_folder(folder / "h2o", write)


def points(folder: Path, count: int, width: int, clusters: int) -> Path:
    """Overlapping normal clusters, so that k-means is still moving after its last round."""

    def write(out: BinaryIO) -> None:
        random = np.random.default_rng(2)
        centres = random.normal(size=(clusters, width))
        noise = random.normal(size=(count, width))
        np.save(out, (centres[random.integers(clusters, size=count)] + noise).astype(np.float32))

    return made(folder / f"points-{count}x{width}-{clusters}.npy", write)


def examples(folder: Path, count: int, width: int) -> Path:
    """Rows of a label, 1 or -1, and normal features that a plane tells apart fairly well."""

    def write(out: BinaryIO) -> None:
        random = np.random.default_rng(3)
        rows = random.standard_normal((count, width + 1), np.float32)
        rows[:, 0] = np.where(rows @ random.normal(size=width + 1) > 0, 1, -1)
        np.save(out, rows)

    return made(folder / f"examples-{count}x{width}.npy", write)
