"""HMR, pyarrow, DuckDB and Polars read each other's files and streams alike."""

import ctypes
import os
import random
import re
import subprocess
import unittest
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from orders import SCHEMA, orders, rows_of

ORDERS = orders(3000)
EXPECTED = rows_of(ORDERS)
os.environ.pop("LD_LIBRARY_PATH")  # it is for this process, and not for the compilers
library = ctypes.CDLL("./liborders.so")
library.export_orders.restype = library.import_orders.restype = ctypes.c_char_p
# Nothing is ever fetched.
database = duckdb.connect(config={"autoinstall_known_extensions": False})
database.register("orders", ORDERS)


def check(error):
    if error:
        raise ValueError(error.decode(errors="replace"))


def hmr_stream(path):
    stream = (ctypes.c_void_p * 5)()
    check(library.export_orders(path.encode(), stream))
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))


def hmr_write(table, path):
    capsule = table.__arrow_c_stream__()
    pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_of.restype = ctypes.c_void_p
    stream = pointer_of(ctypes.py_object(capsule), b"arrow_array_stream")
    check(library.import_orders(ctypes.c_void_p(stream), path.encode()))


class Peers(unittest.TestCase):
    def expect_orders(self, table):
        rows = rows_of(table)
        self.assertEqual(len(rows), len(EXPECTED))
        for row, expected in zip(rows, EXPECTED, strict=True):
            self.assertEqual(row, expected)

    def test_hmr_reads_their_files(self):
        def with_unit(unit):
            return ORDERS.cast(SCHEMA.set(1, pa.field("placed", pa.timestamp(unit, "UTC"))))

        def copy(options):
            return lambda path: database.execute(f"COPY orders TO '{path}' ({options})")

        def write(table=ORDERS, **options):
            return lambda path: pq.write_table(table, path, **options)

        frame = pl.from_arrow(ORDERS)
        by = ["year", "shop"]
        writers = {
            "pyarrow.parquet": write(row_group_size=700, data_page_size=300),
            "second_pages.parquet": write(
                with_unit("ms"), data_page_version="2.0", version="2.6", compression="zstd"
            ),
            "plain.parquet": write(with_unit("ns"), use_dictionary=False, compression="gzip"),
            "brotli.parquet": write(compression="brotli"),
            "legacy.parquet": write(
                use_deprecated_int96_timestamps=True, use_compliant_nested_type=False
            ),
            "pyarrow_parquet": lambda path: pq.write_to_dataset(ORDERS, path, by),
            "duckdb.parquet": copy("FORMAT parquet"),
            "duckdb_2.parquet": copy("FORMAT parquet, PARQUET_VERSION v2"),
            "duckdb_parquet": copy("FORMAT parquet, PARTITION_BY (year, shop)"),
            "duckdb.jsonl": copy("FORMAT json"),
            "duckdb.json": copy("FORMAT json, ARRAY true"),
            "polars.parquet": frame.write_parquet,
            "polars_parquet": lambda path: frame.write_parquet(path, partition_by=by),
            "polars.jsonl": frame.write_ndjson,
            "polars.json": frame.write_json,
        }
        for path, writer in writers.items():
            with self.subTest(path):
                writer(path)
                self.expect_orders(hmr_stream(path))

    def test_they_read_the_files_of_hmr(self):
        for path in ("hmr.parquet", "hmr_parquet/", "hmr.jsonl"):
            hmr_write(ORDERS, path)
        described = database.table("orders")
        columns = dict(zip(described.columns, map(str, described.types), strict=True))
        schema = dict(pl.from_arrow(ORDERS).schema)  # Polars reads no JSON number as a decimal
        readers = {
            "pyarrow": lambda: pq.read_table("hmr.parquet"),
            "pyarrow, folder": lambda: pq.read_table(
                "hmr_parquet",
                partitioning=pa.dataset.partitioning(
                    pa.schema([SCHEMA.field("year"), SCHEMA.field("shop")]), flavor="hive"
                ),
            ),
            "DuckDB": lambda: database.read_parquet("hmr.parquet"),
            "DuckDB, folder": lambda: database.read_parquet(
                "hmr_parquet/**/*.parquet", hive_partitioning=True
            ),
            "DuckDB, JSON": lambda: database.read_json("hmr.jsonl", columns=columns),
            "Polars": lambda: pl.read_parquet("hmr.parquet"),
            "Polars, folder": lambda: pl.read_parquet("hmr_parquet/"),
            "Polars, JSON": lambda: pl.read_ndjson(
                "hmr.jsonl", schema=schema | {"price": pl.Float64}
            ).cast(schema),
        }
        for name, reader in readers.items():
            with self.subTest(name):
                self.expect_orders(reader())

    def test_streams_go_both_ways(self):
        shop = SCHEMA.get_field_index("shop")
        sources = {
            "slices": pa.concat_tables([ORDERS[:1001], ORDERS[1001:1001], ORDERS[1001:]]),
            "dictionary": ORDERS.set_column(shop, "shop", ORDERS["shop"].dictionary_encode()),
            "DuckDB": database.table("orders"),
            "Polars": pl.from_arrow(ORDERS),
        }
        for name, source in sources.items():
            with self.subTest(name):
                hmr_write(source, "stream.jsonl")
                table = hmr_stream("stream.jsonl").read_all()
                table.validate(full=True)
                self.expect_orders(table)
        self.expect_orders(pl.DataFrame(hmr_stream("stream.jsonl")))
        self.expect_orders(database.from_arrow(hmr_stream("stream.jsonl")))

    def test_a_column_of_nulls_fits_any_optional(self):
        rows = [
            row | {"gift_to": None, "due": None, "shop": None} for row in ORDERS[:5].to_pylist()
        ]
        table = pa.Table.from_pylist(rows, SCHEMA)
        for name in ("gift_to", "due", "shop"):
            table = table.drop_columns(name).append_column(name, pa.nulls(5))
        hmr_write(table, "nulls.jsonl")
        self.assertEqual(rows_of(hmr_stream("nulls.jsonl")), rows_of(table))

    def test_an_error_has_the_row_and_the_path(self):
        rows = ORDERS[:3].to_pylist()
        rows[2]["lines"] = [{"sku": "a", "tags": []}, {"sku": "b", "tags": [["c", None]]}]
        table = pa.Table.from_pylist(rows, SCHEMA)
        pq.write_table(table, "null.parquet")
        with self.assertRaisesRegex(ValueError, r"null.parquet.* 3.*lines\[1\].tags\[0\]\[1\]"):
            hmr_stream("null.parquet")
        with self.assertRaisesRegex(ValueError, r"row 3.*lines\[1\].tags\[0\]\[1\]"):
            hmr_write(table, "null.jsonl")
        with self.assertRaisesRegex(ValueError, "has no column .*due"):
            hmr_write(table.drop_columns("due"), "null.jsonl")

    def test_a_damaged_file_gives_rows_or_an_error(self):
        pq.write_table(ORDERS[:20], "whole.parquet", compression="none", store_schema=False)
        whole = Path("whole.parquet").read_bytes()
        draw = random.Random(1)
        refused = 0
        for _ in range(1500):
            damaged = bytearray(whole)
            damaged[draw.randrange(len(whole))] = draw.randrange(256)
            Path("damaged.parquet").write_bytes(damaged)
            try:
                hmr_stream("damaged.parquet").read_all().validate()
            except ValueError as error:
                self.assertNotIsInstance(error, pa.ArrowInvalid)
                self.assertRegex(str(error), "damaged.parquet|to_arrow")
                refused += 1
        self.assertGreater(refused, 100)

    def test_a_printed_struct_reads_its_file(self):
        database.execute(
            "COPY orders TO 'printed.jsonl'; COPY orders TO 'printed.json' (ARRAY true)"
        )
        narrow = ORDERS[:1].cast(SCHEMA.set(0, pa.field("id", pa.int32())))
        wide = ORDERS[1:].set_column(0, "id", pa.array(range(2**40, 2**40 + 2999)))
        pq.write_to_dataset(narrow, "printed/batch=1", ["year"])
        pq.write_to_dataset(wide, "printed/batch=2", ["year"])
        Path("not.json").mkdir()
        Path("not.json/printed.csv").write_text(
            "Order ID;class;2nd price;when;*/ \\\n"
            "007;a;1,5;2024-01-02 03:04:05;true\n8;;2;2024-01-02T03:04:05Z;false\n"
        )
        source = "#include <hmr/hmr.hpp>\n#include <iostream>\n"
        counts = ""
        for reader, path in {
            "jsonl": "printed.jsonl",
            "json": "printed.json",
            "parquet": "printed",
            "csv": "not.json/printed.csv",
        }.items():
            printed = subprocess.check_output(["hmrc", "--struct", reader.title(), path], text=True)
            source += printed
            call = re.search(r"// For (.*)\.", printed)[1].replace("(path", f'("{path}"')
            counts += f'std::cout << {call}.collect().size() << " ";'
        Path("printed.cpp").write_text(source + f"int main() {{ hmr::Context cx; {counts} }}")
        subprocess.run(["hmrc", "--gpu=none", "-O0", "printed.cpp", "-o", "counts"], check=True)
        self.assertEqual(subprocess.check_output("./counts"), b"3000 3000 3000 2 ")


unittest.main()
