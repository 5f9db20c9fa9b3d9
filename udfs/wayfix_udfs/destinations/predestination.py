"""Predestination (Krumm and Horvitz, 2006): a probability for each cell, as a prior times two likelihoods."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.destinations.cells import CELL_M, Ints, points_of
from wayfix_udfs.destinations.ground import UNMAPPED, Ground, Window
from wayfix_udfs.destinations.space import DAY_S, distances
from wayfix_udfs.destinations.trips import cells_entered
from wayfix_udfs.packed import Floats

TERMS = ("ground_cover", "personal_prior", "open_world", "efficient_driving", "trip_time")

N_RINGS = 10
RING_CELLS = 2 * np.pi * np.arange(1, N_RINGS + 1)
FIRST_DAYS = np.array([1, 2, 3, 5, 8, 15, 29])  # of each period of observation that has its own fade
BIN_S, N_BINS = 300.0, 48
BIN_MIDDLES_S = (np.arange(N_BINS) + 0.5) * BIN_S
_WINDOWS_KEPT = 64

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


def efficient_steps(apart_m: Floats, times_s: Floats | None) -> Ints:
    """For each destination (a column), how many cells of the way (the rows) were nearer to it than all before them.

    Nearness is driving time, or straight distance where the roads do not tell.
    """
    is_nearer = apart_m[1:] < np.minimum.accumulate(apart_m)[:-1]
    if times_s is not None:
        gain_s = np.fmin.accumulate(times_s)[:-1] - times_s[1:]
        is_nearer = np.where(np.isnan(gain_s), is_nearer, gain_s > 0)
    return is_nearer.sum(axis=0)


class Predestination:
    """For one device. Its trips are asked about in order, and only those before the one in question are read."""

    def __init__(self, trips: np.ndarray, ground: Ground) -> None:
        self._ground, self._periods = ground, periods_observed(trips)
        self._destinations = trips["destination_cell"].astype(np.int64)
        self._known, self._known_number = np.unique(self._destinations, return_inverse=True)
        self._known_points = points_of(self._known)
        self._rings_by_block: dict[int, tuple[int, Floats]] = {}

    def evidence(self, trip: int, progress: np.ndarray, parameters: Parameters) -> "Evidence":
        way = cells_entered(progress)
        window = self._ground.window(int(way[-1]))
        ring_counts = self._ring_counts(window, trip)
        # Earlier destinations beyond the window stay possible.
        arrivals = np.bincount(self._known_number[:trip], minlength=len(self._known))
        at = np.minimum(np.searchsorted(window.cells, self._known), len(window.cells) - 1)
        is_beyond = (arrivals > 0) & (window.cells[at] != self._known)
        cells = np.append(window.cells, self._known[is_beyond])
        points = np.concatenate([window.points, self._known_points[is_beyond]])

        priors = np.zeros((4, len(cells)))
        priors[0] = np.append(ring_counts[0], arrivals[is_beyond]) / max(trip, 1)
        cover = parameters.weights_of(window.classes) @ window.shares
        priors[1, : len(cover)] = parameters.rings / RING_CELLS @ ring_counts[1:-1] / max(trip, 1)
        priors[2, : len(cover)], priors[3, : len(cover)] = cover / cover.sum(), 1 / len(cover)

        apart_m, times_s = distances(points_of(way), points), self._ground.driving_times(way, cells)
        odds = parameters.efficiency / (1 - parameters.efficiency)
        efficiency = (odds ** np.arange(len(way), dtype=np.float64))[efficient_steps(apart_m, times_s)]
        left_s = apart_m[-1] / parameters.straight_mps
        if times_s is not None:
            left_s = np.where(np.isnan(times_s[-1]), left_s, times_s[-1] * parameters.slowdown)
        trip_time = np.interp(progress["elapsed_s"] + left_s, BIN_MIDDLES_S, parameters.durations)
        trip_time /= 1 + apart_m[-1] / CELL_M  # the chance of a duration is shared by a whole ring of cells
        return Evidence(cells, points, parameters.fade[self._periods[trip]], priors, efficiency, trip_time)

    def _ring_counts(self, window: Window, trip: int) -> Floats:
        """For each ring and cell, how many earlier destinations lie that far away."""
        n_cells = len(window.cells)
        n_read, counts = self._rings_by_block.pop(window.block, (0, np.zeros((N_RINGS + 2, n_cells))))
        if trip > n_read:
            arrivals = np.bincount(self._known_number[n_read:trip])
            unread = np.flatnonzero(arrivals)
            slots = rings_between(self._known_points[unread], window.points) * n_cells + np.arange(n_cells)
            counts += np.bincount(slots.ravel(), arrivals[unread].repeat(n_cells), counts.size).reshape(counts.shape)
        self._rings_by_block[window.block] = trip, counts
        if len(self._rings_by_block) > _WINDOWS_KEPT:
            del self._rings_by_block[next(iter(self._rings_by_block))]
        return counts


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
