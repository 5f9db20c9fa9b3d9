"""How many known points single a track out (de Montjoye et al., "Unique in the crowd")."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from wayfix_udfs.arguments import require_between
from wayfix_udfs.arrays import Ints, distinct
from wayfix_udfs.packed import Floats
from wayfix_udfs.privacy.defences import MAX_INTERVAL_S, MAX_STRENGTH_M, Visits

MAX_POINTS = 10
_DRAWS_IN_ALL, _MOST_DRAWS_PER_TRACK = 5000, 100
_DRAWS_AT_ONCE = 500  # Each may fit every subject, as in a stadium.


def _ranks(values: Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def singled_out_shares(visits: Visits, subjects: Ints, n_points: int = MAX_POINTS, seed: int = 0) -> Floats:
    """For each track and 1 to n_points of its cells and windows, how often no other subject has them all.

    A track with fewer points gives all that it has, and an empty one is never singled out.
    """
    shares = np.zeros((len(subjects), n_points))
    if not len(visits.rows):
        return shares
    windows = (visits.windows - visits.windows.min()).astype(np.int64)
    points = _ranks(_ranks(visits.cells) * (windows.max() + 1) + windows)
    owners, points = np.divmod(distinct(visits.owners * len(points) + points), len(points))
    was_there = sparse.csr_array((np.ones(len(points), bool), (points, subjects[owners])))

    tracks, starts, counts = np.unique(owners, return_index=True, return_counts=True)
    n_draws = int(np.clip(_DRAWS_IN_ALL // len(tracks), 1, _MOST_DRAWS_PER_TRACK))
    drawn = _drawn_without_repeats(counts.repeat(n_draws), n_points, seed) + starts.repeat(n_draws)[:, None]
    is_alone = np.empty(drawn.shape, bool)
    for first in range(0, len(drawn), _DRAWS_AT_ONCE):
        rows = slice(first, first + _DRAWS_AT_ONCE)
        fitting = was_there[points[drawn[rows, 0]]]
        for known in range(n_points):
            fitting = fitting.multiply(was_there[points[drawn[rows, known]]])
            is_alone[rows, known] = np.diff(fitting.indptr) == 1
    shares[tracks] = is_alone.reshape(-1, n_draws, n_points).mean(axis=1)
    return shares


def _drawn_without_repeats(counts: Ints, n_points: int, seed: int) -> Ints:
    """Numbers below each count. When they run out, the first is repeated."""
    random = np.random.default_rng(seed)
    drawn = np.zeros((len(counts), n_points), np.int64)
    for known in range(n_points):
        choice = random.integers(np.maximum(counts - known, 1))
        for taken in np.sort(drawn[:, :known], axis=1).T:
            choice += choice >= taken
        drawn[:, known] = np.where(known < counts, choice, drawn[:, 0])
    return drawn


def known_points(tracks: Iterable[Floats], cell_m: float, window_s: float) -> Visits:
    require_between(1, MAX_STRENGTH_M, cell_m=cell_m)
    require_between(1, MAX_INTERVAL_S, window_s=window_s)
    return Visits.of(tracks, cell_m, window_s)
