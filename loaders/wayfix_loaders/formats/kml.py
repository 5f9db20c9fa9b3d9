"""KML, and so KMZ: tracks and time-stamped points are fixes; placemarks with a time span are visits and trips."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from wayfix_loaders.claims import Claims, Position
from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.google.fields import NOWHERE, enum, number
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.values.times import TimeReader
from wayfix_loaders.xml_stream import growing_tree, local_name, root_name

_BATCH_RECORDS = 20_000


class _Reader:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._time_reader = TimeReader(load.options)
        self._visits = Claims(load, "provider_visits", self._time_reader)
        self._trips = Claims(load, "provider_trips", self._time_reader)
        self._fixes: list[tuple[Any, ...]] = []
        self._n_tracks = 0
        # A track can be as long as the file, so its texts are moved out of the tree while it grows.
        self._track_texts: dict[Any, tuple[list[str], list[str]]] = {}

    def take(self, container: Any, is_complete: bool) -> None:
        """Deal with the finished placemarks under an element, and remove them."""
        for child in container:
            is_child_complete = is_complete or child.getnext() is not None
            if local_name(child) == "Placemark":
                for track in child.iter("{*}Track"):
                    self._move_texts(track, is_child_complete)
                if is_child_complete:
                    self._add_placemark(child)
            elif local_name(child) != "NetworkLink":
                self.take(child, is_child_complete)
            elif is_child_complete:
                self._pass_over("a network link, which is never followed")
        del container[:-1]

    def write(self) -> None:
        self._visits.write()
        self._trips.write()
        if self._fixes:
            numbers, times, lon, lat, altitude_m, is_absolute, accuracy_m, segments = zip(*self._fixes, strict=True)
            self._fixes = []
            # Clamped to the ground, as KML is by default, a height of 0 only says that it is unknown.
            heights = np.where((np.array(altitude_m) == 0) & ~np.array(is_absolute), np.nan, altitude_m)
            write_fixes(
                *(self._load, np.array(numbers), self._time_reader.read(pa.array(times, pa.string()))),
                *(np.array(lon), np.array(lat)),
                accuracy_m=np.array(accuracy_m),
                altitude_m=heights,
                altitude_datum=["sea_level" if is_known else None for is_known in is_absolute & ~np.isnan(heights)],
                segment=list(segments),
            )

    def _move_texts(self, track: Any, is_complete: bool) -> None:
        whens, coords = self._track_texts.setdefault(track, ([], []))
        for child in list(track.iterchildren("{*}when", "{*}coord")):
            if is_complete or child.getnext() is not None:
                (whens if local_name(child) == "when" else coords).append(child.text or "")
                track.remove(child)

    def _add_placemark(self, placemark: Any) -> None:
        tracks, self._track_texts = self._track_texts, {}
        for track, (whens, coords) in tracks.items():
            self._add_track(track, whens, coords)
        points = [found.text or "" for found in placemark.iterfind(".//{*}Point/{*}coordinates")]
        lines = [found.text or "" for found in placemark.iterfind(".//{*}LineString/{*}coordinates")]
        data = {found.get("name"): found.findtext("{*}value") for found in placemark.iterfind(".//{*}Data")}
        when, span = placemark.findtext("{*}TimeStamp/{*}when"), placemark.find("{*}TimeSpan")
        if when is not None and points:
            for point in points:
                self._add_fix(when, point.split(","), _is_absolute(placemark), number(data.get("accuracy_m")), None)
        elif span is not None and (points or lines) and not tracks:
            self._add_claim(placemark, (span.findtext("{*}begin"), span.findtext("{*}end")), points, lines, data)
        elif not tracks:
            self._pass_over("a placemark that is not a timed position")
        if len(self._visits) + len(self._trips) >= _BATCH_RECORDS:
            self.write()

    def _add_track(self, track: Any, whens: list[str], coords: list[str]) -> None:
        self._n_tracks += 1
        if len(whens) != len(coords):
            numbers = self._load.count_read(max(len(whens), len(coords)))
            self._load.reject(numbers, "a track with unequal numbers of times and coordinates")
            return
        is_absolute = _is_absolute(track)
        for when, coord in zip(whens, coords, strict=True):
            self._add_fix(when, coord.split(), is_absolute, np.nan, self._n_tracks)

    def _add_fix(self, when: str, values: list[str], is_absolute: bool, accuracy_m: float, segment: int | None) -> None:
        lon, lat, altitude_m = map(number, [*values, None, None, None][:3] if len(values) <= 3 else [None] * 3)
        self._fixes.append((self._load.count_one(), when, lon, lat, altitude_m, is_absolute, accuracy_m, segment))
        if len(self._fixes) >= _BATCH_RECORDS:
            self.write()

    def _add_claim(
        self, placemark: Any, interval: Any, points: list[str], lines: list[str], data: dict[str | None, str | None]
    ) -> None:
        device_id, name = self._load.devices.default(), placemark.findtext("{*}name")
        details = {"name": name, "data": {key: value for key, value in data.items() if key}}
        if vertices := re.sub(r", +", ",", " ".join(lines)).split():
            self._trips.add(
                *(device_id, interval, {"start_": _position(vertices[0]), "end_": _position(vertices[-1])}),
                details | {"coordinates": vertices},
                distance_m=number(data.get("Distance")),
                activity=enum(data.get("Category")),
                is_user_edited=False,
            )
        else:
            self._visits.add(
                *(device_id, interval, {"": _position(points[0]) if points else NOWHERE}, details),
                name=name,
                address=placemark.findtext("{*}address"),
                hierarchy_level=0,
                is_user_edited=False,
            )

    def _pass_over(self, reason: str) -> None:
        self._load.count_one()
        self._load.pass_over(reason)


def _is_absolute(element: Any) -> bool:
    return (element.findtext(".//{*}altitudeMode") or "").strip() == "absolute"


def _position(coordinates: str) -> Position:
    lon, lat, *_ = [*coordinates.split(","), None]
    return number(lon), number(lat), False


def _read(load: Load, source: Source) -> None:
    reader = _Reader(load)
    for root, is_complete in growing_tree(source):
        reader.take(root, is_complete)
    reader.write()


FORMATS = [Format("kml", lambda source: root_name(source) == "kml", _read, order=30)]
