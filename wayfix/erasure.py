"""What erasure needs besides wayfix.forget: the steps that cannot run inside a transaction."""

from dataclasses import dataclass

import psycopg
from psycopg import sql

from wayfix.build import build_with, settings_in_force
from wayfix.errors import WayfixError
from wayfix.workspace import Workspace

_FILLED_VIEWS = "select oid::regclass::text from pg_class where relkind = 'm' and relispopulated order by oid"
# These are written to besides those that lose rows.
_ALWAYS_REWRITTEN = ("raw.loads", "raw.load_contents", "raw.skipped_records", "wayfix.fitted_models")
_STATISTICS = ("pg_catalog.pg_statistic", "pg_catalog.pg_statistic_ext_data")


@dataclass(frozen=True)
class Erasure:
    n_rows: dict[str, int]
    files: list[str]  # They held the subject, and are still wherever they were.
    telling_paths: list[str]  # Of loads that stay.


def forget(workspace: Workspace, connection: psycopg.Connection, subject: str) -> Erasure:
    was_built = bool(connection.execute("select from wayfix.built_relations limit 1").rowcount)
    settings = settings_in_force(connection)
    views = [name for (name,) in connection.execute(_FILLED_VIEWS)]
    [(names,)] = connection.execute("select wayfix._names_pattern(%s)", [subject])
    loads = "select path, load_id, n_loaded from raw.loads"
    before = set(connection.execute(loads))

    n_rows: dict[str, int] = dict(connection.execute("select * from wayfix.forget(%s)", [subject]).fetchall())
    # Deleted rows stay in a table's files until it is rewritten.
    for table in dict.fromkeys([*n_rows, *_ALWAYS_REWRITTEN, *_STATISTICS]):
        connection.execute(sql.SQL("vacuum full {}").format(sql.SQL(table)))
    connection.execute("analyze")
    connection.execute("checkpoint")
    files = sorted({path for path, _, _ in before - set(connection.execute(loads))})
    telling = connection.execute("select distinct path from raw.loads where concat(path, ' ', member) ~* %s", [names])
    erasure = Erasure(n_rows, files, sorted(path for (path,) in telling))

    try:
        if was_built:
            build_with(workspace, settings)
        for view in views:
            connection.execute(sql.SQL("refresh materialized view {}").format(sql.SQL(view)))
    except (WayfixError, psycopg.Error) as error:
        raise WayfixError(f"the subject is erased, but what was derived is not all built again: {error}") from error
    return erasure
