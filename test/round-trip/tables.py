"""Tables to write, and how to compare what comes back."""

import datetime
import decimal
import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 60
D = decimal.Decimal


def every_type(rows=ROWS):
    def cycle(values, kind=None):
        return pa.array([values[row % len(values)] for row in range(rows)], kind)

    random = np.random.default_rng(1)
    levels = pa.array(["low", "unused", "middle", "high"])
    columns = {
        "id": np.arange(rows),
        "x": random.random(rows),
        "y": random.random(rows).astype("f4"),
        "zeros": cycle([-0.0, 0.0, None, float("nan"), float("inf")]),
        "nested_zeros": cycle([[-0.0, 0.0], [], None]),
        "half": pa.array(np.resize([-0.0, 0.0, 1.5], rows).astype("f2")),
        "int8": cycle([-128, 127, None], pa.int8()),
        "uint16": cycle([0, 65535], pa.uint16()),
        "uint32": cycle([0, 2**32 - 1, None], pa.uint32()),
        "uint64": cycle([1, 2**64 - 1], pa.uint64()),
        "int64": cycle([-(2**63), 2**63 - 1, None]),
        "small_decimal": cycle([D("1.50"), D("-0.01"), None], pa.decimal128(5, 2)),
        "decimal": cycle([D("12345678901234567890.123456789"), None], pa.decimal128(29, 9)),
        "flag": cycle([True, False, None]),
        "text": cycle(["", "00501", None, "naïve", "\ufeff😀", "\uff5e"]),
        "distinct": [f"é{row}" if row % 2 else str(row) for row in range(rows)],
        "large": cycle(["a", None], pa.large_string()),
        "blank": cycle([None], pa.string()),
        "nothing": pa.nulls(rows),
        "bytes": cycle([b"\xff\x00", b"", None]),
        "fixed": cycle([b"abc", None], pa.binary(3)),
        "uuid": cycle([uuid.UUID(int=7).bytes, None], pa.binary(16)).cast(pa.uuid()),
        "day": cycle([datetime.date(1, 1, 1), datetime.date(2024, 2, 29), None]),
        "clock": cycle([3723000004, None], pa.time64("us")),
        "seen": cycle([1700000000123456789, -1, None], pa.timestamp("ns", "Europe/Paris")),
        "waited": cycle([5, -7, None], pa.duration("ms")),
        "level": pa.DictionaryArray.from_arrays(cycle([3, 0, None, 2], pa.int8()), levels, ordered=True),
        "pair": cycle([[1.0, 2.0], [3.0, None]], pa.list_(pa.float64(), 2)),
        "tags": cycle([["a", None], [], None], pa.large_list(pa.string())),
        "place": cycle([{"name": "a", "codes": [1]}, {"name": None, "codes": None}, None]),
        "counts": cycle([[(2, "two"), (1, None)], [], None], pa.map_(pa.int32(), pa.string())),
    }
    return pa.table(columns).replace_schema_metadata({"source": "survey"})


def write(table, path, compression=None):
    if path.endswith(".parquet"):
        return pq.write_table(table, path, compression=compression or "snappy", row_group_size=max(25, len(table) // 2))
    new = pa.ipc.new_stream if path.endswith(".arrows") else pa.ipc.new_file
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=25)


def read(path):
    kind = Path(path).suffix
    open_ipc = pa.ipc.open_stream if kind == ".arrows" else pa.ipc.open_file
    table = pq.ParquetFile(path).read() if kind == ".parquet" else open_ipc(path).read_all()
    table.validate(full=True)
    return table


def parts(folder="parts"):
    return sorted(Path(folder).iterdir())


def assert_same_rows(tables, original):
    """Each table has the original's types, and together they have its rows. As text, -0.0 and NaN compare exactly."""
    for table in tables:
        assert table.schema.names == [*original.schema.names, "owner"]
        assert table.drop_columns("owner").schema == original.schema
        assert table.schema.metadata == original.schema.metadata
    rows = sorted(
        (row for table in tables for row in table.drop_columns("owner").to_pylist()), key=lambda row: row["id"]
    )
    assert [repr(row) for row in rows] == [repr(row) for row in original.to_pylist()]
