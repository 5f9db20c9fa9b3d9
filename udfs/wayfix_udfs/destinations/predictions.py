"""The rows of the public predict_ functions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.arguments import require_between, require_one_of, timed_track
from wayfix_udfs.destinations import stored
from wayfix_udfs.destinations.cells import bounds_of
from wayfix_udfs.destinations.history import with_trip_places
from wayfix_udfs.destinations.next_place import METHODS, Outlook
from wayfix_udfs.destinations.predestination import TERMS, Predestination
from wayfix_udfs.destinations.present import present_of, utc_offset_s
from wayfix_udfs.destinations.ranker import Question
from wayfix_udfs.destinations.sequences import LempelZiv
from wayfix_udfs.destinations.trips import Path
from wayfix_udfs.destinations.visits import merge_repeats
from wayfix_udfs.packed import LAT, LON, TIME, Floats
from wayfix_udfs.surface import geodetic

MOST_ROWS = 1_000_000


class _TripSoFar(NamedTuple):
    trips: np.ndarray  # the last of them is the one in question
    progress: np.ndarray
    instant_s: float
    is_under_way: bool


def _given(track: bytes | None, instant_s: float | None) -> tuple[Floats, float]:
    """The track up to the instant, and the instant: by default the track's last, or else infinite."""
    if instant_s is not None and not np.isfinite(instant_s):
        raise ValueError(f"instant must be finite, not {instant_s}")
    fixes = timed_track(track).copy()
    if not np.isfinite(fixes[:, [LON, LAT]]).all():
        raise ValueError("track must have a longitude and a latitude at every point")
    fixes[fixes[:, LON] > 180, LON] -= 360
    fixes[fixes[:, LON] < -180, LON] += 360
    if instant_s is None:
        return fixes, float(fixes[-1, TIME]) if len(fixes) else np.inf
    return fixes[fixes[:, TIME] <= instant_s], instant_s


def _trip_so_far(plpy: Any, device_id: int | None, instant_s: float | None, track: bytes | None) -> _TripSoFar | None:
    fixes, instant_s = _given(track, instant_s)
    if track is not None and not len(fixes):
        return None
    known_at_s = instant_s if track is None else fixes[0, TIME]
    present = None if device_id is None else present_of(plpy, device_id, known_at_s, fixes[:1])
    origin, is_under_way = present.origin if present else None, True
    if track is not None:
        origin = origin if present and present.under_way is None else None
    elif present is None:
        return None
    else:
        instant_s, is_under_way = present.instant_s, present.under_way is not None
        fixes = np.array([[*present.last_fix[:TIME], instant_s]]) if present.under_way is None else present.under_way

    path, (lon, lat, _, started_s) = Path(fixes), fixes[0]
    trips = path.summary(utc_offset_s(plpy, lon, lat, started_s), origin or (lon, lat), fixes[-1, [LON, LAT]].tolist())
    if present:
        trips = with_trip_places(np.concatenate([present.trips, trips]), present.place_radius_m)
    return _TripSoFar(trips, path.progress(np.array([instant_s])), instant_s, is_under_way)


def _ranked(probabilities: Floats, max_rows: int) -> list[tuple[int, int]]:
    """Ranks from 1, each with its option."""
    order = np.argsort(-probabilities, kind="stable")[:max_rows]
    return list(enumerate(order[probabilities[order] > 0].tolist(), 1))


def destinations(
    plpy: Any, device_id: int | None, instant_s: float | None, track: bytes | None, max_rows: int
) -> list[tuple]:
    require_between(1, MOST_ROWS, max_rows=max_rows)
    if not (trip := _trip_so_far(plpy, device_id, instant_s, track)):
        return []
    n_fitted_on, model = stored.model(plpy.execute).trips.at(trip.instant_s)
    question = Question(trip.trips, np.array([len(trip.trips) - 1]), trip.progress[None])
    probabilities, points, estimate = (part[0, 0] for part in question.answer(model.places, model.spots))
    positions = np.transpose(geodetic(np.vstack([points, estimate]))).tolist()
    details = [
        *(
            (False, int(count), float(seen_s))
            for count, seen_s in zip(question.known.n_arrivals[0, 0], question.known.last_seen_s[0, 0], strict=True)
        ),
        (True, None, None),
    ]
    return [
        (
            rank,
            *positions[option],
            float(probabilities[option]),
            *details[option],
            *positions[-1],
            trip.is_under_way,
            n_fitted_on,
        )
        for rank, option in _ranked(probabilities, max_rows)
    ]


def destination_cells(
    plpy: Any,
    device_id: int | None,
    instant_s: float | None,
    track: bytes | None,
    without: Sequence[str] | None,
    max_rows: int | None,
) -> list[tuple]:
    max_rows = MOST_ROWS if max_rows is None else max_rows
    require_between(1, MOST_ROWS, max_rows=max_rows)
    for term in without or []:
        require_one_of(TERMS, leave_out=term)
    if not (trip := _trip_so_far(plpy, device_id, instant_s, track)):
        return []
    parameters = stored.model(plpy.execute).trips.at(trip.instant_s)[1].predestination
    evidence = Predestination(trip.trips, stored.ground(plpy.execute)).evidence(
        len(trip.trips) - 1, trip.progress[0], parameters
    )
    probabilities = evidence.probabilities(without or [])
    columns = np.column_stack([probabilities, bounds_of(evidence.cells)]).tolist()
    return [(rank, *columns[option]) for rank, option in _ranked(probabilities, max_rows)]


def next_places(
    plpy: Any,
    device_id: int | None,
    instant_s: float | None,
    track: bytes | None,
    method: str,
    markov_order: int,
    level: float,
    max_rows: int,
) -> list[tuple]:
    require_one_of(METHODS, method=method)
    require_between(0, MOST_ROWS, markov_order=markov_order)
    require_between(0.01, 0.99, level=level)
    require_between(1, MOST_ROWS, max_rows=max_rows)
    fixes, instant_s = _given(track, instant_s)
    present = None if device_id is None else present_of(plpy, device_id, instant_s, fixes)
    if present is None or not len(present.stays):
        return []
    outlook = Outlook(merge_repeats(present.stays), present.instant_s, present.is_staying)
    n_fitted_on, scorer = stored.model(plpy.execute).visits.at(present.instant_s)
    if method == "default":
        probabilities = outlook.by_context(scorer)
    else:
        probabilities = outlook.by_markov(markov_order) if method == "markov" else outlook.by_lempel_ziv(LempelZiv())
    probabilities = np.append(probabilities, 1 - probabilities.sum())

    def details(option: int) -> tuple:
        if option == len(outlook.points):
            return None, None, True, *[None] * 8
        lon, lat = map(float, geodetic(outlook.points[option]))
        times = np.concatenate(outlook.times(option, level)).tolist()
        return lon, lat, False, int(outlook.n_visits[option]), float(outlook.last_seen_s[option]), *times

    common = present.is_staying, n_fitted_on if method == "default" else None
    return [
        (rank, float(probabilities[option]), *details(option), *common)
        for rank, option in _ranked(probabilities, max_rows)
    ]
