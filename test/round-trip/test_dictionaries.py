"""Dictionaries that change along a stream, lie inside other types, or hold more than text."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tables import parts, read, write


def batch_of(first, cities, indices):
    """Three rows, whose dictionaries are all made from these cities."""

    def coded(values, kind="int8"):
        return pa.DictionaryArray.from_arrays(pa.array(indices, kind), values)

    city = coded(cities)
    columns = {
        "id": np.arange(first, first + 3),
        "x": np.arange(first, first + 3) * 7.0 % 5,
        "y": np.zeros(3),
        "city": city,
        "wide": coded(cities, "int64"),
        "code": coded([ord(name[0]) for name in cities], "uint8"),
        "listed": pa.ListArray.from_arrays([0, 2, 2, 3], city),
        "inside": pa.StructArray.from_arrays([city], ["city"]),
        "mapped": pa.MapArray.from_arrays([0, 1, 2, 3], ["a", "b", "c"], city),
        "lists": coded([name.split() for name in cities]),
        "structs": coded([{"name": name, "zero": -0.0} for name in cities]),
    }
    return pa.record_batch(columns)


@pytest.mark.parametrize("target", ["arrows", "arrow", "parquet", "jsonl"])
@pytest.mark.parametrize("later", [["Oslo", "La,Paz", "La Paz"], ["Paris", "Rome", "Oslo"]], ids=["replaced", "delta"])
def test_later_dictionaries_keep_their_values(balance, later, target):
    batches = [batch_of(0, ["Paris", "Rome"], [1, None, 0]), batch_of(3, later, [0, 1, 2])]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream("in.arrows", batches[0].schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
    balance("in.arrows", f"--out out.{target} --split parts --out-format {target}")
    original = [row for batch in batches for row in batch.to_pylist()]
    if target == "jsonl":
        original = [row | {"mapped": [{"key": k, "value": v} for k, v in row["mapped"]]} for row in original]
    for paths in [f"out.{target}"], parts():
        rows = []
        for path in paths:
            with open(path, "rb") as lines:
                rows += map(json.loads, lines) if target == "jsonl" else read(path).to_pylist()
            if target.startswith("arrow"):
                assert read(path).drop_columns("owner").schema == batches[0].schema
        assert all(row.pop("owner") in range(3) for row in rows)
        assert sorted(rows, key=lambda row: row["id"]) == original
        assert {str(row["structs"]["zero"]) for row in rows if row["structs"]} == {"-0.0"}
    assert balance("parts", "")["items"] == 6


def test_pandas_gets_its_categories_back(balance):
    frame = pd.DataFrame({"x": [5.0, 1, 7, 3], "y": 0.5})
    frame["rank"] = pd.Categorical([3, 1, 3, None], categories=[3, 2, 1], ordered=True)
    frame["day"] = pd.Categorical(pd.to_datetime(["2024-02-29", "2020-01-01"] * 2))
    frame.to_feather("in.feather")
    balance("in.feather", "--out out.feather --split parts")
    for copy in pd.read_feather("out.feather"), pd.concat(pd.read_feather(path) for path in parts()).sort_index():
        pd.testing.assert_frame_equal(copy.drop(columns="owner"), pd.read_feather("in.feather"))


def test_pandas_reads_its_bins_from_parquet(balance, cases):
    """It cannot open them as Feather, even in its own file."""
    balance(cases / "pandas-cut.feather", "--out out.parquet")
    assert pd.read_parquet("out.parquet")["bin"].tolist() == pd.cut([1, 2, 3, 4], 2).tolist()


@pytest.mark.parametrize("source", ["parquet", "arrow"])
def test_files_together_outgrow_their_indices(balance, source):
    names = [f"n{row}" for row in range(300)]
    for at in range(3):
        own = pa.DictionaryArray.from_arrays(pa.array(range(100), "int8"), names[100 * at : 100 * at + 100])
        listed = pa.ListArray.from_arrays(range(101), own)
        table = pa.table({"x": np.arange(100.0), "y": np.zeros(100), "name": own, "listed": listed})
        write(table, f"{at}.{source}")
    for target in "arrow", "parquet":
        balance([f"{at}.{source}" for at in range(3)], f"--out out.{target}")
        assert read(f"out.{target}")["name"].to_pylist() == names
        assert read(f"out.{target}")["listed"].to_pylist() == [[name] for name in names]
