"""From the Cartesian metres of `earth` back to the surface: coordinates, distances and local maps."""

import numpy as np

from wayfix_udfs.earth import ECCENTRICITY_SQUARED, SEMI_MAJOR_AXIS_M, earth_centred
from wayfix_udfs.packed import Floats

MEAN_RADIUS_M = 6_371_008.8
RADIUS_68_IN_SIGMAS = float(np.sqrt(-2 * np.log(0.32)))  # of a circular Gaussian


def geodetic(points: Floats) -> tuple[Floats, Floats]:
    """Longitude and latitude of the surface below Cartesian points, by Bowring's formula."""
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    from_axis_m = np.hypot(x, y)
    axis_ratio = np.sqrt(1 - ECCENTRICITY_SQUARED)
    reduced = np.arctan2(z, from_axis_m * axis_ratio)
    shift_m = ECCENTRICITY_SQUARED * SEMI_MAJOR_AXIS_M
    lat = np.arctan2(z + shift_m / axis_ratio * np.sin(reduced) ** 3, from_axis_m - shift_m * np.cos(reduced) ** 3)
    return np.degrees(np.arctan2(y, x)), np.degrees(lat)


def arc_m(chord_m: Floats) -> Floats:
    """Along the surface: within 0.001% of the geodesic up to 500 km, and 0.1% up to 5,000 km."""
    return 2 * MEAN_RADIUS_M * np.arcsin(np.minimum(chord_m / (2 * MEAN_RADIUS_M), 1))


def apart_m(first: Floats, second: Floats) -> Floats:
    return arc_m(np.linalg.norm(first - second, axis=-1))


def onto_surface(points: Floats) -> Floats:
    """Cartesian points moved straight up or down to the ellipsoid."""
    return earth_centred(*geodetic(points))


def east_north_up(lon: float, lat: float) -> Floats:
    """The three local directions, as rows."""
    sin_lon, sin_lat = np.sin(np.radians([lon, lat]))
    cos_lon, cos_lat = np.cos(np.radians([lon, lat]))
    return np.array(
        [
            [-sin_lon, cos_lon, 0],
            [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat],
            [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat],
        ]
    )


class LocalMap:
    """Metres east and north, in which distances and directions from the centre are true."""

    def __init__(self, centre: Floats):
        lon, lat = geodetic(centre)
        self._centre, self._axes = earth_centred(lon, lat), east_north_up(float(lon), float(lat))

    def project(self, points: Floats) -> Floats:
        offsets = (points - self._centre) @ self._axes[:2].T
        stretch = apart_m(points, self._centre) / np.maximum(np.linalg.norm(offsets, axis=-1), 1e-12)
        return offsets * stretch[..., None]

    def unproject(self, positions: Floats) -> Floats:
        angle = np.linalg.norm(positions, axis=-1, keepdims=True) / MEAN_RADIUS_M
        local = np.concatenate([positions * np.sinc(angle / np.pi), MEAN_RADIUS_M * (np.cos(angle) - 1)], axis=-1)
        return onto_surface(self._centre + local @ self._axes)
