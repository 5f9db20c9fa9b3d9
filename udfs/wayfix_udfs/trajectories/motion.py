"""The motion model of both filters. A covariance is (position, position with velocity, velocity) along one axis."""

import numba
import numpy as np

from wayfix_udfs.packed import RADIUS, Floats
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS

INITIAL_SPEED_VARIANCE = 50.0**2
MAX_RADIUS_M = 2e7


@numba.njit(cache=True)
def fill_in_radii(track: Floats, default_radius_m: float) -> None:
    for i in range(len(track)):
        track[i, RADIUS] = min(track[i, RADIUS] if track[i, RADIUS] > 0 else default_radius_m, MAX_RADIUS_M)


@numba.njit(inline="always", error_model="numpy")
def predicted_covariance(pp: float, pv: float, vv: float, step_s: float, noise: float) -> tuple[float, float, float]:
    added = noise * step_s
    return pp + step_s * (2 * pv + step_s * (vv + added / 3)), pv + step_s * (vv + added / 2), vv + added


@numba.njit(inline="always", error_model="numpy")
def updated_covariance(pp: float, pv: float, vv: float, variance: float) -> tuple[float, float, float, float, float]:
    """The gains of position and velocity for a fix of this variance, then the covariance after it."""
    gain, rate_gain = pp / (pp + variance), pv / (pp + variance)
    return gain, rate_gain, gain * variance, rate_gain * variance, vv - rate_gain * pv


@numba.njit(inline="always", error_model="numpy")
def blended_radius_m(variance: float, filtered_m: float, correlation: float) -> float:
    """Averaging removes only the independent part of an error, of which the variance is what is left.

    If all fixes erred the same way, what remained would be their radii put through the same filter.
    """
    return np.sqrt((1 - correlation) * RADIUS_68_IN_SIGMAS**2 * variance + correlation * filtered_m**2)
