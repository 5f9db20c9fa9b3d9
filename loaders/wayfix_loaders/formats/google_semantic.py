"""Takeout's Semantic Location History: a month of Google's own visits and trips."""

from typing import Any

from wayfix_loaders import takeout
from wayfix_loaders.google.collector import Collector
from wayfix_loaders.google.fields import dig, enum, has_key, items, number, position, text
from wayfix_loaders.json_stream import top_level_values
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source


def _read(load: Load, source: Source) -> None:
    collector = Collector(load)
    device_id = load.devices.default()
    for key, run in top_level_values(source):
        for entry in run:
            visit, trip = dig(entry, "placeVisit"), dig(entry, "activitySegment")
            if key != "timelineObjects" or not (type(visit) is dict or type(trip) is dict):
                collector.add_unknown("neither a visit nor a trip")
                continue
            if type(visit) is dict:
                _add_visit(collector, device_id, visit, 0)
            if type(trip) is dict:
                _add_trip(collector, device_id, trip)
        collector.write()
    collector.write(is_last=True)
    load.note(takeout.NO_RADII)


def _time(holder: Any, key: str) -> str | None:
    return text(dig(holder, key) or dig(holder, f"{key}Ms"))


def _interval(claim: Any) -> tuple[str | None, str | None]:
    return _time(dig(claim, "duration"), "startTimestamp"), _time(dig(claim, "duration"), "endTimestamp")


def _is_confirmed(claim: Any) -> bool:
    return dig(claim, "editConfirmationStatus") == "CONFIRMED" or dig(claim, "placeConfidence") == "USER_CONFIRMED"


def _add_visit(collector: Collector, device_id: int, visit: Any, level: int) -> None:
    place = dig(visit, "location")
    collector.visits.add(
        *(device_id, _interval(visit), {"": position(place), "centre_": position(visit)}, visit),
        place_id=text(dig(place, "placeId")),
        name=text(dig(place, "name")),
        address=text(dig(place, "address")),
        semantic_type=enum(dig(place, "semanticType")),
        probability=number(dig(visit, "visitConfidence")) / 100 or None,
        hierarchy_level=level,
        is_user_edited=_is_confirmed(visit),
    )
    _add_raw_path(collector, device_id, visit)
    for child in items(visit, "childVisits"):
        _add_visit(collector, device_id, child, level + 1)


def _add_trip(collector: Collector, device_id: int, trip: Any) -> None:
    activity = dig(trip, "activityType")
    chosen = [entry for entry in items(trip, "activities") if dig(entry, "activityType") == activity]
    ends = {"start_": position(dig(trip, "startLocation")), "end_": position(dig(trip, "endLocation"))}
    collector.trips.add(
        *(device_id, _interval(trip), ends, trip),
        distance_m=number(dig(trip, "distance")),
        activity=enum(activity),
        probability=number(dig(chosen[0], "probability")) / 100 or None if chosen else None,
        is_user_edited=_is_confirmed(trip),
    )
    _add_raw_path(collector, device_id, trip)


def _add_raw_path(collector: Collector, device_id: int, claim: Any) -> None:
    # Google chose these points from the measured ones, so they are path points even though they have a radius.
    for point in items(claim, "simplifiedRawPath", "points"):
        accuracy_m = number(dig(point, "accuracyMeters"))
        collector.add_path_point(device_id, position(point), _time(point, "timestamp"), accuracy_m=accuracy_m)


FORMATS = [
    Format(
        "google_semantic",
        lambda source: has_key(source, "timelineObjects"),
        _read,
        order=29,
        export_of=takeout.export_of_month,
    )
]
