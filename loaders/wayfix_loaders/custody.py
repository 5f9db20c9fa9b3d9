"""The record of each load: what was read, by whom, with which options, and what became of it."""

import getpass
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata as distributions

import numpy as np
import psycopg

from wayfix_loaders.errors import BadInput, NoEvidence, one_line
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.outcomes import Outcome
from wayfix_loaders.writer import BulkWriter

# Options that supply what a file leaves out, and change nothing in a file that loads without them.
_GAP_FILLERS = ("timezone", "date_order", "first_date")


@dataclass(frozen=True)
class Exhibit:
    """The identity of what is loaded."""

    label: str
    path: str
    stem: str
    sha256: str
    size_bytes: int
    member: str | None = None
    archive_sha256: str | None = None
    device: str | None = None


@contextmanager
def changing_evidence(connection: psycopg.Connection) -> Iterator[None]:
    """A transaction that takes turns with other loads, so that its checks hold, and never overlaps a build."""
    with connection.transaction():
        connection.execute("select pg_advisory_xact_lock(hashtext('wayfix.load'))")
        connection.execute("select pg_advisory_xact_lock_shared(hashtext('wayfix.build'))")
        yield


def earlier_load(
    connection: psycopg.Connection, exhibit: Exhibit, options: LoadOptions, *, is_one_of_many: bool = False
) -> Outcome | None:
    """The load that already holds these bytes. Refuses if it was made with other options."""
    query, parameters = "select load_id, format, options from raw.loads where sha256 = %s", [exhibit.sha256]
    if exhibit.device and not options.device:
        query += " and exists (select from raw.load_contents as c join raw.devices using (device_id)"
        query += " where c.load_id = loads.load_id and device = %s)"
        parameters.append(exhibit.device)
    if (found := connection.execute(query, parameters).fetchone()) is None:
        return None
    load_id, format_name, earlier_options = found
    stated = options.stated()
    if is_one_of_many:
        # A folder is loaded again with --timezone for the one file that asked for it. The others did without.
        stated = {name: value for name, value in stated.items() if name in earlier_options or name not in _GAP_FILLERS}
    if earlier_options != stated:
        names = sorted(name for name in earlier_options | stated if earlier_options.get(name) != stated.get(name))
        differences = ", ".join(f"{name} was {str(earlier_options.get(name, 'not given'))[:60]}" for name in names)
        raise BadInput(
            f"already loaded with other options ({differences}); to redo it, run `wayfix unload {load_id}` first"
        )
    return Outcome(exhibit.label, "already loaded", load_id, format_name)


def record_load(
    connection: psycopg.Connection,
    exhibit: Exhibit,
    options: LoadOptions,
    format_name: str,
    read: Callable[[Load], None],
    export_device: str | None = None,
) -> tuple[Outcome, str | None]:
    """Run a reader and write its account, all or nothing. Also returns the name of a device made up for the file."""
    with connection.transaction(), BulkWriter(connection) as writer:
        [(load_id,)] = connection.execute(
            "insert into raw.loads (path, member, sha256, archive_sha256, size_bytes, format, options, loaded_at,"
            " loaded_by, wayfix_version, is_simulated, n_read, n_loaded, n_rejected, n_unused)"
            " values (%s, %s, %s, %s, %s, %s, %s, clock_timestamp(), %s, %s, %s, 0, 0, 0, 0) returning load_id",
            [
                *(exhibit.path, exhibit.member, exhibit.sha256, exhibit.archive_sha256, exhibit.size_bytes),
                *(format_name, json.dumps(options.stated()), _account(), _version(), options.is_simulated),
            ],
        )
        load = Load(connection, writer, load_id, options, exhibit.stem, export_device)
        read(load)
        load.finish()
        n_loaded = sum(contents.n_records for contents in writer.contents.values())
        counts = (n_loaded, load.rejected.total(), load.unused.total())
        if load.n_read != sum(counts):
            raise RuntimeError(f"{format_name} read {load.n_read} records but loaded, rejected and left {counts}")
        if not writer.contents:
            raise _nothing_loaded(load, format_name)
        _write_contents(writer, load_id)
        load.devices.remove_empty({device_id for _, _, device_id in writer.contents})
        load.query(
            "update raw.loads set (n_read, n_loaded, n_rejected, n_unused, note) = (%s, %s, %s, %s, %s)"
            " where load_id = %s",
            *(load.n_read, *counts, one_line(" ".join(load.notes)) or None, load_id),
        )
    rows: Counter[str] = Counter()
    for (table, _, _), contents in writer.contents.items():
        rows[table] += contents.n_rows
    outcome = Outcome(
        *(exhibit.label, "loaded", load_id, format_name, load.n_read, n_loaded),
        rejected=load.rejected,
        first_rejected=load.first_rejected,
        unused=load.unused,
        flagged=load.flagged,
        rows=rows,
        devices=load.devices.names,
        notes=[one_line(note) for note in load.notes],
    )
    return outcome, load.devices.made_up_name


def _nothing_loaded(load: Load, format_name: str) -> BadInput:
    reasons = [
        *(f"{n:,} rejected: {why} (first at record {load.first_rejected[why]})" for why, n in load.rejected.items()),
        *(f"{n:,} unused: {why}" for why, n in load.unused.most_common(3)),
    ]
    message = f"nothing to load in this {format_name} file: {'; '.join(reasons) or 'it has no records'}"
    return (BadInput if load.rejected else NoEvidence)(". ".join([message, *load.notes]))


def _write_contents(writer: BulkWriter, load_id: int) -> None:
    tables, subject_ids, device_ids = map(list, zip(*writer.contents, strict=True))
    contents = writer.contents.values()
    spans = np.array([entry.span() for entry in contents])
    writer.write(
        "load_contents",
        {
            "load_id": load_id,
            "table_name": tables,
            "subject_id": subject_ids,
            "device_id": device_ids,
            "n_rows": [entry.n_rows for entry in contents],
            "n_records": [entry.n_records for entry in contents],
            "first_at": spans[:, 0],
            "last_at": spans[:, 1],
        },
    )


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return f"uid {os.getuid()}"


@cache
def _version() -> str:
    try:
        return distributions.version("wayfix")
    except distributions.PackageNotFoundError:
        return "source checkout"
