"""The four home finders of Krumm's "Inference attacks on location tracks"."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from scipy.spatial import KDTree

from wayfix_udfs.mobility import stays
from wayfix_udfs.mobility.episodes import Episodes
from wayfix_udfs.mobility.zones import time_zone
from wayfix_udfs.packed import LAT, LON, TIME, Floats
from wayfix_udfs.privacy.cells import groups_of, run_starts
from wayfix_udfs.privacy.defences import points_of

FINDERS = ("last_destination", "weighted_median", "largest_cluster", "best_time")

DAY_S, HOUR_S = 86_400, 3600
DAY_ENDS_S = 3 * HOUR_S
CLUSTER_RADIUS_M = 50.0
AT_HOME_M = 100.0
_ZONE_CELL_DEG = 0.1


class Clock:
    """Local time along a track."""

    def __init__(self, track: Floats) -> None:
        columns, rows = (np.floor(track[:, axis] / _ZONE_CELL_DEG) for axis in (LON, LAT))
        hours = np.floor(track[:, TIME] / HOUR_S)
        firsts = run_starts(columns, rows, hours)
        cell, samples = groups_of(columns[firsts], rows[firsts])
        zones = [ZoneInfo(time_zone((lon + 180) % 360 - 180, lat)) for lon, lat in track[firsts[samples], :2].tolist()]
        self._from_s = hours[firsts] * HOUR_S
        offsets = [
            datetime.fromtimestamp(time_s, zones[number]).utcoffset()
            for time_s, number in zip(self._from_s.tolist(), cell.tolist(), strict=True)
        ]
        self._offsets_s = np.array([offset.total_seconds() if offset else 0.0 for offset in offsets])

    def local_s(self, times_s: Floats) -> Floats:
        return times_s + self._offsets_s[np.maximum(np.searchsorted(self._from_s, times_s, "right") - 1, 0)]

    def hours(self, times_s: Floats) -> np.ndarray:
        return (self.local_s(times_s) / HOUR_S % 24).astype(np.int64)


def _median(positions: Floats, weights: Floats | None = None) -> Floats:
    """Of longitude and of latitude, also across the antimeridian."""
    lon, lat = positions[:, LON], positions[:, LAT]
    if np.ptp(lon) > 180:
        middle = np.angle(np.average(np.exp(1j * np.radians(lon)), weights=weights), deg=True)
        lon = (lon - middle + 180) % 360 + middle - 180
    x, y = (
        np.median([lon, lat], axis=1) if weights is None else (_weighted_median(each, weights) for each in (lon, lat))
    )
    return np.array([(x + 180) % 360 - 180, y])


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    so_far = np.cumsum(weights[order])
    return values[order[np.searchsorted(so_far, so_far[-1] / 2)]]


def stay_centres(found: Episodes) -> Floats:
    return found.stays[:, [stays.CENTRE_LON, stays.CENTRE_LAT]]


def _fullest_circle(positions: Floats) -> Floats:
    points = points_of(positions)
    # Years of arrivals at one door would otherwise each be paired with all the others.
    spot, firsts = groups_of(*np.round(points / (CLUSTER_RADIUS_M / 5)).T)
    counts = np.bincount(spot)
    pairs = KDTree(points[firsts]).query_pairs(CLUSTER_RADIUS_M, output_type="ndarray")
    around = counts + np.bincount(pairs.ravel(), counts[pairs[:, ::-1].ravel()], len(counts))
    return positions[np.linalg.norm(points - points[firsts[around.argmax()]], axis=1) <= CLUSTER_RADIUS_M]


def find_homes(track: Floats, found: Episodes, clock: Clock, best_hours: Sequence[int]) -> Floats:
    """Longitude and latitude by each of FINDERS, for a track with fixes and its episodes."""
    times_s, centres = track[:, TIME], stay_centres(found)
    stay_starts_s, stay_ends_s = found.track[found.stay_first, TIME], found.track[found.stay_end, TIME]

    def stay_at(rows: np.ndarray) -> np.ndarray:
        """The stay that holds each fix, or -1."""
        stay = np.searchsorted(stay_starts_s, times_s[rows], "right") - 1
        return np.where(times_s[rows] <= np.append(stay_ends_s, -np.inf)[stay], stay, -1)

    days = np.floor((clock.local_s(times_s) - DAY_ENDS_S) / DAY_S)
    lasts = np.append(run_starts(days)[1:], len(track)) - 1
    last_destinations, stay = track[lasts, :2], stay_at(lasts)
    last_destinations[stay >= 0] = centres[stay[stay >= 0]]

    # Noise can hide every stay, but not the silence of a parked logger.
    dwells_s = np.diff(times_s, append=times_s[-1])
    silent = np.append(np.flatnonzero(dwells_s > found.thresholds.min_gap_s), len(track) - 1)
    destinations = np.concatenate([centres, track[silent[stay_at(silent) < 0], :2]])

    ranks = np.argsort(best_hours)[clock.hours(times_s)]
    return np.array(
        [
            _median(last_destinations),
            _median(track, np.clip(dwells_s, 1e-3, DAY_S)),
            _median(_fullest_circle(destinations)),
            _median(track[ranks == ranks.min()]),
        ]
    )


def hours_at_home(track: Floats, home: Floats) -> Floats:
    """For each local hour, the fixes at home and all fixes: shape (2, 24)."""
    hours = Clock(track).hours(track[:, TIME])
    is_home = np.linalg.norm(points_of(track) - points_of(home[None]), axis=1) <= AT_HOME_M
    return np.array([np.bincount(hours, is_home, 24), np.bincount(hours, minlength=24)])


def ranked_hours(counts: Floats | None = None) -> list[int]:
    """The hours in which a fix is likeliest to be at home come first. Without counts, those nearest 03:00."""
    at_home, total = np.zeros((2, 24)) if counts is None else counts
    expected = 0.5 + 0.5 * np.cos(2 * np.pi * (np.arange(24) + 0.6 - DAY_ENDS_S / HOUR_S) / 24)
    return np.argsort(-(at_home + expected) / (total + 1), kind="stable").tolist()
