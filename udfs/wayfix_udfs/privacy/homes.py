"""The four home finders of Krumm's "Inference attacks on location tracks"."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility import stays
from wayfix_udfs.mobility.episodes import Episodes
from wayfix_udfs.mobility.routines import DAY_S, HOUR_S
from wayfix_udfs.mobility.zones import time_zone
from wayfix_udfs.packed import LAT, LON, TIME, Floats
from wayfix_udfs.privacy.cells import groups_of
from wayfix_udfs.privacy.defences import points_of

FINDERS = ("last_destination", "weighted_median", "largest_cluster", "best_time")

DAY_ENDS_H = 3
CLUSTER_RADIUS_M = 50.0
AT_HOME_M = 100.0
_ZONE_CELL_DEG = 0.1
_MOST_BINS = 1024


@njit(cache=True)
def _cell_and_hour_changes(track: Floats) -> Floats:
    """A row of hour, column, row, longitude and latitude for each fix at which one of the first three changes."""
    changes, n_changes, before = np.empty((len(track), 5)), 0, (np.nan, np.nan, np.nan)
    for fix in range(len(track)):
        lon, lat = track[fix, LON], track[fix, LAT]
        now = np.floor(track[fix, TIME] / HOUR_S), np.floor(lon / _ZONE_CELL_DEG), np.floor(lat / _ZONE_CELL_DEG)
        if now != before:
            for column, value in enumerate((*now, lon, lat)):
                changes[n_changes, column] = value
            n_changes, before = n_changes + 1, now
    return changes[:n_changes]


@njit(cache=True)
def _local_hours(track: Floats, from_s: Floats, offsets_s: Floats) -> Ints:
    hours, era = np.empty(len(track), np.int64), 0
    for fix in range(len(track)):
        while era + 1 < len(from_s) and from_s[era + 1] <= track[fix, TIME]:
            era += 1
        hours[fix] = np.floor((track[fix, TIME] + offsets_s[era]) / HOUR_S)
    return hours


class Clock:
    """Local time along a track. Each hour has the zone of the cell in which it ends."""

    def __init__(self, track: Floats) -> None:
        zones: dict[tuple[float, float], ZoneInfo] = {}
        zone_from: dict[float, ZoneInfo] = {}
        for hour, column, row, lon, lat in _cell_and_hour_changes(track).tolist():
            if (column, row) not in zones:
                zones[column, row] = ZoneInfo(time_zone((lon + 180) % 360 - 180, lat))
            zone_from[hour * HOUR_S] = zones[column, row]
        offsets = (datetime.fromtimestamp(time_s, zone).utcoffset() for time_s, zone in zone_from.items())
        self._from_s = np.array(list(zone_from))
        self._offsets_s = np.array([offset.total_seconds() if offset else 0.0 for offset in offsets])

    def hours(self, track: Floats) -> Ints:
        """Whole local hours since 1970 at each fix."""
        return _local_hours(track, self._from_s, self._offsets_s)


@njit(cache=True, error_model="numpy", boundscheck=True)
def _value_reaching(values: Floats, weights: Floats, wanted: float) -> float:
    """The least value up to which the weights sum to `wanted`. Ever narrower histograms find it without sorting."""
    left, left_weights, n_left = np.empty(len(values)), np.empty(len(values)), len(values)
    while True:
        low = high = values[0]
        for row in range(n_left):
            low, high = min(low, values[row]), max(high, values[row])
        if not low < high:
            return low
        last = min(n_left, _MOST_BINS) - 1
        sums, width = np.zeros(last + 1), high - low
        for row in range(n_left):
            sums[int((values[row] - low) / width * last)] += weights[row]
        chosen = 0
        while chosen < last and sums[chosen] < wanted:
            chosen, wanted = chosen + 1, wanted - sums[chosen]
        n_kept = 0
        for row in range(n_left):
            if int((values[row] - low) / width * last) == chosen:
                left[n_kept], left_weights[n_kept], n_kept = values[row], weights[row], n_kept + 1
        values, weights, n_left = left, left_weights, n_kept


def _median(positions: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """Of longitude and of latitude, also across the antimeridian."""
    lon, lat = positions[:, LON].copy(), positions[:, LAT].copy()
    if lon.max() - lon.min() > 180:
        middle = np.angle(np.average(np.exp(1j * np.radians(lon)), weights=weights), deg=True)
        lon = (lon - middle + 180) % 360 + middle - 180
    if weights is None:
        weights, middles = np.ones(len(lon)), {(len(lon) + 1) // 2 - 0.5, len(lon) // 2 + 0.5}
    else:
        middles = {weights.sum() / 2}
    x, y = (sum([_value_reaching(axis, weights, each) for each in middles]) / len(middles) for axis in (lon, lat))
    return (x + 180) % 360 - 180, y


def stay_centres(found: Episodes) -> Floats:
    return found.stays[:, stays.CENTRE_LON : stays.CENTRE_LAT + 1]


def _fullest_circle(positions: Floats) -> Floats:
    if len(positions) == 1:
        return positions
    points = points_of(positions)
    # Years of arrivals at one door would otherwise each be paired with all the others.
    spot, firsts = groups_of(*np.round(points / (CLUSTER_RADIUS_M / 5)).T)
    counts = np.bincount(spot)
    pairs = KDTree(points[firsts]).query_pairs(CLUSTER_RADIUS_M, output_type="ndarray")
    around = counts + np.bincount(pairs.ravel(), counts[pairs[:, ::-1].ravel()], len(counts))
    return positions[np.linalg.norm(points - points[firsts[around.argmax()]], axis=1) <= CLUSTER_RADIUS_M]


def at_best_time(track: Floats, hours: Ints, best_hours: Sequence[int]) -> tuple[float, float]:
    hours_of_day = hours - hours // 24 * 24  # Several times faster than numpy's remainder.
    is_seen = np.bincount(hours_of_day, minlength=24).tolist()
    return _median(track.compress(hours_of_day == next(hour for hour in best_hours if is_seen[hour]), axis=0))


def find_homes(track: Floats, found: Episodes, clock: Clock, best_hours: Sequence[int]) -> list[tuple[float, float]]:
    """Longitude and latitude by each of FINDERS, for a track with fixes and its episodes."""
    times_s, hours, centres = track[:, TIME], clock.hours(track), stay_centres(found)
    stay_starts_s = found.track[found.stay_first, TIME]
    stay_ends_s = np.concatenate([found.track[found.stay_end, TIME], [-np.inf]])

    def stay_at(rows: Ints) -> Ints:
        """The stay that holds each fix, or -1."""
        stay = stay_starts_s.searchsorted(times_s[rows], "right") - 1
        return np.where(times_s[rows] <= stay_ends_s[stay], stay, -1)

    def with_last_fix(is_step_wanted: np.ndarray) -> Ints:
        return np.concatenate([is_step_wanted.nonzero()[0], [len(track) - 1]])

    days = (hours - DAY_ENDS_H) // 24
    lasts = with_last_fix(days[1:] != days[:-1])
    last_destinations, stay = track[lasts, :2], stay_at(lasts)
    last_destinations[stay >= 0] = centres[stay[stay >= 0]]

    # Noise can hide every stay, but not the silence of a parked logger.
    dwells_s = np.concatenate([times_s[1:] - times_s[:-1], [0.0]])
    silent = with_last_fix(dwells_s > found.thresholds.min_gap_s)
    destinations = np.concatenate([centres, track[silent[stay_at(silent) < 0], :2]])

    return [
        _median(last_destinations),
        _median(track, dwells_s.clip(1e-3, DAY_S)),
        _median(_fullest_circle(destinations)),
        at_best_time(track, hours, best_hours),
    ]


def hours_at_home(track: Floats, home: Floats) -> Floats:
    """For each local hour, the fixes at home and all fixes: shape (2, 24)."""
    hours = Clock(track).hours(track) % 24
    is_home = np.linalg.norm(points_of(track) - points_of(home[None]), axis=1) <= AT_HOME_M
    return np.array([np.bincount(hours, is_home, 24), np.bincount(hours, minlength=24)])


def ranked_hours(counts: Floats | None = None) -> list[int]:
    """The hours in which a fix is likeliest to be at home come first. Without counts, those nearest 03:00."""
    at_home, total = np.zeros((2, 24)) if counts is None else counts
    expected = 0.5 + 0.5 * np.cos(2 * np.pi * (np.arange(24) + 0.6 - DAY_ENDS_H) / 24)
    return np.argsort(-(at_home + expected) / (total + 1), kind="stable").tolist()
