"""Query results on the terminal, each value exactly as PostgreSQL writes it."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence

import psycopg

_NUMBER_TYPES = {psycopg.postgres.types[name].oid for name in ("int2", "int4", "int8", "float4", "float8", "numeric")}
_TEXT_TYPES = {psycopg.postgres.types[name].oid for name in ("text", "varchar", "bpchar", "name")}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"(?![-+]?[\d.]+$)[=+\-@\t\r].", re.DOTALL)


def inert(text: str) -> str:
    """Text for a CSV cell. What a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def print_results(cursor: psycopg.Cursor, as_csv: bool = False) -> None:
    while True:
        if cursor.description is None:
            print(cursor.statusmessage or "", file=sys.stderr)
        elif as_csv:
            _print_csv(cursor.description, _text_rows(cursor))
        else:
            _print_aligned(cursor.description, _text_rows(cursor))
        if not cursor.nextset():
            return


def _text_rows(cursor: psycopg.Cursor) -> Iterator[list[str]]:
    if result := cursor.pgresult:
        for row in range(result.ntuples):
            yield [(result.get_value(row, column) or b"").decode() for column in range(result.nfields)]


def _print_csv(columns: Sequence[psycopg.Column], rows: Iterator[list[str]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(inert(column.name) for column in columns)
    is_text = [column.type_code in _TEXT_TYPES for column in columns]
    writer.writerows([inert(cell) if text else cell for cell, text in zip(row, is_text, strict=True)] for row in rows)


def _print_aligned(columns: Sequence[psycopg.Column], rows: Iterator[list[str]]) -> None:
    # A name from a file must not be able to send commands to the terminal.
    header, *body = (
        [_CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], cell) for cell in row]
        for row in ([column.name for column in columns], *rows)
    )
    widths = [max(map(len, cells)) for cells in zip(header, *body, strict=True)]
    aligners = [str.rjust if column.type_code in _NUMBER_TYPES else str.ljust for column in columns]
    for row in (header, ["-" * width for width in widths], *body):
        print("  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)).rstrip())
