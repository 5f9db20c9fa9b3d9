"""The noise of each track, and the fixes far enough apart to say where it went."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints, medians, norms, owners_of, starts_of
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.matching.candidates import RoadIndex
from wayfix_udfs.matching.model import Model
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats

SIGMAS_PER_MEDIAN_OFFSET = 1.4826
_SIGMAS_PER_CLAIMED_RADIUS = 1.51  # a 68% circle
_MEDIAN_WOBBLE_SIGMAS = 1.442  # of a fix from the middle of its neighbours, when noise is independent
_NOISE_SAMPLES_PER_TRACK = 48
_NOISE_SEARCH_M = 200.0
_PRIOR_WEIGHT = 6
_AVERAGED_S = 2.0
_STEADY_JITTER_M = 2.0


class Fixes(NamedTuple):
    """The fixes of a batch, track after track."""

    starts: Ints
    track: Ints
    points: Floats
    time_s: Floats
    claimed_sigma_m: Floats


class KeyPoints(NamedTuple):
    track: Ints
    fix: Ints
    points: Floats
    time_s: Floats
    sigma_m: Floats


def join_tracks(tracks: Sequence[Floats]) -> Fixes:
    rows = np.concatenate(tracks)
    starts = starts_of(np.array([len(track) for track in tracks]))
    track, time_s = owners_of(starts), rows[:, TIME].copy()
    if not np.isfinite(time_s).all():
        raise ValueError("track must have a time for every fix, as Unix seconds in M")
    if not ((np.abs(rows[:, LON]) <= 180) & (np.abs(rows[:, LAT]) <= 90)).all():
        raise ValueError("track must be in degrees of longitude and latitude")
    if ((np.diff(time_s) < 0) & (np.diff(track) == 0)).any():
        raise ValueError("track must be in time order")
    claimed_sigma_m = np.fmax(rows[:, RADIUS], 0) / _SIGMAS_PER_CLAIMED_RADIUS
    return Fixes(starts, track, earth_centred(rows[:, LON], rows[:, LAT]), time_s, claimed_sigma_m)


def choose_key_points(fixes: Fixes, index: RoadIndex, model: Model) -> KeyPoints:
    """Standing still yields one key point, and a fix with a wide radius yields one only after a long way."""
    n_tracks = len(fixes.starts) - 1
    averaged_s = np.where(_jitter_m(fixes) > _STEADY_JITTER_M, _AVERAGED_S, 0.0)

    def thin(track_sigma_m: Floats) -> KeyPoints:
        sigma_m = np.maximum(track_sigma_m[fixes.track], fixes.claimed_sigma_m)
        spacing_m = np.maximum(model.min_spacing_m, model.spacing_sigmas * sigma_m)
        spacing_m[sigma_m > model.max_sigma_m] = np.inf
        kept, points = _thin(fixes.starts, fixes.points, fixes.time_s, spacing_m, averaged_s)
        return KeyPoints(fixes.track[kept], kept, points, fixes.time_s[kept], sigma_m[kept])

    # Noise is judged on points spread along the way: a long halt beside the road must not outvote the drive.
    spread = thin(np.full(n_tracks, model.min_sigma_m))
    counts = np.bincount(spread.track, minlength=n_tracks)
    rank = np.arange(len(spread.track)) - starts_of(counts)[spread.track]
    is_sampled = rank % (counts[spread.track] // _NOISE_SAMPLES_PER_TRACK + 1) == 0
    # Fixes that admit to being coarse say nothing about the others.
    is_sampled &= spread.sigma_m <= 2 * medians(spread.sigma_m, spread.track, n_tracks)[spread.track]
    distances_m = index.distances_m(spread.points[is_sampled], _NOISE_SEARCH_M)
    is_near = np.isfinite(distances_m)
    sigma_m = medians(
        SIGMAS_PER_MEDIAN_OFFSET * distances_m[is_near],
        spread.track[is_sampled][is_near],
        n_tracks,
        model.prior_sigma_m,
        _PRIOR_WEIGHT,
    )
    # A track that keeps far from every road is off the roads, unless its own scatter or radii say that it is noisy.
    return thin(np.clip(sigma_m, model.min_sigma_m, 4 * model.prior_sigma_m))


def _jitter_m(fixes: Fixes) -> Floats:
    """Each track's noise that is new with every fix, where fixes come fast enough to tell it from turning."""
    middle = np.flatnonzero(
        (fixes.track[2:] == fixes.track[:-2]) & (fixes.time_s[2:] - fixes.time_s[:-2] <= 2 * _AVERAGED_S)
    )
    middle = middle[(middle - fixes.starts[fixes.track[middle]]) % 4 == 0] + 1
    wobble_m = norms(fixes.points[middle] - (fixes.points[middle - 1] + fixes.points[middle + 1]) / 2)
    return medians(wobble_m / _MEDIAN_WOBBLE_SIGMAS, fixes.track[middle], len(fixes.starts) - 1)


@njit(cache=True)
def _thin(starts: Ints, points: Floats, time_s: Floats, spacing_m: Floats, averaged_s: Floats) -> tuple[Ints, Floats]:
    kept, means = np.empty(len(points), np.int64), np.empty((len(points), 3))
    n_kept = 0
    for track in range(len(starts) - 1):
        first, end, first_kept = starts[track], starts[track + 1], n_kept
        while end > first and spacing_m[end - 1] == np.inf:
            end -= 1
        for fix in range(first, end):
            if spacing_m[fix] == np.inf:
                continue
            side = 0
            while (
                first < fix - side
                and fix + side + 1 < end
                and side < 20
                and time_s[fix + side + 1] - time_s[fix - side - 1] < 2 * averaged_s[track] + 0.01
                and max(spacing_m[fix + side + 1], spacing_m[fix - side - 1]) < 2 * spacing_m[fix]
            ):
                side += 1
            squared = 0.0
            for axis in range(3):
                total = 0.0
                for other in range(fix - side, fix + side + 1):
                    total += points[other, axis]
                means[n_kept, axis] = total / (2 * side + 1)
                squared += (means[n_kept, axis] - means[max(n_kept - 1, 0), axis]) ** 2
            if n_kept == first_kept or squared >= spacing_m[fix] ** 2:
                is_kept = True
                is_replacement = n_kept > first_kept and squared < spacing_m[kept[n_kept - 1]] ** 2 / 4
            else:
                is_sharper = 2 * spacing_m[fix] < spacing_m[kept[n_kept - 1]]
                is_last = fix == end - 1 and n_kept > first_kept + 1
                is_kept = is_replacement = is_sharper or (is_last and spacing_m[fix] < 2 * spacing_m[kept[n_kept - 1]])
            if is_replacement:
                n_kept -= 1
                for axis in range(3):
                    means[n_kept, axis] = means[n_kept + 1, axis]
            if is_kept:
                kept[n_kept] = fix
                n_kept += 1
    return kept[:n_kept], means[:n_kept]
