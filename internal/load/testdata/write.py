"""Writes the Parquet files in this folder. It needs pyarrow and duckdb."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

here: Path = Path(__file__).parent
at: dt.datetime = dt.datetime(2024, 2, 29, 13, 14, 15, 123456)
before: dt.datetime = dt.datetime(1969, 12, 31, 23, 59, 59, 999000)
point: pa.DataType = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])

scalars: pa.Table = pa.table({
    "bool": pa.array([True, False, None]),
    "i8": pa.array([127, -128, None], pa.int8()),
    "i64": pa.array([2**63 - 1, -(2**63), None]),
    "u32": pa.array([2**32 - 1, 0, None], pa.uint32()),
    "u64": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "f16": pa.array([1.5, -0.00006103515625, None], pa.float32()).cast(pa.float16()),
    "f32": pa.array([0.1, float("-inf"), None], pa.float32()),
    "f64": pa.array([1e300, float("nan"), None]),
    "text": pa.array(['é "東"\n', "", None]),
    "bytes": pa.array([b"\x00\xff", b"", None]),
    "dec": pa.array([Decimal("19.99"), Decimal("-0.01"), None], pa.decimal128(9, 2)),
    "wide": pa.array([Decimal("1" * 30 + ".123456789"), Decimal("-1"), None], pa.decimal256(50, 9)),
    "uuid": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2**128 - 1).bytes, None], pa.uuid()),
    "json": pa.array(['{"a": [1]}', "2", None], pa.json_()),
    "nothing": pa.nulls(3),
})
times: pa.Table = pa.table({
    "date": pa.array([at.date(), before.date(), None]),
    "ms": pa.array([at.replace(microsecond=123000), before, None], pa.timestamp("ms")),
    "us": pa.array([at, before, None], pa.timestamp("us", "Europe/Paris")),
    "ns": pa.array([1709212455123456789, -1, None], pa.timestamp("ns")),
    "clock": pa.array([at.time(), dt.time(), None], pa.time64("us")),
})
nested: pa.Table = pa.table({
    "list": pa.array([[1, None, 3], [], None]),
    "lists": pa.array([[[1], [], None, [2, 3]], [[]], None]),
    "struct": pa.array([{"x": 1, "tags": ["a", "b"]}, {}, None], point),
    "structs": pa.array([[{"x": 1, "tags": []}, None, {"tags": ["c"]}], [], None], pa.list_(point)),
    "map": pa.array([[(1, ["a", "b"]), (2, None)], [], None], pa.map_(pa.int32(), pa.list_(pa.string()))),
})

options: dict[str, bool] = {"store_schema": False, "write_statistics": False}
pq.write_table(scalars, here / "scalars.parquet", compression="zstd", **options)
pq.write_table(times, here / "times.parquet", compression="gzip", data_page_version="2.0", write_page_checksum=True, **options)
pq.write_table(times.select(["ns"]), here / "int96.parquet", compression="brotli", use_deprecated_int96_timestamps=True, **options)
pq.write_table(nested, here / "nested.parquet", compression="lz4", row_group_size=2, **options)
duckdb.sql(f"""COPY (SELECT 1 AS id, 19.99::DECIMAL(4, 2) AS small, -1234567890.12::DECIMAL(18, 2) AS large,
    TIMESTAMP '2024-02-29 13:14:15.123456' AS at, DATE '2024-02-29' AS day, INTERVAL '1 month 2 days 3 seconds' AS span,
    UUID '00000000-0000-0000-0000-000000000001' AS uuid, 'b'::ENUM('a', 'b') AS choice, ['x', 'y'] AS tags,
    MAP {{'k': 1.5}} AS map, {{'a': {{'b': 1}}}} AS struct) TO '{here / "duckdb.parquet"}'""")
