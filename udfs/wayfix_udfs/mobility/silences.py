"""What the device did while it recorded nothing, judged by where it turned up again."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.steps import between_m, doubt_m, least_speed_mps, may_exceed
from wayfix_udfs.packed import RADIUS, TIME, Floats

# What a step from one fix to the next can be. From PARKED on, it cannot lie inside a stay.
OBSERVED, STILL, PARKED, DROPOUT, UNKNOWN, TELEPORT = range(6)

USUAL_INTERVALS_IN_A_SILENCE = 4.0
ALWAYS_SILENCE_S = 7200.0
NEIGHBOURS = 5
SLOWEST_TRAVEL_MPS = 1.0
# A logger that slept while parked needs some way to find the sky again, and logs its first fix a step later.
WAKING_M, LONGEST_FIRST_STEP_M = 500.0, 1500.0
LONGEST_DROPOUT_S = 1800.0
SHORTEST_TELEPORT_M = 2000.0


@njit(cache=True)
def _usual_interval_s(track: Floats, first: int, after: int) -> float:
    """The lower median of the steps from first up to after, of which there are only a handful."""
    first, after = max(first, 0), min(after, len(track) - 1)
    for candidate in range(first, after):
        interval_s = track[candidate + 1, TIME] - track[candidate, TIME]
        n_shorter = n_equal = 0
        for step in range(first, after):
            n_shorter += track[step + 1, TIME] - track[step, TIME] < interval_s
            n_equal += track[step + 1, TIME] - track[step, TIME] == interval_s
        if n_shorter <= (after - first - 1) // 2 < n_shorter + n_equal:
            return interval_s
    return 0.0


@njit(cache=True)
def classify_steps(
    track: Floats, long_steps: Ints, radius_m: float, min_gap_s: float, max_bridge_s: float, max_speed_mps: float
) -> NDArray[np.int8]:
    """The kind of each step, with UNKNOWN after the last fix.

    An interval is a silence only when it is long for this device at this time, so that sparse data is not all gaps.
    """
    kinds = np.zeros(len(track), np.int8)
    for step in long_steps:
        elapsed_s = track[step + 1, TIME] - track[step, TIME]
        if (
            may_exceed(track, step, max(SHORTEST_TELEPORT_M, max_speed_mps * elapsed_s))
            and between_m(track, step, step + 1) > SHORTEST_TELEPORT_M
            and least_speed_mps(track, step, step + 1) > max_speed_mps
        ):
            kinds[step] = TELEPORT
        elif elapsed_s > min_gap_s:
            usual_s = max(
                _usual_interval_s(track, step - NEIGHBOURS, step),
                _usual_interval_s(track, step + 1, step + 1 + NEIGHBOURS),
            )
            silence_s = min(USUAL_INTERVALS_IN_A_SILENCE * usual_s, ALWAYS_SILENCE_S)
            if elapsed_s <= silence_s:
                continue
            moved_m = between_m(track, step, step + 1)
            first_step_m = between_m(track, step + 1, step + 2) if step + 2 < len(track) else 0.0
            if elapsed_s > max_bridge_s:
                kinds[step] = UNKNOWN
            elif moved_m < max(radius_m, doubt_m(track[step, RADIUS], track[step + 1, RADIUS])):
                kinds[step] = STILL
            elif moved_m >= SLOWEST_TRAVEL_MPS * elapsed_s:
                kinds[step] = DROPOUT if elapsed_s <= max(LONGEST_DROPOUT_S, 2 * silence_s) else UNKNOWN
            else:
                kinds[step] = PARKED if moved_m <= WAKING_M + min(first_step_m, LONGEST_FIRST_STEP_M) else UNKNOWN
    if len(track):
        kinds[-1] = UNKNOWN
    return kinds
