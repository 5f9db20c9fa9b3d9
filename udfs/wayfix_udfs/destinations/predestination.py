"""Predestination (Krumm and Horvitz, 2006): a probability for each cell, as a prior times two likelihoods."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.cells import CELL_M, points_of
from wayfix_udfs.destinations.ground import UNMAPPED, Ground, Window
from wayfix_udfs.destinations.space import DAY_S, distances
from wayfix_udfs.destinations.trips import cells_entered
from wayfix_udfs.packed import Floats

Rows = Sequence[Floats] | Floats

TERMS = ("ground_cover", "personal_prior", "open_world", "efficient_driving", "trip_time")

N_RINGS = 10
RING_CELLS = 2 * np.pi * np.arange(1, N_RINGS + 1)
FIRST_DAYS = np.array([1, 2, 3, 5, 8, 15, 29])  # of each period of observation that has its own fade
BIN_S, N_BINS = 300.0, 48
BIN_MIDDLES_S = (np.arange(N_BINS) + 0.5) * BIN_S
_TIE_M = 0.001  # cells often lie equally far, and rounding must not choose between them
_AREAS_KEPT = 64
_DISTANCES_KEPT = 200_000  # in each area

# Until trips say otherwise. The order is Krumm's: commercial and residential first, wetland and water last.
_COVER_WEIGHTS = {
    **dict.fromkeys(["commercial", "retail"], 4.0),
    **dict.fromkeys(["residential", "education", "institutional"], 2.0),
    **dict.fromkeys([UNMAPPED, "forest", "wood", "farmland", "meadow", "orchard", "vineyard"], 0.2),
    **dict.fromkeys(["water", "reservoir", "basin", "wetland"], 0.05),
}


class Parameters(NamedTuple):
    cover_weights: dict[str, float]  # how often trips end on a class, for its area
    fade: Floats  # (period, 3): the shares of visited cells, wedding cake and background
    rings: Floats  # the cake's share in each ring
    efficiency: float  # the chance that a new cell is the nearest yet to the destination
    durations: Floats  # share of trips in each bin
    straight_mps: float  # straight distance to the destination over the time left
    slowdown: float  # time left over the router's time

    @classmethod
    def stored(cls, parts: dict[str, Any]) -> "Parameters":
        return cls(**parts | {name: np.array(parts[name]) for name in ("fade", "rings", "durations")})

    def weights_of(self, classes: list[str]) -> Floats:
        return np.array([self.cover_weights.get(name, 1.0) for name in classes])


def _defaults() -> Parameters:
    """The fade is all but over after two weeks, and most trips take under 40 minutes, as Krumm found."""
    open_share = 0.05 + 0.35 * np.exp(-FIRST_DAYS / 5)
    rings = 1 / np.arange(1, N_RINGS + 1)
    durations = np.exp(-0.5 * (np.log(BIN_MIDDLES_S / 900) / 0.9) ** 2) / BIN_MIDDLES_S
    fade = np.column_stack([1 - 2 * open_share, open_share, open_share])
    return Parameters(_COVER_WEIGHTS, fade, rings / rings.sum(), 0.625, durations / durations.sum(), 6.0, 1.5)


DEFAULTS = _defaults()


def periods_observed(trips: np.ndarray) -> Ints:
    """For each trip, the period that the days with earlier trips amount to."""
    days = np.maximum.accumulate((trips["started_s"] + trips["utc_offset_s"]) // DAY_S)
    n_days = np.append(0, np.cumsum(np.diff(days, prepend=-np.inf) > 0))[:-1]
    return np.maximum(np.searchsorted(FIRST_DAYS, n_days, "right") - 1, 0)


def rings_between(these: Floats, those: Floats) -> Ints:
    """0 within a cell, and N_RINGS + 1 beyond the cake."""
    return np.minimum(distances(these, those) / CELL_M + 0.5, N_RINGS + 1).astype(np.int64)


def efficient_steps(apart_m: Rows, times_s: Rows | None) -> np.ndarray:
    """For each destination (a column), how many cells of the way (the rows) were nearer to it than all before them.

    Nearness is driving time, or straight distance where the roads do not tell.
    """
    counts = np.zeros(len(apart_m[0]), np.int8)
    least_m, least_s = apart_m[0], np.nan if times_s is None else times_s[0]
    for step in range(1, len(apart_m)):
        is_nearer, least_m = apart_m[step] < least_m - _TIE_M, np.minimum(least_m, apart_m[step])
        if times_s is not None:
            gain_s, least_s = least_s - times_s[step], np.fmin(least_s, times_s[step])
            is_nearer = (gain_s > 0) | (is_nearer & np.isnan(gain_s))
        counts += is_nearer
    return counts


class _Area:
    """A window, and after its cells the device's destinations beyond it, which are possible once it has been there."""

    def __init__(self, window: Window, known: Ints, known_number: Ints, ground: Ground) -> None:
        self._window, self._ground = window, ground
        at = np.minimum(np.searchsorted(window.cells, known), len(window.cells) - 1)
        is_beyond = window.cells[at] != known
        self._columns = np.where(is_beyond, len(window.cells) + np.cumsum(is_beyond) - 1, at)[known_number]
        self.cells = np.append(window.cells, known[is_beyond])
        self.points = np.concatenate([window.points, points_of(known[is_beyond])])
        # For each ring and cell, how many earlier destinations lie that far away.
        self._ring_counts, self._n_read = np.zeros((N_RINGS + 2, len(window.cells))), 0
        self._arrivals = np.zeros(len(self.cells))
        self._seen: dict[int, tuple[Floats, Floats | None]] = {}

    def priors(self, trip: int, parameters: Parameters) -> Floats:
        n_cells = len(self._window.cells)
        if trip > self._n_read:
            arrivals = np.bincount(self._columns[self._n_read : trip], minlength=len(self.cells)).astype(float)
            unread = arrivals.nonzero()[0]
            slots = rings_between(self.points[unread], self._window.points) * n_cells + np.arange(n_cells)
            np.add.at(self._ring_counts.ravel(), slots.ravel(), arrivals[unread].repeat(n_cells))
            self._arrivals, self._n_read = self._arrivals + arrivals, trip
        priors = np.zeros((4, len(self.cells)))
        priors[0, :n_cells], priors[0, n_cells:] = self._ring_counts[0], self._arrivals[n_cells:]
        priors[1, :n_cells] = parameters.rings / RING_CELLS @ self._ring_counts[1:-1]
        priors[:2] /= max(trip, 1)
        cover = parameters.weights_of(self._window.classes) @ self._window.shares
        priors[2, :n_cells], priors[3, :n_cells] = cover / cover.sum(), 1 / n_cells
        return priors

    def along(self, way: list[int]) -> tuple[Ints, Floats, Floats | None]:
        """For each cell, the efficient steps of the way, and the metres and driving time from its end."""
        if len(self._seen) * len(self.cells) > _DISTANCES_KEPT:
            self._seen.clear()
        if unseen := [cell for cell in way if cell not in self._seen]:
            apart_m = distances(points_of(np.array(unseen)), self.points)
            times_s = self._ground.driving_times(np.array(unseen), self.cells)
            for row, cell in enumerate(unseen):
                self._seen[cell] = apart_m[row], None if times_s is None else times_s[row]
        rows_m, rows_s = zip(*map(self._seen.get, way), strict=True)
        return efficient_steps(rows_m, None if rows_s[0] is None else rows_s), *self._seen[way[-1]]


class Predestination:
    """For one device. Its trips are asked about in order, and only those before the one in question count."""

    def __init__(self, trips: np.ndarray, ground: Ground) -> None:
        self._ground, self._periods = ground, periods_observed(trips)
        known, numbers = np.unique(trips["destination_cell"].astype(np.int64), return_inverse=True)
        self._area = lru_cache(_AREAS_KEPT)(lambda block: _Area(ground.window_of_block(block), known, numbers, ground))

    def evidence(self, trip: int, progress: np.ndarray, parameters: Parameters) -> "Evidence":
        way = cells_entered(progress).tolist()
        area = self._area(self._ground.window(way[-1]).block)
        n_efficient, apart_m, times_s = area.along(way)
        odds = parameters.efficiency / (1 - parameters.efficiency)
        efficiency = (odds ** np.arange(len(way), dtype=np.float64)).take(n_efficient)
        left_s = apart_m / parameters.straight_mps
        if times_s is not None:
            left_s = np.where(np.isnan(times_s), left_s, times_s * parameters.slowdown)
        trip_time = np.interp(progress["elapsed_s"] + left_s, BIN_MIDDLES_S, parameters.durations)
        trip_time /= 1 + apart_m / CELL_M  # the chance of a duration is shared by a whole ring of cells
        fade = parameters.fade[self._periods[trip]]
        return Evidence(area.cells, area.points, fade, area.priors(trip, parameters), efficiency, trip_time)


class Evidence(NamedTuple):
    """Every term, for each cell."""

    cells: Ints
    points: Floats
    fade: Floats
    priors: Floats  # visited cells, wedding cake, ground cover, flat
    efficiency: Floats
    trip_time: Floats

    def probabilities(self, without: Collection[str] = ()) -> Floats:
        visited, cake, cover, flat = self.priors
        background = flat if "ground_cover" in without else cover
        if "personal_prior" in without or not visited.any():
            odds = background
        elif "open_world" in without:
            odds = visited
        else:
            odds = self.fade[0] * visited + self.fade[1] * cake + self.fade[2] * background
        if "efficient_driving" not in without:
            odds = odds * self.efficiency
        if "trip_time" not in without:
            odds = odds * self.trip_time
        return odds / odds.sum()
