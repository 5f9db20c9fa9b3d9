"""Takeout's Records.json and its forerunners, with the activity records and Wi-Fi scans that hang on its fixes."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa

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
_Columns = dict[str, Any]


def _read(load: Load, source: Source) -> None:
    is_only_tag = load.options.device is None or has_one_tag(source, "deviceTag")
    time_reader = TimeReader(load.options)
    has_radii = False
    for fixes, activities, scans in _batches(load, source):
        numbers = fixes["record_number"]
        device_ids = map_distinct(
            pa.array(fixes["device_tag"]),
            lambda tag: load.devices.tagged(str(tag) if tag else None, is_only_tag=is_only_tag),
            pa.int32(),
        ).to_numpy()
        (lon, lon_overflowed), (lat, lat_overflowed) = from_e7(fixes["lon_e7"]), from_e7(fixes["lat_e7"])
        has_radii |= bool((fixes["accuracy_m"] > 0).any())
        write_fixes(
            *(load, numbers, _times(time_reader, fixes), lon, lat),
            device_id=device_ids,
            flags={"coordinate_overflow": lon_overflowed | lat_overflowed, "unreadable_value": fixes["is_mended"]},
            altitude_datum="ellipsoid",
            **{name: fixes[name] for name in ("source", "accuracy_m", "altitude_m", "speed_mps", "heading_deg")},
        )
        if activities:
            lists = _lists(time_reader, activities, numbers, device_ids)
            write_activities(load, lists, activities["name"], activities["confidence"] / 100)
        if scans:
            lists = _lists(time_reader, scans, numbers, device_ids)
            write_scans(load, lists, scans["mac"], scans["rssi_dbm"], scans["frequency_mhz"])
    if not load.n_read:
        load.note(takeout.EXPORT_ON_PHONE)
    elif not has_radii:
        load.note("No record has a radius, so this file gives no hit rates.")


def _batches(load: Load, source: Source) -> Iterator[list[_Columns]]:
    """Fixes, activities and scans. Each short run becomes columns while its objects are in the processor's cache."""
    runs, n_written = [], 0
    for key, run in top_level_values(source, {"locations": _DECODER}):
        if key == "locations" and run:
            is_typed = type(run[0]) is _Record
            records = run if is_typed else [_mended(entry) for entry in run]
            numbers = load.count_read(len(records))
            is_mended = np.zeros(len(run), bool) if is_typed else np.array([type(r) is _MendedRecord for r in records])
            fixes = {"record_number": numbers, "is_mended": is_mended, **_fix_columns(records)}
            runs.append((fixes, _activity_columns(records, numbers), _scan_columns(records, numbers)))
        if load.n_read - n_written >= _BATCH_RECORDS:
            yield [_joined(parts) for parts in zip(*runs, strict=True)]
            runs, n_written = [], load.n_read
    if runs:
        yield [_joined(parts) for parts in zip(*runs, strict=True)]


def _joined(parts: Sequence[_Columns]) -> _Columns:
    parts = [part for part in parts if part]
    return {
        name: (np.concatenate if isinstance(first, np.ndarray) else pa.concat_arrays)([part[name] for part in parts])
        for name, first in (parts[0].items() if parts else ())
    }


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


def _packed(values: list[Any], type_code: str) -> np.ndarray:
    # Several times faster than numpy's own conversion of a list.
    return np.frombuffer(struct.Struct(f"{len(values)}{type_code}").pack(*values), type_code)


def _floats(values: list[float]) -> np.ndarray:
    return _packed(values, "d")


def _texts(values: list[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def _time_columns(entries: Sequence[_Timed]) -> _Columns:
    texts = _texts([entry.timestamp for entry in entries])
    unix_ms = _floats([entry.timestamp_ms for entry in entries]) if texts.null_count else np.full(len(texts), np.nan)
    return {"time": texts, "unix_ms": unix_ms}


def _fix_columns(records: list[_Record]) -> _Columns:
    return {
        **_time_columns(records),
        "device_tag": _packed([record.device_tag for record in records], "q"),
        "lon_e7": _floats([record.longitude_e7 for record in records]),
        "lat_e7": _floats([record.latitude_e7 for record in records]),
        "source": _texts([record.source for record in records]),
        "accuracy_m": _floats([record.accuracy for record in records]),
        "altitude_m": _floats([record.altitude for record in records]),
        "speed_mps": _floats([record.velocity for record in records]),
        "heading_deg": _floats([record.heading for record in records]),
    }


def _activity_columns(records: list[_Record], numbers: np.ndarray) -> _Columns:
    per_record = [record.activity or record.activitys for record in records]
    if not (entries := list(chain.from_iterable(per_record))):
        return {}
    per_entry = [entry.activity or entry.activities for entry in entries]
    candidates = list(chain.from_iterable(per_entry))
    return {
        **_time_columns(entries),
        "record_number": np.repeat(numbers, _lengths(per_record)),
        "length": _lengths(per_entry),
        "name": _texts([candidate.type for candidate in candidates]),
        "confidence": _floats([candidate.confidence for candidate in candidates]),
    }


def _scan_columns(records: list[_Record], numbers: np.ndarray) -> _Columns:
    if not [record for record in records if record.location_metadata or record.active_wifi_scan]:
        return {}
    found: list[tuple[int, _Timed, _Scan]] = []
    for index, record in enumerate(records):
        if record.active_wifi_scan:
            found.append((index, record, record.active_wifi_scan))
        for metadata in record.location_metadata:
            timed = record if metadata.timestamp is None and math.isnan(metadata.timestamp_ms) else metadata
            found += [(index, timed, scan) for scan in (metadata.wifi_scan, metadata.active_wifi_scan) if scan]
    if not found:
        return {}
    per_scan = [scan.access_points for _, _, scan in found]
    heard = list(chain.from_iterable(per_scan))
    return {
        **_time_columns([timed for _, timed, _ in found]),
        "record_number": numbers[[index for index, _, _ in found]],
        "length": _lengths(per_scan),
        "mac": _texts([str(access_point.mac) for access_point in heard]),
        "rssi_dbm": _floats([access_point.strength for access_point in heard]),
        "frequency_mhz": _floats([access_point.frequency_mhz for access_point in heard]),
    }


def _times(time_reader: TimeReader, columns: _Columns) -> Times:
    times = time_reader.read(columns["time"])
    if columns["time"].null_count:
        times.at = np.where(mask(columns["time"].is_null()), from_unix(columns["unix_ms"], 1e3), times.at)
    return times


def _lists(time_reader: TimeReader, columns: _Columns, numbers: np.ndarray, device_ids: np.ndarray) -> Lists:
    owners = columns["record_number"]
    at = _times(time_reader, columns).at
    return Lists(owners, device_ids[owners - numbers[0]], at, columns["length"], is_attached=True)


def _lengths(lists: Sequence[Sequence[Any]]) -> np.ndarray:
    return _packed(list(map(len, lists)), "q")


def _detect(source: Source) -> bool:
    # Other programs have lists of "locations" too.
    return has_key(source, "locations") and _MARKS.search(source.head_text) is not None


FORMATS = [Format("google_records", _detect, _read, order=32)]
