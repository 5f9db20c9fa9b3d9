"""The likelihood ratio of "the device was at A" against "the device was at B"."""

import numpy as np

from wayfix_udfs.errors.calibration import Curve
from wayfix_udfs.errors.fixes import Indices
from wayfix_udfs.packed import Floats

RING_LEVELS = np.array([0.25, 0.5, 0.68, 0.85, 0.95, 0.99])


def log_density(distance_m: Floats, radii_m: Floats, levels: Floats) -> Floats:
    """Of an error of that length in any one direction, per square metre. radii_m has a row per level.

    Each ring between two calibrated radii holds a known share of errors. The density is interpolated between the
    rings' middles, never rises outwards, and stays level past the last, where the data tells no distances apart.
    """
    inner_m = np.vstack([np.zeros(len(distance_m)), radii_m[:-1]])
    areas_m2 = np.pi * np.maximum(radii_m**2 - inner_m**2, 1e-6)
    densities = np.minimum.accumulate(np.log(np.diff(levels, prepend=0)[:, None] / areas_m2), axis=0)
    middles = np.log(np.vstack([radii_m[0] / 2, np.sqrt(radii_m[1:] * radii_m[:-1])]))
    passed = (np.log(np.maximum(distance_m, 1e-3)) - middles[:-1]) / np.maximum(np.diff(middles, axis=0), 1e-9)
    return densities[0] + (np.diff(densities, axis=0) * passed.clip(0, 1)).sum(axis=0)


def log_ratios(
    curves: dict[int, Curve], patterns: Indices, radius_68_m: Floats, radius_95_m: Floats, a_m: Floats, b_m: Floats
) -> tuple[Floats, int]:
    """Each fix's natural-log ratio, and its bound: n independent observations cannot show odds beyond n to 1."""
    ratios = np.empty(len(patterns))
    bound = min(curves[pattern].n_independent for pattern in np.unique(patterns))
    for pattern in np.unique(patterns):
        curve, rows = curves[pattern], patterns == pattern
        # The very highest level rests on the one worst fix.
        highest = 1 - 2 / (curve.n_independent + 1)
        levels = np.append(RING_LEVELS[1.5 * (1 - highest) < 1 - RING_LEVELS], highest)
        growth = np.log(radius_95_m[rows] / radius_68_m[rows])
        radii_m = radius_68_m[rows] * np.exp((curve.stretch(levels)[:, None] * growth).clip(-20, 20))
        ratios[rows] = log_density(a_m[rows], radii_m, levels) - log_density(b_m[rows], radii_m, levels)
    return ratios.clip(-np.log(bound), np.log(bound)), bound


def combine(ratios: Floats, bound: int) -> dict[str, float | bool]:
    """Fixes of one visit share their errors, so together they count as one: the geometric mean, not the product."""
    return {
        "likelihood_ratio": float(np.clip(np.exp(ratios.mean()), 1 / bound, bound)),
        "lowest_ratio": float(np.exp(ratios.min())),
        "highest_ratio": float(np.exp(ratios.max())),
        "bound": bound,
        "is_bounded": bool((np.abs(ratios) >= np.log(bound)).any()),
    }
