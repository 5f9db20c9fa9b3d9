"""The defences as SQL calls them: on a point or a line, giving the same kind of geometry back."""

import struct

import numpy as np

from wayfix_udfs.arguments import checked_track, require_coordinates, require_same_length, timed_track
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats
from wayfix_udfs.privacy import chance, defences
from wayfix_udfs.privacy.defences import Protected

_POINT, _LINE = 1, 2
_COLUMNS = [[LON, LAT], [LON, LAT, RADIUS], [LON, LAT, TIME], [LON, LAT, RADIUS, TIME]]  # By thousands of the WKB type.


def _type(wkb: bytes) -> int:
    return int.from_bytes(wkb[1:5], "little")


def _fixes(wkb: bytes, is_timed: bool = False) -> Protected:
    if _type(wkb) % 1000 == _POINT:
        wkb = struct.pack("<BII", 1, _type(wkb) + 1, 1) + wkb[5:]
    return Protected.of(timed_track(wkb) if is_timed else checked_track(wkb))


def _like(wkb: bytes, fixes: Protected) -> bytes | None:
    """With the dimensions of the given geometry. One fix is a point."""
    dimensions, n_fixes = _type(wkb) // 1000, len(fixes.track)
    if not n_fixes:
        return None
    header = struct.pack("<BI", 1, 1000 * dimensions + (_POINT if n_fixes == 1 else _LINE))
    return header + struct.pack("<I", n_fixes) * (n_fixes > 1) + fixes.track[:, _COLUMNS[dimensions]].tobytes()


def _positions(lons: list[float], lats: list[float]) -> Floats:
    positions = np.array([lons, lats], float).T
    require_coordinates(*positions.T)
    return positions


def degraded(wkb: bytes, defence: str, strength: float, secret: bytes) -> bytes | None:
    fixes = _fixes(wkb, is_timed=defence == "coarser_time")
    if defence == "coarser_time":
        return _like(wkb, defences.with_coarser_time(fixes, strength))
    if defence == "grid":
        return _like(wkb, defences.on_grid(fixes, strength))
    add = {"gaussian_noise": defences.with_gaussian_noise, "laplace_noise": defences.with_laplace_noise}[defence]
    return _like(wkb, add(fixes, chance.seeds_of(secret, fixes.track), strength))


def cloaked(wkb: bytes, lon: float, lat: float, radius_m: float, spread_m: float, secret: bytes) -> bytes | None:
    if radius_m <= spread_m:
        raise ValueError(f"radius_m must be above spread_m ({spread_m:g}) to cover the home, not {radius_m:g}")
    centres = defences.cloak_centres(secret, _positions([lon], [lat]), spread_m)
    return _like(wkb, defences.cloaked(_fixes(wkb), centres, radius_m))


def mixed(wkb: bytes, lons: list[float], lats: list[float], radius_m: float) -> list[tuple[int, bytes | None]]:
    pieces = defences.mixed(_fixes(wkb), _positions(lons, lats), radius_m).split()
    return [(number, _like(wkb, piece)) for number, piece in enumerate(pieces, 1)]


def k_anonymous(
    subjects: list[str], tracks: list[bytes | None], k: int, window_s: float, min_cell_m: float, max_cell_m: float
) -> list[tuple[float, ...]]:
    require_same_length(subjects=subjects, tracks=tracks)
    if None in subjects:
        raise ValueError("subjects must not hold NULL")
    crowd = [_fixes(wkb, is_timed=True) if wkb else Protected.of(np.empty((0, 4))) for wkb in tracks]
    numbers = np.unique(subjects, return_inverse=True)[1]
    return [
        (number, *fix)
        for number, fixes in enumerate(defences.k_anonymous(crowd, numbers, k, window_s, min_cell_m, max_cell_m), 1)
        for fix in sorted(fixes.track[:, [TIME, LON, LAT, RADIUS]].tolist())
    ]
