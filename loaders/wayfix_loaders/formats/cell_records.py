"""Call detail records and cell measurements. A row can name a first cell, a last cell and numbered neighbours."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import position_problems, write_fixes
from wayfix_loaders.load import Load, flag_lists
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.signals import cell_identity
from wayfix_loaders.signals import columns as common
from wayfix_loaders.tabular.header import Header
from wayfix_loaders.tabular.table import Rows, Table
from wayfix_loaders.values.text import mask, matches
from wayfix_loaders.values.times import Times

_EVENT = ("event", "interaction", "calltype", "recordtype", "type")
_END = ("endedat", "endtime", "end")
_DURATION = ("duration", "callduration")
_SECONDS = dict.fromkeys(("", "s", "sec", "seconds"), 1.0) | dict.fromkeys(("min", "minutes"), 60.0) | {"ms": 0.001}
_NUMBERED_CELL = re.compile(rf"(?:{'|'.join((*cell_identity.ANY_IDENTITY, *cell_identity.UNIT))})([2-9]|[1-9]\d)")
_ONLY_A_DEVICE_HAS = ("accuracy", "horizontalaccuracy", "speed", "altitude", "hdop", "satellites")
_UNCLEAR_POSITION = (
    "has a time, a cell and a position that could be the cell's or the device's. Name the position, in the header or"
    " a --mapping, cell_lon and cell_lat (the mast) or truth_lon and truth_lat (where the device really was)"
)


@dataclass(frozen=True)
class _Slot:
    """One of the cells in a row, by what stands before or behind its columns' names."""

    affixes: tuple[tuple[str, str], ...]
    is_serving: bool = True

    def spellings(self, name: str) -> list[str]:
        return [prefix + name + suffix for prefix, suffix in self.affixes]

    def names(self, *names: str) -> list[str]:
        return [spelling for name in names for spelling in self.spellings(name)]


_FIRST = _Slot((("", ""), ("first", ""), ("start", ""), ("", "1")))
_LAST = _Slot((("last", ""), ("end", "")))
_ONLY_A_NETWORK_HAS = (
    *_FIRST.names(*sorted(set(cell_identity.ANY_IDENTITY) - {"cell", "siteid"}), "lac", "tac", "lactac"),
    *("mcc", "mnc", "azimuth", "azimuthdeg", "timingadvance", *common.OF_A_CALL),
)


def _detect(header: Header, options: LoadOptions) -> bool:
    has_cell = header.has(*_FIRST.names(*cell_identity.ANY_IDENTITY)) or common.position_columns(header, "cell")
    if not has_cell or header.has("experiment") or not common.has_time(header):
        return False
    if common.position_columns(header) is None or any(common.position_columns(header, of) for of in ("cell", "truth")):
        return True
    # What is left is a table of fixes, unless nothing shows that the position is the device's own.
    is_telecom = header.has(*_ONLY_A_NETWORK_HAS) or (header.has(*_FIRST.names("cell")) and header.has("area"))
    return is_telecom and not any(name.startswith(_ONLY_A_DEVICE_HAS) for name in header.keys)


def _read(load: Load, table: Table) -> None:
    header = table.header
    has_truth = common.position_columns(header, "truth") is not None
    if not has_truth and not common.position_columns(header, "cell") and common.position_columns(header):
        raise BadInput(_UNCLEAR_POSITION)
    numbers = sorted({int(found[1]) for name in header.keys if (found := _NUMBERED_CELL.fullmatch(name))})
    others = [_Slot((("", str(number)),), is_serving=False) for number in numbers]
    others += [_LAST] * header.has(*_LAST.names(*cell_identity.ANY_IDENTITY))
    # Only a last cell needs these, but a mapping may give them all the same.
    header.find_time(*_END), header.find_time("enddate"), header.find_measure(_DURATION, _SECONDS)
    positions, devices = common.Positions(load), _Devices(load, has_truth)
    for all_rows in table:
        rows = all_rows.where(load.reject_where(all_rows.record_numbers, common.times_of(all_rows).problems()))
        if len(rows) == 0:
            continue
        times, device_ids = common.times_of(rows), devices.of(rows)
        for slot in (_FIRST, *others):
            columns = _observations(rows, slot, positions, times) | {"device_id": device_ids}
            is_known = mask(columns["cell_key"].is_valid()) | ~np.isnan(columns["unit"]) | ~np.isnan(columns["lon"])
            # An event without a cell is still evidence that the device was in use.
            load.write("cell_observations", columns, n_records=slot is _FIRST, where=is_known | (slot is _FIRST))
        if has_truth:
            _write_truth(load, rows, positions, devices.truths_of)
    table.note_unused_columns()


def _observations(rows: Rows, slot: _Slot, positions: common.Positions, times: Times) -> dict[str, Any]:
    header = rows.table.header

    def column(*names: str) -> int | None:
        return header.find(*slot.names(*names))

    affixes = [(prefix + "cell", suffix) for prefix, suffix in slot.affixes]
    lon, lat = positions.of(
        rows, *next((pair for pair in affixes if common.position_columns(header, *pair)), affixes[0])
    )
    lacks_position = np.any(list(position_problems(lon, lat).values()), axis=0) | ((lon == 0) & (lat == 0))
    written_dbm = rows.numbers(signal := column(*common.SIGNAL), "dBm")
    signal_dbm = common.strengths_dbm(written_dbm)
    parts = [rows.text(header.find(*names)).fill_null("") for names in (_EVENT, ("direction",))]
    event = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, "end" if slot is _LAST else "", " "))
    serving = column("isserving", "serving", "registered")
    observed_at = _end_times(rows, times) if slot is _LAST else times.at
    flags = {
        "assumed_zone": times.is_zone_assumed,
        "assumed_area": column(*cell_identity.AREA) is None and header.has(*cell_identity.AREA),
        "unreadable_value": common.unreadable(rows, signal, written_dbm),
        "implausible_signal": np.isnan(signal_dbm) & ~np.isnan(written_dbm),
    }
    return {
        **cell_identity.identity_of(rows, slot.spellings),
        "record_number": rows.record_numbers,
        "observed_at": observed_at,
        "is_serving": slot.is_serving if serving is None else _truths(rows.text(serving)),
        "signal_dbm": signal_dbm,
        "timing_advance": np.rint(common.within(rows.numbers(column("timingadvance", "ta")), 0, 3846)),
        "event": pc.if_else(pc.equal(event, ""), None, pc.replace_substring(event, "  ", " ")),
        "lon": np.where(lacks_position, np.nan, lon),
        "lat": np.where(lacks_position, np.nan, lat),
        "azimuth_deg": common.within(rows.numbers(column("azimuthdeg", "azimuth", "cellazimuth"), "°"), 0, 360) % 360,
        "flags": flag_lists(flags, len(rows)),
    }


def _truths(texts: pa.Array) -> pa.Array:
    is_true, is_false = (matches(texts, f"(?i)^({words})$") for words in ("1|y|yes|t|true", "0|n|no|f|false"))
    return pa.array(is_true, mask=~(is_true | is_false))


def _end_times(rows: Rows, starts: Times) -> np.ndarray:
    """When the last cell was used: at the stated end, else after the duration. NaT if the row gives neither."""
    header = rows.table.header
    column, factor = header.find_measure(_DURATION, _SECONDS) or (None, 1.0)
    seconds = rows.numbers(column) * factor
    clock = pc.extract_regex(rows.text(column), r"^(?P<h>\d{1,4}):(?P<m>\d\d):(?P<s>\d\d)$").flatten()
    hours, minutes, rest = (part.cast(pa.float64()).to_numpy(zero_copy_only=False) for part in clock)
    seconds = common.within(np.where(np.isnan(seconds), hours * 3600 + minutes * 60 + rest, seconds), 0, 1e8)
    at = starts.at + np.rint(seconds * 1e6).astype("timedelta64[us]")
    if (end := header.find_time(*_END)) is not None:
        date, zone = header.find_time("enddate", *common.DATE), header.find("timezone", "utcoffset")
        stated = rows.times(end, date=date, zone=zone).at
        if (is_past_midnight := (stated < starts.at) & matches(rows.text(end), r"^\d\d?:")).any():
            stated = rows.times(end, date=date, zone=zone, days_later=is_past_midnight).at
        at = np.where(stated >= starts.at, stated, at)
    return at


class _Devices:
    """A device that brings its truth needs a named subject, or the two would not be compared."""

    def __init__(self, load: Load, has_truth: bool) -> None:
        self._load = load
        self._has_truth = has_truth
        self._unnamed = load.devices.free_name() if has_truth else ""

    def of(self, rows: Rows) -> np.ndarray | int:
        if not self._has_truth:
            return common.devices_of(self._load, rows)
        names = common.device_names(rows).fill_null(self._load.options.device or self._unnamed)
        return self._load.devices.of_rows(names, self._subjects(rows))

    def truths_of(self, rows: Rows) -> np.ndarray:
        pairs = list(zip(self._names(rows).to_pylist(), self._subjects(rows).to_pylist(), strict=True))
        ids = {
            (name, subject): self._load.devices.named(f"{name}-truth", subject=subject, is_truth=True)
            for name, subject in dict.fromkeys(pairs)
        }
        return np.array([ids[pair] for pair in pairs], np.int32)

    def _names(self, rows: Rows) -> pa.Array:
        chosen = self._load.options.device
        return pa.repeat(chosen, len(rows)) if chosen else common.device_names(rows).fill_null(self._unnamed)

    def _subjects(self, rows: Rows) -> pa.Array:
        stated = rows.text(rows.table.header.find("subject"))
        return pc.coalesce(stated, pa.scalar(self._load.options.subject, pa.string()), self._names(rows))


def _write_truth(load: Load, rows: Rows, positions: common.Positions, truths_of: Callable[[Rows], np.ndarray]) -> None:
    lon, lat = positions.of(rows, "truth")
    has_truth = ~np.any(list(position_problems(lon, lat).values()), axis=0)
    if not has_truth.all():
        load.note("Some rows have no readable true position; their cells were loaded without it.")
    if len(rows := rows.where(has_truth)):
        fixes = rows.record_numbers, common.times_of(rows), lon[has_truth], lat[has_truth]
        write_fixes(load, *fixes, device_id=truths_of(rows), n_records=0)


FORMATS = [TableFormat("cell_records", _detect, _read, order=41)]
