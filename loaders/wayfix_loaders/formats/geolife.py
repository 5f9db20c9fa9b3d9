"""GeoLife: a folder per user, with Trajectory/*.plt and labels.txt. All its times are UTC."""

import re
from datetime import UTC

import numpy as np
import pyarrow.compute as pc

from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.delimited import text_table
from wayfix_loaders.tabular.header import METRES
from wayfix_loaders.values.text import mask

_TRACK_COLUMNS = ["lat", "lon", "is_break", "altitude", "serial_day", "date", "time"]
_TRACK_START = re.compile(r"(?i)\s*geolife trajectory")
_FIRST_TRACK_LINE = 7
_NO_ALTITUDE = -777
_LABELS_HEADER = re.compile(r'(?i)\s*"?start time"? *([\t,;]) *"?end time"? *\1 *"?transportation mode"?\s*?[\r\n]')


def _user_device(load: Load, user: str | None) -> int:
    """Each user is a device and a subject, named after the folder."""
    if load.options.device or not user:
        return load.devices.default()
    return load.devices.named(user, subject=None if load.options.subject else user)


def _user_of_track(source: Source) -> str | None:
    folder = source.location.parent
    return folder.parent.name if folder.name.lower() == "trajectory" else folder.name if folder.name.isdigit() else None


def _user_of_labels(source: Source) -> str:
    return source.location.parent.name


def _read_track(load: Load, source: Source) -> None:
    n_blank_lines = len(re.findall(r"\r*\n|\r", source.head_text[: source.head_text.lower().index("geolife")]))
    for rows in text_table(load, source, _TRACK_COLUMNS, first_line=_FIRST_TRACK_LINE + n_blank_lines):
        feet = rows.numbers(3)
        write_fixes(
            load,
            rows.record_numbers,
            rows.table.time_reader.read(pc.binary_join_element_wise(rows.cells(5), rows.cells(6), " "), UTC),
            rows.longitudes(1),
            rows.latitudes(0),
            device_id=_user_device(load, _user_of_track(source)),
            source="gps",
            altitude_m=np.where(feet == _NO_ALTITUDE, np.nan, feet * METRES["ft"]),
        )


def _read_labels(load: Load, source: Source) -> None:
    header = _LABELS_HEADER.match(source.head_text)
    separator = header[1] if header else "\t"
    first_line = len(re.findall(r"\r*\n|\r", header[0] if header else "")) + 1
    for rows in text_table(load, source, ["start", "end", "mode"], separator, first_line):
        start, end, mode = rows.times(0, stated_zone=UTC), rows.times(1, stated_zone=UTC), rows.text(2)
        problems = {reason: has_it | end.problems()[reason] for reason, has_it in start.problems().items()}
        problems |= {"ends before it starts": end.at < start.at, "no mode": mask(mode.is_null())}
        columns = {"record_number": rows.record_numbers, "started_at": start.at, "ended_at": end.at, "mode": mode}
        columns["device_id"] = _user_device(load, _user_of_labels(source))
        load.write("mode_labels", columns, where=load.reject_where(rows.record_numbers, problems))


FORMATS = [
    Format(
        "geolife",
        lambda source: _TRACK_START.match(source.head_text) is not None,
        _read_track,
        device_of=_user_of_track,
    ),
    Format(
        "geolife_labels",
        lambda source: _LABELS_HEADER.match(source.head_text) is not None,
        _read_labels,
        device_of=_user_of_labels,
    ),
]
