"""The one way into schema raw: batches of columns, copied by a thread while the parser reads on."""

import sys
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import psycopg
import pyarrow as pa
from psycopg import sql

from wayfix_loaders import binary_copy

_BATCHES_IN_FLIGHT = 4
_SWITCH_INTERVAL_S = 0.0002
_TIME_COLUMNS = ("fixed_at", "observed_at", "started_at")
# The server is asked, since importing the table definitions takes longer than loading most files.
_COLUMN_TYPES = """
    select attname::text, typname::text from pg_attribute join pg_type on pg_type.oid = atttypid
    where attrelid = format('raw.%%I', %s::text)::regclass and attnum > 0
"""
_known_types: WeakKeyDictionary[psycopg.Connection, dict[str, dict[str, str]]] = WeakKeyDictionary()
_NEVER = np.iinfo(np.int64).max


@dataclass
class Contents:
    """What one table received for one device. Times are microseconds since 1970."""

    n_rows: int = 0
    n_records: int = 0
    first_us: int = _NEVER
    last_us: int = -_NEVER

    def span(self) -> tuple[np.datetime64, np.datetime64]:
        if self.first_us == _NEVER:
            return np.datetime64("NaT", "us"), np.datetime64("NaT", "us")
        return np.datetime64(self.first_us, "us"), np.datetime64(self.last_us, "us")


class BulkWriter:
    """Copies inside the caller's transaction. Leaving the `with` block waits for the server and raises its errors."""

    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="copy")
        self._in_flight: deque[Future[None]] = deque()
        self._column_types = _known_types.setdefault(connection, {})
        self.contents: dict[tuple[str, int | None, int | None], Contents] = {}

    def __enter__(self) -> "BulkWriter":
        # The thread needs the interpreter lock for every socket buffer. At the usual 5 ms the server would starve.
        self._usual_switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.wait()
        finally:
            self._thread.shutdown(cancel_futures=True)
            sys.setswitchinterval(self._usual_switch_interval_s)

    def wait(self, n_left: int = 0) -> None:
        while len(self._in_flight) > n_left:
            self._in_flight.popleft().result()

    def write(self, table_name: str, columns: Mapping[str, Any], n_records: Any = None) -> None:
        """Queue a batch. With `n_records`, the records that each row stands for, it is counted in `contents`."""
        lengths = {len(values) for values in columns.values() if binary_copy.is_column(values)}
        if len(lengths) != 1:
            raise ValueError(f"the columns for {table_name} must have one length, not {sorted(lengths)}")
        n_rows = lengths.pop()
        if n_rows == 0:
            return
        if table_name not in self._column_types:
            self.wait()
            self._column_types[table_name] = dict(self._connection.execute(_COLUMN_TYPES, [table_name]).fetchall())
        types, arrays = self._column_types[table_name], {}
        for name, values in columns.items():
            array = binary_copy.to_arrow(values if binary_copy.is_column(values) else [values], types[name])
            if array.null_count < len(array):
                arrays[name] = array
        if n_records is not None:
            self._count(table_name, arrays, n_rows, n_records)
        names, rows = binary_copy.encode_rows(arrays, n_rows)
        statement = sql.SQL("copy {} ({}) from stdin (format binary)").format(
            sql.Identifier("raw", table_name), sql.SQL(", ").join(map(sql.Identifier, names))
        )
        self.wait(_BATCHES_IN_FLIGHT)
        self._in_flight.append(self._thread.submit(self._copy, statement, rows))

    def _copy(self, statement: sql.Composed, rows: memoryview) -> None:
        with self._connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(binary_copy.HEADER)
            copy.write(rows)
            copy.write(binary_copy.TRAILER)

    def _count(self, table_name: str, arrays: dict[str, pa.Array], n_rows: int, n_records: Any) -> None:
        times = next((arrays[name] for name in _TIME_COLUMNS if name in arrays), None)
        owners = np.zeros(n_rows, np.int64)
        for name in ("subject_id", "device_id"):
            owners = owners << 32 | (arrays[name].to_numpy() if name in arrays else 0)
        order = np.argsort(owners, kind="stable")
        starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
        microseconds = pa.nulls(n_rows, pa.int64()) if times is None else times.cast(pa.int64())

        def by_owner(function: np.ufunc, values: Any) -> list[int]:
            return function.reduceat(np.broadcast_to(values, n_rows)[order].astype(np.int64), starts).tolist()

        for owner, rows, records, first_us, last_us in zip(
            owners[order[starts]].tolist(),
            by_owner(np.add, 1),
            by_owner(np.add, n_records),
            by_owner(np.minimum, microseconds.fill_null(_NEVER).to_numpy()),
            by_owner(np.maximum, microseconds.fill_null(-_NEVER).to_numpy()),
            strict=True,
        ):
            subject_id, device_id = divmod(owner, 1 << 32)
            contents = self.contents.setdefault((table_name, subject_id or None, device_id or None), Contents())
            contents.n_rows += rows
            contents.n_records += records
            contents.first_us, contents.last_us = min(contents.first_us, first_us), max(contents.last_us, last_us)
