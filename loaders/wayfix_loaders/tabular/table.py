"""A table's rows, a batch at a time, with columns read as text, numbers, coordinates or times."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders import limits, registry
from wayfix_loaders.errors import BadInput, NoEvidence
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.tabular.header import LATITUDE, LONGITUDE, Header, key
from wayfix_loaders.values import numbers, text
from wayfix_loaders.values.times import TimeReader, Times

Batch = tuple[np.ndarray, list[pa.Array]]

_BARE_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.,]+)?( ?[AP]M)?")
CLOCK_ONLY = r"(?i)^T?\d\d?[:.h]\d\d([:.]\d\d([.,]\d*)?)?(\s*[a-z+\-(\x{202f}\x{a0}].*)?$"


class Table:
    """Iterating counts each row as read. Blank rows are no records."""

    def __init__(
        self,
        load: Load,
        names: list[str],
        batches: Iterable[Batch],
        decimal_mark: str | None = ".",
        sheet: str | None = None,
        rows_in_earlier_sheets: int = 0,
    ) -> None:
        if len(names) > limits.TABLE_COLUMNS:
            raise BadInput(f"has more than the limit of {limits.TABLE_COLUMNS:,} columns")
        self.header = Header(names)
        self.decimal_mark = decimal_mark
        self.time_reader = TimeReader(load.options)
        self._load = load
        self._batches = batches
        self._sheet = sheet
        self._rows_in_earlier_sheets = rows_in_earlier_sheets

    def __iter__(self) -> Iterator["Rows"]:
        for row_numbers, columns in self._batches:
            rows = Rows(self, row_numbers + self._rows_in_earlier_sheets, columns)
            rows = rows.where(~self._all_cells(columns, [""] * len(columns)))
            self._load.count_read(len(rows))
            is_header = self._all_cells(rows.columns, self.header.names)
            self._load.pass_over("the header again", int(is_header.sum()))
            if not is_header.all():
                yield rows.where(~is_header)

    def place(self, record_number: int) -> str:
        """Where the user finds a record."""
        row = f"row {record_number - self._rows_in_earlier_sheets}"
        return f"sheet {self._sheet!r}, {row}" if self._sheet else row

    def note_unused_columns(self) -> None:
        if self._load.n_read and (names := self.header.unused_names()):
            self._load.note(f"Columns not read: {', '.join(names[:20])}{' and more' * (len(names) > 20)}.")

    @staticmethod
    def _all_cells(columns: list[pa.Array], expected: list[str]) -> np.ndarray:
        result = np.ones(len(columns[0]), bool)
        for cells, value in zip(columns, expected, strict=True):
            if not result.any():
                break
            is_equal = text.mask(cells.is_null()) & (value == "")
            if pa.types.is_string(cells.type):
                is_equal |= text.mask(pc.equal(pc.ascii_trim_whitespace(cells), value))
            result &= is_equal
        return result


@dataclass
class Rows:
    """A column is given by its index in the header. None, for a column that is absent, reads as all blank."""

    table: Table
    record_numbers: np.ndarray
    columns: list[pa.Array]

    def __len__(self) -> int:
        return len(self.record_numbers)

    def where(self, is_kept: np.ndarray) -> "Rows":
        if is_kept.all():
            return self
        kept = pa.array(is_kept)
        return Rows(self.table, self.record_numbers[is_kept], [cells.filter(kept) for cells in self.columns])

    def cells(self, column: int | None) -> pa.Array:
        if column is None:
            return pa.nulls(len(self), pa.string())
        try:
            self.columns[column].validate(full=True)
        except pa.ArrowInvalid as error:
            name = self.table.header.names[column]
            raise BadInput(f"column {name!r} is not UTF-8 text; save the file as CSV UTF-8") from error
        return self.columns[column]

    def text(self, column: int | None) -> pa.Array:
        """Trimmed text, NULL where blank."""
        return text.trimmed(self.cells(column))

    def is_filled(self, column: int | None) -> np.ndarray:
        """Whether a cell holds something other than a placeholder such as n/a."""
        return text.mask(text.without_placeholders(self.cells(column)).is_valid())

    def numbers(self, column: int | None, unit: str = "") -> np.ndarray:
        return numbers.numbers(self.cells(column), self.table.decimal_mark or self._mark_of_coordinates, unit)

    @cached_property
    def _mark_of_coordinates(self) -> str | None:
        """A comma in degrees cannot mark thousands."""
        columns = [n for n, name in enumerate(self.table.header.keys) if name in (*LATITUDE, *LONGITUDE)]
        return "," if any(text.matches(self.text(n), r"^[+-]?\d+,\d+$").any() for n in columns) else None

    def latitudes(self, column: int | None) -> np.ndarray:
        return numbers.degrees(self.cells(column), "NS")

    def longitudes(self, column: int | None) -> np.ndarray:
        return numbers.degrees(self.cells(column), "EW")

    def times(
        self,
        column: int | None,
        *,
        date: int | None = None,
        zone: int | None = None,
        stated_zone: tzinfo | None = None,
        days_later: Any = 0,
    ) -> Times:
        """Instants. A cell with only a time of day takes the `date` column; one without a zone, the `zone` column."""
        values = self.cells(column)
        if date is None and len(values) and (clock := _BARE_CLOCK.fullmatch(str(values[:1].cast("string")[0]))):
            place = self.table.place(self.record_numbers[0])
            raise BadInput(f"{place} has the time {clock[0]!r} but no date; add a column called 'date'")
        if date is not None and (is_count := text.matches(self.text(column), r"^\d{5,6}([.,]\d*)?$")).any():
            index = int(is_count.argmax())
            place, count = self.table.place(self.record_numbers[index]), self.text(column)[index]
            raise BadInput(f"{place} has the time {count}, which could be hhmmss, seconds or days; write hh:mm:ss")
        if date is not None and (is_clock := text.matches(self.text(column), CLOCK_ONLY)).any():
            days = pc.replace_substring_regex(self.text(date), r"[T ]0?0:00(:00(\.0+)?)?Z?$", "")
            # 0.25 is left alone: it could be a quarter of a day.
            clocks = pc.replace_substring_regex(self.text(column), r"^T?(\d\d|[1-9])[.h](\d\d)($|[^.\d])", r"\1:\2\3")
            values = pc.if_else(pa.array(is_clock), pc.binary_join_element_wise(days, clocks, " "), self.text(column))
        if zone is not None:
            values = text.trimmed(values)
            is_bare = pa.array(text.matches(values, r"(?i)[ T]\d\d?:\d\d(:\d\d([.,]\d*)?)?( ?[ap]m)?$"))
            zoned = pc.binary_join_element_wise(values, self.text(zone).fill_null(""), " ")
            values = pc.if_else(is_bare, zoned, values)
        zones = [self.table.header.zone(index) for index in (column, date) if index is not None]
        return self.table.time_reader.read(values, next(filter(None, zones), stated_zone), days_later)


def batch_of(load: Load, rows: Sequence[tuple[int, list[str]]], width: int) -> Iterator[Batch]:
    """Columns from numbered rows of cells. Short rows are padded; a longer one cannot be lined up, and is rejected."""
    fitting = []
    for number, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            load.count_read()
            load.reject(number, "more cells than the header has; is a comma both separator and decimal mark?")
        else:
            fitting.append((number, (cells + [""] * (width - len(cells)))[:width]))
    if fitting:
        columns = zip(*(cells for _, cells in fitting), strict=True)
        yield np.array([number for number, _ in fitting]), [_strings(cells) for cells in columns]


def _strings(cells: Sequence[str]) -> pa.Array:
    # Bytes that are not UTF-8 are carried along, and matter only in a column that is read.
    return pa.array([cell.encode(errors="surrogateescape") for cell in cells], pa.binary()).view(pa.string())


def find_header(rows: Iterable[list[str]], options: LoadOptions) -> tuple[int, registry.TableFormat] | None:
    """The index of the first row that is the header of a known table, and that table's format."""
    for index, cells in zip(range(limits.TITLE_ROWS + 1), rows, strict=False):
        is_possible = any(cell.strip()[:1].isalpha() for cell in cells) and max(map(len, cells)) <= limits.NAME_LENGTH
        if is_possible and (found := registry.table_format(cells, options)):
            return index, found
    return None


def unknown_table(rows: Iterable[list[str]]) -> NoEvidence:
    """Says what is missing from the row that looks most like a header."""
    needs = "fixes need time, lat and lon; a logbook needs start, end, and device or a column per phone"
    hints = {*LATITUDE, *LONGITUDE, "time", "timestamp", "date", "start", "end", "device", "experiment"}
    likeliest = max(rows, key=lambda cells: len(hints & {key(cell[:40]) for cell in cells[:50]}), default=[])
    if not hints & {key(cell[:40]) for cell in likeliest[:50]}:
        return NoEvidence(f"is not in a known format, nor a table with a known header ({needs})")
    names = ", ".join(cell.strip()[:30] for cell in likeliest[:12])
    return NoEvidence(f"the columns {names} are not those of a known table ({needs}; other tables need --mapping)")
