"""The Kalman filter and the Rauch-Tung-Striebel smoother, for constant velocity with random acceleration.

Every axis has the same covariance and so the same gains. A gain has no unit, so it can be applied to degrees as they
stand, which spares a projection.
"""

import numba
import numpy as np

from wayfix_udfs.arguments import require_between, require_positive, timed_track
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats, pack_track
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic
from wayfix_udfs.trajectories.motion import (
    INITIAL_SPEED_VARIANCE,
    blended_radius_m,
    predicted_covariance,
    radii_m,
    updated_covariance,
)

MAX_PLAIN_LATITUDE = 80  # beyond it, a straight course bends too much in degrees


def kalman_track(
    wkb: bytes, looks_ahead: bool, acceleration_mps2: float, default_radius_m: float, error_correlation: float
) -> bytes:
    require_positive(acceleration_mps2=acceleration_mps2, default_radius_m=default_radius_m)
    require_between(0, 1, error_correlation=error_correlation)
    track = timed_track(wkb).copy()
    if not len(track):
        return pack_track(track)
    track[:, RADIUS] = radii_m(track, default_radius_m)
    options = (looks_ahead, float(acceleration_mps2) ** 2, float(error_correlation))
    if np.abs(track[:, LAT]).max() > MAX_PLAIN_LATITUDE or np.ptp(track[:, LON]) > 180:
        points, polar = earth_centred(track[:, LON], track[:, LAT]), track.copy()
        track[:, :2], polar[:, 0] = points[:, :2], points[:, 2]
        _estimate(track, *options)
        _estimate(polar, *options)
        track[:, LON], track[:, LAT] = geodetic(np.column_stack([track[:, :2], polar[:, 0]]))
    else:
        _estimate(track, *options)
        track[np.abs(track[:, LON]) > 180, LON] -= np.copysign(360, track[0, LON])
    return pack_track(track)


@numba.njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _estimate(track: Floats, looks_ahead: bool, noise: float, correlation: float) -> None:
    """Overwrites the first three columns. The radius is filtered as a third axis."""
    n = len(track)
    rates = np.zeros((n, 3))
    covariances = np.empty((n, 3))
    pp, pv, vv = (track[0, RADIUS] / RADIUS_68_IN_SIGMAS) ** 2, 0.0, INITIAL_SPEED_VARIANCE
    covariances[0, 0], covariances[0, 1], covariances[0, 2] = pp, pv, vv
    for i in range(1, n):
        step = track[i, TIME] - track[i - 1, TIME]
        variance = (track[i, RADIUS] / RADIUS_68_IN_SIGMAS) ** 2
        pp, pv, vv = predicted_covariance(pp, pv, vv, step, noise)
        gain, rate_gain, pp, pv, vv = updated_covariance(pp, pv, vv, variance)
        covariances[i, 0], covariances[i, 1], covariances[i, 2] = pp, pv, vv
        for axis in range(3):
            expected = track[i - 1, axis] + step * rates[i - 1, axis]
            surprise = track[i, axis] - expected
            track[i, axis] = expected + gain * surprise
            rates[i, axis] = rates[i - 1, axis] + rate_gain * surprise

    for i in range(n - 2 if looks_ahead else -1, -1, -1):
        step = track[i + 1, TIME] - track[i, TIME]
        fpp, fpv, fvv = covariances[i, 0], covariances[i, 1], covariances[i, 2]
        npp, npv, nvv = predicted_covariance(fpp, fpv, fvv, step, noise)
        inverse = 1 / (npp * nvv - npv * npv)
        cross_p, cross_v = fpp + step * fpv, fpv + step * fvv
        a, b = (cross_p * nvv - fpv * npv) * inverse, (fpv * npp - cross_p * npv) * inverse
        c, d = (cross_v * nvv - fvv * npv) * inverse, (fvv * npp - cross_v * npv) * inverse
        for axis in range(3):
            shift = track[i + 1, axis] - track[i, axis] - step * rates[i, axis]
            rate_shift = rates[i + 1, axis] - rates[i, axis]
            track[i, axis] += a * shift + b * rate_shift
            rates[i, axis] += c * shift + d * rate_shift
        dpp, dpv, dvv = pp - npp, pv - npv, vv - nvv
        pp = fpp + a * a * dpp + 2 * a * b * dpv + b * b * dvv
        pv = fpv + a * c * dpp + (a * d + b * c) * dpv + b * d * dvv
        vv = fvv + c * c * dpp + 2 * c * d * dpv + d * d * dvv
        covariances[i, 0] = pp

    for i in range(n):
        independent_m = RADIUS_68_IN_SIGMAS * np.sqrt(covariances[i, 0])
        track[i, RADIUS] = blended_radius_m(independent_m, track[i, RADIUS], correlation)
