"""Groups of whole tracks, each around a member that stands for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arguments import checked_track, require_positive
from wayfix_udfs.arrays import norms
from wayfix_udfs.packed import Floats
from wayfix_udfs.trajectories import similarity
from wayfix_udfs.trajectories.similarity import Line

MIN_TOLERANCE_SHARE = 0.02  # of a route's extent, which also bounds the points that it is compared by
POINTS_PER_TOLERANCE = 4
MAX_ROUTE_POINTS = 1_000  # only a track that winds or jitters has more
MAX_MEDOID_CANDIDATES = 15
_ROUNDING_M = 1e-6
_LATTICE = np.array([step for step in product((-1, 0, 1), repeat=3) if any(step)])
_DIRECTIONS = _LATTICE / norms(_LATTICE)[:, None]


class Member(NamedTuple):
    track_number: int
    cluster: int
    medoid_number: int
    distance: float


def medoids_of(matrix: Floats, k: int) -> list[int]:
    """Partitioning around medoids (Kaufman and Rousseeuw): a greedy start, then swaps for as long as one helps."""

    def best_addition(others: list[int]) -> tuple[int, float]:
        costs = np.minimum(matrix, matrix[others].min(axis=0, initial=np.inf)).sum(axis=1)
        costs[others] = np.inf
        return int(costs.argmin()), float(costs.min())

    medoids: list[int] = []
    cost, previous_cost = 0.0, np.inf
    for _ in range(min(k, len(matrix))):
        added, cost = best_addition(medoids)
        medoids.append(added)
    while cost < previous_cost:
        previous_cost = cost
        for place in range(len(medoids)):
            medoids[place], cost = best_addition(medoids[:place] + medoids[place + 1 :])
    return sorted(medoids)


def k_medoids(wkbs: Sequence[bytes | None], k: int, measure: str, tolerance_m: float) -> list[Member]:
    require_positive(k=k)
    lines = similarity.comparable_lines(wkbs, measure, tolerance_m)
    if not lines:
        return []
    numbers, matrix = list(lines), similarity.square_matrix(lines.values(), measure, tolerance_m)
    medoids = medoids_of(matrix, k)
    clusters = matrix[medoids].argmin(axis=0)
    clusters[medoids] = range(len(medoids))
    return [
        Member(numbers[i], cluster + 1, numbers[medoids[cluster]], float(matrix[i, medoids[cluster]]))
        for i, cluster in enumerate(clusters.tolist())
    ]


@dataclass
class _Route:
    tolerance_m: float
    lines: dict[int, Line] = field(default_factory=dict)


def group_routes(wkbs: Sequence[bytes | None], tolerance_m: float) -> list[Member]:
    """Each track joins the route whose first track is nearest, if that is near enough, or else starts one."""
    require_positive(tolerance_m=tolerance_m)
    routes: list[_Route] = []
    outlines, tolerances_m = np.empty((len(wkbs), 6 + len(_DIRECTIONS))), np.empty(len(wkbs))
    for number, track in enumerate(map(checked_track, wkbs), start=1):
        if not len(track):
            continue
        line, own_tolerance_m = _evenly_spaced(similarity.cartesian(track), tolerance_m)
        n = len(routes)
        outlines[n] = _outline(line)
        misfits = {i: _misfit(line, routes[i]) for i in _alike(outlines[:n], outlines[n], tolerances_m)}
        best = min(misfits, key=misfits.__getitem__, default=n)
        if best == n or misfits[best] > 1:
            best, tolerances_m[n] = n, own_tolerance_m
            routes.append(_Route(own_tolerance_m))
        routes[best].lines[number] = line
    routes.sort(key=lambda route: -len(route.lines))
    return sorted(member for cluster, route in enumerate(routes, start=1) for member in _members(cluster, route))


def _evenly_spaced(points: Floats, tolerance_m: float) -> tuple[Line, float]:
    along = similarity.travelled_m(points)
    # Jitter lengthens a track without taking it anywhere, so it must not widen the tolerance.
    extent_m = float(np.linalg.norm(np.ptp(points, axis=0)))
    tolerance_m = max(tolerance_m, MIN_TOLERANCE_SHARE * extent_m)
    marks = np.linspace(0, along[-1], min(2 + int(POINTS_PER_TOLERANCE * along[-1] / tolerance_m), MAX_ROUTE_POINTS))
    return Line(similarity.interpolated(points, along, marks)), tolerance_m


def _outline(line: Line) -> Floats:
    """Its ends, and how far it reaches in each direction. Two lines differ in none by over their Frechet distance."""
    return np.concatenate([line.points[0], line.points[-1], (line.points @ _DIRECTIONS.T).max(axis=0)])


@njit(cache=True)
def _alike(outlines: Floats, outline: Floats, tolerances_m: Floats) -> list[int]:
    rows = []
    for row in range(len(outlines)):
        for column in range(len(outline)):
            if abs(outlines[row, column] - outline[column]) > tolerances_m[row] + _ROUNDING_M:
                break
        else:
            rows.append(row)
    return rows


def _misfit(line: Line, route: _Route) -> float:
    return similarity.distance(line, next(iter(route.lines.values())), "frechet") / route.tolerance_m


def _members(cluster: int, route: _Route) -> list[Member]:
    numbers = list(route.lines)
    if len(numbers) == 1:
        return [Member(numbers[0], cluster, numbers[0], 0)]
    candidates = numbers[:: -(-len(numbers) // MAX_MEDOID_CANDIDATES)]
    medoid = candidates[medoids_of(similarity.square_matrix(map(route.lines.__getitem__, candidates), "frechet"), 1)[0]]
    return [
        Member(
            number,
            cluster,
            medoid,
            0 if number == medoid else similarity.distance(line, route.lines[medoid], "frechet"),
        )
        for number, line in route.lines.items()
    ]
