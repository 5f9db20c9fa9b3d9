"""The pseudorange solution, and the dilution of precision of a constellation."""

from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import complete_rows, require_between, require_positive
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.coverage import Numbers
from wayfix_udfs.positioning.estimate import radius_68_m
from wayfix_udfs.positioning.geometry import LIGHT_MPS, MIN_CONSISTENCY
from wayfix_udfs.surface import east_north_up, geodetic

MAX_CONDITION = 1e6
MAX_ITERATIONS = 30
CONVERGED_M = 1e-4
ALTITUDES_M = (-10_000, 2_000_000)


class Dilution(NamedTuple):
    hdop: float | None = None
    vdop: float | None = None
    pdop: float | None = None
    tdop: float | None = None
    gdop: float | None = None
    reason: str | None = None


class SatelliteFix(NamedTuple):
    lon: float | None = None
    lat: float | None = None
    radius_m: float | None = None
    reason: str | None = None
    altitude_m: float | None = None
    clock_offset_s: float | None = None
    hdop: float | None = None


def _design(directions: Floats) -> Floats:
    return np.column_stack([-directions, np.ones(len(directions))])


def _cofactors(directions: Floats) -> Floats | None:
    design = _design(directions)
    return np.linalg.inv(design.T @ design).astype(float) if np.linalg.cond(design) < MAX_CONDITION else None


def dilution_of_precision(azimuths_deg: Numbers, elevations_deg: Numbers) -> Dilution:
    azimuth, elevation = np.radians(complete_rows(azimuths_deg=azimuths_deg, elevations_deg=elevations_deg))
    for angle_deg in np.degrees(elevation):
        require_between(-90, 90, elevations_deg=round(angle_deg, 9))
    if len(azimuth) < 4:
        return Dilution(reason="too_few_stations")
    level = np.cos(elevation)
    cofactors = _cofactors(np.column_stack([level * np.sin(azimuth), level * np.cos(azimuth), np.sin(elevation)]))
    if cofactors is None:
        return Dilution(reason="weak_geometry")
    east, north, up, time = np.diag(cofactors)
    return Dilution(*np.sqrt([east + north, up, east + north + up, time, east + north + up + time]).tolist())


def pseudorange_position(
    xs_m: Numbers, ys_m: Numbers, zs_m: Numbers, pseudoranges_m: Numbers, sigma_m: float
) -> SatelliteFix:
    from scipy import special

    require_positive(sigma_m=sigma_m)
    table = complete_rows(xs_m=xs_m, ys_m=ys_m, zs_m=zs_m, pseudoranges_m=pseudoranges_m)
    satellites, pseudoranges = table[:3].T, table[3]
    if len(satellites) < 4:
        return SatelliteFix(reason="too_few_stations")
    state = np.zeros(4)  # the Earth's centre, and the clock's offset in metres
    for _ in range(MAX_ITERATIONS):
        ranges_m = np.maximum(np.linalg.norm(satellites - state[:3], axis=1), CONVERGED_M)
        directions, misfits_m = (satellites - state[:3]) / ranges_m[:, None], pseudoranges - ranges_m - state[3]
        if _cofactors(directions) is None:
            return SatelliteFix(reason="weak_geometry")
        step = np.linalg.lstsq(_design(directions), misfits_m)[0]
        state += step
        if np.linalg.norm(step) < CONVERGED_M:
            break
    lon, lat = geodetic(state[:3])
    axes = east_north_up(float(lon), float(lat))
    altitude_m = float((state[:3] - earth_centred(lon, lat)) @ axes[2])
    chi_squared, n_spare = misfits_m @ misfits_m / sigma_m**2, max(len(satellites) - 4, 1)
    if special.chdtrc(n_spare, chi_squared) < MIN_CONSISTENCY or not ALTITUDES_M[0] < altitude_m < ALTITUDES_M[1]:
        return SatelliteFix(reason="inconsistent_measurements")
    cofactors = _cofactors(directions @ axes.T)
    if cofactors is None:
        return SatelliteFix(reason="weak_geometry")
    level = cofactors[:2, :2]
    radius_m = radius_68_m(level * sigma_m**2 * max(1, chi_squared / n_spare))
    return SatelliteFix(
        float(lon), float(lat), radius_m, None, altitude_m, float(state[3] / LIGHT_MPS), float(np.sqrt(level.trace()))
    )
