"""Whether the calibration data holds anything like a fix.

Fixes fall into cells by source, claimed radius, sampling interval, speed and distance off the line between their
neighbours, each cell twice as wide as the last. A fix is supported when its cell and those next to it were seen in at
least two groups.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.errors.evidence import Evidence
from wayfix_udfs.errors.features import N_CODES, ROW, encode
from wayfix_udfs.errors.fixes import Indices
from wayfix_udfs.folds import N_FOLDS

MAX_SOURCES = 10
# A cell's witnesses are a bit per group. Groups that share a bit share a fold, and count as one.
N_WITNESS_BITS = 6 * N_FOLDS
ALL_WITNESSES = (1 << N_WITNESS_BITS) - 1
MIN_WITNESSES = 2

CODES_PER_DOUBLING = 6
# Seconds, metres a second and metres below which all values are alike.
FLOORS = {"interval": 1.0, "speed": 1.0, "off_line": 3.0}
FLOOR_CODES = encode(np.array(list(FLOORS.values()))).astype(int)
GRID_SHAPE = (
    MAX_SOURCES + 2,
    N_CODES // CODES_PER_DOUBLING + 2,
    *((N_CODES - FLOOR_CODES) // CODES_PER_DOUBLING + 1).tolist(),
)


class Refusal(IntEnum):
    """The view analytics.fix_predictions lists the same names in the same order."""

    NONE = 0
    UNFAMILIAR_SOURCE = 1
    UNFAMILIAR_RADIUS = 2
    UNFAMILIAR_SAMPLING = 3
    UNFAMILIAR_SPEED = 4
    UNFAMILIAR_JUMP = 5
    TOO_LITTLE_CALIBRATION_DATA = 6


def _cells(evidence: Evidence) -> tuple[Indices, ...]:
    radius = (evidence.codes[ROW["radius"]].astype(np.intp) + CODES_PER_DOUBLING - 1) // CODES_PER_DOUBLING
    motion = (
        np.maximum(evidence.codes[ROW[name]] - floor, 0) // CODES_PER_DOUBLING
        for name, floor in zip(FLOORS, FLOOR_CODES, strict=True)
    )
    return evidence.sources, radius, *motion


def witness_cells(evidence: Evidence, groups: Indices) -> NDArray[np.int64]:
    """A row per occupied cell: its five coordinates and its witnesses."""
    grid = np.zeros(GRID_SHAPE, np.int64)
    np.bitwise_or.at(grid, _cells(evidence), 1 << groups % N_WITNESS_BITS)
    return np.column_stack([*grid.nonzero(), grid[grid != 0]])


def witnesses_outside(folds: Indices) -> NDArray[np.uint32]:
    of_first_fold = sum(1 << bit for bit in range(0, N_WITNESS_BITS, N_FOLDS))
    return (ALL_WITNESSES ^ of_first_fold << folds).astype(np.uint32)


def _spread(grid: NDArray[np.uint32], axis: int) -> None:
    along = np.moveaxis(grid, axis, 0)
    seen = along.copy()
    along[1:] |= seen[:-1]
    along[:-1] |= seen[1:]


class Support:
    def __init__(self, cells: NDArray[np.int64], n_sources: int) -> None:
        grid = np.zeros(GRID_SHAPE, np.uint32)
        grid[tuple(cells[:, :-1].T)] = cells[:, -1]
        _spread(grid[:, 1:], axis=1)
        for axis in range(2, grid.ndim):
            _spread(grid, axis)
        # A fix without a source or radius may be like a fix with any.
        grid[0] = np.bitwise_or.reduce(grid, axis=0)
        grid[:, 0] = np.bitwise_or.reduce(grid, axis=1)
        grid[n_sources + 1 :] = 0
        self.grids = [np.bitwise_or.reduce(grid, axis=tuple(range(n, grid.ndim))) for n in range(1, grid.ndim + 1)]

    def refusals(self, evidence: Evidence, witnesses: NDArray[np.uint32] | int = ALL_WITNESSES) -> Indices:
        """The first coordinate that, with those before it, is unlike the calibration data."""
        cells = _cells(evidence)
        refusals = np.zeros(len(evidence.sources), np.intp)
        for grid in reversed(self.grids):
            is_unsupported = np.bitwise_count(grid[cells[: grid.ndim]] & witnesses) < MIN_WITNESSES
            if not is_unsupported.any():
                break
            refusals[is_unsupported] = grid.ndim
        return refusals
