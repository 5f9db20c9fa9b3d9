"""Looks a set-up over, from the disk up to the marts. It installs nothing, and makes no workspace."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import psycopg

from wayfix import schema
from wayfix.errors import WayfixError
from wayfix.files import cache_folder
from wayfix.server.runtime import installed_prefix
from wayfix.workspace import Workspace

MIN_FREE_GB = 2
OLDEST_VERSIONS = {"PostgreSQL": "15", "postgis": "3.3", "pgrouting": "3.4"}

_TRY_SERVER_PYTHON = """
do language plpython3u $$
import numba, scipy.stats, sklearn.ensemble, timezonefinder
from wayfix_udfs import clock
from wayfix_udfs.mobility import stays  # numba refuses this import where it may not keep compiled code
$$
"""


class Finding(NamedTuple):
    level: Literal["ok", "note", "fault"]
    text: str


def examine(workspace: Workspace) -> Iterator[Finding]:
    yield from _folder("cache", cache_folder(), "WAYFIX_CACHE")
    yield from _folder("workspace", workspace.home, "WAYFIX_HOME")
    if workspace.home.is_dir() and workspace.home.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield Finding("note", f"other users may list {workspace.home}: chmod 700 it")
    if not workspace.own_server_url:
        if not installed_prefix():
            yield Finding("note", "the embedded server is not installed yet: the first command downloads it")
            return
        if not workspace.server.has_database():
            yield Finding("note", f"{workspace.home} holds no database yet: the first command makes one")
            return
    try:
        with psycopg.connect(workspace.url(), autocommit=True, connect_timeout=10) as connection:
            yield from _database(connection)
    except (WayfixError, OSError, psycopg.Error) as error:
        yield Finding("fault", str(error))


def _folder(role: str, folder: Path, variable: str) -> Iterator[Finding]:
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110 (never raises)
    free_gb = shutil.disk_usage(existing).free / 1e9
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        yield Finding("fault", f"the {role} {folder} cannot be written: set {variable}")
    else:
        yield Finding("ok" if free_gb >= MIN_FREE_GB else "fault", f"the {role} {folder} has {free_gb:,.1f} GB free")


def _database(connection: psycopg.Connection) -> Iterator[Finding]:
    yield Finding("ok", f"connected to the database {connection.info.dbname} as {connection.info.user}")
    schema.require_extensions(connection)
    yield from _versions(connection)
    is_current = schema.is_current(connection)
    if connection.info.parameter_status("is_superuser") == "on":
        yield _server_python(connection)
    elif not is_current:
        yield Finding("fault", "the schema must be set up or upgraded, and only a superuser can do that")
    if is_current:
        yield from _contents(connection)
    else:
        yield Finding("note", "the schema is not this version's yet: the next command sets it up")


def _versions(connection: psycopg.Connection) -> Iterator[Finding]:
    query = """
        select 'PostgreSQL', split_part(current_setting('server_version'), ' ', 1)
        union all
        select name, coalesce(installed_version, default_version) from pg_available_extensions where name = any(%s)
    """
    for name, version in connection.execute(query, [list(OLDEST_VERSIONS)]).fetchall():
        if _numbers(version) >= _numbers(OLDEST_VERSIONS[name]):
            yield Finding("ok", f"{name} {version}")
        else:
            yield Finding("fault", f"{name} is {version}, and must be {OLDEST_VERSIONS[name]} or later")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


def _server_python(connection: psycopg.Connection) -> Finding:
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("create extension if not exists plpython3u")
            schema.require_server_modules(connection)
            connection.execute(_TRY_SERVER_PYTHON)
    except WayfixError as error:
        return Finding("fault", str(error))
    except psycopg.Error as error:
        reason = error.diag.message_primary or str(error)
        advice = ": give the server a writable NUMBA_CACHE_DIR" if "cannot cache" in reason else ""
        return Finding("fault", f"the server's Python fails ({reason}){advice}")
    return Finding("ok", "the server's Python runs this version of wayfix_udfs")


def _contents(connection: psycopg.Connection) -> Iterator[Finding]:
    ((n_loads, n_built, n_outdated),) = connection.execute("""
        select
            (select count(*) from raw.loads),
            (select count(*) from wayfix.built_relations),
            (select count(*) from wayfix.outdated_relations())
    """)
    if n_outdated or (n_loads and not n_built):
        yield Finding("note", f"the marts are behind the {n_loads:,} loaded files: run `wayfix build`")
    else:
        yield Finding("ok", f"{n_loads:,} files loaded, and {n_built} relations built from them")
    last_run = "select outcome, started_at from wayfix.runs where outcome <> 'running' order by run_id desc limit 1"
    for outcome, started_at in connection.execute(last_run).fetchall():
        yield Finding(
            "ok" if outcome == "ok" else "fault", f"the last scheduled run, of {started_at:%F %R%z}: {outcome}"
        )
