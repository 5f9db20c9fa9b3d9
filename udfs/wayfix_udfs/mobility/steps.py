"""Distances between fixes, for compiled loops that cannot afford trigonometry on every fix."""

import math

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import ECCENTRICITY_SQUARED, SEMI_MAJOR_AXIS_M, earth_centred
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats
from wayfix_udfs.surface import MEAN_RADIUS_M, apart_m

LONGEST_DEGREE_M = 111_700.0
# A Gaussian error stays within this many 68% radii 95% of the time.
RADII_FOR_95_PERCENT = 1.62
# Beyond this latitude a degree of longitude changes its length within a stay.
POLAR_LAT = 89.0


@njit(cache=True)
def degree_lengths_m(lat: float) -> tuple[float, float]:
    """Metres per degree eastwards and northwards."""
    cos_lat = math.cos(math.radians(lat))
    squeeze = 1 - ECCENTRICITY_SQUARED * (1 - cos_lat * cos_lat)
    normal_m = math.radians(SEMI_MAJOR_AXIS_M) / math.sqrt(squeeze)
    return normal_m * cos_lat, normal_m * (1 - ECCENTRICITY_SQUARED) / squeeze


@njit(cache=True)
def wrap_deg(angle: float) -> float:
    if angle > 180:
        return angle - 360
    return angle + 360 if angle < -180 else angle


@njit(cache=True)
def distance_m(lon_a: float, lat_a: float, lon_b: float, lat_b: float) -> float:
    """The geodesic distance, to 0.01% up to 100 km and to 0.5% beyond or near a pole."""
    east_deg, north_deg = wrap_deg(lon_b - lon_a), lat_b - lat_a
    if abs(east_deg) < 1.5 and abs(north_deg) < 1.5:
        east_m, north_m = degree_lengths_m((lat_a + lat_b) / 2)
        return math.sqrt((east_deg * east_m) ** 2 + (north_deg * north_m) ** 2)
    shrink = math.cos(math.radians(lat_a)) * math.cos(math.radians(lat_b))
    haversine = math.sin(math.radians(north_deg) / 2) ** 2 + shrink * math.sin(math.radians(east_deg) / 2) ** 2
    return 2 * MEAN_RADIUS_M * math.asin(math.sqrt(min(haversine, 1.0)))


@njit(cache=True)
def between_m(track: Floats, a: int, b: int) -> float:
    return distance_m(track[a, LON], track[a, LAT], track[b, LON], track[b, LAT])


@njit(cache=True)
def doubt_m(radius_a_m: float, radius_b_m: float) -> float:
    """How far apart two fixes of one spot may lie, by their claimed radii (NaN where there is none)."""
    square = (radius_a_m**2 if radius_a_m > 0 else 0.0) + (radius_b_m**2 if radius_b_m > 0 else 0.0)
    return RADII_FOR_95_PERCENT * math.sqrt(square)


@njit(cache=True)
def least_speed_mps(track: Floats, a: int, b: int) -> float:
    """The speed that it takes to get from one fix to a later one, with the benefit of every doubt."""
    elapsed_s = track[b, TIME] - track[a, TIME]
    if elapsed_s == 0 and track[a, TIME] % 60 == 0:  # Google times its path points to the minute.
        elapsed_s = 60.0
    return max(between_m(track, a, b) - doubt_m(track[a, RADIUS], track[b, RADIUS]), 0.0) / max(elapsed_s, 1.0)


@njit(cache=True)
def may_exceed(track: Floats, step: int, length_m: float) -> bool:
    """False for a step that is surely shorter than this; nearly free."""
    degrees = abs(track[step + 1, LON] - track[step, LON]) + abs(track[step + 1, LAT] - track[step, LAT])
    return degrees * LONGEST_DEGREE_M > length_m


@njit(cache=True)
def long_steps(track: Floats, length_m: float, elapsed_s: float) -> Ints:
    """The few steps that may exceed either limit. Only they can be jumps, flips or silences."""
    steps, n_steps = np.empty(len(track), np.int64), 0
    for step in range(len(track) - 1):
        if track[step + 1, TIME] - track[step, TIME] > elapsed_s or may_exceed(track, step, length_m):
            steps[n_steps], n_steps = step, n_steps + 1
    return steps[:n_steps]


def step_lengths_m(track: Floats) -> Floats:
    points = earth_centred(track[:, LON], track[:, LAT])
    return apart_m(points[:-1], points[1:])
