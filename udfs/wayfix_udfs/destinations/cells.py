"""A fixed grid of 1 km cells over the whole Earth. It rests on no data, so later trips cannot move it.

Rows follow the parallels. Each holds a whole number of cells, so there is no seam at the antimeridian.
"""

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats

CELL_M = 1000.0
N_ROWS = 20_000
ROW_DEG = 180 / N_ROWS
_COLUMN_BITS = 16
_EQUATOR_CELLS = 40_075
# A window of 40 by 40 cells, the size of the paper's map, serves all positions in the block at its middle.
WINDOW_CELLS, BLOCK_CELLS = 40, 8


def _row_lat(row: Ints) -> Floats:
    return (row.astype(float) + 0.5) * ROW_DEG - 90


def _n_columns(row: Ints) -> Ints:
    return np.maximum(np.rint(_EQUATOR_CELLS * np.cos(np.radians(_row_lat(row)))), 1).astype(np.int64)


def _split(cells: Ints) -> tuple[Ints, Ints]:
    return np.divmod(np.asarray(cells, np.int64), 1 << _COLUMN_BITS)


def cell_at(lon: Floats, lat: Floats) -> Ints:
    row = np.minimum(((lat + 90) / ROW_DEG).astype(np.int64), N_ROWS - 1)
    n_columns = _n_columns(row)
    return row << _COLUMN_BITS | ((lon + 180) / 360 * n_columns).astype(np.int64) % n_columns


def middle_of(cells: Ints) -> tuple[Floats, Floats]:
    row, column = _split(cells)
    return (column + 0.5) / _n_columns(row) * 360 - 180, _row_lat(row)


def points_of(cells: Ints) -> Floats:
    return earth_centred(*middle_of(cells))


def bounds_of(cells: Ints) -> Floats:
    """Rows of west, south, east, north."""
    lon, lat = middle_of(cells)
    half_width = 180 / _n_columns(_split(cells)[0])
    return np.stack([lon - half_width, lat - ROW_DEG / 2, lon + half_width, lat + ROW_DEG / 2], axis=-1)


def block_of(cells: Ints) -> Ints:
    """The cell in the middle of each cell's block."""
    row = _split(cells)[0] // BLOCK_CELLS * BLOCK_CELLS + BLOCK_CELLS // 2
    column = _split(cell_at(middle_of(cells)[0], _row_lat(row)))[1] // BLOCK_CELLS * BLOCK_CELLS + BLOCK_CELLS // 2
    return row << _COLUMN_BITS | np.minimum(column, _n_columns(row) - 1)


def square_around(cell: int, side: int = WINDOW_CELLS) -> Ints:
    """The cells of a square, sorted. There are fewer at the poles."""
    offsets = np.arange(side) - side // 2
    rows = np.clip((cell >> _COLUMN_BITS) + offsets, 0, N_ROWS - 1)
    columns = _split(cell_at(middle_of(np.array([cell]))[0], _row_lat(rows)))[1]
    return np.unique(rows[:, None] << _COLUMN_BITS | (columns[:, None] + offsets) % _n_columns(rows)[:, None])


def cells_in_box(west: float, south: float, east: float, north: float) -> Ints:
    first_row, last_row = _split(cell_at(np.zeros(2), np.array([south, north])))[0]
    rows = np.arange(first_row, last_row + 1)
    n_columns = _n_columns(rows)
    firsts, lasts = (
        np.minimum(((lon + 180) / 360 * n_columns).astype(np.int64), n_columns - 1) for lon in (west, east)
    )
    spans = zip(rows << _COLUMN_BITS, firsts, lasts, strict=True)
    return np.concatenate([row + np.arange(first, last + 1) for row, first, last in spans])
