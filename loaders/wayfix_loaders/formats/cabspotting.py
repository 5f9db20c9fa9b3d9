"""Cabspotting's traces: a file per cab, with latitude, longitude, whether it is occupied, and Unix time."""

import re

from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.delimited import text_table

# Nothing names the columns, so they are trusted only with the data set's own position, around San Francisco.
_ROW = re.compile(r"\s*3[678]\.\d+ -12[123]\.\d+ [01] \d{10}\s")


def _read(load: Load, source: Source) -> None:
    for rows in text_table(load, source, ["lat", "lon", "is_occupied", "time"], " "):
        write_fixes(load, rows.record_numbers, rows.times(3), rows.longitudes(1), rows.latitudes(0), source="gps")
    load.note("Whether the cab was occupied is not stored.")


FORMATS = [Format("cabspotting", lambda source: _ROW.match(source.head_text) is not None, _read)]
