"""XLSX workbooks. Every sheet with a known header is loaded; record numbers run on from sheet to sheet."""

import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from typing import Any

from wayfix_loaders import archives, limits
from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.source import Source
from wayfix_loaders.streams import check_expansion
from wayfix_loaders.tabular import Reader
from wayfix_loaders.tabular.table import Batch, Table, batch_of, find_header, unknown_table

_BATCH_ROWS = 20_000
_SHEET_ROWS = 1 << 20
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def reader_of_workbook(source: Source, options: LoadOptions) -> tuple[str, Reader]:
    size = sum(archives.zip_sizes(source).values())
    check_expansion(size, source.outermost.size_bytes)
    if size > limits.WORKBOOK_BYTES:
        raise BadInput(f"unpacks past the limit of {limits.WORKBOOK_BYTES // limits.MIB} MiB; save the sheet as CSV")
    with _sheets(source) as sheets:
        titles = {sheet.title: list(itertools.islice(_rows(sheet), limits.TITLE_ROWS + 1)) for sheet in sheets}
    headers = {title: found for title, rows in titles.items() if (found := find_header(rows, options))}
    if not headers:
        raise unknown_table(row for rows in titles.values() for row in rows)

    def read(load: Load) -> None:
        n_earlier_rows = 0
        with _sheets(source) as sheets:
            for sheet in sheets:
                if sheet.title in headers:
                    index, table_format = headers[sheet.title]
                    names = titles[sheet.title][index]
                    rows = _SheetRows(sheet, index + 1, len(names))
                    table_format.read(load, Table(load, names, rows.batches(load), None, sheet.title, n_earlier_rows))
                    n_earlier_rows += rows.last_number
                elif any(map(any, titles[sheet.title])):
                    load.note(f"Sheet {sheet.title!r} has no known header and was not read.")

    return "+".join(sorted({table_format.name for _, table_format in headers.values()})) + "_xlsx", read


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    # openpyxl has no error of its own: a damaged part surfaces as whatever its code trips over.
    except Exception as error:
        raise BadInput(f"is a damaged workbook ({str(error)[:100]})") from error


@contextmanager
def _sheets(source: Source) -> Iterator[list[Any]]:
    import openpyxl

    with source.open_seekable() as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        with _damage_refused():
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book.worksheets


def _rows(sheet: Any) -> Iterator[list[str]]:
    # The size that a sheet declares is often wrong, and would cut off rows.
    sheet.reset_dimensions()
    with _damage_refused():
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            if number >= _SHEET_ROWS:
                raise BadInput(f"sheet {sheet.title!r} has more than the {_SHEET_ROWS:,} rows that XLSX allows")
            yield [cell_text(value) for value in row[: limits.TABLE_COLUMNS + 1]]


class _SheetRows:
    def __init__(self, sheet: Any, header_number: int, width: int) -> None:
        self._sheet = sheet
        self._header_number = header_number
        self._width = width
        self.last_number = header_number

    def batches(self, load: Load) -> Iterator[Batch]:
        rows = self._with_merged_cells_filled()
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            self.last_number = batch[-1][0]
            yield from batch_of(load, batch, self._width)

    def _with_merged_cells_filled(self) -> Iterator[tuple[int, list[str]]]:
        merged = self._merged_ranges()
        running: list[tuple[range, int, str]] = []
        for number, cells in itertools.islice(enumerate(_rows(self._sheet), 1), self._header_number, None):
            # Cells cannot slip in a sheet, so what stands beside the table is a remark.
            cells = (cells + [""] * self._width)[: self._width]
            running = [entry for entry in running if entry[1] >= number]
            running += [(columns, last, cells[columns[0]]) for columns, last in merged.get(number, ()) if columns]
            for columns, _, value in running:
                cells[columns.start : columns.stop] = [value] * len(columns)
            yield number, cells

    def _merged_ranges(self) -> dict[int, list[tuple[range, int]]]:
        """Columns and last row of each merged range, by first row. Streaming openpyxl does not report these."""
        from openpyxl.utils import range_boundaries

        references, seam = set(), b""
        with _damage_refused(), self._sheet._get_source() as xml:
            while block := xml.read(limits.MIB):
                if b"<f" in block and (formula := _UNCALCULATED.search(seam + block)):
                    raise BadInput(
                        f"sheet {self._sheet.title!r}, cell {formula[1].decode()} has a formula without a stored"
                        " value; open the workbook in a spreadsheet program and save it"
                    )
                references.update(_MERGED.findall(seam + block))
                seam = block[-1024:]
            bounds = [range_boundaries(reference.decode()) for reference in sorted(references)]
        ranges: dict[int, list[tuple[range, int]]] = {}
        for left, top, right, bottom in bounds:
            ranges.setdefault(top, []).append((range(left - 1, min(right, self._width)), bottom))
        return ranges


def cell_text(value: Any) -> str:
    """A typed cell as the text that means the same."""
    if value is None:
        return ""
    if isinstance(value, timedelta) and timedelta(0) <= value <= timedelta(1):
        return "24:00" if value.days else (datetime.min + value).time().isoformat()  # noqa: DTZ901
    if isinstance(value, datetime) and value.year <= 1900:
        # A time of day in a cell that is formatted as a date.
        return "24:00" if value.time() == time() and value.year == 1900 else value.time().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, float) and str(value)[-4:-3] == "." and 1 <= abs(value) < 1000:
        # As text, 1.234 could mean a thousand times as much.
        return f"{value}0"
    return str(value)
