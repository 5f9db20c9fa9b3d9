"""The kernels of TRACLUS (Lee, Han and Whang, 2007), on Cartesian points."""

import numba
import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.packed import Floats

NOISE = -1
MAX_CHORD_POINTS = 1_000  # each extension measures the whole chord again
MAX_CHORD_M = 20_000.0  # a longer one runs so far underground that it misses its track
# A query can be cancelled only between calls of a kernel.
_POINTS_AT_ONCE, _PAIRS_AT_ONCE = 20_000, 10_000_000


@numba.njit(inline="always")
def _dot(points: Floats, a: int, b: int, c: int, d: int) -> float:
    """The scalar product of a-to-b and c-to-d."""
    total = 0.0
    for axis in range(3):
        total += (points[b, axis] - points[a, axis]) * (points[d, axis] - points[c, axis])
    return total


@numba.njit(cache=True, error_model="numpy")
def separation(points: Floats, a: int, b: int, c: int, d: int) -> tuple[float, float, float]:
    """Perpendicular, parallel and angular metres of the segment c-d from the segment a-b."""
    length = max(np.sqrt(_dot(points, a, b, a, b)), 1e-9)
    along_c, along_d = _dot(points, a, b, a, c) / length, _dot(points, a, b, a, d) / length
    off_c = np.sqrt(max(_dot(points, a, c, a, c) - along_c**2, 0.0))
    off_d = np.sqrt(max(_dot(points, a, d, a, d) - along_d**2, 0.0))
    perpendicular = (off_c**2 + off_d**2) / max(off_c + off_d, 1e-9)
    parallel = min(abs(along_c), abs(along_d), abs(length - along_c), abs(length - along_d))
    angular = np.sqrt(max(_dot(points, c, d, c, d) - max(along_d - along_c, 0.0) ** 2, 0.0))
    return perpendicular, parallel, angular


def characteristic_points(points: Floats, bias_bits: float) -> NDArray[np.bool_]:
    """Extends a chord until describing the track by it takes more bits than the track itself, plus the bias."""
    is_kept = np.zeros(len(points), np.bool_)
    is_kept[:1] = is_kept[-1:] = True
    start = 0
    for end in range(2, len(points), _POINTS_AT_ONCE):
        start = _extend(points, bias_bits, is_kept, start, end, min(end + _POINTS_AT_ONCE, len(points)))
    return is_kept


@numba.njit(cache=True)
def _extend(points: Floats, bias_bits: float, is_kept: NDArray[np.bool_], start: int, first: int, stop: int) -> int:
    for end in range(first, stop):
        chord_m = np.sqrt(_dot(points, start, end, start, end))
        excess_bits = np.log2(max(chord_m, 1.0))
        for i in range(start, end):
            perpendicular, _, angular = separation(points, start, end, i, i + 1)
            step_m = np.sqrt(_dot(points, i, i + 1, i, i + 1))
            excess_bits += np.log2(max(perpendicular, 1.0) * max(angular, 1.0) / max(step_m, 1.0))
        if excess_bits > bias_bits or end - start > MAX_CHORD_POINTS or chord_m > MAX_CHORD_M:
            start = end - 1
            is_kept[start] = True
    return start


@numba.njit(inline="always")
def _is_near(ends: Floats, lengths: Floats, first: int, second: int, epsilon_m: float) -> bool:
    is_longer = lengths[first] > lengths[second] or (lengths[first] == lengths[second] and first < second)
    longer, shorter = (first, second) if is_longer else (second, first)
    perpendicular, parallel, angular = separation(ends, 2 * longer, 2 * longer + 1, 2 * shorter, 2 * shorter + 1)
    return perpendicular + parallel + angular <= epsilon_m


def dbscan(
    ends: Floats, lengths: Floats, by_cell: Ints, spans: Ints, cells: Ints, epsilon_m: float, min_lines: int
) -> Ints:
    """A cluster number for each segment, whose two ends are consecutive rows of `ends`.

    The segments that can be near an end e are by_cell[low:high] for each (low, high) of spans[cells[e]]. No list of
    neighbours is kept, so that memory does not grow with density.
    """
    labels, seen_from, queue, found = np.full((4, len(lengths)), NOISE)
    progress = 0, 0, 0, 0
    while progress[0] < len(lengths):
        progress = _grow(
            ends, lengths, by_cell, spans, cells, epsilon_m, min_lines, labels, seen_from, queue, found, progress
        )
    return labels


@numba.njit(cache=True)
def _grow(
    ends: Floats,
    lengths: Floats,
    by_cell: Ints,
    spans: Ints,
    cells: Ints,
    epsilon_m: float,
    min_lines: int,
    labels: Ints,
    seen_from: Ints,
    queue: Ints,
    found: Ints,
    progress: tuple[int, int, int, int],
) -> tuple[int, int, int, int]:
    seed, head, tail, n_clusters = progress
    n_pairs = 0
    while seed < len(lengths) and n_pairs < _PAIRS_AT_ONCE:
        if head == tail:
            if labels[seed] != NOISE:
                seed += 1
                continue
            queue[0], head, tail = seed, 0, 1
        segment = queue[head]
        head += 1
        n_near, n_found = 0, 0
        for end in range(2 * segment, 2 * segment + 2):
            for span in range(spans.shape[1]):
                low, high = spans[cells[end], span, 0], spans[cells[end], span, 1]
                n_pairs += high - low
                for k in range(low, high):
                    other = by_cell[k]
                    if (n_near >= min_lines and labels[other] != NOISE) or seen_from[other] == segment:
                        continue
                    seen_from[other] = segment
                    if other == segment or _is_near(ends, lengths, segment, other, epsilon_m):
                        n_near += 1
                        if labels[other] == NOISE:
                            found[n_found] = other
                            n_found += 1
        if n_near >= min_lines:
            for other in found[:n_found]:
                labels[other] = n_clusters
                # Earlier seeds that are still noise are known not to be cores.
                if other > seed:
                    queue[tail] = other
                    tail += 1
        if head == tail:
            n_clusters += labels[seed] != NOISE
            seed += 1
    return seed, head, tail, n_clusters
