"""Tracks drawn in metres, for tests of stays, trips and modes."""

import numpy as np
import pandas as pd
from pyproj import Proj

MONDAY_NOON_S = 1_709_553_600


def drawn(*knots, every_s=1, noise_m=0, radius_m=np.nan, origin=(5, 52), silent=()):
    """A packed track through knots of (seconds, metres east[, metres north]), with nothing inside the silent spans."""
    clock, east, north = np.array([(*knot, 0)[:3] for knot in knots], float).T
    times = np.arange(clock[0], clock[-1] + 1e-9, every_s)
    for first, last in silent:
        times = times[(times <= first) | (times >= last)]
    noise = np.random.default_rng(0).normal(0, noise_m, (2, len(times)))
    projection = Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")
    lon, lat = projection(*(noise + [np.interp(times, clock, axis) for axis in (east, north)]), inverse=True)
    return np.column_stack([lon, lat, np.full(len(times), radius_m), MONDAY_NOON_S + times])


def packed(fixes: pd.DataFrame):
    seconds = (fixes["time"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return np.column_stack([fixes["lon"], fixes["lat"], fixes.get("accuracy_m", seconds * np.nan), seconds])
