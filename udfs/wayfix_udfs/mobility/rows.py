"""Episodes as the rows that the SQL functions return. Times are Unix seconds."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.arguments import timed_track
from wayfix_udfs.mobility import silences, stays
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.mobility.steps import between_m, step_lengths_m
from wayfix_udfs.mobility.stored import StoredTrack, read_track
from wayfix_udfs.packed import TIME, pack_track


class Row(NamedTuple):
    episode: str
    started_s: float
    ended_s: float
    lon: float
    lat: float
    number: int  # Of a jump, its place in the stored part; otherwise the count of fixes.
    metres: float | None = None  # A stay's claimed radius, a trip's length, the distance across a gap.
    unobserved_s: float | None = None
    last_seen_s: float | None = None
    elsewhere_s: float | None = None
    context: str | None = None
    end_lon: float | None = None
    end_lat: float | None = None
    track: bytes | None = None


def _unobserved_s(found: Episodes, firsts: np.ndarray, lasts: np.ndarray) -> list[float]:
    if not len(found.gaps):
        return [0.0] * len(firsts)
    times = found.track[:, TIME]
    so_far_s = np.append(0, np.cumsum(times[found.gaps + 1] - times[found.gaps]))
    return (so_far_s[np.searchsorted(found.gaps, lasts)] - so_far_s[np.searchsorted(found.gaps, firsts)]).tolist()


def _elsewhere_s(found: Episodes, last: int) -> float | None:
    if last == len(found.track) - 1:
        return None
    # After a silence too long to bridge, the next fix may well be at the same spot.
    if (
        found.steps.item(last) == silences.UNKNOWN
        and between_m(found.track, last, last + 1) < found.thresholds.radius_m
    ):
        return None
    return found.track.item(last + 1, TIME)


def _stay_rows(found: Episodes) -> Iterator[Row]:
    time_s = found.track[:, TIME].item
    silent_s = _unobserved_s(found, found.stay_first, found.stay_end)
    for stay, unobserved_s in zip(found.stays.tolist(), silent_s, strict=True):
        first, last, end = int(stay[stays.FIRST]), int(stay[stays.LAST]), int(stay[stays.END])
        accuracy_m = None if math.isnan(stay[stays.ACCURACY]) else stay[stays.ACCURACY]
        sightings = last - first + 1, accuracy_m, unobserved_s, time_s(last), _elsewhere_s(found, last)
        yield Row("stay", time_s(first), time_s(end), stay[stays.CENTRE_LON], stay[stays.CENTRE_LAT], *sightings)


def _trip_rows(found: Episodes) -> Iterator[Row]:
    for (first, last), unobserved_s in zip(found.trips.tolist(), _unobserved_s(found, *found.trips.T), strict=True):
        fixes = found.track[first : last + 1]
        (lon, lat, _, started_s), (end_lon, end_lat, _, ended_s) = fixes[0].tolist(), fixes[-1].tolist()
        figures = len(fixes), float(step_lengths_m(fixes).sum()), unobserved_s
        yield Row(
            "trip", started_s, ended_s, lon, lat, *figures, end_lon=end_lon, end_lat=end_lat, track=pack_track(fixes)
        )


def _gap_rows(found: Episodes) -> Iterator[Row]:
    for step, is_in_stay in zip(found.gaps, found.is_in_stay(found.gaps), strict=True):
        (lon, lat, _, started_s), (end_lon, end_lat, _, ended_s) = found.track[step : step + 2].tolist()
        context = {silences.DROPOUT: "trip", silences.TELEPORT: "impossible"}.get(found.steps[step], "unknown")
        row = Row("gap", started_s, ended_s, lon, lat, 0, between_m(found.track, step, step + 1))
        yield row._replace(context="stay" if is_in_stay else context, end_lon=end_lon, end_lat=end_lat)


def episode_rows(
    plpy: Any, track: bytes | None, key: tuple[int, int, str], wanted: list[str], limits: list[float], count_exit: bool
) -> list[Row]:
    """The wanted kinds of episode of the given track or, without one, of the stored track with this key."""
    thresholds = Thresholds(*limits)
    if track is not None:
        source = StoredTrack(timed_track(track), np.zeros(1, np.int64), np.empty(0, np.int64))
    elif None in key:
        return []
    else:
        source = read_track(plpy, *key)
    found = Episodes(source.fixes, thresholds, bool(count_exit))
    makers = {"stay": _stay_rows, "trip": _trip_rows, "gap": _gap_rows}
    rows = [row for episode, make in makers.items() if episode in wanted for row in make(found)]
    if "jump" in wanted and len(found.jumps):
        places = source.places_in_parts(found.jumps).tolist()
        for (lon, lat, _, time_s), place in zip(source.fixes[found.jumps].tolist(), places, strict=True):
            rows.append(Row("jump", time_s, time_s, lon, lat, place))
    return rows
