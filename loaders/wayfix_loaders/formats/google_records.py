"""Takeout's Records.json and its forerunners, with the activity records and Wi-Fi scans that hang on its fixes."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders import takeout
from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.google.fields import has_key, has_one_tag
from wayfix_loaders.google.signals import Lists, write_activities, write_scans
from wayfix_loaders.json_stream import top_level_values
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.values.numbers import from_e7
from wayfix_loaders.values.text import map_distinct, mask
from wayfix_loaders.values.times import TimeReader, Times, from_unix

_BATCH_RECORDS = 20_000
_MARKS = re.compile(r'"(latitudeE7|timestampMs|deviceTag)"|"locations"\s*:\s*\[\s*\]')


class _Timed(msgspec.Struct, gc=False, rename="camel"):
    timestamp: str | None = None
    timestamp_ms: float = math.nan


class _Candidate(msgspec.Struct, gc=False):
    type: str | None = None
    confidence: float = math.nan


class _Activity(_Timed):
    activity: tuple[_Candidate, ...] = ()
    activities: tuple[_Candidate, ...] = ()


class _AccessPoint(msgspec.Struct, gc=False, rename="camel"):
    mac: str | int = ""
    strength: float = math.nan
    frequency_mhz: float = math.nan


class _Scan(msgspec.Struct, gc=False, rename="camel"):
    access_points: tuple[_AccessPoint, ...] = ()


class _Metadata(_Timed):
    wifi_scan: _Scan | None = None
    active_wifi_scan: _Scan | None = None


class _Record(_Timed):
    latitude_e7: float = math.nan
    longitude_e7: float = math.nan
    accuracy: float = math.nan
    altitude: float = math.nan
    velocity: float = math.nan
    heading: float = math.nan
    source: str | None = None
    device_tag: Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)] = 0
    activity: tuple[_Activity, ...] = ()
    activitys: tuple[_Activity, ...] = ()
    location_metadata: tuple[_Metadata, ...] = ()
    active_wifi_scan: _Scan | None = None


class _MendedRecord(_Record):
    """A record from which unreadable values were taken out."""


_DECODER = msgspec.json.Decoder(list[_Record], strict=False)
_FIELD_TYPES = {field.encode_name: field.type for field in msgspec.structs.fields(_Record)}


def _read(load: Load, source: Source) -> None:
    is_only_tag = load.options.device is None or has_one_tag(source, "deviceTag")
    time_reader = TimeReader(load.options)
    has_radii = False
    for records, is_any_mended in _batches(source):
        numbers = load.count_read(len(records))
        times = _times(time_reader, records)
        device_ids = map_distinct(
            pa.array([record.device_tag for record in records], pa.int64()),
            lambda tag: load.devices.tagged(str(tag) if tag else None, is_only_tag=is_only_tag),
            pa.int32(),
        ).to_numpy()
        lon, lon_overflowed = from_e7(_floats([record.longitude_e7 for record in records]))
        lat, lat_overflowed = from_e7(_floats([record.latitude_e7 for record in records]))
        accuracy_m = _floats([record.accuracy for record in records])
        has_radii |= bool((accuracy_m > 0).any())
        write_fixes(
            *(load, numbers, times, lon, lat),
            device_id=device_ids,
            source=pa.array([record.source for record in records], pa.string()),
            flags={
                "coordinate_overflow": lon_overflowed | lat_overflowed,
                "unreadable_value": is_any_mended and np.array([type(record) is _MendedRecord for record in records]),
            },
            accuracy_m=accuracy_m,
            altitude_m=_floats([record.altitude for record in records]),
            altitude_datum="ellipsoid",
            speed_mps=_floats([record.velocity for record in records]),
            heading_deg=_floats([record.heading for record in records]),
        )
        _write_activities(load, time_reader, records, numbers, device_ids)
        _write_scans(load, time_reader, records, numbers, device_ids)
    if not load.n_read:
        load.note(takeout.EXPORT_ON_PHONE)
    elif not has_radii:
        load.note("No record has a radius, so this file gives no hit rates.")


def _batches(source: Source) -> Iterator[tuple[list[_Record], bool]]:
    records: list[_Record] = []
    is_any_mended = False
    for key, run in top_level_values(source, {"locations": _DECODER}):
        if key == "locations" and run:
            is_typed = type(run[0]) is _Record
            records += run if is_typed else map(_mended, run)
            is_any_mended |= not is_typed
        if len(records) >= _BATCH_RECORDS:
            yield records, is_any_mended
            records, is_any_mended = [], False
    if records:
        yield records, is_any_mended


def _mended(entry: Any) -> _Record:
    """A bad value costs that value only."""
    present = {key: value for key, value in entry.items() if value is not None} if type(entry) is dict else {}
    try:
        return msgspec.convert(present, _Record, strict=False)
    except msgspec.ValidationError:
        readable = {key: value for key, value in present.items() if _fits(value, _FIELD_TYPES.get(key, Any))}
        return msgspec.convert(readable, _MendedRecord, strict=False)


def _fits(value: Any, field_type: Any) -> bool:
    try:
        msgspec.convert(value, field_type, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _floats(values: list[float]) -> np.ndarray:
    # Several times faster than numpy's own conversion of a list.
    return np.frombuffer(struct.pack(f"{len(values)}d", *values))


def _times(time_reader: TimeReader, entries: Sequence[_Timed]) -> Times:
    texts = pa.array([entry.timestamp for entry in entries], pa.string())
    times = time_reader.read(texts)
    if texts.null_count:
        times.at = np.where(
            mask(pc.is_null(texts)), from_unix(_floats([entry.timestamp_ms for entry in entries]), 1e3), times.at
        )
    return times


def _write_activities(
    load: Load, time_reader: TimeReader, records: list[_Record], numbers: np.ndarray, device_ids: np.ndarray
) -> None:
    holders = [index for index, record in enumerate(records) if record.activity or record.activitys]
    if per_record := [records[index].activity or records[index].activitys for index in holders]:
        entries = [entry for entries in per_record for entry in entries]
        owners = np.repeat(holders, _lengths(per_record))
        per_entry = [entry.activity or entry.activities for entry in entries]
        candidates = [candidate for candidates in per_entry for candidate in candidates]
        at = _times(time_reader, entries).at
        lists = Lists(numbers[owners], device_ids[owners], at, _lengths(per_entry), is_attached=True)
        names = pa.array([candidate.type for candidate in candidates], pa.string())
        write_activities(load, lists, names, _floats([candidate.confidence for candidate in candidates]) / 100)


def _write_scans(
    load: Load, time_reader: TimeReader, records: list[_Record], numbers: np.ndarray, device_ids: np.ndarray
) -> None:
    found: list[tuple[int, _Timed, _Scan]] = []
    for index in [n for n, record in enumerate(records) if record.location_metadata or record.active_wifi_scan]:
        record = records[index]
        if record.active_wifi_scan:
            found.append((index, record, record.active_wifi_scan))
        for metadata in record.location_metadata:
            timed = record if metadata.timestamp is None and math.isnan(metadata.timestamp_ms) else metadata
            found += [(index, timed, scan) for scan in (metadata.wifi_scan, metadata.active_wifi_scan) if scan]
    if found:
        owners = np.array([index for index, _, _ in found])
        at = _times(time_reader, [timed for _, timed, _ in found]).at
        per_scan = [scan.access_points for _, _, scan in found]
        heard = [access_point for access_points in per_scan for access_point in access_points]
        scans = Lists(numbers[owners], device_ids[owners], at, _lengths(per_scan), is_attached=True)
        macs = pa.array([str(access_point.mac) for access_point in heard], pa.string())
        write_scans(
            load,
            scans,
            macs,
            _floats([point.strength for point in heard]),
            _floats([point.frequency_mhz for point in heard]),
        )


def _lengths(lists: Sequence[Sequence[Any]]) -> np.ndarray:
    return np.fromiter(map(len, lists), np.int64, len(lists))


def _detect(source: Source) -> bool:
    # Other programs have lists of "locations" too.
    return has_key(source, "locations") and _MARKS.search(source.head_text) is not None


FORMATS = [Format("google_records", _detect, _read, order=32)]
