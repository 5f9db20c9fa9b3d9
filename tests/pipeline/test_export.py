"""Exports are read back with other programs' readers."""

import csv
import html
import json
import stat
from datetime import UTC, date, datetime, timedelta

import pyarrow.parquet
import pyogrio.raw
import pytest
import shapely
from geographiclib.geodesic import Geodesic
from hypothesis import example, given
from hypothesis import strategies as st
from lxml import etree
from psycopg import sql

FIX = """
    select 'phone' as device, timestamptz '2024-06-15 12:30:00.25+02' as fixed_at, 179.9995::float8 as lon,
        64.1::float8 as lat, 150::float8 as accuracy_m
"""


@pytest.fixture(scope="module")
def case(new_case):
    with new_case() as case:
        yield case


@pytest.fixture(scope="module")
def exported(case):
    def exported(query, ending, *options):
        path = case.workspace.folder("exports") / f"result.{ending}"
        case.run("export", query, "-o", path, "--force", *options)
        return path

    return exported


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def found(tree, name):
    return [element.text for element in tree.iter(f"{{*}}{name}")]


def test_csv_loads_again(case, exported):
    case.run("load", exported(FIX + "; -- a remark", "csv"))
    loaded = case.row("select fixed_at, lon, accuracy_m from raw.fixes")
    assert loaded == (datetime(2024, 6, 15, 10, 30, 0, 250_000, UTC), 179.9995, 150)
    assert case.run("export", "raw.subjects").stdout == "subject_id,subject\n1,default\n"


def test_formulas_stay_text_and_numbers_stay_numbers(exported):
    query = """select '=1+1' as "@sum", -1e-30::float8 as n, '-2+3'::varchar as n, st_point(4, 52) as geom"""
    assert csv_rows(exported(query, "csv")) == [
        ["'@sum", "n", "n_2", "geom"],
        ["'=1+1", "-1e-30", "'-2+3", "POINT(4 52)"],
    ]
    assert csv_rows(exported("values (null::int), (1)", "csv")) == [["column1"], [""], ["1"]]


@given(st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=20))
@example('\ufeff]]><script>&amp;"%s\\.\r\n\x01')
@example("\\.")
def test_any_text_survives(exported, text):
    query = f"select {sql.quote(text)} as name, 4 as lon, 52 as lat"
    assert csv_rows(exported(query, "csv"))[1][0] in (text, f"'{text}")
    assert json.loads(exported(query, "geojson").read_bytes())["features"][0]["properties"]["name"] == text
    assert pyarrow.parquet.read_table(exported(query, "parquet"))["name"].to_pylist() == [text]
    tree = etree.parse(exported(query, "kml"))
    legal = "".join(
        each if each in "\t\n\r" or (each >= " " and each not in "\ufffe\uffff") else "\ufffd" for each in text
    )
    assert (found(tree, "value")[0] or "") == legal
    balloon = found(tree, "description")[0].split("<br/>")[0]
    assert "<" not in balloon and html.unescape(balloon) == f"name: {legal}"


def test_kml_circles_have_the_radius_across_the_antimeridian(exported):
    tree = etree.parse(exported(FIX + " union all select 'b', null, 4, 52, null", "kml"))
    centre, ring, bare_point = found(tree, "coordinates")
    assert (centre, bare_point, found(tree, "when")) == ("179.9995,64.1", "4,52", ["2024-06-15T10:30:00.25Z"])
    corners = [tuple(map(float, corner.split(","))) for corner in ring.split()]
    assert corners[0] == corners[-1] and len(set(corners)) == 48
    assert [Geodesic.WGS84.Inverse(64.1, 179.9995, lat, lon)["s12"] for lon, lat in corners] == [
        pytest.approx(150, abs=0.02)
    ] * 49


def test_kml_spans_lines_and_another_radius(exported):
    query = """
        select timestamptz '2024-01-01 10:00Z' as started_at, timestamptz 'infinity' as ended_at,
            20 as r, geom::geometry
        from (values ('LINESTRING M(4 52 1, 5 53 2)'), ('POINT(4 52)'), ('MULTIPOINT(1 1, 2 2)'), (null)) as v (geom)
    """
    path = exported(query, "kml", "--radius", "r")
    assert (found(etree.parse(path), "begin"), found(etree.parse(path), "end")) == (["2024-01-01T10:00:00Z"] * 4, [])
    shapes = shapely.from_wkb(pyogrio.raw.read(path)[2])
    assert [shape.geom_type for shape in shapes[:3]] == ["LineString", "GeometryCollection", "MultiPoint"]


def test_geojson_is_in_degrees_with_typed_properties(exported):
    query = """
        select st_point(111319.490793, 0, 3857) as geom, 1.5 as x, 'nan'::float8 as n, array['a'] as flags,
            null::int as i
        union all select null, 2, 0, null, 3
    """
    first, second = json.loads(exported(query, "geojson").read_text(), parse_constant=pytest.fail)["features"]
    assert first["geometry"] == {"type": "Point", "coordinates": [1, 0]} and second["geometry"] is None
    assert first["properties"] == {"x": 1.5, "n": "NaN", "flags": ["a"], "i": None}


def test_parquet_keeps_types(exported):
    values = {
        "9007199254740993": 9007199254740993,
        "0.1::float8 + 0.2::float8": 0.1 + 0.2,
        "'-infinity'::float8": float("-inf"),
        "true": True,
        "timestamptz '2024-01-01 10:00:00.000001+01'": datetime(2024, 1, 1, 9, 0, 0, 1, UTC),
        "timestamptz 'infinity'": None,
        "date '1969-12-31'": date(1969, 12, 31),
        "interval '-1 day 2 seconds'": timedelta(-1, 2),
        "array['a', null]": ["a", None],
        "array[0, 1.5, 'infinity']::float8[]": [0, 1.5, float("inf")],
        "null::int[]": None,
        "'\\x00ff'::bytea": b"\0\xff",
        "st_point(4, 52, 4326)::geography as shape": shapely.Point(4, 52).wkb,
    }
    table = pyarrow.parquet.read_table(exported(f"select {', '.join(values)}", "parquet"))
    assert list(table.to_pylist()[0].values()) == list(values.values())
    assert json.loads(table.schema.metadata[b"geo"])["primary_column"] == "shape"


@pytest.mark.parametrize("n_rows", [0, 3000])
def test_every_row_arrives_in_order(exported, n_rows):
    query = f"select n, 4 as lon, 52 as lat, repeat('x', 1000) as filler from generate_series({n_rows}, 1, -1) as n"
    expected = list(range(n_rows, 0, -1))
    assert [int(row[0]) for row in csv_rows(exported(query, "csv"))[1:]] == expected
    assert pyarrow.parquet.read_table(exported(query, "parquet"))["n"].to_pylist() == expected
    features = json.loads(exported(query, "geojson").read_text())["features"]
    assert [feature["properties"]["n"] for feature in features] == expected
    assert list(map(int, found(etree.parse(exported(query, "kml")), "value")[::4])) == expected


@pytest.mark.parametrize(
    ("query", "name", "cause"),
    [
        ("select repeat('x', 1000), 1 / (5000 - n) from generate_series(1, 5000) as n", "a.csv", "division by zero"),
        ("select 1", "a.kml", "no position"),
        ("select 1", "a.xlsx", "--format"),
        ("select 1; select 2", "a.csv", "syntax error"),
        ("select 1", "absent/a.csv", "no folder"),
    ],
)
def test_a_failure_leaves_no_file(case, tmp_path, query, name, cause):
    result = case.attempt("export", query, "-o", tmp_path / name)
    assert result.exit_code and cause in result.output
    assert list(tmp_path.iterdir()) == []


def test_files_are_private_and_never_replaced_unasked(case, exported):
    path = exported("select 1 as n", "csv")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "--force" in case.attempt("export", "select 2 as n", "-o", path).output
    assert path.read_text() == "n\n1\n"


def test_results_that_are_behind_the_loaded_files_are_refused(new_case):
    with new_case() as case:
        case.run("load", case.write("a.csv", "time,lat,lon\n2024-06-15T10:30Z,52,4\n"))
        case.run("build", "--select", "+fixes", "+tracks")
        case.connection.execute("create view sandbox.days as select day from analytics.tracks")
        assert case.run("export", "sandbox.days").stdout == "day\n2024-06-15\n"

        case.run("load", case.write("b.csv", "time,lat,lon\n2024-06-16T10:30Z,52,4\n"))
        for query in ("fixes", "sandbox.days"):
            refusal = case.attempt("export", query)
            assert (refusal.exit_code, refusal.stdout) == (1, "")
            assert "is behind the loaded files" in refusal.stderr
        assert case.run("export", "select count(*) from raw.fixes").stdout == "count\n2\n"
