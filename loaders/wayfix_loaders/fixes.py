"""The checks that every format's fixes go through."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.load import Load, flag_lists, select
from wayfix_loaders.values.times import Times

_GPS_EPOCH = np.datetime64("1980-01-06", "us")
# Outside its range a value is a placeholder for "unknown", such as a speed of -1.
_RANGES = {
    "accuracy_m": (np.nextafter(0, 1), 4e7),
    "altitude_m": (-2e4, 1e6),
    "speed_mps": (0, 1e5),
    "heading_deg": (0, 360),
    "hdop": (np.nextafter(0, 1), 1e4),
    "satellites": (0, 1000),
}


def position_problems(lon: np.ndarray, lat: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "no readable coordinates": np.isnan(lon) | np.isnan(lat),
        "coordinates out of range": (np.abs(lon) > 180) | (np.abs(lat) > 90),
    }


def write_fixes(
    load: Load,
    record_numbers: np.ndarray,
    times: Times,
    lon: np.ndarray,
    lat: np.ndarray,
    /,
    *,
    device_id: Callable[[np.ndarray], Any] | np.ndarray | int | None = None,
    kind: Any = "measured",
    source: Any = None,
    flags: Mapping[str, Any] | None = None,
    n_records: Any = 1,
    **other_columns: Any,
) -> np.ndarray:
    """Reject fixes without a time or position, flag doubtful ones, and write the rest. Returns which were written.

    Numbers are float arrays with NaN for absent. `device_id` defaults to the load's default device; a function is
    given the mask of sound rows and returns their devices, so that rejected rows create none.
    """
    is_sound = load.reject_where(record_numbers, {**position_problems(lon, lat), **times.problems()})
    n_sound = int(is_sound.sum())
    if n_sound == 0:
        return is_sound
    tomorrow = np.datetime64("now", "us") + np.timedelta64(1, "D")
    flags = {
        **(flags or {}),
        "assumed_zone": times.is_zone_assumed,
        "implausible_time": (times.at < _GPS_EPOCH) | (times.at > tomorrow),
        "null_island": (lon == 0) & (lat == 0),
    }
    for name in _RANGES.keys() & other_columns.keys():
        if (values := other_columns[name]) is not None:
            lowest, highest = _RANGES[name]
            values = np.where((values >= lowest) & (values <= highest), values, np.nan)
            other_columns[name] = np.floor(values) if name == "satellites" else values
    if isinstance(other_columns.get("altitude_datum"), str) and other_columns.get("altitude_m") is not None:
        is_absent = np.isnan(other_columns["altitude_m"])
        if is_absent.all():
            del other_columns["altitude_datum"]
        elif is_absent.any():
            other_columns["altitude_datum"] = pc.if_else(pa.array(is_absent), None, other_columns["altitude_datum"])
    columns = {
        "record_number": record_numbers,
        "fixed_at": times.at,
        "lon": lon,
        "lat": lat,
        "utc_offset_min": times.offset_min,
        "kind": kind,
        "source": pc.ascii_lower(pc.ascii_trim_whitespace(source)) if isinstance(source, pa.Array) else source,
        "flags": flag_lists(flags, len(lon)),
        **other_columns,
    }
    if n_sound < len(is_sound):
        columns = {name: select(values, is_sound) for name, values in columns.items()}
        n_records = select(n_records, is_sound)
    if device_id is None:
        columns["device_id"] = load.devices.default()
    else:
        columns["device_id"] = device_id(is_sound) if callable(device_id) else select(device_id, is_sound)
    load.write("fixes", {**columns, "fix_id": load.new_ids("fix_id", n_sound)}, n_records=n_records)
    return is_sound
