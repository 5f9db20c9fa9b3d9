"""The packed values that cross between SQL and Python.

A track is a LineString ZM as little-endian ISO WKB: longitude, latitude, claimed radius in metres (NaN when there
is none) and Unix seconds. Plain lines and LineString M are read too, with NaN for what they lack.
"""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LON, LAT, RADIUS, TIME = range(4)

_HEADER = struct.Struct("<BII")
_LINESTRING_ZM = 3002
_COLUMNS_BY_TYPE = {2: [LON, LAT], 1002: [LON, LAT, RADIUS], 2002: [LON, LAT, TIME]}


def unpack_track(wkb: bytes) -> Floats:
    """The vertices as an (n, 4) array; for a full track, a read-only view of the bytes."""
    _, wkb_type, n_points = _HEADER.unpack_from(wkb)
    if wkb_type != _LINESTRING_ZM and wkb_type not in _COLUMNS_BY_TYPE:
        raise ValueError(f"track must be a LineString, got WKB type {wkb_type}")
    values = np.frombuffer(wkb, "<f8", offset=_HEADER.size)
    if wkb_type == _LINESTRING_ZM:
        return values.reshape(n_points, 4)
    columns = _COLUMNS_BY_TYPE[wkb_type]
    track = np.full((n_points, 4), np.nan)
    track[:, columns] = values.reshape(n_points, len(columns))
    return track


def unpack_tracks(parts: Iterable[bytes]) -> Floats:
    """Consecutive parts of one track, joined."""
    return np.concatenate([np.empty((0, 4)), *map(unpack_track, parts)])


def pack_track(vertices: Floats) -> bytes:
    """An (n, 4) array as a LineString ZM, which also carries any four numbers per fix back to ST_DumpPoints."""
    return _HEADER.pack(1, _LINESTRING_ZM, len(vertices)) + np.ascontiguousarray(vertices, "<f8").tobytes()
