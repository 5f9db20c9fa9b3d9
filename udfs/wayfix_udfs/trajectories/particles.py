"""A particle filter for fixes whose errors follow Student's t.

Such an error is a Gaussian of random precision. Each particle draws the precisions and is otherwise a Kalman filter
(Rao-Blackwellisation), so a few hundred suffice and a long gap does not starve them.
"""

import math

import numpy as np

from wayfix_udfs.arguments import require_between, require_positive, timed_track
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats, pack_track
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic
from wayfix_udfs.trajectories.motion import (
    INITIAL_SPEED_VARIANCE,
    blended_radii_m,
    predicted_covariance,
    radii_m,
    updated_covariance,
)

MAX_PARTICLES = 100_000
RESAMPLE_BELOW = 0.5  # effective particles, as a share of all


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
    track[:, RADIUS] = radii_m(track, default_radius_m)
    points = np.column_stack([earth_centred(track[:, LON], track[:, LAT]), track[:, RADIUS]])
    # The scale at which the claimed radius holds 68% of a two-dimensional t.
    variances = track[:, RADIUS] ** 2 / (degrees_of_freedom * (0.32 ** (-2 / degrees_of_freedom) - 1))
    cloud = _Cloud(points[0], variances[0], n_particles, degrees_of_freedom, np.random.default_rng(seed))
    for i, step_s in enumerate(np.diff(track[:, TIME]), start=1):
        cloud.advance(step_s, acceleration_mps2**2)
        cloud.observe(points[i], variances[i])
        points[i], track[i, RADIUS] = cloud.estimate()
        cloud.resample_if_thin()
    track[:, LON], track[:, LAT] = geodetic(points[:, :3])
    track[:, RADIUS] = blended_radii_m(track[:, RADIUS], points[:, 3], error_correlation)
    return pack_track(track)


class _Cloud:
    """A position is three Cartesian coordinates and the filtered radius."""

    def __init__(self, point: Floats, variance: float, n: int, freedom: float, random: np.random.Generator):
        self.n, self.freedom, self.random = n, freedom, random
        self.positions, self.velocities = np.tile(point, (n, 1)), np.zeros((n, len(point)))
        precisions = random.gamma(freedom / 2, 2 / freedom, n)
        self.covariances = np.array([variance / precisions, np.zeros(n), np.full(n, INITIAL_SPEED_VARIANCE)])
        self.weights = np.full(n, 1 / n)

    def advance(self, step_s: float, noise: float) -> None:
        self.positions += step_s * self.velocities
        pp, pv, vv = self.covariances
        self.covariances = np.array(predicted_covariance(pp, pv, vv, step_s, noise))

    def observe(self, point: Floats, variance: float) -> None:
        surprises = point - self.positions
        squared = np.einsum("ij,ij->i", surprises[:, :3], surprises[:, :3])
        precisions, log_ratios = self._draw_precisions(squared / variance)
        pp, pv, vv = self.covariances
        spread = pp + variance / precisions
        log_weights = np.log(self.weights + 1e-300) + log_ratios - np.log(spread) - squared / (2 * spread)
        weights = np.exp(log_weights - log_weights.max())
        self.weights = weights / weights.sum()
        gain, rate_gain, *covariances = updated_covariance(pp, pv, vv, variance / precisions)
        self.covariances = np.array(covariances)
        self.positions += gain[:, None] * surprises
        self.velocities += rate_gain[:, None] * surprises

    def _draw_precisions(self, squared: Floats) -> tuple[Floats, Floats]:
        """Half come from the prior and half as if the prediction were exact. Gives log(prior / proposal) too."""
        shape = self.freedom / 2
        rates = shape + squared / 2
        is_informed = self.random.random(self.n) < 0.5
        precisions = self.random.standard_gamma(shape + is_informed) / np.where(is_informed, rates, shape) + 1e-30
        log_informed_over_prior = (shape + 1) * np.log(rates / shape) + np.log(precisions) - precisions * squared / 2
        return precisions, math.log(2) - np.logaddexp(0, log_informed_over_prior)

    def estimate(self) -> tuple[Floats, float]:
        mean = self.weights @ self.positions
        variance = self.weights @ (self.covariances[0] + ((self.positions - mean)[:, :3] ** 2).sum(axis=1) / 2)
        return mean, RADIUS_68_IN_SIGMAS * math.sqrt(variance)

    def resample_if_thin(self) -> None:
        if 1 / (self.weights @ self.weights) < RESAMPLE_BELOW * self.n:
            marks = (self.random.random() + np.arange(self.n)) / self.n
            kept = np.minimum(np.searchsorted(np.cumsum(self.weights), marks), self.n - 1)
            self.positions, self.velocities = self.positions[kept], self.velocities[kept]
            self.covariances, self.weights = self.covariances[:, kept], np.full(self.n, 1 / self.n)
