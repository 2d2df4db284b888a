"""Polars has its own readers and writers of Arrow and Parquet, which share no code with pyarrow's."""

import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tables import D, every_type, parts, write

READERS = {"arrow": pl.read_ipc, "arrows": pl.read_ipc_stream, "parquet": pl.read_parquet}
WRITERS = {"arrow": "write_ipc", "arrows": "write_ipc_stream", "parquet": "write_parquet"}


def polars_types(rows=60, levels=("low", "unused", "high")):
    def cycle(values, kind=None):
        return pl.Series([values[row % len(values)] for row in range(rows)], dtype=kind)

    random = np.random.default_rng(1)
    columns = {
        "id": np.arange(rows),
        "x": random.random(rows),
        "y": random.random(rows),
        "text": cycle(["", None, "naïve", "longer than twelve bytes"]),
        "bytes": cycle([b"\xff", None, b"longer than twelve bytes"]),
        "kind": cycle(["b", None, "a"], pl.Categorical),
        "level": cycle([levels[-1], None, levels[0]], pl.Enum(levels)),
        "kinds": cycle([["b", None], [], None], pl.List(pl.Categorical)),
        "price": cycle([D("1.50"), None], pl.Decimal(9, 2)),
        "seen": cycle([datetime.datetime(2024, 2, 29, 1, 2, 3), None], pl.Datetime("us", "Asia/Tokyo")),
        "waited": cycle([datetime.timedelta(seconds=1), None], pl.Duration("ms")),
        "clock": cycle([datetime.time(1, 2, 3), None]),
        "pair": cycle([[1.5, None], [2.5, 3.5], None], pl.Array(pl.Float32, 2)),
        "names": cycle([["a", "b"], None], pl.Array(pl.String, 2)),
        "place": cycle([{"name": "a", "codes": [1]}, None]),
        "nothing": cycle([None]),
        "nothings": cycle([[], [None], None], pl.List(pl.Null)),
    }
    return pl.DataFrame(columns)


def assert_same(paths, target, original):
    frames = [READERS[target](path).drop("owner") for path in paths]
    assert_frame_equal(pl.concat(frames).sort("id"), original, check_exact=True)


@pytest.mark.parametrize(
    ("source", "compression"),
    [(form, one) for form in ("arrow", "arrows") for one in ("uncompressed", "lz4", "zstd")]
    + [("parquet", one) for one in ("uncompressed", "snappy", "gzip", "brotli", "lz4", "zstd")],
)
def test_every_type_and_compression(balance, source, compression):
    frame = polars_types()
    getattr(frame, WRITERS[source])(f"in.{source}", compression=compression)
    other = "arrow" if source == "parquet" else "parquet"
    balance(f"in.{source}", f"--out out.{source} --split parts")
    balance("parts", f"--out joined.{other} --overwrite-owner")
    assert_same([f"out.{source}"], source, frame)
    assert_same(parts(), source, frame)
    if other == "parquet":
        frame = frame.cast({"pair": pl.List(pl.Float32), "names": pl.List(pl.String)})
    assert_same([f"joined.{other}"], other, frame)


def test_lz4_of_many_blocks(balance):
    frame = polars_types(3).select("id", "x", "y").sample(40_000, with_replacement=True, seed=1)
    frame = frame.with_columns(id=np.arange(40_000), noise=np.random.default_rng(1).integers(0, 2**63, 40_000))
    frame.write_ipc("in.arrow", compression="lz4")
    balance("in.arrow", "--out out.parquet")
    assert_same(["out.parquet"], "parquet", frame)


@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_polars_reads_pyarrows_types_as_it_did(balance, target):
    write(every_type().drop_columns(["level", "uuid"]), f"in.{target}", "zstd")
    balance(f"in.{target}", "--split parts")
    assert_same(parts(), target, READERS[target](f"in.{target}"))


@pytest.mark.parametrize("source", ["parquet", "arrow"])
def test_enums_join_only_with_their_like(balance, refusal, source):
    frame = polars_types()
    for name, piece in ("a", frame[:2]), ("b", frame[2:]), ("c", polars_types(levels=["low", "other"])):
        getattr(piece, WRITERS[source])(f"{name}.{source}")
    balance([f"a.{source}", f"b.{source}"], "--out out.arrow")
    assert_same(["out.arrow"], "arrow", frame)
    assert 'column "level"' in refusal([f"a.{source}", f"c.{source}"]).replace("\\", "")
