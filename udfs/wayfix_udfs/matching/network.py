"""The directed links around a batch of tracks, and the boxes that ask for them."""

from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Bools, Ints, distinct, norms, owners_of, ranges, starts_of
from wayfix_udfs.earth import ECCENTRICITY_SQUARED, earth_centred
from wayfix_udfs.packed import Floats

# As wayfix._packed_links writes them. A link with no points is a turn inside a junction.
LINK_RECORD = np.dtype(
    [
        ("link_id", ">i4"),
        ("directed_edge_id", ">i4"),
        ("road_id", ">i8"),
        ("source", ">i4"),
        ("target", ">i4"),
        ("time_s", ">f8"),
        ("is_speed_assumed", "?"),
        ("n_points", ">i4"),
    ]
)
_WKB_HEADER_BYTES = 9
_CELLS_PER_DEGREE = 100
_SHORTEST_DEGREE_M = 110_500.0


class Network(NamedTuple):
    """Links and vertices are numbered from 0 here; `link_ids` and `vertex_ids` give the database's numbers."""

    link_ids: Ints
    directed_edge_ids: Ints  # twice the edge id, plus one against its line; copies of a link share it
    road_ids: Ints
    vertex_ids: Ints
    tail: Ints
    head: Ints
    length_m: Floats
    time_s: Floats
    is_speed_assumed: Bools
    is_through_vertex: Bools  # it joins two neighbours at most, so the road merely goes on
    point_starts: Ints
    points: Floats  # earth-centred metres
    point_offsets_m: Floats  # along their link
    first_heading: Floats
    last_heading: Floats
    vertex_points: Floats


def unpack_network(records: bytes, lines: bytes) -> Network:
    """From link records and, in the same order, the little-endian WKB of their edges, for those that have points."""
    links = np.frombuffer(records, LINK_RECORD)
    counts = links["n_points"].astype(np.int64)
    starts = starts_of(counts)
    drawn = np.flatnonzero(counts)
    first, last = starts[drawn], starts[drawn + 1] - 1
    is_coordinate = np.ones(len(lines), bool)
    is_coordinate[ranges(16 * first + _WKB_HEADER_BYTES * np.arange(len(drawn)), np.full_like(drawn, 9))] = False
    coordinates = np.frombuffer(lines, np.uint8)[is_coordinate].view("<f8").reshape(-1, 2)
    link, in_order = owners_of(starts), np.arange(starts[-1])
    travel_order = np.where(
        links["directed_edge_id"][link] % 2, starts[link] + starts[link + 1] - 1 - in_order, in_order
    )
    points = earth_centred(*coordinates[travel_order].T)

    steps = np.diff(points, axis=0, prepend=points[:1])
    steps[first] = 0
    steps_m = norms(steps)
    # Whole micrometres sum exactly, so a link measures the same in every batch.
    travelled = np.cumsum(np.rint(steps_m * 1e6).astype(np.int64))
    offsets_m = (travelled - travelled[starts[link]]) / 1e6
    headings = steps / np.maximum(steps_m, 1e-9)[:, None]
    length_m, first_heading, last_heading = np.zeros(len(links)), np.zeros((len(links), 3)), np.zeros((len(links), 3))
    length_m[drawn], first_heading[drawn], last_heading[drawn] = offsets_m[last], headings[first + 1], headings[last]

    vertex_ids, ends = np.unique(np.append(links["source"], links["target"]).astype(np.int64), return_inverse=True)
    tail, head = ends.reshape(2, -1)
    neighbours = distinct(np.append(tail << 32 | head, head << 32 | tail)) >> 32
    vertex_points = np.full((len(vertex_ids), 3), np.nan)
    vertex_points[tail[drawn]], vertex_points[head[drawn]] = points[first], points[last]
    return Network(
        links["link_id"].astype(np.int64),
        links["directed_edge_id"].astype(np.int64),
        links["road_id"].astype(np.int64),
        vertex_ids,
        tail,
        head,
        length_m,
        links["time_s"].astype(np.float64),
        links["is_speed_assumed"].copy(),
        np.bincount(neighbours, minlength=len(vertex_ids)) <= 2,
        starts,
        points,
        offsets_m,
        first_heading,
        last_heading,
        vertex_points,
    )


def boxes_around(lon: Floats, lat: Floats, radius_m: Floats) -> Floats:
    """Few rows of west, south, east, north that cover the circles and do not overlap, cut at the antimeridian."""
    half_height = radius_m / _SHORTEST_DEGREE_M
    half_width = np.minimum(half_height / np.cos(np.radians(np.minimum(np.abs(lat) + half_height, 89.999))), 180)
    corners = [lon - half_width + 360, lat - half_height + 180, lon + half_width + 360, lat + half_height + 180]
    west, south, east, north = np.floor(np.array(corners) * _CELLS_PER_DEGREE).astype(np.int64)
    is_new = np.diff([west, south, east, north], prepend=-1).any(axis=0)
    west, south, east, north = west[is_new], south[is_new], east[is_new], north[is_new]

    # Cells of all rows are numbered along one line, so that one sort finds every run.
    turn, row_width = 360 * _CELLS_PER_DEGREE, 1000 * _CELLS_PER_DEGREE
    n_rows = north - south + 1
    row_starts = ranges(south, n_rows) * row_width
    firsts, lasts = row_starts + np.repeat(west, n_rows), row_starts + np.repeat(east, n_rows) + 1
    firsts, lasts = np.sort(firsts), np.sort(lasts)
    opens_run = np.append(True, firsts[1:] > lasts[:-1])
    row, west = np.divmod(firsts[opens_run], row_width)
    east = lasts[np.append(opens_run[1:], True)] - row * row_width
    runs = np.stack([west - turn, row - turn // 2, east - turn, row + 1 - turn // 2], axis=1) / _CELLS_PER_DEGREE
    boxes = np.concatenate([runs + np.array([shift, 0, shift, 0]) for shift in (-360, 0, 360)])
    return np.clip(boxes[(boxes[:, 0] <= 180) & (boxes[:, 2] >= -180)], -180, 180)


def lon_lat(points: Floats) -> tuple[Floats, Floats]:
    """The degrees of earth-centred points on or just under the surface."""
    x, y, z = points.T
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, (1 - ECCENTRICITY_SQUARED) * np.sqrt(x * x + y * y)))
