"""Groups of whole tracks, each around a member that stands for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import checked_track, require_positive
from wayfix_udfs.packed import Floats
from wayfix_udfs.trajectories import similarity
from wayfix_udfs.trajectories.similarity import Line

MIN_TOLERANCE_SHARE = 0.02  # of a route's extent, which also bounds the points that it is compared by
POINTS_PER_TOLERANCE = 4
MAX_ROUTE_POINTS = 1_000  # only a track that winds or jitters has more
MAX_MEDOID_CANDIDATES = 15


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
    ends, tolerances_m = np.empty((len(wkbs), 2, 3)), np.empty(len(wkbs))
    for number, track in enumerate(map(checked_track, wkbs), start=1):
        if not len(track):
            continue
        line, own_tolerance_m = _evenly_spaced(similarity.cartesian(track), tolerance_m)
        own_ends, n = line.points[[0, -1]], len(routes)
        candidates = np.flatnonzero(np.linalg.norm(ends[:n] - own_ends, axis=2).max(axis=1) <= tolerances_m[:n])
        misfits = {i: _misfit(line, routes[i]) for i in candidates.tolist()}
        best = min(misfits, key=misfits.__getitem__, default=n)
        if best == n or misfits[best] > 1:
            best, ends[n], tolerances_m[n] = n, own_ends, own_tolerance_m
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


def _misfit(line: Line, route: _Route) -> float:
    return similarity.distance(line, next(iter(route.lines.values())), "frechet") / route.tolerance_m


def _members(cluster: int, route: _Route) -> list[Member]:
    numbers = list(route.lines)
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
