"""Geometries and coordinate systems, against GeoPandas, GDAL and DuckDB."""

import json
from pathlib import Path

import duckdb
import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

SHAPES = [
    "POINT (1 2)",
    "POINT Z (30 4 5)",
    "LINESTRING (10 10, 12 15)",
    "POLYGON ((20 0, 24 0, 24 4, 20 0), (22 1, 23 1, 23 2, 22 1))",
    "MULTIPOINT ((5 5), (6 7))",
    "MULTIPOLYGON (((40 0, 44 0, 44 4, 40 0)))",
    "GEOMETRYCOLLECTION (POINT (50 1), LINESTRING (51 2, 53 3))",
]
POLYGONS = [shapely.box(at * 7 % 10, at, at * 7 % 10 + 1.5, at + 2).wkt for at in range(9)]


def frame_of(shapes):
    return gpd.GeoDataFrame({"n": range(len(shapes))}, geometry=shapely.from_wkt(shapes), crs=27700)


def parts():
    return sorted(Path("parts").iterdir())


def assert_same(frames, original):
    joined = pd.concat(frames).sort_values("n", ignore_index=True).drop(columns="owner")
    assert_geodataframe_equal(joined, original, check_like=True, check_dtype=False)
    assert joined.geometry.to_wkt().tolist() == original.geometry.to_wkt().tolist()


@pytest.mark.parametrize(("shapes", "encoding"), [(SHAPES, "WKB"), (POLYGONS, "geoarrow")])
def test_each_part_has_its_own_box(balance, shapes, encoding):
    frame = frame_of(shapes)
    frame.to_parquet("in.parquet", geometry_encoding=encoding, write_covering_bbox=True)
    balance("in.parquet", "--split parts --out out.parquet")
    assert_same([gpd.read_parquet("out.parquet")], frame)
    assert_same([gpd.read_parquet(path) for path in parts()], frame)
    for path in parts():
        part = gpd.read_parquet(path)
        listed = json.loads(pq.read_schema(path).metadata[b"geo"])["columns"]["geometry"]
        axes = len(listed["bbox"]) // 2
        assert listed["bbox"][:2] + listed["bbox"][axes : axes + 2] == list(part.total_bounds)
        assert set(listed["geometry_types"]) == {one.geom_type + " Z" * one.has_z for one in part.geometry}
        query = f"select stats_min_value::double from parquet_metadata('{path}') where path_in_schema = 'bbox, xmin'"
        assert duckdb.sql(query).fetchall() == [(part.total_bounds[0],)]


@pytest.mark.filterwarnings("ignore:.*init=")
@pytest.mark.parametrize("source", ["parquet", "feather", "geojson"])
def test_conversions_keep_shapes_and_system(balance, source):
    frame = frame_of(SHAPES)
    {"parquet": frame.to_parquet, "feather": frame.to_feather, "geojson": frame.to_file}[source](f"in.{source}")
    for target, read in ("parquet", gpd.read_parquet), ("arrow", gpd.read_feather), ("geojson", gpd.read_file):
        balance(f"in.{source}", f"--out out.{target}")
        copy = read(f"out.{target}")
        assert copy.crs.to_epsg() == 27700
        assert_same([copy.set_crs(27700, allow_override=True)], frame)
    assert duckdb.sql("select count(geometry) from 'out.parquet'").fetchone() == (len(SHAPES),)


@pytest.mark.parametrize("target", ["arrow", "parquet"])
def test_interleaved_coordinates(balance, target):
    frame = frame_of(POLYGONS)
    table = pa.table(frame.to_arrow(geometry_encoding="geoarrow", interleaved=True))
    with pa.ipc.new_file("in.arrow", table.schema) as writer:
        writer.write_table(table)
    balance("in.arrow", f"--split parts --out-format {target}")
    if target == "parquet":
        assert_same([gpd.read_parquet(path) for path in parts()], frame)
    else:
        tables = [pa.ipc.open_file(path).read_all() for path in parts()]
        assert tables[0].schema.field("geometry").equals(table.schema.field("geometry"), check_metadata=True)
        assert_same([gpd.GeoDataFrame.from_arrow(one) for one in tables], frame)


def test_parquets_own_geometry_types(balance, cases):
    balance(cases / "native-27700.parquet", "--split parts --out out.parquet")
    [kind] = duckdb.sql(f"select geometry from '{cases}/native-27700.parquet'").types
    for path in parts():
        part = gpd.read_parquet(path)
        assert part.crs.to_epsg() == 27700
        assert duckdb.sql(f"select geometry from '{path}'").types == [kind]
        box = pq.read_metadata(path).row_group(0).column(1).geo_statistics
        assert [box.xmin, box.ymin, box.xmax, box.ymax] == list(part.total_bounds)

    balance(cases / "geography.parquet", "--split parts --force")
    stored = pq.read_metadata(parts()[0])
    assert "algorithm=spherical" in str(stored.schema.column(0).logical_type)
    assert json.loads(stored.metadata[b"geo"])["columns"]["geometry"]["edges"] == "spherical"


@pytest.mark.parametrize("flavor", ["iso", "extended"])
def test_measures_are_not_heights(balance, flavor):
    texts = ["POINT M (1 2 9)", "LINESTRING ZM (0 0 1 9, 4 4 2 8)", "MULTIPOINT M ((7 7 9))", "POINT Z (9 9 3)"]
    shapes = shapely.from_wkt(texts)
    pq.write_table(pa.table({"geometry": shapely.to_wkb(shapes, flavor=flavor, byte_order=0)}), "in.parquet")
    balance("in.parquet", "--out out.csv")
    assert list(shapely.to_wkt(shapely.from_wkt(pd.read_csv("out.csv")["geometry"]))) == texts
    assert "no M" in balance("out.csv", "--out out.geojson --overwrite-owner")["notices"][0]
    flat = ["POINT (1 2)", "LINESTRING Z (0 0 1, 4 4 2)", "MULTIPOINT ((7 7))", "POINT Z (9 9 3)"]
    assert gpd.read_file("out.geojson").geometry.to_wkt().tolist() == flat
