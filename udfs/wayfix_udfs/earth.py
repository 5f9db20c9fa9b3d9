"""Positions on the WGS84 ellipsoid, for kernels that measure in metres anywhere on Earth."""

import numpy as np

from wayfix_udfs.packed import Floats

SEMI_MAJOR_AXIS_M = 6_378_137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3


def earth_centred(lon: Floats, lat: Floats) -> Floats:
    """Cartesian metres, shape (..., 3). A straight line here is 1 mm short of the geodesic at 10 km, 1 m at 100 km."""
    lon_rad, lat_rad = np.radians(lon), np.radians(lat)
    sin_lat = np.sin(lat_rad)
    normal_m = SEMI_MAJOR_AXIS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sin_lat**2)
    from_axis_m = normal_m * np.cos(lat_rad)
    height_m = normal_m * (1 - ECCENTRICITY_SQUARED) * sin_lat
    return np.stack([from_axis_m * np.cos(lon_rad), from_axis_m * np.sin(lon_rad), height_m], axis=-1)
