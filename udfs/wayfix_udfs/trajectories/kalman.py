"""The Kalman filter and the Rauch-Tung-Striebel smoother, for constant velocity with random acceleration.

Every axis has the same covariance and so the same gains. A gain has no unit, so it can be applied to degrees as they
stand, which spares a projection.
"""

import numba
import numpy as np

from wayfix_udfs.arguments import require_between, require_positive, timed_track
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats, pack_track, unpack_track
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic
from wayfix_udfs.trajectories.motion import (
    INITIAL_SPEED_VARIANCE,
    blended_radius_m,
    fill_in_radii,
    predicted_covariance,
    updated_covariance,
)
from wayfix_udfs.trajectories.similarity import cartesian

MAX_PLAIN_LATITUDE = 80  # beyond it, a straight course bends too much in degrees

State = tuple[float, float]  # A value along one axis, and its rate.


def kalman_track(
    wkb: bytes, looks_ahead: bool, acceleration_mps2: float, default_radius_m: float, error_correlation: float
) -> bytes:
    require_positive(acceleration_mps2=acceleration_mps2, default_radius_m=default_radius_m)
    require_between(0, 1, error_correlation=error_correlation)
    track = unpack_track(wkb).copy()
    if not len(track):
        return pack_track(track)
    fill_in_radii(track, float(default_radius_m))
    options = (looks_ahead, float(acceleration_mps2) ** 2, float(error_correlation))
    if _is_plain(track):
        _estimate(track, *options)
        _wrap_longitudes(track)
    else:
        points, polar = cartesian(timed_track(wkb)), track.copy()
        track[:, :2], polar[:, 0] = points[:, :2], points[:, 2]
        _estimate(track, *options)
        _estimate(polar, *options)
        track[:, LON], track[:, LAT] = geodetic(np.column_stack([track[:, :2], polar[:, 0]]))
    return pack_track(track)


@numba.njit(cache=True)
def _is_plain(track: Floats) -> bool:
    """Valid, in order, away from the poles and on one side of the antimeridian."""
    west, east, before_s = track[0, LON], track[0, LON], track[0, TIME]
    for i in range(len(track)):
        lon, time_s = track[i, LON], track[i, TIME]
        if not (abs(lon) <= 360 and abs(track[i, LAT]) <= MAX_PLAIN_LATITUDE and time_s >= before_s):
            return False
        west, east, before_s = min(west, lon), max(east, lon), time_s
    return east - west <= 180 and np.isfinite(before_s - track[0, TIME])


@numba.njit(cache=True)
def _wrap_longitudes(track: Floats) -> None:
    turn = np.copysign(360, track[0, LON])
    for i in range(len(track)):
        if abs(track[i, LON]) > 180:
            track[i, LON] -= turn


@numba.njit(inline="always")
def _filtered(state: State, seen: float, step: float, gain: float, rate_gain: float) -> State:
    expected = state[0] + step * state[1]
    return expected + gain * (seen - expected), state[1] + rate_gain * (seen - expected)


@numba.njit(inline="always")
def _smoothed(value: float, rate: float, later: State, step: float, gains: tuple[float, float, float, float]) -> State:
    shift, rate_shift = later[0] - value - step * rate, later[1] - rate
    return value + (gains[0] * shift + gains[1] * rate_shift), rate + (gains[2] * shift + gains[3] * rate_shift)


@numba.njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _estimate(track: Floats, looks_ahead: bool, noise: float, correlation: float) -> None:
    """Overwrites the first three columns. The radius is filtered as a third axis."""
    n = len(track)
    kept = np.empty((n, 6))  # The three rates, then the covariance.
    x, y, z = (track[0, 0], 0.0), (track[0, 1], 0.0), (track[0, 2], 0.0)
    pp, pv, vv = (track[0, RADIUS] / RADIUS_68_IN_SIGMAS) ** 2, 0.0, INITIAL_SPEED_VARIANCE
    for i in range(n):
        if i:
            step = track[i, TIME] - track[i - 1, TIME]
            variance = (track[i, RADIUS] / RADIUS_68_IN_SIGMAS) ** 2
            pp, pv, vv = predicted_covariance(pp, pv, vv, step, noise)
            gain, rate_gain, pp, pv, vv = updated_covariance(pp, pv, vv, variance)
            x = _filtered(x, track[i, 0], step, gain, rate_gain)
            y = _filtered(y, track[i, 1], step, gain, rate_gain)
            z = _filtered(z, track[i, 2], step, gain, rate_gain)
        track[i, 0], track[i, 1], track[i, 2] = x[0], y[0], z[0]
        kept[i, 0], kept[i, 1], kept[i, 2], kept[i, 3], kept[i, 4], kept[i, 5] = x[1], y[1], z[1], pp, pv, vv

    for i in range(n - 1, -1, -1):
        fpp, fpv, fvv = kept[i, 3], kept[i, 4], kept[i, 5]
        if looks_ahead and i < n - 1:
            step = track[i + 1, TIME] - track[i, TIME]
            npp, npv, nvv = predicted_covariance(fpp, fpv, fvv, step, noise)
            inverse = 1 / (npp * nvv - npv * npv)
            cross_p, cross_v = fpp + step * fpv, fpv + step * fvv
            a, b = (cross_p * nvv - fpv * npv) * inverse, (fpv * npp - cross_p * npv) * inverse
            c, d = (cross_v * nvv - fvv * npv) * inverse, (fvv * npp - cross_v * npv) * inverse
            x = _smoothed(track[i, 0], kept[i, 0], x, step, (a, b, c, d))
            y = _smoothed(track[i, 1], kept[i, 1], y, step, (a, b, c, d))
            z = _smoothed(track[i, 2], kept[i, 2], z, step, (a, b, c, d))
            track[i, 0], track[i, 1], track[i, 2] = x[0], y[0], z[0]
            dpp, dpv, dvv = pp - npp, pv - npv, vv - nvv
            pp = fpp + a * a * dpp + 2 * a * b * dpv + b * b * dvv
            pv = fpv + a * c * dpp + (a * d + b * c) * dpv + b * d * dvv
            vv = fvv + c * c * dpp + 2 * c * d * dpv + d * d * dvv
        else:
            pp = fpp
        track[i, RADIUS] = blended_radius_m(pp, track[i, RADIUS], correlation)
