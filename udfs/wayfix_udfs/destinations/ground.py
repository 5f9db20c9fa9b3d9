"""What the loaded maps say about cells: their ground cover, and the driving times between them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.cells import block_of, points_of, square_around
from wayfix_udfs.packed import Floats

# Each cell's share of each class of cover, as cells, classes and shares.
ReadCover = Callable[[list[int]], tuple[Sequence[int], Sequence[str], Sequence[float]]]
# The cells that can be driven to from a cell, in rising order, and the seconds to each.
ReadTimes = Callable[[int], tuple[Sequence[int], Sequence[float]]]

UNMAPPED = "(unmapped)"
_WINDOWS_KEPT, _TIMES_KEPT = 256, 2048


class Window(NamedTuple):
    """The 40 by 40 cells that Predestination considers around a position."""

    block: int
    cells: Ints
    points: Floats
    classes: list[str]
    shares: Floats  # (class, cell)


class Ground:
    def __init__(self, read_cover: ReadCover | None = None, read_times: ReadTimes | None = None) -> None:
        self._read_cover, self._read_times = read_cover, read_times
        self.window_of_block = lru_cache(_WINDOWS_KEPT)(self._read_window)
        self._block_of = lru_cache(None)(lambda cell: int(block_of(np.array([cell]))[0]))
        self._times_from = lru_cache(_TIMES_KEPT)(self._read_times_from)

    def window(self, cell: int) -> Window:
        return self.window_of_block(self._block_of(cell))

    def driving_times(self, origins: Ints, destinations: Ints) -> Floats | None:
        """Seconds, NaN where there is no route. None without roads."""
        if self._read_times is None:
            return None
        times_s = np.full((len(origins), len(destinations)), np.nan)
        for row, origin in zip(times_s, origins.tolist(), strict=True):
            reached, seconds = self._times_from(origin)
            if len(reached):
                at = np.minimum(reached.searchsorted(destinations), len(reached) - 1)
                row[:] = np.where(reached[at] == destinations, seconds[at], np.nan)
        return times_s

    def _read_times_from(self, cell: int) -> tuple[Ints, Floats]:
        reached, seconds = self._read_times(cell) if self._read_times else ([], [])
        return np.array(reached, np.int64), np.array(seconds, float)

    def _read_window(self, block: int) -> Window:
        cells = square_around(block)
        covered, names, parts = self._read_cover(cells.tolist()) if self._read_cover else ([], [], [])
        classes = [UNMAPPED, *sorted(set(names))]
        shares = np.zeros((len(classes), len(cells)))
        shares[[classes.index(name) for name in names], np.searchsorted(cells, covered)] = parts
        shares[0] = np.maximum(1 - shares.sum(axis=0), 0)
        return Window(block, cells, points_of(cells), classes, shares / shares.sum(axis=0))
