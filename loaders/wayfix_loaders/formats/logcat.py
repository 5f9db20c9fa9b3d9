"""Android logcat and bug reports. A record is a line. Only numbers about cells and locations are ever stored."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC

import numpy as np

from wayfix_loaders import archives
from wayfix_loaders.load import Load
from wayfix_loaders.logcat.cells import Cell, CutOff, cells_in
from wayfix_loaders.logcat.clock import STAMP, Clock, Moment, settle_repeated_hour
from wayfix_loaders.logcat.rows import LOCATION, CellWriter, Finding, write_locations
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import Format, TableFormat
from wayfix_loaders.signals import columns as common
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.header import Header
from wayfix_loaders.tabular.table import Table

_BRIEF = r"[VDIWEFA]/[^(\n]{0,100}\([ \d:\w]{1,30}\): "
_PREFIX = re.compile(rf"{STAMP} *(?:{_BRIEF}|(?:\w+ +)?\d+ +\d+ [VDIWEFA] |\d+-\d+[/ ])|{_BRIEF}")
_EVIDENCE = (
    *(b"Location[", b"CellI", b"REGISTRATION_STATE", b"NEIGHBORING_CELL", b"SignalStrength", b"SIGNAL_STRENGTH"),
    *(b"AT< +C", b"mCellLoc=", b"RAT switched"),
)
_NEW_BUFFER = b"------ "
_CONTEXT = (b"< OPERATOR", b"NITZ_TIME_RECEIVED", b"== dumpstate", b"[persist.sys.timezone]")
_OPERATOR = re.compile(r"< OPERATOR \{.*, ?(?:([2-9]\d\d)(\d\d\d?)|\w*)\}")
_SLOT = re.compile(r"\[(?:SUB|PHONE)(\d)\]\s*$")
_ERROR_REPLY = re.compile(r"< \w+ error\b")
_SINCE_BOOT = re.compile(r" et=\+?\d\w*")
_CELL_TEXT = ("cellularnetwork", "cellinfo")
# Android cuts its own lines near 4 KB.
_LONGEST_LINE = 1 << 16
_BATCH_LINES = 20_000


def _detect(source: Source) -> bool:
    if archives.is_archive(source):
        return False
    lines = [line for line in source.head_text[:20_000].splitlines() if line.strip() and not line.startswith("--")][:40]
    is_report = any(line.startswith("== dumpstate: ") for line in lines[:5])
    if not is_report and 2 * sum(bool(_PREFIX.match(line.lstrip())) for line in lines) < max(len(lines), 1):
        return False
    # A log with nothing but a receiver's sentences is left to the NMEA reader.
    return not re.search(r"\$G[A-Z](RMC|GGA),", source.head_text) or bool(
        source.search(b"|".join(map(re.escape, _EVIDENCE)))
    )


def _lines_with(block: bytes, first_line: int, words: tuple[bytes, ...]) -> Iterator[tuple[int, str]]:
    """Most of a log is about other things, and searching a block is much quicker than going through its lines."""
    starts = set()
    for word in words:
        end = 0
        while (found := block.find(word, end)) >= 0:
            starts.add(block.rfind(b"\n", 0, found) + 1)
            end = block.find(b"\n", found) + 1 or len(block)
    number, previous = first_line, 0
    for start in sorted(starts):
        number, previous = number + block.count(b"\n", previous, start), start
        end = block.find(b"\n", start) + 1 or len(block)
        yield (
            number,
            block[start : min(end, start + _LONGEST_LINE)].decode(errors="replace").replace("\xa0", " ").strip(),
        )


def _slot(line: str) -> str:
    return slot[1] if (slot := _SLOT.search(line[-12:])) else "0"


class _Log:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._clock = Clock(load)
        self._cell_writer = CellWriter(load)
        self._networks: dict[str, list[tuple[int, int | None, int | None]]] = defaultdict(list)
        self._serving_areas: dict[str, int | None] = {}
        self._seen_locations: set[tuple[str, ...]] = set()
        self._findings: list[Finding] = []

    def learn(self, number: int, line: str) -> None:
        self._clock.learn(number, line)
        if operator := _OPERATOR.search(line[:500]):
            mcc, mnc = (int(digits) if digits else None for digits in operator.groups())
            self._networks[_slot(line)].append((number, mcc, mnc))

    def read(self, number: int, line: str) -> None:
        if not _PREFIX.match(line):
            self._clock.start_buffer()
            self._load.pass_over("not a log line")
        elif _ERROR_REPLY.search(line):
            self._load.pass_over("an error reply")
        elif location := LOCATION.search(line):
            self._read_location(number, line, location)
        else:
            self._read_cells(number, line)
        if len(self._findings) >= _BATCH_LINES and not self._findings[-1].moment.readings:
            self.flush()

    def flush(self) -> None:
        findings, self._findings = self._findings, []
        settle_repeated_hour([finding.moment for finding in findings])
        self._cell_writer.write([finding for finding in findings if finding.cells])
        write_locations(self._load, [(finding, finding.location) for finding in findings if finding.location])

    def _read_location(self, number: int, line: str, location: re.Match[str]) -> None:
        since_boot = _SINCE_BOOT.search(location[4])
        reading = (*location.group(1, 2, 3), since_boot[0] if since_boot else str(number))
        if reading in self._seen_locations:
            self._load.pass_over("an earlier location, logged again")
        else:
            self._seen_locations.add(reading)
            self._findings.append(Finding(number, self._clock.read(number, line), [], location))

    def _read_cells(self, number: int, line: str) -> None:
        slot = _slot(line)
        try:
            cells = cells_in(line, self._serving_areas.get(slot))
        except CutOff:
            self._load.reject(number, "a line that is cut off inside its cell")
            return
        for cell in cells:
            if cell.is_serving and cell.area:
                self._serving_areas[slot] = cell.area
            if cell.lacks_network:
                self._add_network(cell, slot, number)
        if cells:
            self._findings.append(Finding(number, self._clock.read(number, line), cells))
        else:
            self._load.pass_over("a line without a cell or a location")

    def _add_network(self, cell: Cell, slot: str, number: int) -> None:
        """Android asks for the operator and the registration together, so the nearest reply is the one that holds."""
        replies = self._networks[slot]
        after = bisect.bisect(replies, number, key=lambda reply: reply[0])
        if near := replies[max(after - 1, 0) : after + 1]:
            _, cell.mcc, cell.mnc = min(near, key=lambda reply: abs(reply[0] - number))
            if cell.mcc:
                cell.flags.add("inferred_network")


def _read(load: Load, source: Source) -> None:
    log = _Log(load)
    for first_line, block in source.line_blocks():
        for number, line in _lines_with(block, first_line, _CONTEXT):
            log.learn(number, line)
    for first_line, block in source.line_blocks():
        n_others = len(load.count_read(sum(1 for line in block.split(b"\n") if line.strip())))
        for number, line in _lines_with(block, first_line, (*_EVIDENCE, _NEW_BUFFER)):
            log.read(number, line)
            n_others -= 1
        load.pass_over("a line without a cell or a location", n_others)
    log.flush()
    if load.n_read == load.unused.total():
        load.note("Cells are in the radio buffer: `adb logcat -b radio -v year -v zone`, or a bug report.")


def _detect_table(header: Header, options: LoadOptions) -> bool:
    return header.has(*_CELL_TEXT) and common.has_time(header) and common.position_columns(header) is None


def _read_table(load: Load, table: Table) -> None:
    """Apps that log cells save Android's own text in a column."""
    column, writer = table.header.find(*_CELL_TEXT), CellWriter(load)
    for all_rows in table:
        rows = all_rows.where(load.reject_where(all_rows.record_numbers, common.times_of(all_rows).problems()))
        times, findings = common.times_of(rows), []
        is_assumed = np.broadcast_to(times.is_zone_assumed, len(rows))
        for row, (number, text) in enumerate(zip(rows.record_numbers, rows.text(column).to_pylist(), strict=True)):
            moment = Moment(
                times.at[row].item().replace(tzinfo=UTC), flags={"assumed_zone"} if is_assumed[row] else set()
            )
            try:
                findings.append(Finding(number, moment, cells_in((text or "")[:_LONGEST_LINE])))
            except CutOff:
                findings.append(Finding(number, moment, []))
        if findings:
            writer.write(findings, np.broadcast_to(common.devices_of(load, rows), len(rows)))
    table.note_unused_columns()


FORMATS = [Format("logcat", _detect, _read), TableFormat("cell_info", _detect_table, _read_table, order=46)]
