"""The time zone at a position."""

from functools import cache
from typing import Any


@cache
def _finder() -> Any:
    from timezonefinder import TimezoneFinder

    return TimezoneFinder()


def time_zone(lon: float, lat: float) -> str:
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise ValueError(f"lon and lat must be degrees, got {lon} and {lat}")
    # The zones' outlines leave out their own edge at the poles and the antimeridian.
    return _finder().timezone_at(lng=max(min(lon, 179.99999), -179.99999), lat=max(min(lat, 89.9999), -89.9999))
