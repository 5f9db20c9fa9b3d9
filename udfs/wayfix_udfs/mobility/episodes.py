"""A device's track as stays, trips and gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.mobility import silences, stays
from wayfix_udfs.mobility.flips import with_implied_radii
from wayfix_udfs.mobility.jumps import MIN_JUMP_M, UNRELATED_AFTER_S, are_jumps
from wayfix_udfs.mobility.steps import RADII_FOR_95_PERCENT, long_steps
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats


@dataclass(frozen=True)
class Thresholds:
    radius_m: float
    min_duration_s: float
    min_parked_s: float
    min_gap_s: float
    max_bridge_s: float
    max_speed_mps: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None or not value > 0:
                raise ValueError(f"{name.removesuffix('_s')} must be positive, got {value}")


class Episodes:
    """The structure of one track. Positions refer to `track`, which is the given one without its jumps."""

    def __init__(self, track: Floats, thresholds: Thresholds, count_exit: bool = False) -> None:
        self.thresholds = thresholds
        track = np.require(track, np.float64, ["C", "A", "W"])  # One array type, so that the kernels compile once.
        radius_m, max_speed_mps = float(thresholds.radius_m), float(thresholds.max_speed_mps)
        min_duration_s, min_parked_s = float(thresholds.min_duration_s), float(thresholds.min_parked_s)
        min_gap_s, max_bridge_s = float(thresholds.min_gap_s), float(thresholds.max_bridge_s)
        limits = MIN_JUMP_M, min(min_gap_s, UNRELATED_AFTER_S)
        long = long_steps(track, *limits)
        self.jumps = are_jumps(track, long, max_speed_mps).nonzero()[0]
        if len(self.jumps):
            track = np.delete(track, self.jumps, axis=0)
            long = long_steps(track, *limits)
        self.track = with_implied_radii(track, long)
        self.steps = silences.classify_steps(self.track, long, radius_m, min_gap_s, max_bridge_s, max_speed_mps)
        self.gaps = long[self.steps[long] != silences.OBSERVED]  # The fix before each silence.
        self.stays = stays.find_stays(self.track, self.steps, radius_m, min_duration_s, min_parked_s, count_exit)
        self.stay_first, self.stay_last, self.stay_end = self.stays[:, : stays.END + 1].T.astype(np.int64)

    @cached_property
    def trips(self) -> Ints:
        """The first and last fix of each trip. A trip shares them with the stays at its ends."""
        breaks = self.gaps[(self.steps[self.gaps] != silences.DROPOUT) & ~self.is_in_stay(self.gaps)]
        arrivals, departures = set(self.stay_first.tolist()), set(self.stay_end.tolist())
        firsts = sorted([0, *self.stay_end.tolist(), *(breaks + 1).tolist()])
        lasts = sorted([*self.stay_first.tolist(), *breaks.tolist(), len(self.track) - 1])
        trips = [
            (first, last)
            for first, last in zip(firsts, lasts, strict=True)
            if first < last
            and self.track[last, TIME] - self.track[first, TIME] >= 1
            and ((first in departures and last in arrivals) or self._goes_somewhere(self.track[first : last + 1]))
        ]
        return np.array(trips, np.int64).reshape(-1, 2)

    def is_in_stay(self, steps: Ints) -> NDArray[np.bool_]:
        return np.searchsorted(self.stay_first, steps, "right") > np.searchsorted(self.stay_end, steps, "right")

    def _goes_somewhere(self, fixes: Floats) -> bool:
        """False for the junk that a logger writes when it wakes for a moment."""
        points = earth_centred(fixes[:, LON], fixes[:, LAT])
        radii_m = stays.UNDERSTATEMENT * RADII_FOR_95_PERCENT * np.nan_to_num(fixes[:, RADIUS])
        beyond_doubt_m = np.linalg.norm(points - points[0], axis=1) - np.hypot(radii_m, radii_m[0])
        return bool(beyond_doubt_m.max() > self.thresholds.radius_m)
