"""How far Cartesian points lie from the chords that replace them."""

import numba
import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import ECCENTRICITY_SQUARED, SEMI_MAJOR_AXIS_M
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import MEAN_RADIUS_M

Vector = tuple[float, float, float]

SHALLOW_CHORD_M = 10_000.0
_POINTS_AT_ONCE = 10_000_000  # A query can be cancelled only between calls of a kernel.


@numba.njit
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@numba.njit(error_model="numpy")
def _above(first: Vector, chord: Vector, fraction: float) -> Vector:
    """The point of the ellipsoid that lies straight above a point of the chord."""
    below = (first[0] + fraction * chord[0], first[1] + fraction * chord[1], first[2] + fraction * chord[2])
    up = (below[0], below[1], below[2] / (1 - ECCENTRICITY_SQUARED))
    size = np.sqrt(_dot(below, up))
    lift = (SEMI_MAJOR_AXIS_M - size) * size / _dot(up, up)
    return below[0] + lift * up[0], below[1] + lift * up[1], below[2] + lift * up[2]


@numba.njit(cache=True, error_model="numpy")
def furthest(points: Floats, times: Floats, start: int, end: int) -> tuple[int, float]:
    """The vertex between two others that is furthest from the line that joins them, and its metres.

    With an empty array of times that is to the nearest part of the line, and otherwise to where the line is just then.
    """
    first = (points[start, 0], points[start, 1], points[start, 2])
    chord = (points[end, 0] - first[0], points[end, 1] - first[1], points[end, 2] - first[2])
    whole = times[end] - times[start] if len(times) else _dot(chord, chord)
    worst, worst_squared = start, 0.0
    for i in range(start + 1, end):
        offset = (points[i, 0] - first[0], points[i, 1] - first[1], points[i, 2] - first[2])
        progress = 0.0
        # A long chord runs deep underground, so the nearest part of the surface above it takes several steps to find.
        for _ in range(1 if len(times) or whole < SHALLOW_CHORD_M**2 else 3):
            progress += times[i] - times[start] if len(times) else _dot(offset, chord)
            x, y, z = _above(first, chord, min(max(progress / whole, 0.0), 1.0) if whole > 0 else 0.0)
            offset = (points[i, 0] - x, points[i, 1] - y, points[i, 2] - z)
        squared = _dot(offset, offset)
        if squared > worst_squared:
            worst, worst_squared = i, squared
    return worst, 2 * MEAN_RADIUS_M * np.arcsin(min(np.sqrt(worst_squared) / (2 * MEAN_RADIUS_M), 1.0))


def douglas_peucker_points(points: Floats, times: Floats, tolerance_m: float) -> NDArray[np.bool_]:
    is_kept, start = np.zeros(len(points), np.bool_), 0
    is_kept[0] = is_kept[-1] = True
    following = np.full(len(points), len(points) - 1)
    while start < len(points) - 1:
        start = _cut_from(points, times, tolerance_m, is_kept, following, start)
    return is_kept


@numba.njit(cache=True)
def _cut_from(
    points: Floats, times: Floats, tolerance_m: float, is_kept: NDArray[np.bool_], following: Ints, start: int
) -> int:
    """Gives the vertex up to which all is settled. `following` links each kept vertex to the next."""
    n_measured = 0
    while start < len(points) - 1 and n_measured < _POINTS_AT_ONCE:
        end = following[start]
        cut, error_m = furthest(points, times, start, end)
        n_measured += end - start
        if error_m > tolerance_m:
            is_kept[cut], following[start], following[cut] = True, cut, end
        else:
            start = end
    return start
