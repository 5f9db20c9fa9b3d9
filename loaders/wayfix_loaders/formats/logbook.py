"""The logbook of experiments: long (a row per device) or wide (a column per phone).

A row that cannot be read refuses the whole file, since leaving it out would change the statistics unnoticed.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow.compute as pc

from wayfix_loaders.devices import plain_name
from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import position_problems
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.tabular.header import DEGREES, LATITUDE, LONGITUDE, Header, key
from wayfix_loaders.tabular.table import CLOCK_ONLY, Rows, Table
from wayfix_loaders.values.text import matches, without_placeholders

_START = ("start", "starttime", "startedat", "timestart", "startdatetime", "begin", "begintime", "from")
_END = ("end", "endtime", "endedat", "timeend", "enddatetime", "stop", "stoptime", "finish", "until", "to")
_DEVICE = ("device", "devicename", "deviceid", "phone", "mobile")
_CONFIGURATION = ("configuration", "config", "mobileconfiguration", "phoneconfiguration", "connection", "setting")
_EXPERIMENT = ("experiment", "experimentid", "experimentname", "experimentno", "experimentnumber", "exp", "run")
_CONDITIONS = {
    "transport": ("transport", "transportation", "meansoftransport", "meansoftransportation", "transportmode", "mode"),
    "environment": ("environment",),
    "weather": ("weather",),
    "traffic": ("traffic",),
}
_REMARK = re.compile(
    r"(notes?|comments?|remarks?|description|observations?|duration.*|operator|route|location|id|n[or]?|)"
)
_PHONE_NAME = re.compile(r"phone|mobile|device|config", re.IGNORECASE)
_CONFIGURATION_SUFFIX = re.compile(r"[\s_:(-]+(configuration|config|connection|setting)s?\.?\)?$", re.IGNORECASE)
_USUAL_CONFIGURATION = r"(?i)^([2-5]g|wi-?fi|gps|gnss|lte|gsm|umts)$"


def _detect(header: Header, options: LoadOptions) -> bool:
    if header.find_time(*_START) is None or header.find_time(*_END) is None:
        return False
    conditions = [alias for aliases in _CONDITIONS.values() for alias in aliases if alias != "mode"]
    if header.has(*_CONFIGURATION, *_EXPERIMENT, *_DEVICE, "environment", "weather", "traffic"):
        return True
    # Start, end and transport alone are a diary of modes; a logbook also has a column for a phone.
    has_phone = any(_PHONE_NAME.search(name) for name in header.names)
    return has_phone or (header.has(*conditions) and len(header.names) > 3)


class _Layout:
    def __init__(self, header: Header) -> None:
        self.start, self.end = header.find_time(*_START), header.find_time(*_END)
        self.date = header.find_time("date", "startdate", "day", "datum")
        self.end_date = header.find_time("enddate")
        self.zone = header.find("timezone", "tz", "utcoffset")
        self.experiment, self.reference = header.find(*_EXPERIMENT), header.find("reference", "referencedevice")
        self.device, self.configuration = header.find(*_DEVICE), header.find(*_CONFIGURATION)
        self.conditions = {name: header.find(*aliases) for name, aliases in _CONDITIONS.items()}
        self.lon, self.lat = (
            (header.find_measure(_surveyed(aliases), DEGREES) or (None,))[0] for aliases in (LONGITUDE, LATITUDE)
        )
        self.phones: dict[int, str] = {}


def _surveyed(aliases: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(prefix + alias for prefix in ("", "true", "surveyed") for alias in aliases)


def _read(load: Load, table: Table) -> None:
    layout = _Layout(table.header)
    spellings = {_spelling_key(name): name for (name,) in load.query(_KNOWN_CONFIGURATIONS)}
    for rows in table:
        has_times = matches(rows.text(layout.start), r"\d") | matches(rows.text(layout.end), r"\d")
        distinct_cells = [len({cell for cell in row if cell}) for row in zip(*_texts(rows), strict=True)]
        is_remark = ~has_times & (np.array(distinct_cells) <= 2)
        load.pass_over("a heading or remark", int(is_remark.sum()))
        rows = rows.where(~is_remark)
        if layout.device is None and layout.configuration is None and not layout.phones:
            layout.phones = _phone_columns(rows)
            load.note(f"Columns read as phones: {', '.join(layout.phones.values())}.")
        entries = list(_entries(load, layout, rows))
        for entry in entries:
            if name := entry["configuration"]:
                # WiFi and Wi-Fi must not become two rows of a table, but 3G and 3G+ must.
                entry["configuration"] = spellings.setdefault(_spelling_key(name), name)
        load.write_rows("logbook_entries", entries)
    for reason, number in load.first_rejected.items():
        raise BadInput(f"{table.place(number)} has {reason}")
    _refuse_overlaps(load, table)
    table.note_unused_columns()
    if missing := load.query(_DEVICES_NOT_LOADED, load.load_id):
        load.note(f"No fixes are loaded yet for {', '.join(name for (name,) in missing)}; names must match exactly.")


def _spelling_key(configuration: str) -> str:
    return re.sub(r"(?<=wi)[ -](?=fi)", "", plain_name(configuration).casefold().rstrip("."))


def _texts(rows: Rows) -> Iterator[list[str | None]]:
    return (pc.ascii_trim_whitespace(cells.cast("string")).cast("binary").to_pylist() for cells in rows.columns)


def _phone_columns(rows: Rows) -> dict[int, str]:
    header = rows.table.header
    others = [n for n, name in enumerate(header.keys) if n not in header.used and not _REMARK.fullmatch(name)]
    evident = [
        column
        for column in others
        if _PHONE_NAME.search(header.names[column]) or matches(rows.text(column), _USUAL_CONFIGURATION).any()
    ]
    if not others:
        raise BadInput("this logbook needs a device column, or a column per phone that holds its configuration")
    header.used.update(evident or others)
    return {column: _CONFIGURATION_SUFFIX.sub("", header.names[column]) for column in evident or others}


def _entries(load: Load, layout: _Layout, rows: Rows) -> Iterator[dict[str, Any]]:
    def cells(column: int | None) -> list[str | None]:
        return without_placeholders(rows.cells(column)).to_pylist()

    intervals = _intervals(layout, rows)
    lon, lat = _surveyed_positions(layout, rows)
    conditions = {
        name: without_placeholders(rows.cells(column), but="none").to_pylist()
        for name, column in layout.conditions.items()
    }
    experiments, references = cells(layout.experiment), cells(layout.reference)
    devices, configurations = rows.text(layout.device).to_pylist(), cells(layout.configuration)
    phones = {name: cells(column) for column, name in layout.phones.items()}
    for index, number in enumerate(rows.record_numbers.tolist()):
        if phones:
            setups = {name: values[index] for name, values in phones.items() if key(values[index] or "off") != "off"}
        elif device := devices[index] or load.options.device:
            setups = {device: configurations[index]}
        else:
            raise BadInput(f"{rows.table.place(number)} names no device; fill in a device column or give --device")
        load.pass_over("a row in which no phone took part", not setups)
        started_at, ended_at, flags = intervals[index]
        for position, (device, configuration) in enumerate(setups.items()):
            yield {
                "record_number": number,
                "n_records": int(position == 0),
                "experiment": experiments[index] or f"{started_at:%Y-%m-%d %H:%M:%S}",
                "device": plain_name(device),
                "started_at": started_at,
                "ended_at": ended_at,
                "configuration": configuration,
                **{
                    name: plain_name(values[index] or "").lower().rstrip(".") or None
                    for name, values in conditions.items()
                },
                "lon": lon[index],
                "lat": lat[index],
                "reference": plain_name(references[index] or "") or None,
                "flags": flags or None,
            }


def _refuse(rows: Rows, problems: dict[str, np.ndarray], *columns: int | None) -> None:
    for problem, has_problem in problems.items():
        if has_problem.any():
            index, header = int(has_problem.argmax()), rows.table.header
            cells = [f"{header.names[n]} {rows.text(n)[index].as_py() or ''!r}" for n in columns if n is not None]
            raise BadInput(f"{rows.table.place(rows.record_numbers[index])} has {problem}: {', '.join(cells)}")


def _intervals(layout: _Layout, rows: Rows) -> list[tuple[datetime, datetime, list[str]]]:
    end_date = layout.date if layout.end_date is None else layout.end_date
    start = rows.times(layout.start, date=layout.date, zone=layout.zone)
    _refuse(rows, start.problems(), layout.date, layout.start)
    zone = rows.table.header.zone(layout.start or 0)
    end = rows.times(layout.end, date=end_date, zone=layout.zone, stated_zone=zone)
    ends_next_day = (end.at < start.at) & matches(rows.text(layout.end), CLOCK_ONLY) & (layout.end_date is None)
    end = rows.times(layout.end, date=end_date, zone=layout.zone, stated_zone=zone, days_later=ends_next_day)
    _refuse(rows, end.problems(), end_date, layout.end)
    _refuse(rows, {"an end that is not after its start": end.at <= start.at}, layout.start, layout.end)
    is_assumed = np.broadcast_to(start.is_zone_assumed | end.is_zone_assumed, len(rows))
    return [
        (first.replace(tzinfo=UTC), last.replace(tzinfo=UTC), ["assumed_zone"] * assumed + ["ends_next_day"] * next_day)
        for first, last, assumed, next_day in zip(
            start.at.tolist(), end.at.tolist(), is_assumed.tolist(), ends_next_day.tolist(), strict=True
        )
    ]


def _surveyed_positions(layout: _Layout, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    lon, lat = rows.longitudes(layout.lon), rows.latitudes(layout.lat)
    is_given = rows.is_filled(layout.lon) | rows.is_filled(layout.lat)
    _refuse(rows, {why: mask & is_given for why, mask in position_problems(lon, lat).items()}, layout.lat, layout.lon)
    return lon, lat


def _refuse_overlaps(load: Load, table: Table) -> None:
    for device, *pair in load.query(_FIRST_OVERLAP):
        first, second = (
            table.place(number) if load_id == load.load_id else f"record {number} of load {load_id}"
            for load_id, number in (pair[:2], pair[2:])
        )
        is_across_files = pair[0] != pair[2]
        advice = f"; to replace that logbook, run `wayfix unload {min(pair[0], pair[2])}` first" * is_across_files
        raise BadInput(f"{first} and {second} overlap for device {device!r}{advice}")


_KNOWN_CONFIGURATIONS = "select distinct configuration from raw.logbook_entries where configuration is not null"
_DEVICES_NOT_LOADED = """
    select device from raw.logbook_entries where load_id = %s except select device from raw.devices order by 1 limit 10
"""
# In order of start, any overlap shows between some pair of neighbours.
_FIRST_OVERLAP = """
    select device, earlier_load_id, earlier_number, load_id, record_number
    from (
        select *, lag(ended_at) over by_start as earlier_end, lag(load_id) over by_start as earlier_load_id,
            lag(record_number) over by_start as earlier_number
        from raw.logbook_entries
        window by_start as (partition by device order by started_at, load_id, record_number)
    ) as neighbours
    where started_at < earlier_end
    limit 1
"""

FORMATS = [TableFormat("logbook", _detect, _read, order=60)]
