"""Prominent places from one device's cell records, as the JSON that the SQL functions unpack."""

from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from wayfix_udfs import plain_json
from wayfix_udfs.arguments import require_between, require_coordinates, require_one_of, require_same_length
from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.mobility import zones
from wayfix_udfs.mobility.cell_groups import Member, Records, group_cells
from wayfix_udfs.mobility.routines import HOUR_S, check_workdays
from wayfix_udfs.mobility.workdays import LABELS, Role, find_roles, guess_utc_offset_s
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import LocalMap, geodetic

MARGIN_M = 100.0


def _count_hops(plpy: Any, *arguments: list[int]) -> dict[tuple[int, int], int]:
    plan = plpy.prepare("select * from wayfix._cell_hops($1, $2, $3)", ["integer[]"] * 3)
    return {(row["from_cell"], row["to_cell"]): row["hops"] for row in plan.execute(list(arguments))}


def _read(cells: list[Any], times_s: list[Any], lons: list[Any] | None, lats: list[Any] | None) -> tuple[Any, Records]:
    """Of several cells in one second, the first by name counts. A cell stands where it was last placed."""
    require_same_length(cells=cells, observed_at=times_s, lons=lons, lats=lats)
    time_s, lon, lat = np.array([times_s, lons or [None] * len(cells), lats or [None] * len(cells)], float)
    rows = np.flatnonzero(np.isfinite(time_s) & np.array([cell is not None for cell in cells], bool))
    keys = np.array([cells[row] for row in rows], str)
    order = np.lexsort((lat[rows], lon[rows], keys))
    order = order[np.unique(np.floor(time_s[rows[order]]), return_index=True)[1]]
    names, numbers = np.unique(keys[order], return_inverse=True)
    time_s, lon, lat = time_s[rows[order]], lon[rows[order]], lat[rows[order]]
    is_placed = ~np.isnan(lon + lat)
    require_coordinates(lon[is_placed], lat[is_placed])
    masts = np.full((len(names), 3), np.nan)
    masts[numbers[is_placed]] = earth_centred(lon[is_placed], lat[is_placed])
    return names, Records(numbers, time_s, masts)


def _locate(records: Records, cells: list[int]) -> dict[str, Any]:
    """The centre of the placed cells by dwell, and a rectangle around them."""
    cells = [cell for cell in cells if not np.isnan(records.masts[cell, 0])]
    if not cells:
        return {}
    centre = np.average(records.masts[cells], axis=0, weights=records.dwell_s[cells])
    local, (lon, lat) = LocalMap(centre), map(float, geodetic(centre))
    spots = local.project(records.masts[cells])
    (west, south), (east, north) = spots.min(axis=0) - MARGIN_M, spots.max(axis=0) + MARGIN_M
    corners = np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])
    ring = np.column_stack(geodetic(np.array([local.unproject(corner) for corner in corners])))
    return {
        "lon": lon,
        "lat": lat,
        "time_zone": zones.time_zone(lon, lat),
        "outline": {"type": "Polygon", "coordinates": [ring]},
    }


def _offsets_s(times_s: Floats, time_zone: str) -> Floats:
    try:
        zone = ZoneInfo(time_zone)
    except (ZoneInfoNotFoundError, OSError, ValueError) as error:
        raise ValueError(f"time_zone must be an IANA time zone, not {time_zone}") from error
    hours, hour = np.unique(times_s // HOUR_S, return_inverse=True)
    offsets = [datetime.fromtimestamp(each * HOUR_S, zone).utcoffset() for each in hours]
    return np.array([offset.total_seconds() if offset else 0.0 for offset in offsets])[hour]


def _roles(
    records: Records, place_of: Ints, time_zones: list[str | None], routine: list[str], workdays: list[int]
) -> dict[int, Role]:
    is_placed = place_of >= 0
    places, starts, ends = place_of[is_placed], *(edges[is_placed] for edges in records.spans_s)
    offsets_s = np.zeros(len(places))
    if None in time_zones:
        offsets_s += guess_utc_offset_s(places, starts, ends, workdays)
    for place, time_zone in enumerate(time_zones):
        if time_zone is not None:
            offsets_s[places == place] = _offsets_s(starts[places == place], time_zone)
    return find_roles(
        places, records.times_s[is_placed] + offsets_s, starts + offsets_s, ends + offsets_s, routine, workdays
    )


def _describe(records: Records, names: Any, member: Member) -> dict[str, Any]:
    lon, lat = geodetic(records.masts[member.cell])
    facts = {"cell_key": names[member.cell], "dwell_s": records.dwell_s[member.cell], "lon": lon, "lat": lat}
    return facts | {"joined_by": member.joined_by, "hops": member.hops, "p_value": member.p_value}


def find_cell_places(
    plpy: Any,
    columns: tuple[list[Any], list[Any], list[Any] | None, list[Any] | None],
    time_zone: str | None,
    min_dwell_share: float,
    max_hops: int,
    ks_level: float,
    routine: list[str],
    workdays: list[int],
) -> str | None:
    """`columns` are the cell, Unix seconds, longitude and latitude of each record."""
    require_between(0.001, 1, min_dwell_share=min_dwell_share)
    require_between(0, 100, max_hops=max_hops)
    require_between(0, 1, ks_level=ks_level)
    for label in routine or [""]:
        require_one_of(LABELS, routine=label)
    check_workdays(workdays)
    if not columns[0] or not columns[1]:
        return None
    names, records = _read(*columns)
    if len(records.cells) < 2:
        return None
    members = group_cells(records, partial(_count_hops, plpy), min_dwell_share, max_hops, ks_level)
    groups = [[each for each in members if each.anchor == head.cell] for head in members if head.cell == head.anchor]
    groups.sort(key=lambda group: -sum(records.dwell_s[each.cell] for each in group))
    place_of = np.full(len(records.cells), -1)
    places: list[dict[str, Any]] = []
    for number, group in enumerate(groups):
        cells = [each.cell for each in group]
        is_here = np.isin(records.cells, cells)
        place_of[is_here] = number
        first_s, last_s = records.times_s[is_here][[0, -1]]
        place = {"place": number + 1, "label": "spare_time", "first_seen_s": first_s, "last_seen_s": last_s}
        place |= {"dwell_s": records.dwell_s[cells].sum(), "members": [_describe(records, names, m) for m in group]}
        places.append(place | _locate(records, cells))
    if places:
        usual_zone = next((place["time_zone"] for place in places if "time_zone" in place), time_zone)
        time_zones = [place.setdefault("time_zone", usual_zone) for place in places]
        for number, role in _roles(records, place_of, time_zones, routine, workdays).items():
            places[number] |= {"hours": role.hours} if role.label == "spare_time" else role._asdict()
    links = [[names[first], names[second], *counts] for first, second, *counts in records.links.tolist()]
    return plain_json.dumps({"places": places, "links": links})
