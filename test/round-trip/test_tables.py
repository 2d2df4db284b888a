"""Types, values and indexes, against pyarrow, pandas and DuckDB."""

import datetime
import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from tables import ROWS, D, assert_same_rows, every_type, parts, read, write


@pytest.mark.parametrize("source", ["parquet", "arrow"])
@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_every_type_is_kept(balance, source, target):
    write(every_type(), f"in.{source}")
    original = read(f"in.{source}")
    balance(f"in.{source}", f"--out out.{target} --split parts --out-format {target}")
    balance("parts", f"--out joined.{target} --overwrite-owner")
    for tables in [read(f"out.{target}")], [read(path) for path in parts()], [read(f"joined.{target}")]:
        assert_same_rows(tables, original)
        for table in tables:
            assert table["level"].chunk(0).dictionary.to_pylist() == ["low", "unused", "middle", "high"]
    owners = read(f"out.{target}")["owner"].to_numpy()
    for part, path in enumerate(parts()):
        assert sorted(read(path)["id"].to_pylist()) == list(np.flatnonzero(owners == part))


@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_empty_parts_have_the_same_types(balance, target):
    write(every_type(2), f"in.{target}")
    balance(f"in.{target}", "--split parts", parts=4)
    assert_same_rows([read(path) for path in parts()], read(f"in.{target}"))
    assert balance("parts", "")["items"] == 2


def test_types_that_only_arrow_has(balance):
    table = every_type().select(["id", "x", "y"])
    for name, values, kind in [
        ("seconds", [1, None, -1], pa.timestamp("s")),
        ("clock", [1, None, 86399], pa.time32("s")),
        ("day", [86400000, None, 0], pa.date64()),
        ("pair", [[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)),
        ("price", [D("1.5"), None, D("-2.5")], pa.decimal32(3, 1)),
    ]:
        table = table.append_column(name, pa.array(values * (ROWS // 3), kind))
    write(table, "in.arrow")
    balance("in.arrow", "--split parts")
    assert_same_rows([read(path) for path in parts()], read("in.arrow"))


def test_types_that_are_written_in_a_plainer_form(balance):
    inner = pa.ListArray.from_arrays([0, 1, 2], pa.array(["a", "b"]).dictionary_encode())
    columns = {"x": [1.0, 2.0], "y": [0.0, 0.0], "runs": pa.RunEndEncodedArray.from_arrays([1, 2], ["a", None])}
    columns["view"] = pa.array([[1], None], pa.list_view(pa.int8()))
    columns["twice"] = pa.DictionaryArray.from_arrays([1, 0], inner)
    table = pa.table(columns)
    write(table, "in.arrow")
    balance("in.arrow", "--split parts", parts=1)
    balance("in.arrow", "--out out.parquet")
    balance("parts", "--out again.parquet --overwrite-owner")
    for path in "out.parquet", "again.parquet":
        assert read(path).drop_columns("owner").to_pylist() == table.to_pylist()
        assert pl.read_parquet(path).drop("owner").to_dicts() == table.to_pylist()


def test_a_date_does_not_lose_a_time_of_day(refusal):
    write(pa.table({"x": [1.0], "y": [0.0], "day": pa.array([5], pa.date64())}), "in.arrow")
    assert "a date with a time of day" in refusal("in.arrow", "--out out.csv")


def test_long_columns_and_their_statistics(balance):
    table = every_type(150_000).select(["id", "x", "y", "zeros", "uint32", "uint64", "text", "distinct", "blank"])
    write(table, "in.parquet")
    balance("in.parquet", "--split parts", parts=1)
    [path] = parts()
    split = read(path).drop_columns("owner").sort_by("id")
    assert split.drop_columns("zeros").equals(table.drop_columns("zeros"))
    assert split["zeros"].to_numpy().tobytes() == table["zeros"].to_numpy().tobytes()
    stored = pq.ParquetFile(path)
    assert stored.num_row_groups == 2
    for group in range(2):
        rows = stored.read_row_group(group)
        for at, name in enumerate(rows.schema.names):
            statistics = stored.metadata.row_group(group).column(at).statistics
            assert statistics.null_count == rows[name].null_count
            if name != "blank":
                assert {"min": statistics.min, "max": statistics.max} == pc.min_max(rows[name]).as_py()
    assert duckdb.sql(f"select count(*) from '{path}' where text = '\ufeff😀'").fetchone() == (25_000,)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("none", "UNCOMPRESSED"),
        ("snappy", "SNAPPY"),
        ("gzip", "GZIP"),
        ("zstd", "ZSTD"),
        ("brotli", "ZSTD"),
        ("lz4", "SNAPPY"),
    ],
)
def test_compression_follows_the_input(balance, given, written):
    write(every_type(), "in.parquet", given)
    notices = balance("in.parquet", "--split parts")["notices"]
    assert len(notices) == (given in ("brotli", "lz4"))
    assert_same_rows([read(path) for path in parts()], read("in.parquet"))
    assert duckdb.sql("select distinct compression from parquet_metadata('parts/*.parquet')").fetchall() == [(written,)]


@pytest.mark.parametrize("form", ["arrow", "arrows"])
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_every_compression_of_arrow(balance, form, compression):
    table = every_type().append_column("blocks", pa.array([str(np.arange(row, row + 999)) for row in range(ROWS)]))
    write(table, f"in.{form}", compression)
    balance(f"in.{form}", f"--split parts --out out.{form}")
    assert_same_rows([read(path) for path in parts()], table)
    assert_same_rows([read(f"out.{form}")], table)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_every_encoding_of_parquet(balance, version):
    encodings = {"id": "DELTA_BINARY_PACKED", "int64": "DELTA_BINARY_PACKED", "uint32": "DELTA_BINARY_PACKED"}
    encodings |= {"x": "BYTE_STREAM_SPLIT", "half": "BYTE_STREAM_SPLIT", "uint64": "BYTE_STREAM_SPLIT", "flag": "RLE"}
    encodings |= {"text": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY"}
    pages = {"data_page_version": version, "data_page_size": 64, "write_batch_size": 7, "write_page_index": True}
    table = every_type(300).drop_columns("level")
    pq.write_table(table, "in.parquet", use_dictionary=False, column_encoding=encodings, **pages)
    balance("in.parquet", "--split parts")
    assert_same_rows([read(path) for path in parts()], read("in.parquet"))


@pytest.mark.parametrize("source", ["parquet", "arrow"])
@pytest.mark.parametrize("target", ["parquet", "arrow", "arrows"])
def test_metadata_that_is_not_text(balance, source, target):
    blob = {b"pickle": bytes(range(256)), b"\xff": "é\ufffd".encode()}
    inner = pa.struct([pa.field("n", pa.int8(), metadata=blob)])
    table = every_type().select(["id", "x", "y"]).replace_schema_metadata(blob)
    table = table.append_column(pa.field("inner", inner, metadata=blob), pa.array([{"n": 1}] * ROWS, inner))
    write(table, f"in.{source}")
    balance(f"in.{source}", f"--out out.{target} --split parts --out-format {target}")
    for path in f"out.{target}", *parts():
        schema = read(path).schema
        assert [schema.metadata, schema.field("inner").metadata, schema.field("inner").type[0].metadata] == [blob] * 3


@pytest.mark.parametrize(
    ("labels", "owner"),
    [
        (pd.RangeIndex(3), "owner"),
        (pd.Index([0.5, 1.0, 2.5]), "owner"),
        (pd.MultiIndex.from_tuples([("at", "x"), ("at", "y"), ("it's", "a, b")]), ("owner", "")),
        (pd.MultiIndex.from_tuples([("at", 1), ("at", 2), ("7", 3)], names=["kind", "number"]), ("owner", "")),
    ],
)
def test_labels_that_are_not_text(balance, labels, owner):
    frame = pd.DataFrame(np.random.default_rng(1).random((8, 3)), columns=labels)
    frame.to_parquet("in.parquet")
    balance("in.parquet", "--x 1 --y 2 --out out.parquet --split parts")
    balance("out.parquet", "--x 1 --y 2 --out again.arrow --overwrite-owner")
    split = pd.concat(pd.read_parquet(path) for path in parts()).sort_index()
    for copy in pd.read_parquet("out.parquet"), split, pd.read_feather("again.arrow"):
        assert list(copy.columns) == [*labels, owner]
        assert copy.iloc[:, :3].to_numpy().tolist() == frame.to_numpy().tolist()


def test_owners_as_npy(balance):
    np.save("in.npy", np.asfortranarray([[3, 0], [0, 0], [2, 0], [1, 0]], "f2"))
    balance("in.npy", "--out out.npy", parts=4)
    assert np.load("out.npy").tolist() == [3, 0, 2, 1]


def test_arrow_keeps_zstd(balance):
    table = every_type().append_column("padding", pa.array(["a" * 10_000] * ROWS))
    write(table, "in.arrow", "zstd")
    balance("in.arrow", "--split parts --out out.arrow")
    assert_same_rows([read(path) for path in parts()], table)
    assert_same_rows([read("out.arrow")], table)
    assert max(path.stat().st_size for path in [*parts(), Path("out.arrow")]) < 100_000


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(1, 9, name="site"),
        pd.RangeIndex(100, 76, -3),
        pd.RangeIndex(8, name="x"),
        pd.Index(list("hgfedcba"), name="code"),
        pd.MultiIndex.from_product([["a", "b"], range(4)], names=["kind", "number"]),
    ],
)
def test_each_row_keeps_its_pandas_index(balance, index):
    kinds = pd.Categorical(list("ccabbaca"), categories=list("cba"), ordered=True)
    counts = pd.array([1, None] * 4, dtype="Int64")
    frame = pd.DataFrame({"x": [5.0, 1, 7, 3, 0, 6, 2, 4], "y": 0.5, "size": kinds, "count": counts}, index=index)
    frame.to_parquet("in.parquet")
    balance("in.parquet", "--split parts --out out.parquet")
    balance("in.parquet", "--out out.csv")
    split = pd.concat(pd.read_parquet(path) for path in parts()).drop(columns="owner")
    pd.testing.assert_frame_equal(split.loc[frame.index], frame)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="owner"), frame)
    assert pd.read_csv("out.csv").iloc[:, 4].tolist() == index.get_level_values(0).tolist()


def test_the_default_index_is_stored_only_where_rows_move(balance):
    frame = pd.DataFrame({"x": [5.0, 1, 7, 3], "y": 0.5})
    frame.to_parquet("in.parquet")
    balance("in.parquet", "--split parts --out out.csv")
    split = pd.concat(pd.read_parquet(path) for path in parts()).drop(columns="owner")
    pd.testing.assert_frame_equal(split.sort_index(), frame)
    assert list(pd.read_csv("out.csv")) == ["x", "y", "owner"]


def test_pieces_of_a_frame_keep_their_row_numbers(balance):
    frame = pd.DataFrame({"x": [5.0, 1, 7, 3], "y": 0.5, "owner": pd.Categorical(list("abab"))})
    Path("pieces").mkdir()
    frame[:2].to_parquet("pieces/0.parquet")
    frame[2:].to_parquet("pieces/1.parquet")
    balance("pieces", "--split parts --overwrite-owner", parts=2)
    split = pd.concat(pd.read_parquet(path) for path in parts()).sort_index()
    assert split["x"].to_dict() == frame["x"].to_dict()
    assert split["owner"].dtype == "int32"


def test_duckdb_gets_its_own_types_back(balance):
    duckdb.sql("""copy (select i::int as id, i * 7 % 10 as x, i as y, uuid() as key, '{"a": 1}'::json as document,
        interval (i) day as gap, 'b'::enum('a', 'b') as kind, (i / 4)::decimal(4, 2) as price, i::hugeint as huge,
        timetz '01:02:03+00' as clock, timestamptz '2020-01-01 00:00:00+00' as seen, map {'k': [i]} as counts,
        case when i % 3 = 0 then {'a': i}::variant when i % 3 = 1 then 'text'::variant end as anything
        from range(30) as numbers(i)) to 'in.parquet'""")
    balance("in.parquet", "--split parts --out out.parquet")
    original = duckdb.sql("from 'in.parquet'")
    for path in "parts/*.parquet", "out.parquet":
        copy = duckdb.sql(f"select * exclude (owner) from '{path}' order by id")
        assert copy.types == original.types
        assert copy.select("columns(*)::text").fetchall() == original.select("columns(*)::text").fetchall()


def test_int96_keeps_dates_beyond_nanoseconds(balance):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), datetime.datetime(1969, 12, 31, 23), None]
    table = pa.table({"x": [0, 1, 2, 3], "y": [0] * 4, "t": pa.array(times, pa.timestamp("us"))})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    balance("in.parquet", "--split parts")
    assert duckdb.sql("select list(t order by x) from 'parts/*.parquet'").fetchone() == (times,)


def test_text_becomes_the_types_that_duckdb_finds(balance):
    duckdb.sql("""copy (select i - 20 as id, i * 7 % 10 + 0.5 as x, i / 8 + 0.0625 as y, 'a, "b" ' || i as name,
        case when i % 2 = 0 then (i - 9) * 1000000000007 end as big, (i - 9) * 4294967297 as wide
        from range(40) as numbers(i)) to 'in.csv'""")
    balance("in.csv", "--out out.parquet")
    balance("in.csv", "--out out.jsonl --out-format jsonl")
    original = duckdb.sql("from 'in.csv'")
    assert duckdb.sql("select * exclude (owner) from 'out.parquet'").types == original.types
    for path in "out.parquet", "out.jsonl":
        assert duckdb.sql(f"select * exclude (owner) from '{path}'").fetchall() == original.fetchall()


def test_spark_is_told_of_the_owner(balance, cases):
    balance(cases / "spark.parquet", "--split parts --out out.parquet")
    for path in "out.parquet", *parts():
        described = json.loads(read(path).schema.metadata[b"org.apache.spark.sql.parquet.row.metadata"])
        assert [field["name"] for field in described["fields"]] == read(path).schema.names


PAIR = pa.list_(pa.int8(), 2)


@pytest.mark.parametrize(
    ("values", "kind"),
    [([[1, 2], None], PAIR), ([{"a": [1, 2]}, None], pa.struct({"a": PAIR})), ([[[1, 2]], [None]], pa.list_(PAIR))],
)
def test_pyarrow_opens_missing_lists_of_a_fixed_size(balance, values, kind):
    table = pa.table({"x": [0.0, 1.0], "y": [0.0, 0.0], "n": pa.array(values, kind)})
    write(table, "in.arrow")
    write(table.slice(0, 1), "whole.arrow")
    assert "no fixed size" in balance("in.arrow", "--split parts --out-format parquet", 2)["notices"][0]
    balance("whole.arrow", "--out whole.parquet")
    assert pq.read_table("whole.parquet").schema.field("n").type == kind
    assert pq.read_table("parts")["n"].to_pylist() == values
    balance(["parts", "whole.parquet"], "--out joined.parquet --overwrite-owner")
    assert pq.read_table("joined.parquet")["n"].to_pylist() == values + values[:1]


@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_json_is_kept(balance, target):
    texts = pa.array(['{"a": "é"}', None], pa.json_())
    table = pa.table({"x": [0.0, 1.0], "y": [0.0, 0.0], "n": texts, "ns": pa.ListArray.from_arrays([0, 2, 2], texts)})
    pq.write_table(table, "in.parquet")
    balance("in.parquet", f"--split parts --out-format {target}", 1)
    assert read(f"parts/part-0.{target}").drop_columns("owner").equals(pq.read_table("in.parquet"))


@pytest.mark.parametrize("has_index", [False, True])
def test_checksums_hold_in_a_large_row_group(balance, has_index):
    x = np.arange(1_100_000) % 1000 / 2
    pq.write_table(
        pa.table({"x": x, "y": x}), "in.parquet", len(x), write_page_checksum=True, write_page_index=has_index
    )
    assert balance("in.parquet", "")["items"] == len(x)
