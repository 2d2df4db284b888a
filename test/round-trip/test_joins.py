"""Files that are read as one table, though their types differ."""

import pandas as pd
import pyarrow as pa
import pytest

from tables import D, read, write


def write_pair(source, *columns):
    for name, column in zip("ab", columns, strict=True):
        write(pa.table({"x": [1.0], "y": [2.0], "v": column}), f"{name}.{source}")
    return [f"a.{source}", f"b.{source}"]


def ordered(*levels):
    return pa.DictionaryArray.from_arrays([0], levels, ordered=True)


def required(kind):
    return pa.field("n", kind, nullable=False)


UNLIKE = {
    "durations": (pa.array([1], pa.duration("s")), pa.array([1], pa.duration("ms"))),
    "a duration and a number": (pa.array([1], pa.duration("s")), pa.array([1])),
    "nested durations": [pa.array([[{"n": 1}]], pa.list_(pa.struct({"n": pa.duration(one)}))) for one in ("s", "us")],
    "seconds": (pa.array([1], pa.timestamp("s")), pa.array([1], pa.timestamp("ms"))),
    "times": (pa.array([1], pa.time32("s")), pa.array([1], pa.time32("ms"))),
    "zones": [pa.array([1], pa.timestamp("us", zone)) for zone in ("Europe/Paris", "Asia/Tokyo")],
    "scales": (pa.array([D("1.5")]), pa.array([D("1.25")])),
    "halves": (pa.array([1.5], pa.float16()), pa.array([0.1], pa.float32())),
    "widths": (pa.array([b"a"], pa.binary(1)), pa.array([b"ab"], pa.binary(2))),
    "lengths": (pa.array([[1]], pa.list_(pa.int8(), 1)), pa.array([[1, 2]], pa.list_(pa.int8(), 2))),
    "members": (pa.array([{"m": 1}]), pa.array([{"n": 1}])),
    "orders": (ordered("low", "high"), ordered("high", "low")),
    "periods": [pa.table(pd.DataFrame({"v": [pd.Period("2024-01", one)]}))["v"] for one in "MD"],
    "signs": (pa.array([-1]), pa.array([2**64 - 1], pa.uint64())),
}
ALIKE = {
    "nulls": (pa.nulls(1), pa.array([1], pa.duration("s"))),
    "nested nulls": (pa.array([[]]), pa.array([["a"]])),
    "required": (
        pa.array([{"n": 1}], pa.struct([required(pa.int64())])),
        pa.array([{"n": None}], pa.struct({"n": pa.int64()})),
    ),
    "a dictionary and text": (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())),
    "orders": (ordered("low", "high"), ordered("low", "middle", "high")),
    "integers": (pa.array([-1], pa.int8()), pa.array([2**32 - 1], pa.uint32())),
    "floats": (pa.array([1.5], pa.float32()), pa.array([0.1])),
}


@pytest.mark.parametrize("source", ["parquet", "arrow"])
@pytest.mark.parametrize("kind", UNLIKE)
def test_unlike_types_name_both_files(refusal, source, kind):
    files = write_pair(source, *UNLIKE[kind])
    message = refusal(files, "--out out.parquet")
    assert all(words in message for words in [*files, "must be alike"])


@pytest.mark.parametrize("source", ["parquet", "arrow"])
@pytest.mark.parametrize("kind", ALIKE)
def test_like_types_keep_their_values(balance, source, kind):
    files = write_pair(source, *ALIKE[kind])
    for target in "parquet", "arrow":
        balance(files, f"--out out.{target}")
        column = read(f"out.{target}")["v"]
        assert column.to_pylist() == [one[0].as_py() for one in ALIKE[kind]]
        if kind == "orders":
            assert column.chunk(0).dictionary.to_pylist() == ["low", "middle", "high"]


@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_pandas_reads_two_splits_together(balance, target):
    pd.DataFrame({"x": [5.0, 1, 7], "y": 0.5, "n": pd.array([1, None, 3], "Int64")}).to_parquet("in.parquet")
    pd.DataFrame({"x": [2.0], "y": 0.5, "n": [0.5]}).to_parquet("other.parquet")
    balance("in.parquet", f"--split one --out-format {target}")
    balance(["in.parquet", "other.parquet"], f"--split several --out-format {target}")
    frame = {"parquet": pd.read_parquet, "arrow": pd.read_feather}[target]
    balance(["one", "several"], f"--out out.{target} --overwrite-owner")
    rows = frame(f"out.{target}").fillna(0).reset_index()[["index", "x", "n"]].to_numpy().tolist()
    assert sorted(rows) == [[0, 5, 1], [0, 5, 1], [1, 1, 0], [1, 1, 0], [2, 7, 3], [2, 7, 3], [3, 2, 0.5]]
