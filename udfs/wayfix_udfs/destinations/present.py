"""A device's past as it looked at an instant.

Stored stays and trips were found with hindsight: they know that a halt became a stay. So the last few are found
again from the fixes up to the instant, and only the older ones, which later fixes cannot change, are taken as stored.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.destinations.eras import UNSETTLED_TRIPS
from wayfix_udfs.destinations.history import History, stays_of, with_stay_places, with_trip_places
from wayfix_udfs.destinations.trips import Path
from wayfix_udfs.mobility.episodes import Thresholds
from wayfix_udfs.mobility.rows import Row, episode_rows
from wayfix_udfs.mobility.silences import LONGEST_DROPOUT_S
from wayfix_udfs.mobility.steps import distance_m
from wayfix_udfs.mobility.stored import read_track
from wayfix_udfs.packed import LAT, LON, TIME, Floats, pack_track, unpack_track

_NO_FIXES = np.empty((0, 4))

_DEVICE = """
    select subject_id, device_id, kind, limits, place_radius_m, trips, stays, array(
        select day::text from analytics.tracks
        where (subject_id, device_id, kind) = (packed.subject_id, packed.device_id, packed.kind)
            and date_part('epoch', started_at) <= $2
        order by day desc
    ) as days
    from intermediate.int_histories_packed as packed
    where device_id = $1
"""


class Present(NamedTuple):
    instant_s: float
    last_fix: Floats
    trips: np.ndarray  # the finished ones
    stays: np.ndarray
    place_radius_m: float
    under_way: np.ndarray | None = None  # the fixes of the trip that has not ended
    origin: tuple[float, float] | None = None  # the centre of the stay that the device is in, or has come from
    is_staying: bool = False


def utc_offset_s(plpy: Any, lon: float, lat: float, instant_s: float) -> float:
    query = plpy.prepare("select wayfix._utc_offset_s(wayfix.time_zone($1, $2), to_timestamp($3)) as s", ["float8"] * 3)
    return query.execute([float(lon), float(lat), float(instant_s)])[0]["s"]


def present_of(plpy: Any, device_id: int, instant_s: float, last_fixes: Floats = _NO_FIXES) -> Present | None:
    """None if nothing is known. An infinite instant means the last fix. `last_fixes` replace all from their first."""
    until_s = np.nextafter(last_fixes[0, TIME], -np.inf) if len(last_fixes) else instant_s
    rows = plpy.prepare(_DEVICE, ["integer", "float8"]).execute([device_id, float(until_s)])
    if not rows:
        return None
    device = rows[0]
    fixes, found, seam_s = _recent_episodes(plpy, device, until_s, last_fixes)
    if not len(fixes):
        return None
    (last_lon, last_lat, _, last_s), limits = fixes[-1].tolist(), Thresholds(*device["limits"])
    instant_s = instant_s if np.isfinite(instant_s) else last_s
    stays, trips = (
        [row for row in found if row.episode == kind and row.started_s > seam_s] for kind in ("stay", "trip")
    )
    is_staying = bool(stays) and _is_still_there(stays[-1], trips, fixes[-1], limits)
    is_silent = instant_s - last_s > max(LONGEST_DROPOUT_S, limits.min_gap_s)
    if is_silent and not is_staying:
        # A logger that sleeps while parked shows a stay only when it wakes.
        stays.append(Row("stay", last_s, last_s, last_lon, last_lat, 1))
        is_staying = True

    stay_left_at = {stay.ended_s: (stay.lon, stay.lat) for stay in stays}
    under_way, origin = None, (stays[-1].lon, stays[-1].lat) if is_staying else stay_left_at.get(last_s)
    if trips and trips[-1].ended_s == last_s and not is_staying:
        last = trips.pop()
        under_way, origin = unpack_track(last.track or b""), stay_left_at.get(last.started_s)

    old, radius_m = History.unpacked(device["trips"], None, device["stays"]), device["place_radius_m"]
    old_trips, old_stays = (
        each[: np.searchsorted(each["started_s"], seam_s, "right")] for each in (old.trips, old.stays)
    )
    all_trips = with_trip_places(np.concatenate([old_trips, *_trip_records(plpy, trips, stays)]), radius_m)
    all_stays = with_stay_places(np.concatenate([old_stays, _stay_records(plpy, stays, fixes)]), radius_m)
    return Present(instant_s, fixes[-1], all_trips, all_stays, radius_m, under_way, origin, is_staying)


def _trip_records(plpy: Any, trips: Sequence[Row], stays: Sequence[Row]) -> Iterator[np.ndarray]:
    """A trip's ends are the centres of the stays that it touches, as in analytics.trips."""
    left_at, reached_at = (
        {getattr(stay, edge): (stay.lon, stay.lat) for stay in stays} for edge in ("ended_s", "started_s")
    )
    for trip in trips:
        fixes = unpack_track(trip.track or b"")
        first, last = fixes[[0, -1]][:, [LON, LAT]].tolist()
        offset_s = utc_offset_s(plpy, trip.lon, trip.lat, trip.started_s)
        yield Path(fixes).summary(offset_s, left_at.get(trip.started_s, first), reached_at.get(trip.ended_s, last))


def _stay_records(plpy: Any, stays: Sequence[Row], fixes: Floats) -> np.ndarray:
    exits = fixes[np.searchsorted(fixes[:, TIME], [stay.ended_s for stay in stays])][:, [LON, LAT]]
    return stays_of(
        [
            (
                stay.started_s,
                stay.ended_s,
                utc_offset_s(plpy, stay.lon, stay.lat, stay.started_s),
                stay.lon,
                stay.lat,
                *exit,
            )
            for stay, exit in zip(stays, exits, strict=True)
        ]
    )


def _is_still_there(stay: Row, trips: Sequence[Row], last_fix: Floats, limits: Thresholds) -> bool:
    """Fixes after a stay that make no trip may be drift, or the device may have turned up elsewhere."""
    if trips and trips[-1].started_s >= stay.ended_s:
        return False
    apart_m = distance_m(stay.lon, stay.lat, last_fix[LON], last_fix[LAT])
    return bool(stay.last_seen_s == last_fix[TIME] or apart_m <= 2 * limits.radius_m)


def _recent_episodes(
    plpy: Any, device: dict[str, Any], until_s: float, last_fixes: Floats
) -> tuple[Floats, Sequence[Row], float]:
    """The fixes and episodes of the last days, and the instant up to which the stored episodes hold."""
    days, key, n_days = device["days"], (device["subject_id"], device["device_id"], device["kind"]), 2
    while True:
        fixes = read_track(plpy, *key, days[:n_days][-1], days[0]).fixes if days else _NO_FIXES
        fixes = np.concatenate([fixes[: np.searchsorted(fixes[:, TIME], until_s, "right")], last_fixes])
        found = episode_rows(plpy, pack_track(fixes), key, ["stay", "trip", "jump"], device["limits"], False)
        fixes = np.delete(fixes, [row.number - 1 for row in found if row.episode == "jump"], axis=0)
        # The given fixes are not the stored ones, so the seam must lie before them.
        settled = [row for row in found if row.episode == "trip" and row.started_s <= until_s][:-UNSETTLED_TRIPS]
        if settled:
            return fixes, found, (settled[-1].started_s + settled[-1].ended_s) / 2
        if n_days >= len(days):
            return fixes, found, -np.inf
        n_days *= 2
