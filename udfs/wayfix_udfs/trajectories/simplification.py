"""Fewer vertices for the same track, and what that costs. Kept vertices keep their time and radius."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arguments import checked_track, require_between, require_one_of, timed_track
from wayfix_udfs.packed import LAT, LON, TIME, Floats, pack_track
from wayfix_udfs.surface import apart_m, onto_surface
from wayfix_udfs.trajectories.similarity import cartesian

Indexes = NDArray[np.intp]


class SimplificationError(NamedTuple):
    perpendicular_m: float | None = None
    angular_deg: float | None = None
    synchronised_m: float | None = None


def _errors_m(points: Floats, times: Floats | None, at: Indexes, start: Indexes, end: Indexes) -> Floats:
    """From points to the line between two others: to its nearest part, or with times to where it is just then."""
    chords = points[end] - points[start]
    if times is None:
        progress, whole = ((points[at] - points[start]) * chords).sum(axis=1), (chords**2).sum(axis=1)
    else:
        progress, whole = times[at] - times[start], times[end] - times[start]
    fractions = np.clip(progress / np.where(whole > 0, whole, np.inf), 0, 1)
    return apart_m(points[at], onto_surface(points[start] + fractions[:, None] * chords))


def douglas_peucker(wkb: bytes, tolerance_m: float, error: str) -> bytes:
    require_between(0, 20_000_000, tolerance_m=tolerance_m)
    require_one_of(("perpendicular", "synchronised"), error=error)
    track = timed_track(wkb) if error == "synchronised" else checked_track(wkb)
    if len(track) < 3:
        return pack_track(track)
    points, times = cartesian(track), track[:, TIME] if error == "synchronised" else None
    kept = [np.array([0, len(track) - 1])]
    at = np.arange(1, len(track) - 1)
    start, end = np.zeros_like(at), np.full_like(at, len(track) - 1)
    # Each round splits all the stretches that are still too far off.
    while len(at):
        errors_m = _errors_m(points, times, at, start, end)
        _, firsts, stretch = np.unique(start, return_index=True, return_inverse=True)
        worst_m = np.maximum.reduceat(errors_m, firsts)
        cuts = np.minimum.reduceat(np.where(errors_m == worst_m[stretch], at, len(track)), firsts)
        kept.append(cuts[worst_m > tolerance_m])
        cut = cuts[stretch]
        is_open = (worst_m > tolerance_m)[stretch] & (at != cut)
        at, start, end = at[is_open], np.where(at > cut, cut, start)[is_open], np.where(at < cut, cut, end)[is_open]
    return pack_track(track[np.sort(np.concatenate(kept))])


def shortest_description(wkb: bytes, bias_bits: float) -> bytes:
    from wayfix_udfs.trajectories.segments import characteristic_points

    require_between(0, 10_000, bias_bits=bias_bits)
    track = checked_track(wkb)
    return pack_track(track[characteristic_points(cartesian(track), float(bias_bits))])


def _kept_indexes(track: Floats, simplified: Floats) -> Indexes:
    columns = [LON, LAT] if np.isnan(track[:, TIME]).any() or np.isnan(simplified[:, TIME]).any() else [LON, LAT, TIME]
    remaining = enumerate(track[:, columns].tolist())
    kept = [next((i for i, vertex in remaining if vertex == wanted), -1) for wanted in simplified[:, columns].tolist()]
    if kept[0] != 0 or -1 in kept or (track[-1, columns] != simplified[-1, columns]).any():
        raise ValueError("simplified must consist of vertices of track, in order, with its first and last")
    return np.array([0, *kept[1:-1], len(track) - 1])


def simplification_error(wkb: bytes, simplified_wkb: bytes) -> SimplificationError:
    track, simplified = checked_track(wkb), checked_track(simplified_wkb)
    if not len(track) or not len(simplified):
        return SimplificationError()
    points, kept, at = cartesian(track), _kept_indexes(track, simplified), np.arange(len(track))
    stretch = np.minimum(np.searchsorted(kept, at, side="right"), len(kept) - 1)
    start, end = kept[stretch - 1], kept[stretch]

    steps, chords = np.diff(points, axis=0), (points[end] - points[start])[:-1]
    ups = points[:-1] / np.linalg.norm(points[:-1], axis=1, keepdims=True)
    steps, chords = np.cross(ups, steps), np.cross(ups, chords)  # level, so that the Earth's curve is no turn
    turns = np.arctan2(np.linalg.norm(np.cross(steps, chords), axis=1), (steps * chords).sum(axis=1) + 0.0)

    times = None if np.isnan(track[:, TIME]).all() else timed_track(wkb)[:, TIME]
    between = np.setdiff1d(at, kept)
    stretches = (between, start[between], end[between])
    return SimplificationError(
        float(_errors_m(points, None, *stretches).max(initial=0)),
        float(np.degrees(turns.sum())),
        None if times is None else float(_errors_m(points, times, *stretches).max(initial=0)),
    )
