"""Positions from ranges, arrival times and bearings, by weighted least squares on the surface.

A coarse grid finds every basin of the misfit, so that a mirror solution is noticed and not picked by chance.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage, optimize, special

from wayfix_udfs.arguments import complete_rows, require_between, require_coordinates, require_positive
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.coverage import Numbers
from wayfix_udfs.positioning.estimate import MAX_STATIONS, Estimate, radius_68_m
from wayfix_udfs.surface import LocalMap, east_north_up

LIGHT_MPS = 299_792_458.0
MAX_REACH_M = 1_000_000.0
FLAT_REACH_M = 2_000.0  # beyond it, the solution is polished on a map centred on itself
MAX_STARTS = 6
MIN_CONSISTENCY = 1e-4  # the chance of so bad a fit, if the sigmas were right
RIVAL_CHI_SQUARED = 4.0  # a second solution counts unless it fits this much worse
MAX_ELONGATION = 1e3

# Gives the misfits in sigmas, shape (..., measurements), of positions on the map, shape (..., 2).
Misfits = Callable[[Floats], Floats]

_RINGS = np.geomspace(0.02, 30, 36)[:, None] * np.exp(2j * np.pi * (np.arange(48) + 0.3) / 48)
_GRID = np.stack([_RINGS.real, _RINGS.imag], axis=-1)


class _Solution(NamedTuple):
    chi_squared: float
    position: Floats
    jacobian: Floats


def trilaterate(lons: Numbers, lats: Numbers, ranges_m: Numbers, sigma_m: float, sigma_share: float) -> Estimate:
    require_positive(sigma_m=sigma_m)
    require_between(0, 10, sigma_share=sigma_share)
    lon, lat, ranges = complete_rows(lons=lons, lats=lats, ranges_m=ranges_m)
    for range_m in ranges:
        require_between(0, MAX_REACH_M, ranges_m=range_m)
    stations, sigmas = _stations(lon, lat), np.hypot(sigma_m, sigma_share * ranges)

    def misfits_on(local: LocalMap) -> Misfits:
        places = local.project(stations)
        return lambda position: (_ranges(position, places) - ranges) / sigmas

    return _solve(stations, misfits_on, min_stations=3, n_unknowns=2)


def multilaterate(lons: Numbers, lats: Numbers, arrivals_s: Numbers, sigma_s: float) -> Estimate:
    require_positive(sigma_s=sigma_s)
    lon, lat, arrivals = complete_rows(lons=lons, lats=lats, arrivals_s=arrivals_s)
    if len(arrivals) and np.spacing(np.abs(arrivals).max()) > sigma_s / 10:
        raise ValueError(f"arrivals_s as large as {arrivals.max()} have lost their nanoseconds: count from the first")
    stations, paths_m = _stations(lon, lat), (arrivals - arrivals[:1]) * LIGHT_MPS

    def misfits_on(local: LocalMap) -> Misfits:
        places = local.project(stations)

        def misfits(position: Floats) -> Floats:
            excess_m = _ranges(position, places) - paths_m
            return (excess_m - excess_m.mean(axis=-1, keepdims=True)) / (sigma_s * LIGHT_MPS)

        return misfits

    return _solve(stations, misfits_on, min_stations=3, n_unknowns=3)


def triangulate(lons: Numbers, lats: Numbers, bearings_deg: Numbers, sigma_deg: float) -> Estimate:
    require_positive(sigma_deg=sigma_deg)
    lon, lat, bearings = complete_rows(lons=lons, lats=lats, bearings_deg=bearings_deg)
    stations = _stations(lon, lat)
    steps = [
        [np.sin(angle), np.cos(angle), 0] @ east_north_up(x, y)
        for x, y, angle in zip(lon, lat, np.radians(bearings), strict=True)
    ]

    def misfits_on(local: LocalMap) -> Misfits:
        places = local.project(stations)
        directions = (local.project(stations + steps) - places) @ [1, 1j]
        return lambda position: np.angle((position[..., None, :] - places) @ [1, 1j] / directions, deg=True) / sigma_deg

    return _solve(stations, misfits_on, min_stations=2, n_unknowns=2)


def _stations(lon: Floats, lat: Floats) -> Floats:
    require_coordinates(lon, lat)
    require_between(0, MAX_STATIONS, **{"the number of stations": len(lon)})
    return earth_centred(lon, lat)


def _ranges(position: Floats, places: Floats) -> Floats:
    return np.hypot(position[..., :1] - places[:, 0], position[..., 1:] - places[:, 1])


def _solve(stations: Floats, misfits_on: Callable[[LocalMap], Misfits], min_stations: int, n_unknowns: int) -> Estimate:
    if len(set(map(tuple, stations.round(2)))) < min_stations:
        return Estimate(reason="too_few_stations")
    reach_m = float(np.linalg.norm(stations - stations.mean(axis=0), axis=1).max())
    if reach_m > MAX_REACH_M:
        return Estimate(reason="transmitters_too_far_apart")
    local = LocalMap(stations.mean(axis=0))
    misfits = misfits_on(local)
    best, *rivals = sorted(
        (_descend(misfits, start) for start in _starts(misfits, reach_m)), key=lambda found: found[0]
    )
    position, chi_squared = best.position, best.chi_squared
    point, is_in_reach = local.unproject(position), np.hypot(*position) <= MAX_REACH_M
    if is_in_reach and reach_m + np.hypot(*position) > FLAT_REACH_M:
        local = LocalMap(point)
        best = _descend(misfits_on(local), np.zeros(2))
        point = local.unproject(best.position)

    n_spare = len(stations) - n_unknowns
    if special.chdtrc(max(n_spare, 1), best.chi_squared) < MIN_CONSISTENCY:
        return Estimate(reason="inconsistent_measurements")
    strongest, weakest = np.linalg.svd(best.jacobian, compute_uv=False)
    if not is_in_reach or weakest * MAX_ELONGATION <= strongest:
        return Estimate(reason="weak_geometry")
    inflation = max(1, best.chi_squared / max(n_spare, 1))
    radius_m = radius_68_m(inflation * np.linalg.inv(best.jacobian.T @ best.jacobian).astype(float))
    for rival in rivals:
        if (
            rival.chi_squared < chi_squared + RIVAL_CHI_SQUARED
            and np.hypot(*(rival.position - position)) > 2 * radius_m
        ):
            return Estimate(reason="two_solutions")
    return Estimate.at(point, radius_m)


def _starts(misfits: Misfits, reach_m: float) -> Floats:
    grid = _GRID * reach_m
    costs = (misfits(grid) ** 2).sum(axis=-1)
    is_basin = costs <= ndimage.minimum_filter(costs, size=3, mode=("nearest", "wrap"))
    return grid[is_basin][np.argsort(costs[is_basin])[:MAX_STARTS]]


def _descend(misfits: Misfits, start: Floats) -> _Solution:
    nudges_m = np.eye(2) * 1e-3

    def jacobian(position: Floats) -> Floats:
        return (misfits(position + nudges_m) - misfits(position - nudges_m)).T / 2e-3

    position, _, details, *_ = optimize.leastsq(misfits, start, Dfun=jacobian, full_output=True, maxfev=100)
    return _Solution(float(details["fvec"] @ details["fvec"]), position, jacobian(position))
