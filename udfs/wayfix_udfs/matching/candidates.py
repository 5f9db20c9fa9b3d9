"""The places on the roads near a position."""

from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Bools, Ints, norms, owners_of, ranges, starts_of
from wayfix_udfs.matching.network import Network
from wayfix_udfs.packed import Floats

_CELL_M = 40.0
_ROW_STRIDE = 7919


class Candidates(NamedTuple):
    """For each position, nearest first."""

    starts: Ints
    link: Ints
    offset_m: Floats
    distance_m: Floats


class RoadIndex:
    """A hashed grid of the links' segments, seen from straight above one place.

    Such a view never lengthens a distance, so no road is missed anywhere on Earth. Distances are measured in space.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._axes = np.linalg.svd(network.points[:1] if len(network.points) else np.ones((1, 3)))[2][1:].T / _CELL_M
        self._link_of_point = owners_of(network.point_starts)
        segments = np.flatnonzero(np.diff(self._link_of_point) == 0)
        flat = network.points @ self._axes
        spans = flat[segments + 1] - flat[segments]
        # A segment is filed under the middle of each of its parts, none of them longer than a cell.
        n_parts = norms(spans).astype(np.int64) + 1
        whole = np.repeat(np.arange(len(segments)), n_parts)
        shares = (ranges(np.zeros_like(n_parts), n_parts) + 0.5) / n_parts[whole]
        cells = np.floor(flat[segments[whole]] + shares[:, None] * spans[whole]).astype(np.int64)
        n_buckets = 2 << len(cells).bit_length()
        buckets = (cells[:, 0] * _ROW_STRIDE + cells[:, 1]) & (n_buckets - 1)
        self._segments = np.sort(buckets << 32 | segments[whole]) & 0xFFFFFFFF
        self._bucket_starts = starts_of(np.bincount(buckets, minlength=n_buckets))

    def near(self, points: Floats, radius_m: Floats, shortlist_m: Floats, may_start: Bools, limit: int) -> Candidates:
        """The nearest place on each link within the radius, and within `shortlist_m` of the nearest of all."""
        return Candidates(
            *_search(
                np.ascontiguousarray(points),
                points @ self._axes,
                radius_m,
                shortlist_m,
                may_start,
                limit,
                self._network,
                self._link_of_point,
                self._bucket_starts,
                self._segments,
            )
        )

    def distances_m(self, points: Floats, radius_m: float) -> Floats:
        """To the nearest road; infinite when there is none within the radius."""
        distances_m = np.full(len(points), np.inf)
        for tried_m in (radius_m / 8, radius_m):
            unknown = np.flatnonzero(np.isinf(distances_m))
            zeros = np.zeros(len(unknown))
            found = self.near(points[unknown], zeros + tried_m, zeros, zeros == 0, 1)
            distances_m[unknown[owners_of(found.starts)]] = found.distance_m
        return distances_m


@njit(cache=True, inline="always")
def project(points: Floats, segment: int, x: float, y: float, z: float) -> tuple[float, float]:
    """How far along the segment (0 to 1) a position comes nearest, and its squared distance there."""
    x, y, z = x - points[segment, 0], y - points[segment, 1], z - points[segment, 2]
    dx = points[segment + 1, 0] - points[segment, 0]
    dy = points[segment + 1, 1] - points[segment, 1]
    dz = points[segment + 1, 2] - points[segment, 2]
    share = min(max((x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz + 1e-12), 0.0), 1.0)
    return share, (x - share * dx) ** 2 + (y - share * dy) ** 2 + (z - share * dz) ** 2


@njit(cache=True)
def _search(
    points: Floats,
    cells: Floats,
    radius_m: Floats,
    shortlist_m: Floats,
    may_start: Bools,
    limit: int,
    network: Network,
    link_of_point: Ints,
    bucket_starts: Ints,
    segments: Ints,
) -> tuple[Ints, Ints, Floats, Floats]:
    n_points, n_links = len(points), len(network.tail)
    starts, links = np.zeros(n_points + 1, np.int64), np.empty(n_points * limit, np.int64)
    offsets_m, distances_m = np.empty(n_points * limit), np.empty(n_points * limit)
    met, met_by = np.empty(n_links, np.int64), np.zeros(n_links, np.int64)
    link_distance_m, link_offset_m = np.empty(n_links), np.empty(n_links)
    vertex_distance_m, reached_by = np.empty(len(network.vertex_ids)), np.zeros(len(network.vertex_ids), np.int64)
    road_points, along_m, tail, head = network.points, network.point_offsets_m, network.tail, network.head
    for point in range(n_points):
        n_met, nearest_m = 0, np.inf
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        # A look at the point's own cell mostly finds a road, which narrows the search to the shortlist.
        within_m = radius_m[point]
        for is_glance in (True, False):
            reach = 0.0 if is_glance else within_m / _CELL_M + 0.5
            for row in range(int(np.floor(cells[point, 0] - reach)), int(np.floor(cells[point, 0] + reach)) + 1):
                for column in range(int(np.floor(cells[point, 1] - reach)), int(np.floor(cells[point, 1] + reach)) + 1):
                    bucket = (row * _ROW_STRIDE + column) & (len(bucket_starts) - 2)
                    for entry in range(bucket_starts[bucket], bucket_starts[bucket + 1]):
                        segment = segments[entry]
                        share, squared = project(road_points, segment, x, y, z)
                        if squared > within_m**2:
                            continue
                        # Rounded, so that links which meet at the nearest place tie exactly.
                        link, distance_m = link_of_point[segment], np.rint(np.sqrt(squared) * 1e4) / 1e4
                        offset_m = along_m[segment] * (1 - share) + along_m[segment + 1] * share
                        if met_by[link] != point + 1:
                            met_by[link], met[n_met], link_distance_m[link] = point + 1, link, np.inf
                            vertex_distance_m[tail[link]] = vertex_distance_m[head[link]] = np.inf
                            n_met += 1
                        if (distance_m, offset_m) < (link_distance_m[link], link_offset_m[link]):
                            link_distance_m[link], link_offset_m[link] = distance_m, offset_m
                        nearest_m = min(nearest_m, distance_m)
                        within_m = min(within_m, nearest_m + shortlist_m[point] + 1e-3)
        for index in range(n_met):
            link = met[index]
            vertex_distance_m[tail[link]] = min(vertex_distance_m[tail[link]], link_distance_m[link])
            vertex_distance_m[head[link]] = min(vertex_distance_m[head[link]], link_distance_m[link])
            reached_by[head[link]] = point + 1

        first = end = starts[point]
        for index in range(n_met):
            link = met[index]
            distance_m, offset_m = link_distance_m[link], link_offset_m[link]
            if distance_m > nearest_m + shortlist_m[point]:
                continue
            if offset_m == 0 and reached_by[tail[link]] == point + 1 and not may_start[point]:
                continue  # the link that leads here stands for it
            if offset_m == 0 or offset_m == network.length_m[link]:
                vertex = tail[link] if offset_m == 0 else head[link]
                if network.is_through_vertex[vertex] and vertex_distance_m[vertex] < distance_m:
                    continue  # the same road comes nearer on its next link
            slot = end
            end = min(end + 1, first + limit)
            while slot > first and (distance_m, network.link_ids[link]) < (
                distances_m[slot - 1],
                network.link_ids[links[slot - 1]],
            ):
                if slot < end:
                    links[slot], offsets_m[slot] = links[slot - 1], offsets_m[slot - 1]
                    distances_m[slot] = distances_m[slot - 1]
                slot -= 1
            if slot < end:
                links[slot], offsets_m[slot], distances_m[slot] = link, offset_m, distance_m
        starts[point + 1] = end
    return starts, links[: starts[-1]], offsets_m[: starts[-1]], distances_m[: starts[-1]]
