"""CSV with any usual separator."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput, NoEvidence
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.source import Source
from wayfix_loaders.tabular import Reader
from wayfix_loaders.tabular.table import Batch, Table, batch_of, find_header, unknown_table
from wayfix_loaders.values.numbers import decimal_mark

_SEPARATORS = ",;\t| "
_SAMPLE_LINES = 500


def reader_of_text(source: Source, options: LoadOptions) -> tuple[str, Reader]:
    _refuse_other_kinds(source)
    csv.field_size_limit(limits.RECORD_BYTES)
    lines = re.split(r"\r\r\n|\r\n|\r|\n", source.head_text, maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES]
    seen: list[list[str]] = []
    for separator in _SEPARATORS:
        # A line at a time, so that a stray quote in a title cannot swallow the header.
        titles = [_cells(line, separator) for line in lines[: limits.TITLE_ROWS + 1]]
        seen += titles
        if found := find_header(titles, options):
            index, table_format = found
            names = titles[index]
            mark = decimal_mark(cell for line in lines[index + 1 :] for cell in _cells(line, separator)[:50])
            break
    else:
        raise unknown_table(seen)

    def read(load: Load) -> None:
        table_format.read(load, text_table(load, source, names, separator, index + 2, mark))

    return f"{table_format.name}_csv", read


def text_table(
    load: Load, source: Source, names: list[str], separator: str = ",", first_line: int = 1, mark: str | None = "."
) -> Table:
    """The lines from `first_line` on as a table. Formats without a header row call this with their own names."""
    return Table(load, names, _batches(load, source, len(names), separator, first_line), mark)


def _refuse_other_kinds(source: Source) -> None:
    if not source.head_text.strip():
        raise NoEvidence("is empty")
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise NoEvidence("is an old or password-protected Office file; save it as XLSX without a password")
    if "\0" in source.head_text[:1000]:
        raise NoEvidence("is a binary file of no known format")
    if re.match(r'\s*(\{\s*["}]|\[\s*[{\[\]])', source.head_text):
        raise NoEvidence("is JSON, but not one of Google's location exports")
    if re.search(r'^[{\[]\s*\{?\s*"\w+"\s*:', source.head_text[:1000], re.MULTILINE):
        raise NoEvidence("has other text before its JSON; remove that")
    if re.match(r"\s*<[?!\w]", source.head_text):
        raise NoEvidence("is XML or HTML, but not GPX, KML or OpenStreetMap")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _batches(load: Load, source: Source, width: int, separator: str, first_line: int) -> Iterator[Batch]:
    unfinished = b""
    for line_number, block in source.line_blocks():
        if line_number < first_line:
            block = b"".join(block.split(b"\n", first_line - line_number)[first_line - line_number :])
            line_number = first_line
        line_number -= unfinished.count(b"\n")
        block, unfinished = unfinished + block, b""
        if columns := _regular_columns(block, width, separator):
            yield np.arange(line_number, line_number + len(columns[0])), columns
        elif block:
            rows, unfinished = _irregular_rows(block, line_number, separator)
            yield from batch_of(load, rows, width)
            open_line = line_number + block.count(b"\n") - unfinished.count(b"\n")
            if len(unfinished) > limits.RECORD_BYTES:
                break
    if unfinished:
        raise BadInput(f"a quote in line {open_line} is not closed")


def _regular_columns(block: bytes, width: int, separator: str) -> list[pa.Array] | None:
    """The quick way, for a block in which every line is one full row."""
    if b'"' in block and (block.count(b'"') % 2 or f'{separator} "'.encode() in block):
        return None
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != block.count(b"\n") + (not block.endswith(b"\n")):
        return None
    return [column.combine_chunks() for column in table.columns]


def _irregular_rows(block: bytes, first_line: int, separator: str) -> tuple[list[tuple[int, list[str]]], bytes]:
    """The rows with their line numbers, and the bytes of a last row whose quotes are still open."""
    lines = io.StringIO(block.decode(errors="surrogateescape"), newline="\n").readlines()
    # An open quote swallows this extra line, which otherwise comes out as an empty row.
    reader = csv.reader(itertools.chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    rows, n_lines = [], 0
    try:
        for cells in reader:
            if reader.line_num > len(lines):
                break
            rows.append((first_line + n_lines, cells))
            n_lines = reader.line_num
    except csv.Error as error:
        raise BadInput(f"line {first_line + n_lines}: {error}") from error
    return rows, "".join(lines[n_lines:]).encode(errors="surrogateescape")
