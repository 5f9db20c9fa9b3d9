"""Places as they were known at the time. analytics.places rests on all data, so it would give away the future."""

import numpy as np

from wayfix_udfs.destinations.cells import Ints
from wayfix_udfs.destinations.space import distances
from wayfix_udfs.packed import Floats

_POINTS_AT_ONCE = 256


def number_places(points: Floats, radius_m: float, known: Ints) -> Ints:
    """Each point joins the place of the nearest earlier point within the radius, or opens one, named by its position.

    `known` has the places of the first points, where an earlier call has found them.
    """
    places = np.append(known, np.arange(len(known), len(points))).astype(np.int64)
    # One point in each cube of a twentieth of the radius stands for the rest, which keeps a daily stop from piling up.
    cubes = np.floor(points / (radius_m / 20)).astype(np.int64) @ np.array([1 << 42, 1 << 21, 1])
    witnesses = np.sort(np.unique(cubes, return_index=True)[1])
    for first in range(len(known), len(points), _POINTS_AT_ONCE):
        rows = np.arange(first, min(first + _POINTS_AT_ONCE, len(points)))
        earlier = witnesses[witnesses <= rows[-1]]
        apart_m = np.where(earlier < rows[:, None], distances(points[rows], points[earlier]), np.inf)
        is_near = apart_m.min(axis=1) <= radius_m
        for row, nearest in zip(rows[is_near], earlier[apart_m.argmin(axis=1)[is_near]], strict=True):
            places[row] = places[nearest]
    return places


class Grouping:
    """Sums over the members of each place."""

    def __init__(self, places: Ints) -> None:
        self._order = np.argsort(places, kind="stable")
        in_order = places[self._order]
        self._starts = np.flatnonzero(np.append(True, in_order[1:] != in_order[:-1]))
        self.places = in_order[self._starts]
        self.last = self._order[np.append(self._starts[1:], len(places)) - 1]

    def sums(self, values: np.ndarray) -> Floats:
        """Along the last axis."""
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)

    def centres(self, points: Floats, weights: Floats) -> Floats:
        return (self.sums(points.T * weights) / self.sums(weights)).T
