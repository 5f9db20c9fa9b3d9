"""Positions from which transmitters were heard."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from wayfix_udfs.arguments import (
    complete_rows,
    require_between,
    require_coordinates,
    require_positive,
    require_same_length,
)
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.estimate import MAX_STATIONS, Estimate
from wayfix_udfs.surface import apart_m

Numbers = Sequence[float | None] | None

RADIUS_68_IN_RANGES = 0.68**0.5  # for a device that is anywhere in a disc
MAX_SPREAD_IN_RANGES = 20  # a transmitter further than this from the others has moved, or has a namesake
TIMING_ADVANCE = {"GSM": (553.5, 63), "LTE": (78.1, 1282)}  # metres a step, and the last step
_GRID = (np.arange(100) + 0.5) / 100


@lru_cache(maxsize=4096)
def sector(
    has_azimuth: bool, timing_advance: int | None, radio: str | None, range_m: float, beamwidth_deg: float
) -> tuple[float | None, float | None]:
    """Metres from the mast to the centroid of a cell's area, and the radius around that which holds 68% of it."""
    require_positive(range_m=range_m)
    require_between(1, 360, beamwidth_deg=beamwidth_deg)
    inner_m, outer_m = 0.0, range_m
    if timing_advance is not None and (scale := TIMING_ADVANCE.get((radio or "").upper())):
        step_m, greatest = scale
        if not 0 <= timing_advance <= greatest:
            return None, None
        inner_m, outer_m = max(timing_advance - 1, 0) * step_m, (timing_advance + 1) * step_m
    half = np.radians(beamwidth_deg if has_azimuth else 360) / 2
    offset_m = 2 / 3 * (outer_m**3 - inner_m**3) / (outer_m**2 - inner_m**2) * np.sin(half) / half
    ranges_m = np.sqrt(inner_m**2 + _GRID * (outer_m**2 - inner_m**2))[:, None]
    distances_m = np.hypot(ranges_m * np.cos(_GRID * half) - offset_m, ranges_m * np.sin(_GRID * half))
    return float(offset_m), float(np.quantile(distances_m, 0.68))


def _heard(lons: Numbers, lats: Numbers, rssi_dbm: Numbers) -> tuple[Floats, Floats]:
    """The known transmitters and their strengths. One without a strength counts as the weakest."""
    require_same_length(lons=lons, lats=lats, rssi_dbm=rssi_dbm)
    strengths = rssi_dbm or [None] * len(lons or [])
    weakest = min((value for value in strengths if value is not None), default=0)
    filled = [weakest if value is None else value for value in strengths]
    lon, lat, levels = complete_rows(lons=lons, lats=lats, rssi_dbm=filled)
    require_coordinates(lon, lat)
    return earth_centred(lon, lat), levels


def proximity_position(lons: Numbers, lats: Numbers, rssi_dbm: Numbers, range_m: float) -> Estimate:
    require_positive(range_m=range_m)
    points, levels = _heard(lons, lats, rssi_dbm)
    if not len(points):
        return Estimate(reason="no_known_transmitter")
    return Estimate.at(points[levels.argmax()], RADIUS_68_IN_RANGES * range_m)


def centroid_position(lons: Numbers, lats: Numbers, rssi_dbm: Numbers, range_m: float, exponent: float) -> Estimate:
    require_positive(range_m=range_m, exponent=exponent)
    points, levels = _heard(lons, lats, rssi_dbm)
    if not len(points):
        return Estimate(reason="no_known_transmitter")
    require_between(0, MAX_STATIONS, **{"the number of transmitters": len(points)})
    between_m = apart_m(points[:, None], points)
    are_together = between_m <= MAX_SPREAD_IN_RANGES * range_m
    is_kept = are_together[are_together.sum(axis=1).argmax()]
    if 2 * is_kept.sum() <= len(points):
        return Estimate(reason="transmitters_too_far_apart")
    points, levels = points[is_kept], levels[is_kept]
    weights = 10 ** ((levels - levels.max()) / (10 * exponent))
    weights /= weights.sum()
    centre = weights @ points
    spread_m = np.sqrt(weights @ ((points - centre) ** 2).sum(axis=1))
    # Antennas of one site count as one witness.
    site_share = weights @ (between_m[is_kept][:, is_kept] < range_m / 10) @ weights
    return Estimate.at(centre, np.hypot(spread_m, RADIUS_68_IN_RANGES * range_m) * np.sqrt(site_share))
