"""Checks on what SQL callers pass. Each failure names the argument and its value."""

import math
from collections.abc import Collection, Sequence, Sized

import numpy as np

from wayfix_udfs.packed import LAT, LON, TIME, Floats, unpack_track


def require_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is None or not 0 < value < math.inf:
            raise ValueError(f"{name} must be a number above 0, not {value}")


def require_between(low: float, high: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is None or not low <= value <= high:
            raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value}")


def require_one_of(choices: Collection[str], **values: str | None) -> None:
    for name, value in values.items():
        if value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value}")


def require_same_length(**arrays: Sized | None) -> None:
    lengths = {name: len(array) for name, array in arrays.items() if array is not None}
    if len(set(lengths.values())) > 1:
        raise ValueError("the arrays differ in length: " + ", ".join(f"{name} has {n}" for name, n in lengths.items()))


def require_coordinates(lon: Floats, lat: Floats) -> None:
    if len(lon):
        require_between(-360, 360, longitude=np.abs(lon).max())
        require_between(-90, 90, latitude=np.abs(lat).max())


def complete_rows(**arrays: Sequence[float | None] | None) -> Floats:
    """Parallel arrays as the rows of one, without the positions at which any has a NULL."""
    if any(array is None for array in arrays.values()):
        return np.empty((len(arrays), 0))
    require_same_length(**arrays)
    table = np.array(list(arrays.values()), float)
    if table.ndim != 2:
        raise ValueError(f"{', '.join(arrays)} must be arrays of one dimension")
    return table[:, np.isfinite(table).all(axis=0)]


def checked_track(wkb: bytes | None) -> Floats:
    """A line of longitudes and latitudes. NULL counts as empty."""
    track = np.empty((0, 4)) if wkb is None else unpack_track(wkb)
    require_coordinates(track[:, LON], track[:, LAT])
    return track


def timed_track(wkb: bytes | None) -> Floats:
    track = checked_track(wkb)
    times = track[:, TIME]
    if len(track) and not (np.isfinite(times[[0, -1]]).all() and (times[1:] >= times[:-1]).all()):
        raise ValueError("track must have Unix seconds as M, in rising order")
    return track
