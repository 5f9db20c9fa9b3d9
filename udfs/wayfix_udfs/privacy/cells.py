"""A worldwide grid of nearly square cells, and grouping by such keys."""

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import ECCENTRICITY_SQUARED, SEMI_MAJOR_AXIS_M
from wayfix_udfs.mobility.runs import run_starts
from wayfix_udfs.packed import LAT, LON, Floats

_POLE_TO_POLE_M = 20_003_931.5
_COLUMN_BITS = 32


def _n_rows(size_m: float) -> int:
    return max(1, round(_POLE_TO_POLE_M / size_m))


def _row_middles(rows: Ints, size_m: float) -> tuple[Floats, Floats]:
    """The latitude of each row, and how many cells go round the Earth there."""
    lat = (rows + 0.5) * 180 / _n_rows(size_m) - 90
    cos_lat = np.cos(np.radians(lat))
    from_axis_m = SEMI_MAJOR_AXIS_M * cos_lat / np.sqrt(1 - ECCENTRICITY_SQUARED * (1 - cos_lat**2))
    return lat, np.maximum(1, np.round(2 * np.pi * from_axis_m / size_m))


def cells_of(track: Floats, size_m: float) -> Ints:
    rows = np.minimum((track[:, LAT] + 90) / 180 * _n_rows(size_m), _n_rows(size_m) - 1).astype(np.int64)
    starts, east_deg = run_starts(rows), track[:, LON] + 180
    east_deg[(east_deg < 0) | (east_deg >= 360)] %= 360
    columns = east_deg / 360 * _row_middles(rows[starts], size_m)[1].repeat(np.diff(starts, append=len(rows)))
    return rows << _COLUMN_BITS | columns.astype(np.int64)


def centres_of(cells: Ints, size_m: float) -> Floats:
    """Longitudes and latitudes, shape (n, 2)."""
    lat, n_columns = _row_middles(cells >> _COLUMN_BITS, size_m)
    return np.column_stack([((cells & (1 << _COLUMN_BITS) - 1) + 0.5) / n_columns * 360 - 180, lat])


def groups_of(*keys: NDArray) -> tuple[Ints, Ints]:
    """A number from 0 for each row that equal rows share, and the first row of each group."""
    order = np.lexsort(keys[::-1])
    starts = run_starts(*(key[order] for key in keys))
    groups = np.empty(len(order), np.int64)
    groups[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
    return groups, order[starts]


def subjects_in_group(groups: Ints, subjects: Ints) -> Ints:
    """For each row, how many different subjects its group has."""
    return np.bincount(groups[groups_of(groups, subjects)[1]])[groups]
