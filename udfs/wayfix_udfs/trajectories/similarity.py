"""How far apart tracks are, pair by pair."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from wayfix_udfs.arguments import checked_track, require_between, require_one_of, require_positive, timed_track
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, TIME, Floats, pack_track
from wayfix_udfs.surface import MEAN_RADIUS_M, apart_m, arc_m, geodetic

MEASURES = ("dtw", "frechet", "lcss", "lockstep")
MAX_POINT_PAIRS = 10**11  # about two minutes
MAX_TRACKS = 5_000
MAX_RESAMPLED_POINTS = 1_000_000


class Line:
    """A track laid out for the kernels."""

    def __init__(self, points: Floats):
        self.points = points
        self.forwards = np.array(points.T, order="C")
        self.backwards = np.array(points[::-1].T, order="C")
        self.start = tuple(points[0])
        self.reach_m = float(np.linalg.norm(points - points[0], axis=1).max())


def cartesian(track: Floats) -> Floats:
    return earth_centred(track[:, LON], track[:, LAT])


def distance(first: Line, second: Line, measure: str, tolerance_m: float = 0) -> float:
    if measure == "lockstep":
        return _lockstep_m(first.points, second.points)
    from wayfix_udfs.trajectories import alignment

    if measure == "frechet":
        return float(arc_m(np.sqrt(alignment.align(first.forwards, second.backwards, alignment.FRECHET, 0.0))))
    if measure == "lcss":
        chord_m = 2 * MEAN_RADIUS_M * math.sin(min(tolerance_m / (2 * MEAN_RADIUS_M), math.pi / 2))
        n_common = alignment.align(first.forwards, second.backwards, alignment.LCSS, chord_m**2)
        return 1 - n_common / min(len(first.points), len(second.points))
    is_near = math.dist(first.start, second.start) + first.reach_m + second.reach_m < alignment.NEAR_M
    return alignment.align(first.forwards, second.backwards, alignment.DTW if is_near else alignment.DTW_FAR, 0.0)


def _lockstep_m(first: Floats, second: Floats) -> float:
    if len(first) != len(second):
        raise ValueError(
            f"lock-step tracks must have equally many points, not {len(first)} and {len(second)}: "
            "use wayfix.resample_track"
        )
    return float(np.linalg.norm(apart_m(first, second)))


def comparable_lines(wkbs: Sequence[bytes | None], measure: str, tolerance_m: float) -> dict[int, Line]:
    """The tracks that have points, by their position in the SQL array."""
    require_one_of(MEASURES, measure=measure)
    require_positive(tolerance_m=tolerance_m)
    require_between(0, MAX_TRACKS, **{"the number of tracks": len(wkbs)})
    tracks = {number: track for number, track in enumerate(map(checked_track, wkbs), start=1) if len(track)}
    sizes = [len(track) for track in tracks.values()]
    n_point_pairs = (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
    if measure != "lockstep" and n_point_pairs > MAX_POINT_PAIRS:
        raise ValueError(
            f"the tracks make {n_point_pairs:,} pairs of points, and the limit is {MAX_POINT_PAIRS:,}: "
            "use wayfix.resample_track"
        )
    return {number: Line(cartesian(track)) for number, track in tracks.items()}


def pair_distance(first: bytes, second: bytes, measure: str, tolerance_m: float) -> float | None:
    lines = comparable_lines([first, second], measure, tolerance_m)
    return distance(lines[1], lines[2], measure, tolerance_m) if len(lines) == 2 else None


def distance_rows(wkbs: Sequence[bytes | None], measure: str, tolerance_m: float) -> list[tuple[int, int, float]]:
    pairs = itertools.combinations(comparable_lines(wkbs, measure, tolerance_m).items(), 2)
    return [(i, j, distance(first, second, measure, tolerance_m)) for (i, first), (j, second) in pairs]


def square_matrix(lines: Iterable[Line], measure: str, tolerance_m: float = 0) -> Floats:
    listed = list(lines)
    matrix = np.zeros((len(listed), len(listed)))
    for i, j in itertools.combinations(range(len(listed)), 2):
        matrix[i, j] = matrix[j, i] = distance(listed[i], listed[j], measure, tolerance_m)
    return matrix


def travelled_m(points: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(apart_m(points[:-1], points[1:]))])


def interpolated(values: Floats, along: Floats, marks: Floats) -> Floats:
    """Each column of the values at the marks."""
    return np.column_stack([np.interp(marks, along, column) for column in values.T])


def resample_track(wkb: bytes, n_points: int, spacing: str) -> bytes:
    require_between(2, MAX_RESAMPLED_POINTS, n_points=n_points)
    require_one_of(("length", "time"), spacing=spacing)
    track = checked_track(wkb)
    if not len(track):
        return pack_track(track)
    points = cartesian(track)
    along = travelled_m(points) if spacing == "length" else timed_track(wkb)[:, TIME]
    values = interpolated(np.column_stack([points, track[:, 2:]]), along, np.linspace(along[0], along[-1], n_points))
    resampled = np.column_stack([*geodetic(values[:, :3]), values[:, 3:]])
    resampled[[0, -1]] = track[[0, -1]]
    return pack_track(resampled)
