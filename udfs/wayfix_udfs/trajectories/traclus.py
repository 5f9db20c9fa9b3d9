"""Common stretches of many tracks: partition, cluster the segments, and sweep a representative through each cluster."""

import itertools
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import checked_track, require_between
from wayfix_udfs.arrays import Ints
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import geodetic
from wayfix_udfs.trajectories.segments import NOISE, characteristic_points, dbscan
from wayfix_udfs.trajectories.similarity import cartesian

MIN_SEGMENT_M = 0.01
# The distance is no metric, but two segments within epsilon have ends within (1 + sqrt 2) / 2 epsilon of each other.
REACH_IN_EPSILONS = 1.21
MIN_CELL_M = 10.0
MAX_END_PAIRS = 10**11  # a few minutes
_CELLS_PER_AXIS = 2**21
_LINESTRING, _MULTILINESTRING = 2, 5
_SEGMENT_WKB = np.dtype([("order", "u1"), ("type", "<u4"), ("n_points", "<u4"), ("coordinates", "<f8", (2, 2))])


class Cluster(NamedTuple):
    cluster: int
    n_segments: int
    track_numbers: list[int]
    representative: bytes | None
    segments: bytes


def traclus(wkbs: Sequence[bytes | None], epsilon_m: float, min_lines: int, bias_bits: float) -> list[Cluster]:
    require_between(0.01, 100_000, epsilon_m=epsilon_m)
    require_between(1, 1_000_000, min_lines=min_lines)
    require_between(0, 10_000, bias_bits=bias_bits)
    pieces = [_partition(cartesian(checked_track(wkb)), bias_bits) for wkb in wkbs]
    segments = np.concatenate([np.empty((0, 2, 3)), *pieces])
    if not len(segments):
        return []
    numbers = np.repeat(np.arange(1, len(pieces) + 1), [len(piece) for piece in pieces])
    labels = cluster_segments(segments, epsilon_m, min_lines)
    by_label = np.argsort(labels, kind="stable")
    groups = np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)
    groups = [group for group in groups if labels[group[0]] != NOISE and len(set(numbers[group])) >= min_lines]
    return [
        Cluster(
            cluster,
            len(group),
            np.unique(numbers[group]).tolist(),
            _line_wkb(representative(segments[group], min_lines, epsilon_m)),
            _segments_wkb(segments[group]),
        )
        for cluster, group in enumerate(sorted(groups, key=len, reverse=True), start=1)
    ]


def _partition(points: Floats, bias_bits: float) -> Floats:
    kept = points[characteristic_points(points, float(bias_bits))]
    segments = np.stack([kept[:-1], kept[1:]], axis=1)
    return segments[_lengths(segments) > MIN_SEGMENT_M]


def _lengths(segments: Floats) -> Floats:
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)


def cluster_segments(segments: Floats, epsilon_m: float, min_lines: int) -> Ints:
    ends = segments.reshape(-1, 3)
    strides = np.array([_CELLS_PER_AXIS**2, _CELLS_PER_AXIS, 1])
    keys = np.floor(ends / max(REACH_IN_EPSILONS * epsilon_m, MIN_CELL_M)).astype(np.int64) @ strides
    order = np.argsort(keys, kind="stable")
    occupied, cells = np.unique(keys, return_inverse=True)
    # The 27 cells around one are nine runs of three consecutive keys.
    middles = occupied[:, None] + np.array(list(itertools.product((-1, 0, 1), repeat=2))) @ strides[:2]
    spans = np.searchsorted(keys[order], np.stack([middles - 1, middles + 2], axis=-1))
    if (n_pairs := int(np.diff(spans).sum(axis=(1, 2))[cells].sum())) > MAX_END_PAIRS:
        raise ValueError(
            f"the segments' ends make {n_pairs:,} pairs near each other, and the limit is {MAX_END_PAIRS:,}: "
            "use fewer tracks, a smaller epsilon_m or more bias_bits"
        )
    return dbscan(ends, _lengths(segments), order // 2, spans, cells, float(epsilon_m), min_lines)


def representative(segments: Floats, min_lines: int, spacing_m: float) -> Floats:
    """The mean of the segments, wherever a sweep along their mean direction crosses enough of them."""
    origin = segments[0, 0]
    segments = segments - origin
    direction = (segments[:, 1] - segments[:, 0]).sum(axis=0)
    along = segments @ (direction / max(float(np.linalg.norm(direction)), 1e-9))
    is_crossed = np.abs(along[:, 1] - along[:, 0]) > MIN_SEGMENT_M
    segments, along = segments[is_crossed], along[is_crossed]
    slopes = (segments[:, 1] - segments[:, 0]) / np.diff(along)
    terms = np.column_stack([np.ones(len(along)), segments[:, 0] - slopes * along[:, :1], slopes])
    marks = np.unique(along)

    def summed_before(limits: Floats) -> Floats:
        order = np.argsort(limits)
        totals = np.vstack([np.zeros(terms.shape[1]), np.cumsum(terms[order], axis=0)])
        return totals[np.searchsorted(limits[order], marks)]

    sums = summed_before(along.min(axis=1) - MIN_SEGMENT_M) - summed_before(along.max(axis=1) + MIN_SEGMENT_M)
    dense = np.flatnonzero(sums[:, 0] >= min_lines)
    chosen = dense[:1].tolist()
    for i in dense[1:]:
        if marks[i] - marks[chosen[-1]] >= spacing_m:
            chosen.append(i)
    if len(dense) and marks[dense[-1]] - marks[dense[0]] > MIN_SEGMENT_M:
        chosen[max(1, len(chosen) - 1) :] = dense[-1:]
    return origin + (sums[chosen, 1:4] + sums[chosen, 4:] * marks[chosen, None]) / sums[chosen, :1]


def _line_wkb(points: Floats) -> bytes | None:
    if len(points) < 2:
        return None
    return struct.pack("<BII", 1, _LINESTRING, len(points)) + np.column_stack(geodetic(points)).astype("<f8").tobytes()


def _segments_wkb(segments: Floats) -> bytes:
    lines = np.zeros(len(segments), _SEGMENT_WKB)
    lines["order"], lines["type"], lines["n_points"] = 1, _LINESTRING, 2
    lines["coordinates"] = np.stack(geodetic(segments), axis=-1)
    return struct.pack("<BII", 1, _MULTILINESTRING, len(lines)) + lines.tobytes()
