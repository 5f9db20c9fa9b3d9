"""Distances between earth-centred points, and likeness of times."""

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.packed import Floats

HOUR_S, DAY_S = 3600.0, 86_400.0


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def directions(vectors: Floats) -> Floats:
    """Unit vectors, which fade to zero below a few metres."""
    return vectors / (lengths(vectors)[..., None] + 5.0)


def squared_distances(these: Floats, those: Floats) -> Floats:
    # Measured from the Earth's centre, rounding would put a point a decimetre from itself.
    these, those = these - these[..., :1, :], those - these[..., :1, :]
    squares = these @ (-2 * those.swapaxes(-1, -2))
    squares += np.einsum("...i,...i->...", these, these)[..., :, None]
    squares += np.einsum("...i,...i->...", those, those)[..., None, :]
    return np.maximum(squares, 0, out=squares)


def distances(these: Floats, those: Floats) -> Floats:
    """Metres from each of these points to each of those."""
    squares = squared_distances(these, those)
    return np.sqrt(squares, out=squares)


def hour_likeness(local_s: Floats, other_local_s: Floats | float, width_h: float) -> Floats:
    """1 at the same time of day, falling off like a bell of this width."""
    apart_s = local_s - other_local_s
    apart_s = apart_s - DAY_S * np.rint(apart_s / DAY_S)  # many times quicker than a remainder
    return np.exp(-0.5 * (apart_s / (width_h * HOUR_S)) ** 2)


def day_of(local_s: Floats) -> Ints:
    return np.floor(local_s / DAY_S).astype(np.int64)


def weekday(local_s: Floats) -> Ints:
    """0 for Monday. The epoch was a Thursday."""
    return (day_of(local_s) + 3) % 7


def same_kind_of_day(local_s: Floats, other_local_s: Floats | float) -> Floats:
    """1 where both are working days or both weekend days, and less otherwise."""
    return np.where((weekday(local_s) > 4) == (weekday(np.asarray(other_local_s)) > 4), 1, 0.3)


def log_km(metres: Floats) -> Floats:
    """Levels off below 200 m, where positions are mostly noise."""
    return np.log(metres / 1000 + 0.2)
