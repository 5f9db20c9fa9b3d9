"""Dynamic time warping, the discrete Frechet distance and the longest common subsequence.

The tables are filled by anti-diagonals, whose cells do not depend on each other, so the processor does several at
once. Indexes are unsigned because numba's check for negative ones would prevent that.
"""

import numba
import numpy as np

from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import MEAN_RADIUS_M

DTW, DTW_FAR, FRECHET, LCSS = range(4)
NEAR_M = 500_000.0  # up to here, one term of the series turns a chord into an arc
_BULGE = 1 / (24 * MEAN_RADIUS_M**2)
_DIAMETER_M = 2 * MEAN_RADIUS_M
_UNREACHABLE = 1e300
_CELLS_AT_ONCE = 20_000_000  # A query can be cancelled only between calls of a kernel.


@numba.njit(inline="always")
def _squared(first: Floats, second: Floats, i: np.uint64, j: np.uint64) -> float:
    x, y, z = first[0, i] - second[0, j], first[1, i] - second[1, j], first[2, i] - second[2, j]
    return x * x + y * y + z * z


def align(first: Floats, backwards: Floats, kind: int, squared_tolerance: float) -> float:
    """Tracks are Cartesian, of shape (3, n), and the second is reversed.

    Gives metres for DTW, a squared chord for FRECHET, and a count for LCSS.
    """
    n, m = first.shape[1], backwards.shape[1]
    diagonals, at_once = np.empty((3, n + 2)), 1 + _CELLS_AT_ONCE // min(n, m)
    for start in range(0, n + m - 1, at_once):
        result = _fill(first, backwards, kind, squared_tolerance, diagonals, start, start + at_once)
    return result


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _fill(
    first: Floats, backwards: Floats, kind: int, squared_tolerance: float, diagonals: Floats, start: int, stop: int
) -> float:
    """Goes on from the diagonals of the call before. The three rows take turns."""
    n, m = first.shape[1], backwards.shape[1]
    edge = 0.0 if kind == LCSS else _UNREACHABLE
    if start == 0:
        diagonals.fill(edge)
        diagonals[0, 0] = 0.0
    older, old, new = diagonals[start % 3], diagonals[(start + 1) % 3], diagonals[(start + 2) % 3]
    one = np.uint64(1)
    for diagonal in range(start, min(stop, n + m - 1)):
        low = max(0, diagonal - m + 1)
        count = np.uint64(min(n - 1, diagonal) - low + 1)
        row, column = np.uint64(low), np.uint64(m - 1 - diagonal + low)
        if kind == DTW:
            for k in range(count):
                i, squared = row + k, _squared(first, backwards, row + k, column + k)
                new[i + one] = np.sqrt(squared) * (1 + squared * _BULGE) + min(older[i], old[i], old[i + one])
        elif kind == FRECHET:
            for k in range(count):
                i, squared = row + k, _squared(first, backwards, row + k, column + k)
                new[i + one] = max(squared, min(older[i], old[i], old[i + one]))
        elif kind == LCSS:
            for k in range(count):
                i, squared = row + k, _squared(first, backwards, row + k, column + k)
                new[i + one] = max(older[i] + (squared <= squared_tolerance), old[i], old[i + one])
        else:
            for k in range(count):
                i, squared = row + k, _squared(first, backwards, row + k, column + k)
                arc = _DIAMETER_M * np.arcsin(min(np.sqrt(squared) / _DIAMETER_M, 1.0))
                new[i + one] = arc + min(older[i], old[i], old[i + one])
        older[0] = edge
        older, old, new = old, new, older
    return float(old[n])
