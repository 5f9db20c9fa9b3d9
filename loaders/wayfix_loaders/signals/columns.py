"""Positions, times, devices and strengths in tables of signals."""

import numpy as np
import pyarrow as pa

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.maps.projection import Projection
from wayfix_loaders.tabular.header import DEGREES, LATITUDE, LONGITUDE, Header
from wayfix_loaders.tabular.table import Rows
from wayfix_loaders.values.text import matches
from wayfix_loaders.values.times import Times

TIME = ("observedat", "measuredat", "fixedat", "timestamp", "datetime", "time", "startedat", "starttime", "start")
DATE = ("date", "startdate", "day")
DEVICE = ("device", "deviceid", "imsi", "msisdn", "imei")
SIGNAL = ("signaldbm", "rssidbm", "rsrp", "rscp", "rssi", "dbm", "signal", "signalstrength", "rss", "level")
OF_A_CALL = ("imsi", "msisdn", "imei", "duration", "callduration", "interaction", "calltype")
SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+\d+$"

_X, _Y = ("x", "easting"), ("y", "northing")
_WEAKEST_DBM = -156


def within(values: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    return np.where((values >= lowest) & (values <= highest), values, np.nan)


def strengths_dbm(values: np.ndarray) -> np.ndarray:
    """NaN for what no receiver reports: lists write 0, 100 or -999 for "not heard"."""
    return within(values, _WEAKEST_DBM, -1)


def unreadable(rows: Rows, column: int | None, values: np.ndarray) -> np.ndarray:
    """Which cells hold something, but gave no number."""
    is_absent = np.isnan(values)
    if column is None or is_absent.sum() == rows.columns[column].null_count:
        return np.zeros(len(rows), bool)
    return is_absent & rows.is_filled(column)


def has_time(header: Header) -> bool:
    return header.find_time(*TIME, *DATE) is not None


def times_of(rows: Rows) -> Times:
    header = rows.table.header
    time, date = header.find_time(*TIME), header.find_time(*DATE)
    return rows.times(date) if time is None else rows.times(time, date=date, zone=header.find("timezone", "utcoffset"))


def device_names(rows: Rows) -> pa.Array:
    names = rows.text(rows.table.header.find(*DEVICE))
    if (is_rounded := matches(names, SCIENTIFIC)).any():
        raise BadInput(
            f"{rows.table.place(rows.record_numbers[is_rounded][0])}: a spreadsheet has rounded the device's number to"
            f" {names[int(is_rounded.argmax())]}, so devices cannot be told apart; load the original file"
        )
    return names


def devices_of(load: Load, rows: Rows) -> np.ndarray | int:
    return load.devices.of_rows(device_names(rows), rows.text(rows.table.header.find("subject")))


def position_columns(header: Header, prefix: str = "", suffix: str = "") -> tuple[int, int] | None:
    """The columns lon and lat, or x and y."""
    for pair, units in (((LONGITUDE, LATITUDE), DEGREES), ((_X, _Y), {"": 1.0, "m": 1.0})):
        east, north = (header.find_measure(tuple(prefix + name + suffix for name in names), units) for names in pair)
        if east and north:
            return east[0], north[0]
    return None


class Positions:
    """Reads a table's positions as WGS84 degrees."""

    def __init__(self, load: Load, stated_crs: str | None = None) -> None:
        self._has_crs = bool(stated_crs or load.options.crs)
        self._projection = Projection(load, stated_crs)

    def of(self, rows: Rows, prefix: str = "", suffix: str = "") -> tuple[np.ndarray, np.ndarray]:
        """All NaN if the table has no such columns."""
        header = rows.table.header
        if (columns := position_columns(header, prefix, suffix)) is None:
            return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
        east, north = columns
        if not header.keys[east].removeprefix(prefix).startswith(_X):
            return self._projection.to_degrees(rows.longitudes(east), rows.latitudes(north))
        if not self._has_crs:
            raise BadInput(f"give the coordinate system of {header.names[east]} and {header.names[north]} with --crs")
        return self._projection.to_degrees(rows.numbers(east), rows.numbers(north))
