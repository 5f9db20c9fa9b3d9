"""Reads the marts for the report."""

from collections.abc import Iterable
from typing import Any

import psycopg
from psycopg.rows import dict_row

Row = dict[str, Any]


class Reader:
    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection

    def rows(self, query: str, *parameters: Any) -> list[Row]:
        return self._connection.cursor(row_factory=dict_row).execute(query.encode(), parameters or None).fetchall()

    def value(self, query: str, *parameters: Any) -> Any:
        row = self._connection.execute(query.encode(), parameters or None).fetchone()
        return row[0] if row else None


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """The rows by their value in a column, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
