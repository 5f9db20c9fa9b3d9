"""Lists of cells and where they stand: OpenCelliD, Mozilla Location Service, and operators' own."""

import re
from datetime import UTC

import numpy as np

from wayfix_loaders.fixes import position_problems
from wayfix_loaders.load import Load, flag_lists
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import Format, TableFormat
from wayfix_loaders.signals import cell_identity
from wayfix_loaders.signals.columns import OF_A_CALL, TIME, Positions, has_time, position_columns, unreadable, within
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.delimited import text_table
from wayfix_loaders.tabular.header import DEGREES, METRES, Header
from wayfix_loaders.tabular.table import Rows, Table
from wayfix_loaders.values.text import mask, matches

_OPENCELLID = "radio mcc net area cell unit lon lat range samples changeable created updated averageSignal"
_OPENCELLID_ROW = re.compile(r"\s*(GSM|UMTS|LTE|NR|CDMA),(\d+,){4}-?\d*,(-?[\d.]+,){2}(\d*,){5}-?\d*\r*$", re.MULTILINE)
_VALID_FROM = ("validfrom", "datestart", "startdate", "activefrom", "from")
_VALID_TO = ("validto", "validuntil", "dateend", "enddate", "activeto", "to", "until")
# How lists write "no end", 2958465 being 31 December 9999 in a spreadsheet.
_FAR_FUTURE = r"^(9999|2958465|[2-9]999\D|[3-9]000\D)|^\w+\W+\w+\W+([2-9]999|[3-9]000)\b"


def _detect(header: Header, options: LoadOptions) -> bool:
    if not header.has(*cell_identity.ANY_IDENTITY) or position_columns(header) is None:
        return False
    if header.has(*OF_A_CALL, "device") or header.find_time(*TIME) is not None:
        return False
    return not has_time(header) or header.find_time(*_VALID_FROM) is not None


def _read(load: Load, table: Table) -> None:
    header, positions = table.header, Positions(load)
    changeable = header.find("changeable")
    has_area = header.has(*cell_identity.AREA)
    for rows in table:
        lon, lat = positions.of(rows)
        columns = cell_identity.identity_of(rows)
        valid_from, is_start_unreadable = _instants(rows, header.find_time(*_VALID_FROM))
        valid_to, is_end_unreadable = _instants(rows, header.find_time(*_VALID_TO), is_end=True)
        is_short_without_area = has_area & np.isnan(columns["area"]) & (columns["cell"] < 0x10000)
        problems = {
            "no cell identity, or a placeholder for one": mask(columns["cell_key"].is_null()) | is_short_without_area,
            **position_problems(lon, lat),
            "a placeholder position of 0, 0": (lon == 0) & (lat == 0),
            "an unreadable date of validity": is_start_unreadable | is_end_unreadable,
            "valid until before it is valid": valid_to < valid_from,
        }
        azimuth_deg, lacks_azimuth = _measure(rows, ("azimuth", "bearing", "direction"), DEGREES, "°", 0, 360)
        beamwidth_deg, lacks_beamwidth = _measure(rows, ("beamwidth", "horizontalbeamwidth"), DEGREES, "°", 1, 360)
        range_m, lacks_range = _measure(rows, ("range", "radius"), METRES, "m", 1, 4e7)
        columns |= {
            "record_number": rows.record_numbers,
            "lon": lon,
            "lat": lat,
            "azimuth_deg": azimuth_deg % 360,
            "beamwidth_deg": beamwidth_deg,
            "range_m": range_m,
            "valid_from": valid_from,
            "valid_to": valid_to,
            "flags": flag_lists({"unreadable_value": lacks_azimuth | lacks_beamwidth | lacks_range}, len(rows)),
        }
        if changeable is not None:
            columns["is_estimated"] = rows.numbers(changeable) != 0
            columns["unit"] = within(columns["unit"], 1, np.inf)
            for name, written in (("first_seen_at", "created"), ("last_seen_at", "updated")):
                if (column := header.find(written)) is not None:
                    columns[name] = rows.times(column, stated_zone=UTC).at
        load.write("cell_towers", columns, where=load.reject_where(rows.record_numbers, problems))
    if changeable is not None:
        load.note("Estimated positions say where phones heard a cell, not where its mast stands.")
    table.note_unused_columns()


def _measure(
    rows: Rows, names: tuple[str, ...], units: dict[str, float], unit: str, lowest: float, highest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The values that are in range, and which cells hold something that is no number."""
    if (found := rows.table.header.find_measure(names, units)) is None:
        return np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    column, factor = found
    values = rows.numbers(column, unit if factor == 1 else "") * factor
    return within(values, lowest, highest), unreadable(rows, column, values)


def _instants(rows: Rows, column: int | None, *, is_end: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A bound of validity, NaT if open, and which are unreadable. An end without a time of day includes that day."""
    at = np.full(len(rows), np.datetime64("NaT", "us"))
    if column is None:
        return at, np.zeros(len(rows), bool)
    is_bounded = rows.is_filled(column) & ~matches(rows.text(column), _FAR_FUTURE)
    if is_bounded.any():
        bounded = rows.where(is_bounded)
        times = bounded.times(column)
        if is_end and not np.all(times.has_clock):
            times = bounded.times(column, days_later=np.logical_not(times.has_clock))
        at[is_bounded] = times.at
    return at, is_bounded & np.isnat(at)


def _read_headerless(load: Load, source: Source) -> None:
    _read(load, text_table(load, source, _OPENCELLID.split()))


FORMATS = [
    TableFormat("cell_towers", _detect, _read, order=40),
    Format("cell_towers_csv", lambda source: _OPENCELLID_ROW.match(source.head_text) is not None, _read_headerless),
]
