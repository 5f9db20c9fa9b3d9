"""GnssLogger and GPSTest logs. A record is a row, and only Fix rows hold a position."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders import archives
from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.signals.columns import unreadable
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.table import Rows, Table, batch_of
from wayfix_loaders.values.text import map_distinct, matches
from wayfix_loaders.values.times import Times, from_unix

_HEADER = re.compile(r'(?i)(?:^|[\r\n])"?#\s*(?:Raw,\w*(?:Time|Elapsed)|Fix,\s*Provider)')
_FIX_HEADER = re.compile(rb'(?i)"?#\s*Fix,')
_ROW_TYPE = re.compile(rb"[A-Za-z]{2,20}")
_SOURCES = {"flp": "fused", "nlp": "network"}
_MEASURES = {
    "altitude_m": ("altitudemeters", "altitude"),
    "speed_mps": ("speedmps", "speed"),
    "accuracy_m": ("accuracymeters", "accuracy"),
    "heading_deg": ("bearingdegrees", "bearing"),
}


def _detect(source: Source) -> bool:
    if archives.is_archive(source) or not _HEADER.search(source.head_text):
        return False
    # A log with sentences but no fixes is left to the NMEA reader.
    return bool(source.search(rb"(?i)[\r\n]Fix,")) or not source.search(rb"NMEA,\$")


def _read(load: Load, source: Source) -> None:
    names: list[str] = []
    for first_line, block in source.line_blocks():
        fixes: list[tuple[int, list[str]]] = []
        others: Counter[bytes] = Counter()
        lines = block.split(b"\n")
        for number, line in enumerate(lines, first_line):
            kind = line.partition(b",")[0].strip()
            if kind.lower() == b"fix":
                fixes.append((number, line.decode(errors="replace").split(",")))
            elif _FIX_HEADER.match(line):
                _write(load, names, fixes)
                names, fixes = line.decode(errors="replace").rstrip(", ").split(","), []
            elif kind and not kind.startswith((b"#", b'"#')):
                others[kind] += 1
        if fixes and fixes[-1][0] == first_line + len(lines) - 1 and len(fixes[-1][1]) < len(names):
            load.count_read()
            load.reject(fixes.pop()[0], "the last row, which is cut off")
        _write(load, names, fixes)
        for kind, count in others.items():
            load.count_read(count)
            load.pass_over(f"{kind.decode()} rows" if _ROW_TYPE.fullmatch(kind) else "rows of no known type", count)


def _write(load: Load, names: list[str], fixes: list[tuple[int, list[str]]]) -> None:
    if fixes and not names:
        raise BadInput(f"line {fixes[0][0]} is a Fix row, but no '# Fix,...' line before it names its columns")
    for rows in Table(load, names, batch_of(load, fixes, len(names))):
        if load.options.is_reference:
            is_satellite = matches(rows.text(rows.table.header.find("provider")), "(?i)^(gps|gnss)$")
            load.pass_over("a fused or network fix, which is no ground truth", int((~is_satellite).sum()))
            rows = rows.where(is_satellite)
        _write_fixes(load, rows)


def _write_fixes(load: Load, rows: Rows) -> None:
    header = rows.table.header
    columns = {name: header.find(*aliases) for name, aliases in _MEASURES.items()}
    values = {name: rows.numbers(column) for name, column in columns.items()}
    is_unreadable = np.any([unreadable(rows, columns[name], values[name]) for name in values], axis=0)
    if not header.has("elapsedrealtimenanos"):
        # Before version 3, what is unknown is written as 0.
        values = {name: np.where(numbers == 0, np.nan, numbers) for name, numbers in values.items()}
    providers = pc.utf8_lower(rows.text(header.find("provider")))
    write_fixes(
        load,
        rows.record_numbers,
        Times(from_unix(rows.numbers(header.find("unixtimemillis", "utctimeinms")), 1e3), 0),
        rows.longitudes(header.find("longitudedegrees", "longitude")),
        rows.latitudes(header.find("latitudedegrees", "latitude")),
        source=map_distinct(providers, lambda name: _SOURCES.get(name, name), pa.string()),
        flags={
            "unreadable_value": is_unreadable,
            "mock_location": matches(rows.text(header.find("mocklocation")), "(?i)^(1|true)$"),
        },
        altitude_datum="ellipsoid",
        **values,
    )


FORMATS = [Format("gnsslogger", _detect, _read)]
