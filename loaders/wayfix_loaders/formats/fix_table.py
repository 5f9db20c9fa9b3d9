"""A table of fixes: time, lat and lon, and whatever else is known."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.tabular.header import DEGREES, LATITUDE, LONGITUDE, METRES, METRES_A_SECOND, Header, key
from wayfix_loaders.tabular.table import Rows, Table
from wayfix_loaders.values.numbers import from_e7
from wayfix_loaders.values.text import map_distinct, mask, matches
from wayfix_loaders.values.times import Times

_CLOCK = ("timeofday", "zeit", "uhrzeit", "zeitstempel", "tijd", "tijdstip", "heure", "hora")
_TIME = ("fixedat", "timestamp", "datetime", "time", "recordedat", "unixtime", "epoch", "ts", "tst", *_CLOCK)
_DATE = ("date", "day", "datum", "fecha")
_DEVICE = ("device", "deviceid", "devicename", "phone", "tracker", "trackerid", "userid", "uid", "vehicleid")
_E7 = 1e-7
_COORDINATE_UNITS = DEGREES | {"e7": _E7}
_ACCURACY = ("accuracy", "horizontalaccuracy", "acc", "hacc", "accuracyradius", "radius")
_ALTITUDE = tuple(
    name + datum
    for datum in ("", "msl", "amsl", "sealevel", "ellipsoid", "wgs84")
    for name in ("altitude", "elevation", "alt", "ele")
)
# Per column of raw.fixes: its aliases, the units its name may state, and the unit its cells may repeat.
_MEASURES = {
    "accuracy_m": (_ACCURACY, METRES, "m"),
    "altitude_m": (_ALTITUDE, METRES, "m"),
    "speed_mps": (("speed", "velocity"), METRES_A_SECOND, "m/s"),
    "heading_deg": (("heading", "bearing", "course"), DEGREES, "°"),
    "satellites": (("satellites", "sats", "sat"), {"": 1.0}, ""),
    "hdop": (("hdop",), {"": 1.0}, ""),
}


def _detect(header: Header, options: LoadOptions) -> bool:
    has_position = all(header.find_measure(names, _COORDINATE_UNITS) for names in (LATITUDE, LONGITUDE))
    return has_position and header.find_time(*_TIME, *_DATE) is not None


def _read(load: Load, table: Table) -> None:
    header = table.header
    time, date = header.find_time(*_TIME), header.find_time(*_DATE)
    zone = header.find("timezone", "tz", "utcoffset")
    device, subject = header.find(*_DEVICE), header.find("subject", "subjectid")
    source, kind = header.find("source", "provider"), header.find("kind")
    segment, mock = header.find("segment", "segmentid"), header.find("mock", "ismock", "mocklocation")
    measures = {name: header.find_measure(aliases, units) for name, (aliases, units, _) in _MEASURES.items()}
    datum = header.find("altitudedatum")
    segments = _Segments()
    for rows in table:
        (lon, lon_overflowed), (lat, lat_overflowed) = _coordinates(rows, LONGITUDE), _coordinates(rows, LATITUDE)
        flags = {"coordinate_overflow": lon_overflowed | lat_overflowed, "unreadable_value": np.zeros(len(rows), bool)}
        values = {}
        for name, found in measures.items():
            if found:
                column, factor = found
                values[name] = rows.numbers(column, _MEASURES[name][2] if factor == 1 else "") * factor
                if np.isnan(values[name]).sum() > rows.columns[column].null_count:
                    flags["unreadable_value"] |= np.isnan(values[name]) & rows.is_filled(column)
        if flags["unreadable_value"].any():
            load.note("Some optional values could not be read; their fixes have the flag unreadable_value.")
        if mock is not None:
            flags["mock_location"] = mask(pc.is_in(pc.utf8_lower(rows.text(mock)), pa.array(["1", "true", "yes"])))
        write_fixes(
            load,
            rows.record_numbers,
            _times_of_dates(rows, date, zone) if time is None else rows.times(time, date=date, zone=zone),
            lon,
            lat,
            device_id=partial(_devices, load, rows, device, subject),
            kind="measured" if kind is None else _kinds(rows.text(kind)),
            source=None if source is None else rows.text(source),
            segment=None if segment is None else segments.numbers(rows.text(segment)),
            altitude_datum=_datums(rows, datum, measures["altitude_m"]),
            flags=flags,
            **values,
        )
    table.note_unused_columns()


def _times_of_dates(rows: Rows, date: int | None, zone: int | None) -> Times:
    # A spreadsheet stores a bare date as midnight, and the clock may stand in a column that was not recognised.
    if len(rows) > 1 and matches(rows.text(date).drop_null(), r"[ T]00:00:00(\.0+)?$").all():
        raise BadInput("its dates have no time of day; call the column that holds it 'time'")
    return rows.times(date, zone=zone)


def _datums(rows: Rows, datum: int | None, altitude: tuple[int, float] | None) -> pa.Array | str | None:
    """From a column of their own, or else from the name of the altitudes' column."""
    if datum is not None:
        return map_distinct(rows.text(datum), _datum, pa.string())
    return _datum(rows.table.header.names[altitude[0]]) if altitude else None


def _datum(name: str) -> str | None:
    return (
        "ellipsoid"
        if re.search("ellipsoid|wgs84", key(name))
        else "sea_level"
        if re.search("msl|sealevel", key(name))
        else None
    )


def _coordinates(rows: Rows, aliases: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    column, factor = rows.table.header.find_measure(aliases, _COORDINATE_UNITS) or (None, 1)
    values = rows.latitudes(column) if aliases is LATITUDE else rows.longitudes(column)
    return from_e7(values) if factor == _E7 else (values, np.zeros(len(rows), bool))


def _devices(load: Load, rows: Rows, device: int | None, subject: int | None, is_sound: np.ndarray) -> np.ndarray | int:
    rows = rows.where(is_sound)
    return load.devices.of_rows(*(None if column is None else rows.text(column) for column in (device, subject)))


def _kinds(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(pc.utf8_lower(texts), "path").fill_null(False), "path", "measured")


class _Segments:
    """Numbers the labels of a segment column."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def numbers(self, labels: pa.Array) -> pa.Array:
        return map_distinct(labels, lambda label: self._numbers.setdefault(label, len(self._numbers) + 1), pa.int32())


FORMATS = [TableFormat("fixes", _detect, _read, order=80)]
