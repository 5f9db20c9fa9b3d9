"""Cells and locations from a log, as rows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.logcat.cells import Cell
from wayfix_loaders.logcat.clock import Moment
from wayfix_loaders.signals.cell_identity import identity
from wayfix_loaders.values.text import mask
from wayfix_loaders.values.times import Times

_NUMBER = r"-?\d{1,9}(?:[.,]\d{1,20})?(?:E-?\d)?"
_DEGREES = r"-?\d{1,3}[.,]\d{1,20}"
LOCATION = re.compile(rf"Location\[(\w{{1,20}}) ({_DEGREES}), ?({_DEGREES})(?=[ \]])([^\]]{{0,500}})")


@dataclass
class Finding:
    """What one line holds."""

    line_number: int
    moment: Moment
    cells: list[Cell]
    location: re.Match[str] | None = None


class CellWriter:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._seen: set[tuple[Any, ...]] = set()

    def write(self, findings: list[Finding], device_ids: np.ndarray | None = None) -> None:
        """Each finding is one record, however many cells it has. Cells that are all placeholders are left out."""
        if not findings:
            return
        owners = np.repeat(np.arange(len(findings)), [len(finding.cells) for finding in findings])
        cells = [cell for finding in findings for cell in finding.cells]
        names = ("mcc", "mnc", "area", "cell", "unit", "signal_dbm", "timing_advance", "lon", "lat")
        numbers = {name: np.array([getattr(cell, name) for cell in cells], float) for name in names}
        radios = pa.array([cell.radio for cell in cells], pa.string())
        columns = numbers | identity(radios, *(numbers[name] for name in names[:5]))
        is_telling = (
            mask(columns["cell_key"].is_valid()) | ~np.isnan(columns["unit"]) | ~np.isnan(columns["signal_dbm"])
        )
        is_telling |= np.array(["masked_identity" in cell.flags for cell in cells], bool)
        is_first = np.zeros(len(cells), bool)
        is_first[is_telling] = np.diff(owners[is_telling], prepend=-1) > 0
        self._load.pass_over("a radio line that names no cell", len(findings) - int(is_first.sum()))
        if not is_first.any():
            return
        owned = [findings[owner] for owner in owners]
        columns |= {
            "device_id": self._load.devices.default() if device_ids is None else device_ids[owners],
            "record_number": [finding.line_number for finding in owned],
            "observed_at": [finding.moment.at for finding in owned],
            "is_serving": [cell.is_serving for cell in cells],
            "event": [cell.event for cell in cells],
            "flags": [self._flags(cell, finding.moment) for cell, finding in zip(cells, owned, strict=True)],
        }
        self._load.write("cell_observations", columns, n_records=is_first, where=is_telling)

    def _flags(self, cell: Cell, moment: Moment) -> list[str] | None:
        flags = cell.flags | moment.flags
        if cell.measured_at:
            reading = (cell.measured_at, cell.is_serving, cell.cell, cell.unit, cell.signal_dbm)
            if reading in self._seen:
                flags.add("repeated_reading")
            elif len(self._seen) > 100_000:
                self._seen.clear()
            self._seen.add(reading)
        return sorted(flags) or None


def write_locations(load: Load, located: list[tuple[Finding, re.Match[str]]]) -> None:
    if not located:
        return
    moments, found = [finding.moment for finding, _ in located], [location for _, location in located]

    def numbers(texts: list[str]) -> np.ndarray:
        return np.array([text.replace(",", ".") for text in texts], float)

    def stated(name: str) -> np.ndarray:
        values = (re.search(rf" (?:{name})=({_NUMBER})", location[4]) for location in found)
        return numbers([value[1] if value else "nan" for value in values])

    flags = {
        name: np.array([name in moment.flags for moment in moments])
        for name in set().union(*(m.flags for m in moments))
    }
    times = Times(
        np.array([moment.at and moment.at.replace(tzinfo=None) for moment in moments], "datetime64[us]"),
        np.array([moment.offset_min for moment in moments], float),
        flags.get("assumed_zone", False),
        flags.get("clock_change", False),
    )
    is_mock = np.array([re.search(r" mock\b", location[4]) is not None for location in found])
    write_fixes(
        load,
        np.array([finding.line_number for finding, _ in located]),
        times,
        numbers([location[3] for location in found]),
        numbers([location[2] for location in found]),
        source=pa.array([location[1] for location in found]),
        flags=flags | {"mock_location": is_mock, "time_of_logging": True},
        accuracy_m=stated("hAcc|acc"),
        altitude_m=stated("alt"),
        altitude_datum="ellipsoid",
        speed_mps=stated("vel"),
        heading_deg=stated("bear"),
    )
