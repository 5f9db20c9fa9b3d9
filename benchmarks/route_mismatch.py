"""Newson and Krumm's measure of a matched route, from geometry alone, so that every matcher is scored alike."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats

_SAMPLE_M = 2.0
_TOLERANCE_M = 3.0
_ENDS_M = 30.0


def wrong_and_true_m(
    matched: Sequence[Floats], true: Sequence[Floats], first: Floats, last: Floats
) -> tuple[float, float]:
    """Length added plus length missed, and the true length. Lines are arrays of longitude and latitude.

    Direction counts. Anything within 30 m of the first or last fix is left out, and so is true route before or after.
    """
    ends = earth_centred(*np.array([first, last]).T)
    (found, found_m), (wanted, wanted_m) = _samples(matched), _samples(true)
    from_ends_m = np.linalg.norm(wanted[:, None, :3] - ends, axis=2)
    is_near_end = from_ends_m <= from_ends_m.min(axis=0) + _SAMPLE_M
    is_driven = np.maximum.accumulate(is_near_end[:, 0]) & np.maximum.accumulate(is_near_end[::-1, 1])[::-1]
    wanted_m = wanted_m * is_driven

    def unmatched_m(samples: Floats, lengths_m: Floats, others: Floats) -> float:
        is_far = np.isinf(KDTree(others).query(samples, distance_upper_bound=_TOLERANCE_M)[0])
        return float(
            lengths_m[is_far & (np.linalg.norm(samples[:, None, :3] - ends, axis=2).min(axis=1) > _ENDS_M)].sum()
        )

    return unmatched_m(found, found_m, wanted) + unmatched_m(wanted, wanted_m, found), float(wanted_m.sum())


def _samples(lines: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Short parts of the lines as position and heading, and their lengths."""
    points = [earth_centred(*line.T) for line in lines]
    starts = np.concatenate([np.empty((0, 3)), *(line[:-1] for line in points)])
    steps = np.concatenate([np.empty((0, 3)), *(np.diff(line, axis=0) for line in points)])
    lengths_m = np.linalg.norm(steps, axis=1)
    counts = np.ceil(lengths_m / _SAMPLE_M).astype(int)
    step = np.repeat(np.arange(len(steps)), counts)
    shares = (np.arange(len(step)) - (np.cumsum(counts) - counts)[step] + 0.5) / counts[step]
    headings = steps[step] / lengths_m[step, None] * _TOLERANCE_M
    return np.hstack([starts[step] + shares[:, None] * steps[step], headings]), lengths_m[step] / counts[step]
