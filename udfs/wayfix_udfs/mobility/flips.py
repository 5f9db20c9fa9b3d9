"""Positions that are the centres of cells, given without a radius. At rest they flip, which would look like trips."""

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.jumps import MIN_JUMP_M
from wayfix_udfs.mobility.steps import between_m
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats

LONGEST_RETURN_S = 3 * 3600.0
FEWEST_FLIPS, LEAST_SHARE_OF_FLIPS = 10, 0.02
RADIUS_IN_FLIPS = 0.6


@njit(cache=True)
def _flip_lengths_m(track: Floats, long_steps: Ints) -> list[float]:
    """How far each fix without a radius lies from two neighbours that are at exactly one spot."""
    lengths_m = []
    for step in long_steps:
        fix = step + 1
        if (
            fix < len(track) - 1
            and track[fix - 1, LON] == track[fix + 1, LON]
            and track[fix - 1, LAT] == track[fix + 1, LAT]
            and np.isnan(track[fix, RADIUS])
            and track[fix + 1, TIME] - track[fix - 1, TIME] <= LONGEST_RETURN_S
            and between_m(track, fix - 1, fix) > MIN_JUMP_M
        ):
            lengths_m.append(between_m(track, fix - 1, fix))
    return lengths_m


def with_implied_radii(track: Floats, long_steps: Ints) -> Floats:
    """The track itself, unless it keeps flipping: then a copy whose missing radii are what its flips suggest."""
    lengths_m = _flip_lengths_m(track, long_steps)
    if len(lengths_m) < max(FEWEST_FLIPS, LEAST_SHARE_OF_FLIPS * len(track)):
        return track
    track = track.copy()
    track[np.isnan(track[:, RADIUS]), RADIUS] = RADIUS_IN_FLIPS * np.median(lengths_m)
    return track
