"""Fixes that jump away from their neighbours on both sides.

The track is cut at every sudden step. A short run of fixes between cuts is a jump when the track makes sense without
it. A train or a flight has no such runs: it is as fast before and after each step, and does not come straight back.
"""

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Bools, Ints
from wayfix_udfs.mobility.steps import between_m, least_speed_mps, may_exceed
from wayfix_udfs.packed import TIME, Floats

MIN_JUMP_M = 150.0
SUDDEN_SPEED_MPS = 45.0
SUDDEN_SPEED_RATIO = 3.0
# Across a longer interval there is time to catch a plane, and one side says nothing about the other.
UNRELATED_AFTER_S = 1200.0
LONGEST_EXCURSION_S = 600.0
MOST_RUNS_IN_A_JUMP = 5
MOST_FIXES_JUDGED_FROM_ONE_SIDE = 5

OPEN, SUDDEN, IMPOSSIBLE = range(3)


@njit(cache=True)
def _find_cuts(track: Floats, long_steps: Ints, max_speed_mps: float) -> list[tuple[int, int]]:
    """The first fix after each cut, and the kind of cut. Both ends of the track are open cuts."""
    cuts = [(0, OPEN)]
    for step in long_steps:
        elapsed_s = track[step + 1, TIME] - track[step, TIME]
        kind = OPEN if elapsed_s > UNRELATED_AFTER_S else -1
        if may_exceed(track, step, max(MIN_JUMP_M, min(SUDDEN_SPEED_MPS, max_speed_mps) * elapsed_s)):
            speed_mps = least_speed_mps(track, step, step + 1) if between_m(track, step, step + 1) > MIN_JUMP_M else 0.0
            if speed_mps > max_speed_mps:
                kind = IMPOSSIBLE
            elif speed_mps > SUDDEN_SPEED_MPS and kind != OPEN:
                before_mps = least_speed_mps(track, step - 1, step) if step > 0 else np.inf
                after_mps = least_speed_mps(track, step + 1, step + 2) if step + 2 < len(track) else np.inf
                if speed_mps > SUDDEN_SPEED_RATIO * min(before_mps, after_mps):
                    kind = SUDDEN
        if kind >= 0:
            cuts.append((step + 1, kind))
    cuts.append((len(track), OPEN))
    return cuts


@njit(cache=True)
def _is_excursion(track: Floats, way_out: tuple[int, int], way_back: tuple[int, int], max_speed_mps: float) -> bool:
    (first, kind_out), (after, kind_back) = way_out, way_back
    if OPEN in (kind_out, kind_back) or least_speed_mps(track, first - 1, after) > max_speed_mps:
        return False
    is_brief = track[after - 1, TIME] - track[first, TIME] <= LONGEST_EXCURSION_S
    if kind_out == kind_back == IMPOSSIBLE and (is_brief or after - first <= MOST_FIXES_JUDGED_FROM_ONE_SIDE):
        return True
    shorter_jump_m = min(between_m(track, first - 1, first), between_m(track, after - 1, after))
    return is_brief and between_m(track, first - 1, after) < shorter_jump_m / 2


@njit(cache=True)
def are_jumps(track: Floats, long_steps: Ints, max_speed_mps: float) -> Bools:
    """Which fixes of a track ordered by time jump."""
    cuts = _find_cuts(track, long_steps, max_speed_mps)
    is_jump = np.zeros(len(track), np.bool_)
    n_trusted = 0  # Fixes in the stretch just before the run being judged.
    run = 0
    while run < len(cuts) - 1:
        (first, kind_in), (after, kind_out) = cuts[run], cuts[run + 1]
        n_fixes = after - first
        for end in range(run + 1, min(run + 1 + MOST_RUNS_IN_A_JUMP, len(cuts) - 1) if kind_in != OPEN else 0):
            n_beyond = cuts[end + 1][0] - cuts[end][0]
            is_outnumbered = cuts[end][0] - first <= n_trusted + n_beyond
            if n_trusted and is_outnumbered and _is_excursion(track, cuts[run], cuts[end], max_speed_mps):
                is_jump[first : cuts[end][0]] = True
                n_trusted += n_beyond
                run = end + 1
                break
        else:
            n_witnesses = 0
            if (kind_in, kind_out) == (OPEN, IMPOSSIBLE):
                n_witnesses = cuts[run + 2][0] - after
            elif (kind_in, kind_out) == (IMPOSSIBLE, OPEN):
                n_witnesses = n_trusted
            if n_fixes < n_witnesses and n_fixes <= MOST_FIXES_JUDGED_FROM_ONE_SIDE:
                is_jump[first:after] = True
                n_fixes = 0
            n_trusted = n_fixes
            run += 1
    return is_jump
