"""Loads after the fact: checking their files against the stored hashes, and removing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import psycopg
from psycopg import sql

from wayfix_loaders.custody import changing_evidence
from wayfix_loaders.errors import BadInput
from wayfix_loaders.source import Source
from wayfix_loaders.tables import metadata


@dataclass(frozen=True)
class Verdict:
    load_id: int
    file: str
    # intact, changed, missing, unreadable, or "not a file" for a DataFrame.
    file_state: str
    # Whether each table still holds as many rows as the load wrote.
    has_all_rows: bool

    @property
    def is_sound(self) -> bool:
        return self.file_state in ("intact", "not a file") and self.has_all_rows


def verify(connection: psycopg.Connection, load_ids: Sequence[int] = ()) -> Iterator[Verdict]:
    """Hash the files of these loads, or of all, again, and count their rows. An archive's hash covers its members."""
    with connection.transaction():
        connection.execute("select pg_advisory_xact_lock_shared(hashtext('wayfix.load'))")
        _require(connection, load_ids)
        loads = connection.execute(
            "select path, load_id, member, coalesce(archive_sha256, sha256) from raw.loads"
            " where %s or load_id = any(%s) order by load_id",
            [not load_ids, list(load_ids)],
        ).fetchall()
        incomplete = _loads_with_other_row_counts(connection)
    for path, of_path in groupby(loads, key=lambda load: load[0]):
        found, problem = _hash_of(path)
        for _, load_id, member, expected in of_path:
            state = problem or ("intact" if found == expected else "changed")
            yield Verdict(load_id, f"{path}: {member}" if member else path, state, load_id not in incomplete)


def loads_from(connection: psycopg.Connection, path: Path) -> list[int]:
    """The loads that came from a file, archive or folder."""
    wanted = path.resolve()
    loads = connection.execute("select load_id, path from raw.loads order by load_id")
    if not (load_ids := [load_id for load_id, loaded in loads if Path(loaded).is_relative_to(wanted)]):
        raise BadInput(f"nothing was loaded from {path}; `wayfix loads` lists the loads")
    return load_ids


def unload(connection: psycopg.Connection, load_ids: Sequence[int]) -> None:
    """Remove loads with their rows, and the devices and subjects that nothing else mentions."""
    ids = [list(load_ids)]
    with changing_evidence(connection):
        _require(connection, load_ids)
        tables = connection.execute("select distinct table_name from raw.load_contents where load_id = any(%s)", ids)
        for table in [*(name for (name,) in tables), "skipped_records", "load_contents", "loads"]:
            connection.execute(
                sql.SQL("delete from {} where load_id = any(%s)").format(sql.Identifier("raw", table)), ids
            )
        connection.execute(
            "delete from raw.devices as d"
            " where not exists (select from raw.load_contents where device_id = d.device_id)"
        )
        connection.execute(
            "delete from raw.subjects as s where not exists (select from raw.devices where subject_id = s.subject_id)"
            " and not exists (select from raw.load_contents where subject_id = s.subject_id)"
        )


def _require(connection: psycopg.Connection, load_ids: Sequence[int]) -> None:
    known = {load_id for (load_id,) in connection.execute("select load_id from raw.loads")}
    if unknown := sorted(set(load_ids) - known):
        raise BadInput(f"there is no load {unknown[0]}; `wayfix loads` lists them")


def _hash_of(path: str) -> tuple[str | None, str | None]:
    """The hash, or why there is none."""
    if not Path(path).is_absolute():
        return None, "not a file"
    try:
        return Source.of_file(Path(path)).sha256, None
    except FileNotFoundError:
        return None, "missing"
    except OSError:
        return None, "unreadable"


def _loads_with_other_row_counts(connection: psycopg.Connection) -> set[int]:
    query = sql.SQL(
        "select load_id from (select load_id, count(*) as n from {} group by 1) as held full join"
        " (select load_id, sum(n_rows) as n from raw.load_contents where table_name = %s group by 1) as written"
        " using (load_id) where held.n is distinct from written.n"
    )
    tables = [table.name for table in metadata.tables.values() if "record_number" in table.c]
    return {
        load_id
        for table in tables
        if table != "skipped_records"
        for (load_id,) in connection.execute(query.format(sql.Identifier("raw", table)), [table])
    }
