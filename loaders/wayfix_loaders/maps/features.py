"""Rows with a geometry: lines are roads, areas are land use, and points are addresses."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load, select
from wayfix_loaders.maps import columns as names
from wayfix_loaders.maps.projection import Projection
from wayfix_loaders.maps.road_values import NOT_ROADS, ONEWAY, ROUTING_TAGS, implied_oneway, speed_kmh
from wayfix_loaders.tabular.header import key
from wayfix_loaders.tabular.table import Rows
from wayfix_loaders.values.text import map_distinct, mask, matches, without_placeholders

_POINTS, _LINES, _AREAS = (0,), (1, 5), (3, 6)
_OTHER_LINES = {"river", "stream", "canal", "drain", "ditch", "rail", "light_rail", "subway", "narrow_gauge"}
_OTHER_LINES |= {"monorail", "funicular", "miniature_railway", "rack", "drag_lift", "chair_lift", "cable_car"}
# Both, only From the first vertex, only To it: Geofabrik's and HERE's letters.
_DIRECTION_LETTERS = {"b": 0, "f": 1, "t": -1}
_IMPASSABLE_COST = 1e6


class FeatureWriter:
    """Writes the batches of one table or layer."""

    def __init__(self, load: Load, stated_crs: str | None) -> None:
        self._load = load
        self._projection = Projection(load, stated_crs)
        self._has_direction_letters = False

    def write(self, rows: Rows, geometries: np.ndarray) -> None:
        geometries = shapely.transform(geometries, lambda xy: np.column_stack(self._projection.to_degrees(*xy.T)))
        xy, owners = shapely.get_coordinates(geometries, return_index=True)
        problems = {
            "no readable geometry": shapely.is_missing(geometries) | shapely.is_empty(geometries),
            "coordinates out of range": np.isin(np.arange(len(rows)), owners[~(np.abs(xy) <= (180, 90)).all(axis=1)]),
        }
        is_left = self._load.reject_where(rows.record_numbers, problems)
        header, types = rows.table.header, shapely.get_type_id(geometries)
        for kinds, is_described, write in (
            (_LINES, True, self._write_roads),
            (_AREAS, header.has(*names.LAND_USE), self._write_land_uses),
            (_POINTS, header.has(*names.ADDRESS, *names.HOUSE_NUMBER, *names.HOUSEHOLDS), self._write_addresses),
        ):
            if is_described and (is_of_kind := is_left & np.isin(types, kinds)).any():
                write(rows.where(is_of_kind), geometries[is_of_kind])
                is_left &= ~is_of_kind
        self._load.pass_over("not a line, an area with a land use or a point with an address", is_left.sum())

    def _write_roads(self, rows: Rows, geometries: np.ndarray) -> None:
        header = rows.table.header
        classes = pc.utf8_lower(rows.text(header.find(*names.ROAD_CLASS)))
        is_other = mask(pc.is_in(classes, pa.array(NOT_ROADS | _OTHER_LINES)))
        if header.has("highway", "railway", "waterway"):
            is_tram = matches(rows.text(header.find("railway")), "(?i)^tram$")
            classes = pc.coalesce(classes, pc.if_else(pa.array(is_tram), "tram", None))
            is_other |= mask(classes.is_null()) & header.has("railway", "waterway")
        self._load.pass_over("a line that is not a usable road", is_other.sum())
        rows, geometries, classes = rows.where(~is_other), geometries[~is_other], select(classes, ~is_other)
        tags = _tags(rows)
        oneway = self._oneway(rows, classes, tags)
        is_sound = self._load.reject_where(rows.record_numbers, {"an unknown one-way value": np.isnan(oneway)})
        lines, owners = shapely.get_parts(geometries, return_index=True)
        is_kept = is_sound[owners] & ~shapely.is_empty(lines)
        lines, owners = lines[is_kept], owners[is_kept]
        columns = {
            "record_number": rows.record_numbers[owners],
            "road_id": self._load.new_ids("road_id", len(lines)),
            "source_id": rows.text(header.find(*names.ROAD_ID)).take(owners),
            "class": classes.take(owners),
            "name": rows.text(header.find("name", "osmname", "roadname", "streetname", "street")).take(owners),
            "oneway": oneway[owners],
            "speed_kmh": _speeds(rows)[owners],
            "tags": [tags[owner] or None for owner in owners],
            "geom": shapely.to_wkb(lines),
        }
        self._load.write("roads", columns, n_records=np.diff(owners, prepend=-1) > 0)

    def _oneway(self, rows: Rows, classes: pa.Array, tags: list[dict[str, str]]) -> np.ndarray:
        header = rows.table.header
        column = header.find(*names.ONEWAY)
        if column is None and (reverse_cost := header.find(*names.REVERSE_COST)) is not None:
            costs = rows.numbers(reverse_cost), rows.numbers(header.find("cost"))
            is_back_closed, is_ahead_closed = ((cost < 0) | (cost >= _IMPASSABLE_COST) for cost in costs)
            return np.where(is_back_closed & is_ahead_closed, np.nan, 1.0 * is_back_closed - is_ahead_closed)
        if column is None:
            self._load.note("No column says which roads are one-way, so only motorways and roundabouts are.")
        written = pc.replace_substring_regex(without_placeholders(rows.cells(column)), r"[.,]0+$", "")
        self._has_direction_letters |= header.has("fclass", "dirtravel") or bool(matches(written, "^[Bb]$").any())
        if not self._has_direction_letters and matches(written, "^[TF]$").any():
            raise BadInput("T and F for one-way could be true and false, or to and from; write yes, no or -1")
        meanings = ONEWAY | _DIRECTION_LETTERS if self._has_direction_letters else ONEWAY
        stated = map_distinct(written, lambda text: meanings.get(text.lower()), pa.float64())
        implied = [implied_oneway(*pair) for pair in zip(classes.to_pylist(), _junctions(tags), strict=True)]
        return np.where(mask(written.is_null()), implied, stated.to_numpy(zero_copy_only=False))

    def _write_land_uses(self, rows: Rows, geometries: np.ndarray) -> None:
        uses = pc.utf8_lower(rows.text(rows.table.header.find(*names.LAND_USE)))
        areas = np.array([valid_area(geometry) for geometry in geometries])
        has_use = mask(uses.is_valid())
        self._load.pass_over("an area without a land use", (~has_use).sum())
        is_flat = has_use & shapely.is_empty(areas)
        self._load.reject(rows.record_numbers[is_flat], "an outline that encloses nothing")
        columns = {"record_number": rows.record_numbers, "land_use": uses, "geom": shapely.to_wkb(areas)}
        self._load.write("land_uses", columns, where=has_use & ~is_flat)

    def _write_addresses(self, rows: Rows, points: np.ndarray) -> None:
        header = rows.table.header
        parts = [rows.text(header.find(*aliases)).fill_null("") for aliases in (names.STREET, names.HOUSE_NUMBER)]
        joined = without_placeholders(pc.binary_join_element_wise(*parts, " "))
        households = rows.numbers(header.find(*names.HOUSEHOLDS))
        columns = {
            "record_number": rows.record_numbers,
            "label": pc.coalesce(rows.text(header.find(*names.ADDRESS, "label")), joined),
            "lon": shapely.get_x(points),
            "lat": shapely.get_y(points),
            "households": np.where((households >= 0) & (households < 1e6), np.rint(households), np.nan),
        }
        self._load.write("addresses", columns)


def valid_area(outline: Any) -> Any:
    """A multipolygon that PostGIS can intersect, even if the outline crosses itself."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(outline)))
    return shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon"])


def _junctions(tags: list[dict[str, str]]) -> list[str | None]:
    return [row.get("junction") for row in tags]


def _tags(rows: Rows) -> list[dict[str, str]]:
    tags: list[dict[str, str]] = [{} for _ in range(len(rows))]
    # Bridges and tunnels are T or F in Geofabrik's files.
    spelled_out = {"t": "yes", "true": "yes", "f": "no", "false": "no"}
    for tag in ROUTING_TAGS:
        if tag not in ("oneway", "maxspeed") and (column := rows.table.header.find(key(tag))) is not None:
            for row, value in zip(tags, rows.text(column).to_pylist(), strict=True):
                if value:
                    row[tag] = spelled_out.get(value.lower(), value)
    return tags


def _speeds(rows: Rows) -> np.ndarray:
    column, factor = rows.table.header.find_measure(names.SPEED, names.KMH) or (rows.table.header.find("kmh"), 1.0)
    with_unit = map_distinct(rows.text(column), speed_kmh, pa.float64()).to_numpy(zero_copy_only=False)
    speeds = rows.numbers(column) * factor
    speeds = np.where(np.isnan(speeds), with_unit, speeds)
    return np.where((speeds > 0) & (speeds < 500), speeds, np.nan)
