"""Fixed-size summaries of a whole trip, and of a trip so far. Points are earth-centred metres."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.cells import cell_at
from wayfix_udfs.destinations.space import lengths
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, TIME, Floats

N_OUTLINE_POINTS = 32
_OUTLINE_SHARES = np.linspace(0, 1, N_OUTLINE_POINTS)
# Shares of the way travelled so far at which it is compared with earlier paths. The last is the present position.
PROBES = np.array([0.25, 0.5, 0.7, 0.88, 1.0])
RECENT_S = 120.0
MAX_CELLS = 40
# Steps are measured between fixes about this far apart in time, so that noise at 1 Hz does not count as travel.
STEP_S = 15.0

BACKTEST_FRACTIONS = np.array([0.25, 0.5, 0.75])
N_TRAINING_FRACTIONS = 3

TRIP = np.dtype(
    [
        ("started_s", "<f8"),
        ("ended_s", "<f8"),
        ("utc_offset_s", "<f8"),
        ("origin", "<f8", 3),
        ("destination", "<f8", 3),
        ("destination_cell", "<i4"),
        ("length_m", "<f4"),
        ("outline", "<f4", (N_OUTLINE_POINTS, 3)),
        # The history fills these in.
        ("origin_place", "<i4"),
        ("destination_place", "<i4"),
    ]
)
PROGRESS = np.dtype(
    [
        ("elapsed_s", "<f8"),
        ("silent_s", "<f4"),  # since the last fix
        ("travelled_m", "<f4"),
        ("farthest_m", "<f4"),  # from the first fix
        ("recent_mps", "<f4"),
        ("probes", "<f8", (len(PROBES), 3)),
        ("n_cells", "<i4"),
        ("cells", "<i4", MAX_CELLS),  # the last ones first entered, in order, and the present one
    ]
)
# A trip is scored at fixed fractions, but learnt from at random ones, since a real question comes at any time.
STAGES = np.dtype([("backtest", PROGRESS, len(BACKTEST_FRACTIONS)), ("training", PROGRESS, N_TRAINING_FRACTIONS)])


class Path:
    """The fixes of a trip. What it says of an instant rests on the fixes up to then alone."""

    def __init__(self, track: Floats) -> None:
        self._track, self._times_s = track, track[:, TIME]
        self._kept = np.flatnonzero(np.diff((self._times_s - self._times_s[0]) // STEP_S, prepend=-1))

    def _thinned(self, instants_s: Floats) -> Iterator[tuple[Floats, Floats, Floats, Ints]]:
        """For each instant, the times, points, metres travelled and cells of the thinned fixes, and of the last."""
        lasts = np.searchsorted(self._times_s, instants_s, "right") - 1
        lon, lat, times_s = self._track[np.append(self._kept, lasts)][:, [LON, LAT, TIME]].T
        points, cells = earth_centred(lon, lat), cell_at(lon, lat)
        for last, n_kept in enumerate(np.searchsorted(self._kept, lasts).tolist(), len(self._kept)):
            rows = np.arange(n_kept + 1)
            rows[-1] = last
            so_far, travelled_m = points[rows], np.zeros(n_kept + 1)
            lengths(so_far[1:] - so_far[:-1]).cumsum(out=travelled_m[1:])
            yield times_s[rows], so_far, travelled_m, cells[rows]

    def summary(self, utc_offset_s: float, origin: ArrayLike, destination: ArrayLike) -> np.ndarray:
        """One TRIP. The ends are longitude and latitude."""
        ((times_s, points, travelled_m, _),) = self._thinned(self._times_s[-1:])
        lon, lat = np.array([origin, destination]).T
        ends, cell = earth_centred(lon, lat), cell_at(lon, lat)[1]
        outline = _along(points, travelled_m, _OUTLINE_SHARES)
        return np.array([(times_s[0], times_s[-1], utc_offset_s, *ends, cell, travelled_m[-1], outline, -1, -1)], TRIP)

    def progress(self, instants_s: Floats) -> np.ndarray:
        parts = zip(instants_s, self._thinned(instants_s), strict=True)
        return np.array([_progress(instant_s, *fixes) for instant_s, fixes in parts], PROGRESS)

    def stages(self) -> np.ndarray:
        started_s, ended_s = self._times_s[0], self._times_s[-1]
        shift = (started_s * 0.6180339887) % 1  # as good as random, and the same in every build
        fractions = np.append(BACKTEST_FRACTIONS, (np.arange(N_TRAINING_FRACTIONS) + shift) / N_TRAINING_FRACTIONS)
        return self.progress(started_s + fractions * (ended_s - started_s)).view(STAGES)


def _progress(instant_s: float, times_s: Floats, points: Floats, travelled_m: Floats, cells: Ints) -> tuple:
    recent = max(times_s.searchsorted(times_s[-1] - RECENT_S, "right") - 1, 0)
    # Noise along a border would otherwise count as many wasteful steps.
    entered = list(dict.fromkeys(cells.tolist()))
    entered = (entered if entered[-1] == cells[-1] else [*entered, cells[-1]])[-MAX_CELLS:]
    return (
        instant_s - times_s[0],
        instant_s - times_s[-1],
        travelled_m[-1],
        lengths(points - points[0]).max(),
        math.dist(points[-1], points[recent]) / max(times_s[-1] - times_s[recent], 1),
        _along(points, travelled_m, PROBES),
        len(entered),
        entered + [0] * (MAX_CELLS - len(entered)),
    )


def cells_entered(progress: np.ndarray) -> Ints:
    return progress["cells"][: progress["n_cells"]].astype(np.int64)


def _along(points: Floats, travelled_m: Floats, shares: Floats) -> Floats:
    marks_m = shares * travelled_m[-1]
    return np.array([np.interp(marks_m, travelled_m, axis) for axis in points.T]).T
