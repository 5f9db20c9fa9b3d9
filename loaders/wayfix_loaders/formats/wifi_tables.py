"""Scans as tables, with a column or a row per transmitter, and lists of access points such as WiGLE's.

Scans with a position are a survey. Scans without one are a device's observations.
"""

import re
from datetime import UTC
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.binary_copy import is_column
from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import position_problems
from wayfix_loaders.load import Load, flag_lists, select
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.signals import columns as common
from wayfix_loaders.tabular.header import METRES, Header
from wayfix_loaders.tabular.table import Rows, Table
from wayfix_loaders.values.text import map_distinct, mask, matches
from wayfix_loaders.values.times import TimeReader

_TRANSMITTER = ("transmitter", "bssid", "mac", "macaddress", "beacon", "beaconid", "ap")
_SCAN = ("scanid", "scan", "fingerprintid")
_MAC = re.compile(r"(?i)[0-9a-f]{2}([: -]?)(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}|(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}")
_NUMBERED_TRANSMITTER = re.compile(r"(?i)(wap|ap|mac|beacon|ble|fm|tx)[ _-]?\d+")
_FEWEST_TRANSMITTER_COLUMNS = 3
_UJI_COLUMNS = {"wap520", "spaceid", "relativeposition"}


def transmitter_name(text: str) -> str:
    """A MAC address in one spelling. Any other name stays as it is."""
    return ":".join(re.findall("[0-9a-f]{2}", text.lower())) if _MAC.fullmatch(text) else text


def _transmitter_columns(header: Header) -> list[int]:
    names = enumerate(header.names)
    return [column for column, name in names if _MAC.fullmatch(name) or _NUMBERED_TRANSMITTER.fullmatch(name)]


def _is_placed_or_timed(header: Header) -> bool:
    return common.position_columns(header) is not None or common.has_time(header)


def _detect_wide(header: Header, options: LoadOptions) -> bool:
    return len(_transmitter_columns(header)) >= _FEWEST_TRANSMITTER_COLUMNS and _is_placed_or_timed(header)


def _detect_long(header: Header, options: LoadOptions) -> bool:
    if not (header.has(*_TRANSMITTER) and header.has(*common.SIGNAL) and _is_placed_or_timed(header)):
        return False
    if header.has(*_SCAN) or common.position_columns(header) is None:
        return True
    # A tracker's own MAC address and strength beside its fixes are no scan.
    return header.has("transmitter", "bssid") and common.has_time(header)


class _Scans:
    """The columns that all signals of a scan share, for the table that they go to."""

    def __init__(self, load: Load, header: Header) -> None:
        self._load = load
        self._positions = None
        if common.position_columns(header):
            # UJIIndoorLoc writes Web Mercator metres under the names of degrees.
            self._positions = common.Positions(load, "EPSG:3857" if set(header.keys) >= _UJI_COLUMNS else None)
        self.table_name = "survey_signals" if self._positions else "wifi_observations"

    def sound(self, rows: Rows, problems: dict[str, np.ndarray]) -> tuple[Rows, dict[str, Any]]:
        header = rows.table.header
        columns: dict[str, Any] = {"record_number": rows.record_numbers}
        if common.has_time(header):
            times = common.times_of(rows)
            columns["observed_at"] = times.at
            problems |= {} if self._positions else times.problems()
        if self._positions:
            columns["lon"], columns["lat"] = self._positions.of(rows)
            floors = rows.numbers(floor := header.find("floor", "floorid", "storey"))
            problems |= position_problems(columns["lon"], columns["lat"])
            problems["a floor that is no whole number"] = rows.is_filled(floor) & ~(np.abs(floors) < 1000) | (
                floors % 1 > 0
            )
            columns |= {"floor": floors, "building": rows.text(header.find("building", "buildingid"))}
        is_sound = self._load.reject_where(rows.record_numbers, problems)
        rows, columns = rows.where(is_sound), {name: select(values, is_sound) for name, values in columns.items()}
        if not self._positions:
            columns["device_id"] = common.devices_of(self._load, rows)
        return rows, columns


def _read_wide(load: Load, table: Table) -> None:
    transmitters = _transmitter_columns(table.header)
    table.header.used.update(transmitters)
    names = [transmitter_name(table.header.names[column]) for column in transmitters]
    if len(set(names)) < len(names):
        raise BadInput(f"has two columns for the transmitter {max(names, key=names.count)}")
    scans, filler_dbm = _Scans(load, table.header), np.nan
    for all_rows in table:
        rows, columns = scans.sound(all_rows, {})
        written = np.column_stack([rows.numbers(column, "dBm") for column in transmitters])
        for column, values in zip(transmitters, written.T, strict=True):
            if (is_unreadable := common.unreadable(rows, column, values)).any():
                place, name = table.place(rows.record_numbers[is_unreadable][0]), table.header.names[column]
                raise BadInput(f"{place}: the strength of {name} is no number; write dBm, or nothing for not heard")
        strengths = common.strengths_dbm(written)
        # Some surveys fill the gaps with one very weak value. No real strength is in most cells.
        weakest = np.nanmin(strengths, initial=0)
        if weakest <= -100 and (strengths == weakest).sum() > max(strengths.size / 2, 10):
            load.note(f"{weakest:g} dBm fills most cells, and was read as not heard.")
            filler_dbm = weakest
        strengths[strengths == filler_dbm] = np.nan
        scan, heard = np.nonzero(~np.isnan(strengths))
        load.pass_over("a scan that heard nothing (strengths must be negative dBm)", len(rows) - len(np.unique(scan)))
        columns["scan_id"] = load.new_ids("scan_id", len(rows))
        columns = {name: values.take(scan) if is_column(values) else values for name, values in columns.items()}
        columns |= {"transmitter": pa.array(names).take(heard), "rssi_dbm": strengths[scan, heard]}
        load.write(scans.table_name, columns, n_records=np.diff(scan, prepend=-1) > 0)
    table.note_unused_columns()


def _read_long(load: Load, table: Table) -> None:
    header, scans = table.header, _Scans(load, table.header)
    transmitter, signal, label = (header.find(*names) for names in (_TRANSMITTER, common.SIGNAL, _SCAN))
    scan_ids: dict[tuple[Any, ...], int] = {}
    for all_rows in table:
        problems = {
            "no transmitter": mask(all_rows.text(transmitter).is_null()),
            "no strength in dBm": np.isnan(common.strengths_dbm(all_rows.numbers(signal, "dBm"))),
        }
        rows, columns = scans.sound(all_rows, problems)
        # The rows of a labelled scan may each have their own time.
        shared = ["lon", "lat", "device_id"] + ["observed_at"] * (label is None)
        parts = [np.broadcast_to(columns[name], len(rows)).tolist() for name in shared if name in columns]
        parts += [rows.text(column).to_pylist() for column in (label, header.find("floor", "floorid", "storey"))]
        keys = list(zip(*parts, strict=True))
        new_keys = [key for key in dict.fromkeys(keys) if key not in scan_ids]
        scan_ids.update(zip(new_keys, load.new_ids("scan_id", len(new_keys)).tolist(), strict=True))
        columns |= {
            "scan_id": [scan_ids[key] for key in keys],
            "transmitter": map_distinct(rows.text(transmitter), transmitter_name, pa.string()),
            "rssi_dbm": rows.numbers(signal, "dBm"),
        }
        if scans.table_name == "wifi_observations":
            columns["frequency_mhz"] = _frequencies_mhz(rows)
        load.write(scans.table_name, columns)
    table.note_unused_columns()


def _position_prefix(header: Header) -> str | None:
    return next((prefix for prefix in ("", "current", "tri", "best") if common.position_columns(header, prefix)), None)


def _detect_access_points(header: Header, options: LoadOptions) -> bool:
    return header.has(*_TRANSMITTER, "netid") and _position_prefix(header) is not None and not common.has_time(header)


def _read_access_points(load: Load, table: Table) -> None:
    header, positions = table.header, common.Positions(load)
    transmitter, seen = header.find(*_TRANSMITTER, "netid"), header.find("firstseen")
    accuracy, factor = header.find_measure(("accuracy",), METRES) or (None, 1.0)
    if is_wigle := header.has("currentlatitude"):
        table.time_reader = TimeReader(load.options, load.options.zone or UTC)
        load.note("WiGLE's positions are those of the observer, not of the access points.")
    for rows in table:
        is_cell = matches(rows.text(header.find("type")), "(?i)^(GSM|CDMA|WCDMA|UMTS|LTE|NR)$")
        load.pass_over("a cell, at the observer's position", int(is_cell.sum()))
        if len(rows := rows.where(~is_cell)) == 0:
            continue
        lon, lat = positions.of(rows, _position_prefix(header) or "")
        times, rssi_dbm = rows.times(seen), rows.numbers(signal := header.find(*common.SIGNAL), "dBm")
        flags = {"assumed_zone": times.is_zone_assumed, "observer_position": is_wigle}
        flags["unreadable_value"] = common.unreadable(rows, signal, rssi_dbm)
        problems = {"no transmitter": mask(rows.text(transmitter).is_null()), **position_problems(lon, lat)}
        problems["a placeholder position of 0, 0"] = (lon == 0) & (lat == 0)
        columns = {
            "record_number": rows.record_numbers,
            "transmitter": map_distinct(rows.text(transmitter), transmitter_name, pa.string()),
            "ssid": _network_names(rows, header.find("ssid")),
            "lon": lon,
            "lat": lat,
            "accuracy_m": common.within(rows.numbers(accuracy) * factor, 1e-3, 4e7),
            "rssi_dbm": common.strengths_dbm(rssi_dbm),
            "frequency_mhz": _frequencies_mhz(rows),
            "observed_at": times.at,
            "flags": flag_lists(flags, len(rows)),
        }
        load.write("access_points", columns, where=load.reject_where(rows.record_numbers, problems))
    table.note_unused_columns()


def _network_names(rows: Rows, column: int | None) -> pa.Array:
    """An SSID is any 32 bytes, and need not be text."""
    if column is None or not pa.types.is_string(rows.columns[column].type):
        return rows.text(column)
    octets = rows.columns[column].view(pa.binary())
    return map_distinct(
        octets, lambda name: name.decode(errors="replace").replace("\0", "").strip() or None, pa.string()
    )


def _frequencies_mhz(rows: Rows) -> np.ndarray:
    """The stated frequency, else that of a channel in the 2.4 or 5 GHz band."""
    header = rows.table.header
    stated = common.within(rows.numbers(header.find("frequencymhz", "frequency", "freq"), "MHz"), 700, 72_000)
    channel = rows.numbers(header.find("channel"))
    bands = [(channel >= 1) & (channel <= 13), channel == 14, (channel >= 32) & (channel <= 177)]
    derived = np.select(bands, [2407 + 5 * channel, 2484, 5000 + 5 * channel], np.nan)
    is_bluetooth = mask(pc.is_in(pc.utf8_upper(rows.text(header.find("type"))), pa.array(["BT", "BLE"])))
    return np.where(is_bluetooth, np.nan, np.rint(np.where(np.isnan(stated), derived, stated)))


FORMATS = [
    TableFormat("fingerprints", _detect_wide, _read_wide, order=42),
    TableFormat("scans", _detect_long, _read_long, order=43),
    TableFormat("access_points", _detect_access_points, _read_access_points, order=44),
]
