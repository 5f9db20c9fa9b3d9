"""What a format's reader talks to: it counts the records it meets, and writes, rejects or passes over each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa

from wayfix_loaders.binary_copy import is_column, to_arrow
from wayfix_loaders.devices import Devices
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.writer import BulkWriter


class Load:
    def __init__(
        self,
        connection: psycopg.Connection,
        writer: BulkWriter,
        load_id: int,
        options: LoadOptions,
        file_stem: str,
        export_device: str | None,
    ) -> None:
        self._connection = connection
        self._writer = writer
        self._n_ids: Counter[str] = Counter()
        self._single_rejections: list[tuple[int, str]] = []
        self.load_id = load_id
        self.options = options
        self.devices = Devices(self.query, options, file_stem, export_device)
        self.n_read = 0
        self.rejected: Counter[str] = Counter()
        self.first_rejected: dict[str, int] = {}
        self.unused: Counter[str] = Counter()
        self.flagged: Counter[str] = Counter()
        self.notes: list[str] = []

    def query(self, statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """Run SQL in the load's transaction, after all rows written so far."""
        self._writer.wait()
        cursor = self._connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else []

    def count_read(self, n_records: int = 1) -> np.ndarray:
        """Count records as they are met, whatever becomes of them. Returns their ordinals, from 1."""
        self.n_read += int(n_records)
        return np.arange(self.n_read - n_records + 1, self.n_read + 1)

    def count_one(self) -> int:
        """Like `count_read`, for a parser that meets one record at a time."""
        self.n_read += 1
        return self.n_read

    def reject(self, record_numbers: Any, reason: str) -> None:
        """Account for one faulty record or an array of them. The reason is a phrase that holds no values."""
        if np.size(record_numbers) == 0:
            return
        self.rejected[reason] += np.size(record_numbers)
        self.first_rejected.setdefault(reason, int(np.min(record_numbers)))
        if np.ndim(record_numbers) == 0:
            self._single_rejections.append((int(record_numbers), reason))
            if len(self._single_rejections) >= 10_000:
                self._write_single_rejections()
        else:
            self._write_skipped("rejected", np.asarray(record_numbers), reason, 1)

    def reject_where(self, record_numbers: np.ndarray, problems: Mapping[str, np.ndarray]) -> np.ndarray:
        """Reject each record for the first problem that it has. Returns which are sound."""
        is_sound = np.ones(len(record_numbers), bool)
        for reason, has_problem in problems.items():
            self.reject(record_numbers[is_sound & has_problem], reason)
            is_sound &= ~has_problem
        return is_sound

    def pass_over(self, reason: str, n_records: int = 1) -> None:
        """Account for sound records of a kind that is not stored."""
        if n_records:
            self.unused[reason] += int(n_records)

    def note(self, text: str) -> None:
        """Tell the user something, and keep it with the load."""
        if text not in self.notes:
            self.notes.append(text)

    def new_ids(self, name: str, count: int) -> np.ndarray:
        """Rising values for fix_id, scan_id or road_id that no other load has."""
        self._n_ids[name] += count
        return (self.load_id << 32) + np.arange(self._n_ids[name] - count + 1, self._n_ids[name] + 1)

    def write(
        self, table: str, columns: Mapping[str, Any], *, n_records: Any = 1, where: np.ndarray | None = None
    ) -> None:
        """Write a batch, or its rows `where` true. load_id and a device's subject_id are added.

        A column is a list, a numpy or Arrow array, or one value for all rows. `n_records` says, likewise, how many
        read records each row accounts for: 0 for an attachment, such as the second transmitter of a scan.
        """
        columns = {**columns, "load_id": self.load_id}
        if where is not None and not where.all():
            columns = {name: select(values, where) for name, values in columns.items()}
            n_records = select(n_records, where)
        if "device_id" in columns:
            columns["subject_id"] = self.devices.subjects_of(columns["device_id"])
        if is_column(flags := columns.get("flags")):
            raised = to_arrow(flags, "_text").flatten().value_counts().to_pylist()
            self.flagged.update({entry["values"]: entry["counts"] for entry in raised})
        self._writer.write(table, columns, n_records)

    def write_rows(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Write rows given as dicts, for formats of modest size. A row may carry its own n_records."""
        if rows:
            names = dict.fromkeys(name for row in rows for name in row if name != "n_records")
            columns = {name: [row.get(name) for row in rows] for name in names}
            self.write(table, columns, n_records=[row.get("n_records", 1) for row in rows])

    def finish(self) -> None:
        self._write_single_rejections()
        self._write_skipped("unused", None, list(self.unused), list(self.unused.values()))

    def _write_single_rejections(self) -> None:
        rejections, self._single_rejections = self._single_rejections, []
        self._write_skipped("rejected", [number for number, _ in rejections], [reason for _, reason in rejections], 1)

    def _write_skipped(self, outcome: str, record_number: Any, reason: Any, n_records: Any) -> None:
        columns = {"record_number": record_number, "reason": reason, "n_records": n_records}
        self._writer.write("skipped_records", {"load_id": self.load_id, "outcome": outcome, **columns})


def select(values: Any, where: np.ndarray) -> Any:
    """The values of a column at which `where` is true. A single value stays as it is."""
    if isinstance(values, list):
        return [value for value, is_kept in zip(values, where, strict=True) if is_kept]
    if isinstance(values, np.ndarray):
        return values[where]
    return values.filter(pa.array(where)) if is_column(values) else values


def flag_lists(flags: Mapping[str, Any], n_rows: int) -> pa.Array | None:
    """A flags column from a mask, or one truth value, per flag."""
    names = sorted(name for name, is_raised in flags.items() if np.any(is_raised))
    if not names:
        return None
    codes = np.zeros(n_rows, np.int64)
    for bit, name in enumerate(names):
        codes |= np.asarray(flags[name], np.int64) << bit
    distinct, rows = np.unique(codes, return_inverse=True)
    lists = [[name for bit, name in enumerate(names) if code >> bit & 1] or None for code in distinct.tolist()]
    return pa.array(lists, pa.list_(pa.string())).take(rows)
