"""What every positioning method answers."""

from typing import NamedTuple

import numpy as np

from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import geodetic

MAX_STATIONS = 1_000  # for methods that compare each with each


class Estimate(NamedTuple):
    """A position with the radius that should hold the truth 68% of the time, or else the reason for none."""

    lon: float | None = None
    lat: float | None = None
    radius_m: float | None = None
    reason: str | None = None

    @classmethod
    def at(cls, point: Floats, radius_m: float) -> "Estimate":
        lon, lat = geodetic(point)
        return cls(float(lon), float(lat), float(radius_m))


def radius_68_m(covariance: Floats) -> float:
    """The circle that holds 68% of a two-dimensional Gaussian, however elongated."""
    minor, major = np.maximum(np.linalg.eigvalsh(covariance), 1e-18)
    angles = (np.arange(32) + 0.5) * np.pi / 64
    variances = major * np.cos(angles) ** 2 + minor * np.sin(angles) ** 2
    half_square = 0.4 * major
    for _ in range(6):  # Newton's method, from below
        outside = np.exp(-half_square / variances)
        half_square += (outside.mean() - 0.32) / (outside / variances).mean()
    return float(np.sqrt(2 * half_square))
