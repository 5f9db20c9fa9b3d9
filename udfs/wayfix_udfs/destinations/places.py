"""Places as they were known at the time. analytics.places rests on all data, so it would give away the future."""

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.space import distances
from wayfix_udfs.packed import Floats

_POINTS_AT_ONCE = 256


def number_places(points: Floats, radius_m: float, known: Ints) -> Ints:
    """Each point joins the place of the nearest earlier point within the radius, or opens one, named by its position.

    `known` has the places of the first points, where an earlier call has found them.
    """
    places = np.append(known, np.arange(len(known), len(points))).astype(np.int64)
    if len(points) < 2:
        return places
    # One point in each cube of a twentieth of the radius stands for the rest, which keeps a daily stop from piling up.
    cubes = np.floor(points / (radius_m / 20)).astype(np.int64) @ np.array([1 << 42, 1 << 21, 1])
    witnesses = np.unique(cubes, return_index=True)[1]
    rows = np.arange(len(known), len(points))
    for row, nearest in zip(rows.tolist(), nearest_earlier(points, rows, witnesses, radius_m).tolist(), strict=True):
        if nearest >= 0:
            places[row] = places[nearest]
    return places


def nearest_earlier(points: Floats, rows: Ints, candidates: Ints, radius_m: float) -> Ints:
    """For each row of the points, the nearest earlier one of the candidates within the radius, or -1."""
    nearest = np.full(len(rows), -1)
    if not len(rows):
        return nearest
    # Slice by slice along the longest axis, so that only points nearby are compared.
    along_m = points[:, np.ptp(points, axis=0).argmax()]
    order, candidates = np.argsort(along_m[rows]), candidates[np.argsort(along_m[candidates])]
    candidates_m = along_m[candidates]
    for first in range(0, len(rows), _POINTS_AT_ONCE):
        these = rows[part := order[first : first + _POINTS_AT_ONCE]]
        start, end = candidates_m.searchsorted([along_m[these[0]] - radius_m - 1, along_m[these[-1]] + radius_m + 1])
        if len(those := np.sort(candidates[start:end])):
            apart_m = np.where(those < these[:, None], distances(points[these], points[those]), np.inf)
            nearest[part] = np.where(apart_m.min(axis=1) <= radius_m, those[apart_m.argmin(axis=1)], -1)
    return nearest


class Grouping:
    """The members of each place, in order of time."""

    def __init__(self, places: Ints) -> None:
        self.places, self.number_of_member = np.unique(places, return_inverse=True)
        # Sorted by place and then member, so that one search finds a place's last member up to any other.
        self._bases = np.arange(len(self.places)) * len(places)
        self._keys = np.sort(self._bases[self.number_of_member] + np.arange(len(places)))
        self._order, self._starts = self._keys % len(places), self._keys.searchsorted(self._bases)

    def sums(self, values: np.ndarray) -> Floats:
        """Along the last axis."""
        return np.add.reduceat(values.take(self._order, axis=-1), self._starts, axis=-1, dtype=float)

    def last_up_to(self, members: Ints) -> Ints:
        """The last axis, of length one, becomes the places. -1 where a place has no such member."""
        found = self._keys.searchsorted(self._bases + members, "right") - 1
        return np.where(found >= self._starts, self._order[found], -1)
