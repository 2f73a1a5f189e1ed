"""Seeded orders, as orders.hpp declares them, and a form in which any tool's table compares."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa

LINE = pa.struct(
    {"sku": pa.string(), "quantity": pa.int32(), "tags": pa.list_(pa.list_(pa.string()))}
)
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "placed": pa.timestamp("us", "UTC"),
        "price": pa.decimal128(18, 2),
        "due": pa.date32(),
        "lines": pa.list_(LINE),
        "fees": pa.map_(pa.string(), pa.float64()),
        "gift_to": pa.struct({"city": pa.string(), "zip": pa.int64()}),
        "shop": pa.string(),
        "year": pa.int32(),
    }
)


def orders(count):
    draw = random.Random(count)

    def maybe(value):
        return draw.choice([None, value, value])

    def some(make):
        return [make() for _ in range(draw.randrange(4))]

    def text():
        return draw.choice(["", 'é"\\\n', "🙂", "a text that is longer than twelve bytes"])

    def line():
        return {
            "sku": text(),
            "quantity": maybe(draw.randrange(99)),
            "tags": some(lambda: some(text)),
        }

    start = datetime(1965, 1, 1, tzinfo=UTC)
    rows = [
        {
            "id": number,
            "placed": start + timedelta(milliseconds=draw.randrange(2 * 10**12)),
            "price": Decimal(draw.randrange(-(10**9), 10**9)) / 100,
            "due": maybe(date(2024, 1, 1) + timedelta(draw.randrange(999))),
            "lines": some(line),
            "fees": {name: draw.randrange(99) / 8 for name in some(text)},
            "gift_to": maybe({"city": text(), "zip": maybe(number)}),
            "shop": maybe(draw.choice(["../x", "a b=c", "100%", "café"])),
            "year": draw.choice([2023, 2024]),
        }
        for number in range(count)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def rows_of(table):
    rows = pa.table(table).select(SCHEMA.names).to_pylist(maps_as_pydicts="strict")
    return sorted(rows, key=lambda row: row["id"])
