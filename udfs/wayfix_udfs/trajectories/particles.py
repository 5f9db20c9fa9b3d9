"""A particle filter for fixes whose errors follow Student's t.

Such an error is a Gaussian of random precision. Each particle draws the precisions and is otherwise a Kalman filter
(Rao-Blackwellisation), so a few hundred suffice and a long gap does not starve them.
"""

import numba
import numpy as np

from wayfix_udfs.arguments import require_between, require_positive, timed_track
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats, pack_track
from wayfix_udfs.surface import geodetic
from wayfix_udfs.trajectories.motion import (
    INITIAL_SPEED_VARIANCE,
    blended_radius_m,
    fill_in_radii,
    predicted_covariance,
    updated_covariance,
)

MAX_PARTICLES = 100_000
RESAMPLE_BELOW = 0.5  # effective particles, as a share of all

# A particle is a row: x, y, z and the filtered radius, their four rates, and the covariance of one axis.
_RATES, _PP, _PV, _VV = 4, 8, 9, 10


def particle_track(
    wkb: bytes,
    n_particles: int,
    degrees_of_freedom: float,
    acceleration_mps2: float,
    default_radius_m: float,
    error_correlation: float,
    seed: int,
) -> bytes:
    require_between(10, MAX_PARTICLES, n_particles=n_particles)
    require_between(1, 1_000_000, degrees_of_freedom=degrees_of_freedom)
    require_between(0, 1, error_correlation=error_correlation)
    require_between(0, 2**31, seed=seed)
    require_positive(acceleration_mps2=acceleration_mps2, default_radius_m=default_radius_m)
    track = timed_track(wkb).copy()
    if not len(track):
        return pack_track(track)
    fill_in_radii(track, float(default_radius_m))
    points = np.column_stack([earth_centred(track[:, LON], track[:, LAT]), track[:, RADIUS]])
    # The scale at which the claimed radius holds 68% of a two-dimensional t.
    variances = track[:, RADIUS] ** 2 / (degrees_of_freedom * (0.32 ** (-2 / degrees_of_freedom) - 1))
    options = (float(degrees_of_freedom), float(acceleration_mps2) ** 2, float(error_correlation))
    _filter(points, variances, np.diff(track[:, TIME]), n_particles, *options, np.random.default_rng(seed))
    track[:, LON], track[:, LAT] = geodetic(points[:, :3])
    track[:, RADIUS] = points[:, 3]
    return pack_track(track)


@numba.njit(cache=True, error_model="numpy")
def _filter(
    points: Floats,
    variances: Floats,
    steps_s: Floats,
    n: int,
    freedom: float,
    noise: float,
    correlation: float,
    random: np.random.Generator,
) -> None:
    """Overwrites each point but the first by its estimate."""
    cloud, weights, log_weights = np.zeros((n, _VV + 1)), np.empty(n), np.zeros(n)
    for particle in cloud:
        for axis in range(4):
            particle[axis] = points[0, axis]
        particle[_PP] = variances[0] * freedom / 2 / (random.standard_gamma(freedom / 2) + 1e-30)
        particle[_VV] = INITIAL_SPEED_VARIANCE
    for i in range(1, len(points)):
        for j in range(n):
            log_weights[j] += _observe(cloud[j], points[i], variances[i], steps_s[i - 1], freedom, noise, random)
        greatest = log_weights.max()
        for j in range(n):
            log_weights[j] -= greatest
            weights[j] = np.exp(log_weights[j])
        weights /= weights.sum()
        variance = _average(cloud, weights, points[i])
        points[i, 3] = blended_radius_m(variance, points[i, 3], correlation)
        if 1 / (weights * weights).sum() < RESAMPLE_BELOW * n:
            cloud = _resampled(cloud, weights, random.random())
            log_weights.fill(0)


@numba.njit(error_model="numpy")
def _observe(
    particle: Floats,
    point: Floats,
    variance: float,
    step_s: float,
    freedom: float,
    noise: float,
    random: np.random.Generator,
) -> float:
    """Moves a particle on to a fix, and gives the logarithm of the factor for its weight."""
    for axis in range(4):
        particle[axis] += step_s * particle[_RATES + axis]
    squared = (point[0] - particle[0]) ** 2 + (point[1] - particle[1]) ** 2 + (point[2] - particle[2]) ** 2
    # Half the precisions are drawn from the prior, and half as if the prediction were exact.
    shape, excess = freedom / 2, squared / variance / 2
    is_informed = random.random() < 0.5
    precision = random.standard_gamma(shape + is_informed) / (shape + is_informed * excess) + 1e-30
    log_informed_over_prior = (shape + 1) * np.log1p(excess / shape) + np.log(precision) - precision * excess

    pp, pv, vv = predicted_covariance(particle[_PP], particle[_PV], particle[_VV], step_s, noise)
    spread = pp + variance / precision
    gain, rate_gain, particle[_PP], particle[_PV], particle[_VV] = updated_covariance(pp, pv, vv, variance / precision)
    for axis in range(4):
        surprise = point[axis] - particle[axis]
        particle[axis] += gain * surprise
        particle[_RATES + axis] += rate_gain * surprise
    return -np.logaddexp(0.0, log_informed_over_prior) - np.log(spread) - squared / (2 * spread)


@numba.njit
def _average(cloud: Floats, weights: Floats, mean: Floats) -> float:
    """Fills in the mean, and gives the variance along one level axis."""
    mean.fill(0)
    for j in range(len(cloud)):
        for axis in range(4):
            mean[axis] += weights[j] * cloud[j, axis]
    variance = 0.0
    for j in range(len(cloud)):
        squared = (cloud[j, 0] - mean[0]) ** 2 + (cloud[j, 1] - mean[1]) ** 2 + (cloud[j, 2] - mean[2]) ** 2
        variance += weights[j] * (cloud[j, _PP] + squared / 2)
    return variance


@numba.njit
def _resampled(cloud: Floats, weights: Floats, phase: float) -> Floats:
    """Systematic resampling: evenly spaced marks on the summed weights."""
    n = len(cloud)
    drawn, source, reached = np.empty_like(cloud), 0, weights[0]
    for j in range(n):
        while reached < (j + phase) / n and source < n - 1:
            source += 1
            reached += weights[source]
        for column in range(cloud.shape[1]):
            drawn[j, column] = cloud[source, column]
    return drawn
