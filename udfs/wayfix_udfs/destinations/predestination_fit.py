"""Predestination's parameters from finished trips. Each estimate starts from its default, worth a few trips."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.cells import points_of
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.predestination import (
    BIN_MIDDLES_S,
    BIN_S,
    DEFAULTS,
    N_BINS,
    N_RINGS,
    RING_CELLS,
    Parameters,
    efficient_steps,
    periods_observed,
    rings_between,
)
from wayfix_udfs.destinations.space import distances
from wayfix_udfs.destinations.trips import cells_entered
from wayfix_udfs.packed import Floats

# A device's first trips are left out of all that needs driving times, so that a map with a lone drive costs nothing.
MIN_EARLIER_TRIPS = 5
PRIOR_TRIPS = 10
PRIOR_ARRIVALS_PER_CLASS = 2
N_ROUNDS = 30


class Lesson(NamedTuple):
    period: int  # -1 for a device's first trip
    likelihoods: Floats  # of the destination under the visited cells, each ring and a flat background
    cover: dict[str, tuple[float, float]]  # for a new destination: each class's share of it, and of the window
    duration_s: float
    n_steps: int = 0
    n_efficient: int = 0
    straight_mps: float = np.nan
    slowdown: float = np.nan


def lessons(history: History, n_trips: int, ground: Ground) -> Iterator[Lesson]:
    """One for each of the first trips."""
    trips = history.trips[:n_trips]
    cells, periods = trips["destination_cell"].astype(np.int64), periods_observed(trips)
    points = points_of(cells)
    for number, duration_s in enumerate((trips["ended_s"] - trips["started_s"]).tolist()):
        *_, middle, late = history.stages["training"][number]
        window = ground.window(int(cells_entered(middle)[-1]))
        counts = np.bincount(rings_between(points[number : number + 1], points[:number])[0], minlength=N_RINGS + 2)
        at = np.flatnonzero(window.cells == cells[number])
        likelihoods = np.append(counts[:-1] / np.append(1, RING_CELLS) / max(number, 1), 1 / len(window.cells))
        cover = {}
        if len(at) and not counts[0] and len(window.classes) > 1:
            shares = zip(window.shares[:, at[0]], window.shares.mean(axis=1), strict=True)
            cover = dict(zip(window.classes, shares, strict=True))
        driving = (
            _driving(middle, late, cells[number : number + 1], duration_s, ground)
            if number >= MIN_EARLIER_TRIPS
            else ()
        )
        yield Lesson(int(periods[number]) if number else -1, likelihoods, cover, duration_s, *driving)


def _driving(
    middle: np.ndarray, late: np.ndarray, destination: Ints, duration_s: float, ground: Ground
) -> tuple[int, int, float, float]:
    way = np.append(cells_entered(middle)[-1], cells_entered(late))
    points = points_of(np.append(way, destination))
    apart_m, times_s = distances(points[:-1], points[-1:]), ground.driving_times(way, destination)
    n_efficient = int(efficient_steps(apart_m[1:], None if times_s is None else times_s[1:])[0])
    left_s = duration_s - middle["elapsed_s"]
    if way[0] == destination[0] or left_s <= 0:
        return len(way) - 2, n_efficient, np.nan, np.nan
    slowdown = np.nan if times_s is None else left_s / np.maximum(times_s[0, 0], 1)
    return len(way) - 2, n_efficient, apart_m[0, 0] / left_s, slowdown


def fit(taught: Sequence[Lesson]) -> Parameters:
    periods, likelihoods, covers, durations_s, n_steps, n_efficient, speeds, slowdowns = zip(*taught, strict=True)
    is_later = np.array(periods) >= 0
    fade, rings = _fit_fade(np.array(periods)[is_later], np.array(likelihoods)[is_later])
    return Parameters(
        _fit_cover([cover for cover in covers if cover]),
        fade,
        rings,
        (sum(n_efficient) + PRIOR_TRIPS * DEFAULTS.efficiency) / (sum(n_steps) + PRIOR_TRIPS),
        _fit_durations(np.array(durations_s)),
        float(np.nanmedian([*speeds, *[DEFAULTS.straight_mps] * 3])),
        float(np.nanmedian([*slowdowns, *[DEFAULTS.slowdown] * 3])),
    )


def _fit_fade(periods: Ints, likelihoods: Floats) -> tuple[Floats, Floats]:
    """The prior is a mixture, so expectation-maximisation finds its shares."""
    fade, rings = DEFAULTS.fade, DEFAULTS.rings
    is_in_period = periods == np.arange(len(fade))[:, None]
    for _ in range(N_ROUNDS):
        credit = likelihoods * np.column_stack([fade[:, 0], fade[:, 1:2] * rings, fade[:, 2]])[periods]
        totals = is_in_period @ (credit / credit.sum(axis=1, keepdims=True))
        fade = np.column_stack([totals[:, 0], totals[:, 1:-1].sum(axis=1), totals[:, -1]]) + PRIOR_TRIPS * DEFAULTS.fade
        fade /= fade.sum(axis=1, keepdims=True)
        rings = totals[:, 1:-1].sum(axis=0) + PRIOR_TRIPS * DEFAULTS.rings
        rings /= rings.sum()
    return fade, rings


def _fit_cover(covers: Sequence[dict[str, tuple[float, float]]]) -> dict[str, float]:
    """Arrivals on each class over the arrivals that its area would draw. A device counts once in each cell."""
    classes = sorted({name for cover in covers for name in cover})
    if not classes:
        return DEFAULTS.cover_weights
    in_cell, in_window = np.array([[cover.get(name, (0, 0)) for name in classes] for cover in covers]).transpose(
        2, 0, 1
    )
    weights = defaults = DEFAULTS.weights_of(classes)
    for _ in range(N_ROUNDS):
        arrivals = weights * (1 / (in_cell @ weights) @ in_cell)
        exposure = 1 / (in_window @ weights) @ in_window
        weights = (arrivals + PRIOR_ARRIVALS_PER_CLASS) / (exposure + PRIOR_ARRIVALS_PER_CLASS / defaults)
    return DEFAULTS.cover_weights | dict(zip(classes, weights.tolist(), strict=True))


def _fit_durations(durations_s: Floats) -> Floats:
    """A histogram, blurred more where trips are longer and fewer."""
    counts = np.bincount((durations_s // BIN_S).astype(np.int64), minlength=N_BINS)[:N_BINS]
    blur = np.exp(-0.5 * (np.log(BIN_MIDDLES_S[:, None] / BIN_MIDDLES_S) / 0.25) ** 2) / BIN_MIDDLES_S
    shares = counts @ (blur / blur.sum(axis=1, keepdims=True)) + PRIOR_TRIPS * DEFAULTS.durations
    return shares / shares.sum()
