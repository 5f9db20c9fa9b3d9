"""Fewer vertices for the same track, and what that costs. Kept vertices keep their time and radius."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arguments import checked_track, require_between, require_one_of, timed_track
from wayfix_udfs.packed import LAT, LON, TIME, Floats, pack_track
from wayfix_udfs.trajectories.chords import douglas_peucker_points, furthest
from wayfix_udfs.trajectories.segments import characteristic_points
from wayfix_udfs.trajectories.similarity import cartesian

Indexes = NDArray[np.intp]

_UNTIMED = np.empty(0)


class SimplificationError(NamedTuple):
    perpendicular_m: float | None = None
    angular_deg: float | None = None
    synchronised_m: float | None = None


def douglas_peucker(wkb: bytes, tolerance_m: float, error: str) -> bytes:
    require_between(0, 20_000_000, tolerance_m=tolerance_m)
    require_one_of(("perpendicular", "synchronised"), error=error)
    track = timed_track(wkb) if error == "synchronised" else checked_track(wkb)
    if len(track) < 3:
        return pack_track(track)
    times = track[:, TIME].copy() if error == "synchronised" else _UNTIMED
    return pack_track(track[douglas_peucker_points(cartesian(track), times, float(tolerance_m))])


def shortest_description(wkb: bytes, bias_bits: float) -> bytes:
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

    def worst_m(times: Floats) -> float:
        return max(furthest(points, times, *chord)[1] for chord in pairwise(kept.tolist()))

    is_timed = not np.isnan(track[:, TIME]).all()
    synchronised_m = worst_m(timed_track(wkb)[:, TIME].copy()) if is_timed else None
    return SimplificationError(worst_m(_UNTIMED), float(np.degrees(turns.sum())), synchronised_m)
