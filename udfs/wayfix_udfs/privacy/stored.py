"""The audit, the sweep and releases, on the tracks that a workspace has built."""

import json
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from wayfix_udfs import plain_json
from wayfix_udfs.arguments import timed_track
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.mobility.stored import read_track
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats, pack_track, unpack_tracks
from wayfix_udfs.privacy import chance, homes, unicity
from wayfix_udfs.privacy.crowd import Addresses, Assessor, Crowd, Device, Policy
from wayfix_udfs.privacy.defences import points_of

# A home this near to a cloak's anchor is that anchor's, so a better estimate of it does not move the cloak.
SAME_HOME_M = 150.0
_FIXES_PER_PART = 100_000
_THRESHOLDS = ("stay_radius_m", "min_stay_s", "min_parked_s", "min_gap_s", "max_bridge_s", "max_speed_mps")

_STREAMS = """
    select subject_id, device_id, device, kind, home_lon, home_lat
    from intermediate.int_tracks_audited left join raw.subject_details using (subject_id) order by device
"""
_GUESSES = "select device_id, lon, lat from intermediate.int_homes_guessed where finder = 'last_destination'"
_HOMES = """
    select subject_id, lon, lat, rank = 0 as is_pinned from (
        select subject_id, lon, lat, 0 as rank from vault.cloak_anchors
        union all select subject_id, home_lon, home_lat, 1 from raw.subject_details where home_lon is not null
        union all select subject_id, lon, lat, 2 from analytics.places where label = 'home'
        union all select subject_id, lon, lat, 3 from intermediate.int_homes_guessed where finder = 'last_destination'
        union all select subject_id, lon, lat, 4 from analytics.home_guesses
        where finder = 'largest_cluster' and error_m is null
    ) as homes order by rank, lon, lat
"""
_ADDRESSES = """
    select wayfix.pack(public.st_makeline(public.st_makepoint(lon, lat))) as part
    from raw.addresses group by load_id, record_number / 1000000
"""


def _track(plpy: Any, stream: dict[str, Any]) -> Floats:
    return read_track(plpy, stream["subject_id"], stream["device_id"], stream["kind"]).fixes


def _known_home(stream: dict[str, Any]) -> Floats | None:
    return None if stream["home_lon"] is None else np.array([stream["home_lon"], stream["home_lat"]])


def _addresses(plpy: Any) -> Addresses:
    return Addresses(unpack_tracks(row["part"] for row in plpy.execute(_ADDRESSES))[:, :2])


def best_hours(plpy: Any) -> list[int]:
    counts = np.zeros((2, 24))
    for stream in plpy.execute(_STREAMS):
        if (home := _known_home(stream)) is not None:
            counts += homes.hours_at_home(_track(plpy, stream), home)
    return homes.ranked_hours(counts)


def home_rows(
    plpy: Any, wkb: bytes | None, key: tuple[int, int, str], limits: list[float], hours: list[int] | None
) -> list[tuple[str, float, float]]:
    """Of the given track or, without one, of the stored track with this key."""
    track = timed_track(wkb).copy() if wkb or None in key else read_track(plpy, *key).fixes
    if not len(track):
        return []
    found = Episodes(track, Thresholds(*limits))
    guesses = homes.find_homes(track, found, homes.Clock(track), hours or homes.ranked_hours())
    return [(finder, *guess) for finder, guess in zip(homes.FINDERS, guesses, strict=True)]


def nearest_addresses(plpy: Any, lons: list[float], lats: list[float]) -> list[tuple[float, ...]]:
    """Each position that has an address within reach, and the position of that address."""
    addresses, positions = _addresses(plpy), np.unique(np.array([lons, lats], float).T, axis=0)
    numbers = addresses.nearest(positions)
    return list(map(tuple, np.hstack([positions[numbers >= 0], addresses.lon_lat[numbers[numbers >= 0]]]).tolist()))


def unicity_rows(plpy: Any, cell_m: float, window_s: float) -> list[tuple[int, int, float]]:
    streams = list(plpy.execute(_STREAMS))
    names, subjects = np.unique([stream["subject_id"] for stream in streams], return_inverse=True)
    if len(names) < 2:
        return []
    visits = unicity.known_points((_track(plpy, stream) for stream in streams), cell_m, window_s)
    shares = unicity.singled_out_shares(visits, subjects)
    return [
        (streams[number]["device_id"], n_points, share)
        for number in np.unique(visits.owners)
        for n_points, share in enumerate(shares[number].tolist(), 1)
    ]


def _anchors(plpy: Any, pins_new_ones: bool) -> dict[int, Floats]:
    anchors: dict[int, Floats] = {}
    for row in plpy.execute(_HOMES):
        known, home = anchors.get(row["subject_id"], np.empty((0, 2))), np.array([[row["lon"], row["lat"]]])
        if row["is_pinned"] or (np.linalg.norm(points_of(known) - points_of(home), axis=1) > SAME_HOME_M).all():
            anchors[row["subject_id"]] = np.vstack([known, home])
            if pins_new_ones and not row["is_pinned"]:
                pin = plpy.prepare("insert into vault.cloak_anchors values ($1, $2, $3)", ["int4", "float8", "float8"])
                pin.execute([row["subject_id"], row["lon"], row["lat"]])
    return anchors


def _secret(plpy: Any) -> bytes:
    return plpy.execute("select secret from vault.secret")[0]["secret"]


def _crowd(plpy: Any, pins_anchors: bool = False) -> Crowd:
    anchors = _anchors(plpy, pins_anchors)
    guesses = {row["device_id"]: np.array([row["lon"], row["lat"]]) for row in plpy.execute(_GUESSES)}
    devices = []
    for stream in plpy.execute(_STREAMS):
        if len(track := _track(plpy, stream)):
            known, subject_id = _known_home(stream), stream["subject_id"]
            home = guesses[stream["device_id"]] if known is None else known
            devices.append(Device(stream["device"], subject_id, track, home, known is not None, anchors[subject_id]))
    return Crowd(devices, _secret(plpy))


def _policy(row: dict[str, Any]) -> Policy:
    return Policy(**{field.name: row[field.name] for field in fields(Policy)})


def assessment(plpy: Any, policy: str | None) -> str | None:
    """As JSON: the rows of one policy or, without one, of the whole sweep."""
    crowd = _crowd(plpy)
    if not crowd.devices:
        return None
    [ranked] = plpy.execute("select hours from intermediate.int_home_hours_ranked")
    settings = {row["setting"]: row["value"] for row in plpy.execute("select setting, value from analytics.settings")}
    thresholds = Thresholds(*(float(settings[name]) for name in _THRESHOLDS))
    known_point = float(settings["unicity_cell_m"]), float(settings["unicity_window_s"])
    assessor = Assessor(crowd, _addresses(plpy), thresholds, ranked["hours"], known_point)
    return plain_json.dumps(assessor.rows(_policy(json.loads(policy))) if policy else assessor.sweep())


def _without_traces(track: Floats) -> Floats:
    """Rounded and sorted, since spare digits and the order of rows can identify a device or undo a defence."""
    decades = 10 ** np.floor(np.log10(np.maximum(track[:, RADIUS], 1)))
    radii_m = np.ceil(track[:, RADIUS] / decades) * decades
    plain = np.column_stack([track[:, :2].round(6), radii_m, np.floor(track[:, TIME])])
    return plain[np.lexsort(plain[:, [LAT, LON, TIME]].T)]


def released_parts(plpy: Any, policy: str) -> Iterator[tuple[str, bytes]]:
    """Parts of tracks in order of pseudonym and time. Each repeats its first fix, as a line needs two."""
    row = json.loads(policy)
    crowd, secret = _crowd(plpy, pins_anchors=bool(row["cloak_m"])), _secret(plpy)
    tracks = {
        chance.pseudonym(secret, device.name, row["policy"], number): piece.track
        for device, fixes in zip(crowd.devices, crowd.protected(_policy(row)), strict=True)
        for number, piece in enumerate(fixes.split())
    }
    for pseudonym in sorted(tracks):
        track = _without_traces(tracks[pseudonym])
        for start in range(0, len(track), _FIXES_PER_PART):
            yield pseudonym, pack_track(np.vstack([track[start], track[start : start + _FIXES_PER_PART]]))
