"""Gathers the evidence of the exports that mix several kinds. Each point, scan, visit and trip is one record."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from wayfix_loaders.claims import Claims, Position
from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.google.fields import dig, enum, items, number, position, text, whole_number
from wayfix_loaders.google.signals import Lists, write_activities, write_scans
from wayfix_loaders.load import Load
from wayfix_loaders.values.times import TimeReader

_BATCH_RECORDS = 20_000
_MINUTES_IN_A_YEAR = 525_600


class Collector:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._time_reader = TimeReader(load.options)
        self._positions: list[tuple[Any, ...]] = []
        self._path_points: list[tuple[Any, ...]] = []
        self._scans: list[tuple[Any, ...]] = []
        self._activities: list[tuple[Any, ...]] = []
        self._n_written = 0
        self.visits = Claims(load, "provider_visits", self._time_reader)
        self.trips = Claims(load, "provider_trips", self._time_reader)
        self.has_radii = False

    def add_unknown(self, reason: str) -> None:
        self._load.count_one()
        self._load.pass_over(reason)

    def add_signal(self, device_id: int, signal: Any) -> None:
        """An entry of rawSignals, or the signal of a Timeline edit. It can hold several kinds."""
        n_before = self._load.n_read
        if (found := dig(signal, "position")) is not None:
            self._add_position(device_id, found)
        if (scan := dig(signal, "wifiScan")) is not None:
            heard = items(scan, "devicesRecords") or items(scan, "devices")
            entries = [(text(dig(entry, "mac")), number(dig(entry, "rawRssi"))) for entry in heard]
            self._scans.append((self._load.count_one(), device_id, text(dig(scan, "deliveryTime")), entries))
        if (record := dig(signal, "activityRecord")) is not None:
            entries = [
                (text(dig(e, "type")), number(dig(e, "confidence"))) for e in items(record, "probableActivities")
            ]
            entries += [
                (text(dig(entry, "activityType")), number(dig(entry, "probability")))
                for entry in items(record, "detectedActivities")
            ]
            self._activities.append((self._load.count_one(), device_id, text(dig(record, "timestamp")), entries))
        if self._load.n_read == n_before:
            self.add_unknown("a raw signal of an unknown kind")

    def add_segment(self, device_id: int, segment: Any, *, is_user_edited: bool = False) -> None:
        """A segment of the on-device exports or of Timeline Edits. It can hold several kinds."""
        n_before = self._load.n_read
        interval = (text(dig(segment, "startTime")), text(dig(segment, "endTime")))
        content = dig(segment, "segment") or segment
        common = {
            "utc_offset_min": whole_number(dig(segment, "startTimeTimezoneUtcOffsetMinutes"), -1080, 1080),
            "is_user_edited": is_user_edited,
        }
        for point in items(content, "timelinePath"):
            time, minutes = text(dig(point, "time")), number(dig(point, "durationMinutesOffsetFromStartTime"))
            self.add_path_point(device_id, position(point), time or interval[0], 0 if time else minutes, interval)
        if (visit := dig(content, "visit")) is not None:
            place = dig(visit, "topCandidate")
            self.visits.add(
                *(device_id, interval, {"": position(dig(place, "placeLocation"))}, visit),
                place_id=text(dig(place, "placeId") or dig(place, "placeID")),
                semantic_type=enum(dig(place, "semanticType")),
                probability=number(dig(visit, "probability")) or None,
                hierarchy_level=whole_number(dig(visit, "hierarchyLevel"), 0, 100) or 0,
                **common,
            )
        if (activity := dig(content, "activity")) is not None:
            ends = {"start_": position(dig(activity, "start")), "end_": position(dig(activity, "end"))}
            self.trips.add(
                *(device_id, interval, ends, activity),
                distance_m=number(dig(activity, "distanceMeters")),
                activity=enum(dig(activity, "topCandidate", "type")),
                probability=number(dig(activity, "topCandidate", "probability")) or None,
                **common,
            )
        if self._load.n_read == n_before:
            is_memory = dig(content, "timelineMemory") is not None
            self.add_unknown("a memory, which has no coordinates" if is_memory else "an empty or unknown segment")

    def add_path_point(
        self,
        device_id: int,
        point: Position,
        time: str | None,
        minutes_later: float = 0,
        interval: tuple[str | None, str | None] = (None, None),
        accuracy_m: float = math.nan,
    ) -> None:
        self._path_points.append(
            (self._load.count_one(), device_id, time, *point, minutes_later, *interval, accuracy_m)
        )

    def write(self, *, is_last: bool = False) -> None:
        """Write what has been gathered, once it is worth a batch."""
        if not is_last and self._load.n_read - self._n_written < _BATCH_RECORDS:
            return
        self._n_written = self._load.n_read
        self.visits.write()
        self.trips.write()
        for gathered, write in (
            (self._positions, self._write_positions),
            (self._path_points, self._write_path_points),
            (self._scans, self._write_scans),
            (self._activities, self._write_activities),
        ):
            if gathered:
                numbers, device_ids, times, *others = zip(*gathered, strict=True)
                write(np.array(numbers), np.array(device_ids), self._times(times), *others)
                gathered.clear()

    def _add_position(self, device_id: int, found: Any) -> None:
        accuracy_m = number(dig(found, "accuracyMeters"))
        if math.isnan(accuracy_m):
            accuracy_m = number(dig(found, "accuracyMm")) / 1000
        self.has_radii |= accuracy_m > 0
        self._positions.append(
            (
                *(self._load.count_one(), device_id, text(dig(found, "timestamp")), *position(found)),
                *(accuracy_m, number(dig(found, "altitudeMeters")), number(dig(found, "speedMetersPerSecond"))),
                text(dig(found, "source")),
            )
        )

    def _times(self, texts: Any) -> Any:
        return self._time_reader.read(pa.array(texts, pa.string()))

    def _write_positions(self, numbers: np.ndarray, device_ids: np.ndarray, times: Any, *columns: Any) -> None:
        lon, lat, has_overflowed, accuracy_m, altitude_m, speed_mps = map(np.array, columns[:-1])
        write_fixes(
            *(self._load, numbers, times, lon, lat),
            device_id=device_ids,
            source=pa.array(columns[-1], pa.string()),
            flags={"coordinate_overflow": has_overflowed},
            accuracy_m=accuracy_m,
            altitude_m=altitude_m,
            altitude_datum="ellipsoid",
            speed_mps=speed_mps,
        )

    def _write_path_points(self, numbers: np.ndarray, device_ids: np.ndarray, times: Any, *columns: Any) -> None:
        lon, lat, has_overflowed, minutes_later, starts, ends, accuracy_m = columns
        minutes = np.array(minutes_later, float)
        times.at = times.at + np.where(np.abs(minutes) < _MINUTES_IN_A_YEAR, minutes * 60e6, np.nan).astype("m8[us]")
        # Path times are cut to whole minutes, so one may fall just before its segment starts.
        is_early = times.at <= self._times(starts).at - np.timedelta64(1, "m")
        write_fixes(
            *(self._load, numbers, times, np.array(lon), np.array(lat)),
            device_id=device_ids,
            kind="path",
            flags={
                "coordinate_overflow": np.array(has_overflowed),
                "outside_segment": is_early | (times.at > self._times(ends).at),
            },
            accuracy_m=np.array(accuracy_m),
        )

    def _write_scans(self, numbers: np.ndarray, device_ids: np.ndarray, times: Any, entries: Any) -> None:
        lists, macs, rssi_dbm = _flattened(numbers, device_ids, times.at, entries)
        write_scans(self._load, lists, macs, rssi_dbm, np.full(len(macs), np.nan))

    def _write_activities(self, numbers: np.ndarray, device_ids: np.ndarray, times: Any, entries: Any) -> None:
        write_activities(self._load, *_flattened(numbers, device_ids, times.at, entries))


def _flattened(
    numbers: np.ndarray, device_ids: np.ndarray, at: np.ndarray, entries: Any
) -> tuple[Lists, pa.Array, np.ndarray]:
    lists = Lists(numbers, device_ids, at, np.array([len(entry) for entry in entries]), is_attached=False)
    names = pa.array([name for entry in entries for name, _ in entry], pa.string())
    return lists, names, np.array([value for entry in entries for _, value in entry], float)
