"""KML: a placemark per row, with its time, its values and, around a point, its radius as a circle."""

import html
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyproj

from wayfix.errors import WayfixError
from wayfix.export.query import NUMBER_TYPES, Column, Query
from wayfix.export.tables import joined, write_all

# Viewers show values as HTML unless the balloon is given, so it shows only a description that was escaped for HTML.
_HEAD = b"""<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Style id="row"><LabelStyle><scale>0</scale></LabelStyle><LineStyle><color>ffb4771f</color><width>2</width></LineStyle>\
<PolyStyle><color>26b4771f</color></PolyStyle><BalloonStyle><text>$[description]</text></BalloonStyle></Style>
"""
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_CORNERS = 48
_BEARINGS_DEG = np.linspace(360, 0, _CORNERS + 1) % 360
_LARGEST_RADIUS_M = 5e6
_EARTH = pyproj.Geod(ellps="WGS84")


def write(query: Query, file: IO[bytes], radius_name: str | None) -> None:
    geometry, others = query.geometry()
    radius = query.column(radius_name or "accuracy_m")
    if radius_name and (radius is None or radius.type not in NUMBER_TYPES):
        raise WayfixError(f"--radius {radius_name} is not a column of numbers in the query")
    parts_of_shape = f"st_dump(st_force2d(st_curvetoline({geometry})))"
    is_point = f"geometrytype({geometry}) like 'POINT%'"
    expressions = [
        f"(select string_agg(st_askml(st_setsrid(geom, 4326), 9), '') from {parts_of_shape})",
        *(f"case when {is_point} then {axis}({geometry}) end" for axis in ("st_x", "st_y")),
        radius.alias if radius and radius.type in NUMBER_TYPES else "null",
        _time_element(query),
        label.alias if (label := query.column("name", "label", "device")) else "null",
        *(column.as_text for column in others),
    ]
    file.write(_HEAD)
    for shapes, lon, lat, radius_m, times, labels, *values in query.batches(expressions):
        shapes = joined(shapes, _circles(lon, lat, radius_m).fill_null(""))
        is_single = pc.match_substring_regex(shapes, r"^<\w+><coordinates>[^<]*</coordinates></\w+>$")
        labels = pc.replace_substring(pc.replace_substring(labels, "<", "\u2039"), ">", "\u203a")
        lines, data = _descriptions(others, values)
        parts = [
            joined("<name>", _escaped(labels), "</name>"),
            *("<description>", *lines, "</description>", times, "<styleUrl>#row</styleUrl>"),
            *("<ExtendedData>", *data, "</ExtendedData>"),
            pc.if_else(is_single, shapes, joined("<MultiGeometry>", shapes, "</MultiGeometry>")),
        ]
        write_all(
            file, pc.binary_join_element_wise("<Placemark>", *parts, "</Placemark>\n", "", null_handling="replace")
        )
    file.write(b"</Document></kml>\n")


def _escaped(texts: pa.Array) -> pa.Array:
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        texts = pc.replace_substring(texts, character, entity)
    return pc.replace_substring_regex(texts, _NOT_XML, "\ufffd")


def _descriptions(columns: list[Column], values: list[pa.Array]) -> tuple[list[pa.Array], list[pa.Array]]:
    """Per column, its line of the balloon and its Data element. NULL has neither."""
    lines, data = [], []
    for column, texts in zip(columns, values, strict=True):
        name = _escaped(pa.array([column.name]))[0].as_py().replace('"', "&quot;")
        is_text = column.type not in NUMBER_TYPES
        texts = _escaped(texts) if is_text else texts
        lines.append(joined(f"{html.escape(name)}: ", _escaped(texts) if is_text else texts, "&lt;br/&gt;"))
        data.append(joined(f'<Data name="{name}"><value>', texts, "</value></Data>"))
    return lines, data


def _time_element(query: Query) -> str:
    """An expression for a TimeSpan from started_at to ended_at, else a TimeStamp from the first instant."""
    instants = {column.name: column.alias for column in query.columns if column.type == "timestamptz"}

    def element(tag: str, alias: str) -> str:
        written = f"to_json({alias} at time zone 'UTC') #>> '{{}}'"
        return f"case when isfinite({alias}) then '<{tag}>' || ({written}) || 'Z</{tag}>' end"

    point = instants.get("fixed_at") or instants.get("observed_at")
    if not point and "started_at" in instants and "ended_at" in instants:
        bounds = f"concat({element('begin', instants['started_at'])}, {element('end', instants['ended_at'])})"
        return f"'<TimeSpan>' || nullif({bounds}, '') || '</TimeSpan>'"
    point = point or next(iter(instants.values()), None)
    return f"'<TimeStamp>' || {element('when', point)} || '</TimeStamp>'" if point else "null"


def _circles(*columns: pa.Array) -> pa.Array:
    """Polygons whose corners lie at the geodesic radius. NULL without a point and a radius."""
    lon, lat, radius_m = (texts.cast(pa.float64()).to_numpy(zero_copy_only=False) for texts in columns)
    has_circle = ~np.isnan(lon + lat) & (radius_m > 0) & (radius_m < _LARGEST_RADIUS_M)
    n_circles, n_points = int(has_circle.sum()), len(_BEARINGS_DEG)
    lon, lat, radius_m = (np.repeat(values[has_circle], n_points) for values in (lon, lat, radius_m))
    corner_lon, corner_lat, _ = _EARTH.fwd(lon, lat, np.tile(_BEARINGS_DEG, n_circles), radius_m)
    lon_texts, lat_texts = (pa.array(np.round(values, 7)).cast(pa.string()) for values in (corner_lon, corner_lat))
    corners = pa.ListArray.from_arrays(np.arange(n_circles + 1) * n_points, joined(lon_texts, ",", lat_texts))
    polygons = joined(
        "<Polygon><outerBoundaryIs><LinearRing><coordinates>",
        pc.binary_join(corners, " "),
        "</coordinates></LinearRing></outerBoundaryIs></Polygon>",
    )
    return polygons.take(pa.array(np.cumsum(has_circle) - 1, mask=~has_circle))
