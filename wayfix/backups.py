"""A workspace's database as one file: a line that names the schema's revision, then pg_dump's SQL, all gzipped."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psycopg

from wayfix import schema
from wayfix.access import require_owner, wait_for_builds
from wayfix.errors import WayfixError
from wayfix.server.runtime import installed_prefix
from wayfix.workspace import Workspace, libpq_variables

_FIRST_LINE = re.compile(rb"-- wayfix backup of revision (\w+)\n")
# Roles belong to a server, and setting up grants them their rights again.
_DUMP_OPTIONS = ("--no-owner", "--no-privileges", "--no-tablespaces", "--encoding=UTF8")
_UNKNOWN_BEFORE_17 = b"SET transaction_timeout = 0;\n"
_HEAD_BYTES = 4096
_SCHEMAS = ("raw", "wayfix", "vault", "staging", "intermediate", "analytics", "reporting", "sandbox")

_HOLDS_ANYTHING = """
    select
        exists (select from raw.loads) or exists (select from wayfix.fitted_models) or exists (
            select from pg_class
            where relkind in ('r', 'v', 'm', 'p', 'f')
                and relnamespace::regnamespace::text !~ '^(raw|wayfix|vault|information_schema|pg_.*)$'
                and oid::regclass::text not in (select relation from wayfix.built_relations)
                and not exists (select from pg_depend where objid = pg_class.oid and deptype = 'e')
        ) or exists (select from pg_proc where pronamespace = 'sandbox'::regnamespace)
"""

# What an analyst made must not come back as a superuser's, with whose rights its views and functions would run.
_HAND_BACK_TO_ANALYSTS = r"""
    select format(
        $$select format('alter %%s owner to %%I', %L, wayfix.role_name('analyst')) \gexec$$, type || ' ' || identity
    )
    from pg_shdepend
    join pg_roles on pg_roles.oid = refobjid and not rolsuper
    cross join lateral pg_identify_object(classid, objid, objsubid)
    where deptype = 'o' and dbid = (select oid from pg_database where datname = current_database())
        and type <> 'default acl' and coalesce(schema, '') !~ '^pg_'
    order by type = 'sequence'
"""


def back_up(workspace: Workspace, path: Path) -> None:
    """Takes one consistent state, also during loads and builds. An earlier file is replaced only by a whole one."""
    if path.exists() and not _is_backup(path):
        raise WayfixError(f"{path} exists and is no wayfix backup: choose another name")
    with workspace.connect() as connection, _draft_of(path) as draft:
        require_owner(connection, "back up")
        if _is_empty(connection):
            raise WayfixError("this workspace is empty: is WAYFIX_HOME or WAYFIX_DATABASE_URL set as you meant?")
        ((revision,),) = connection.execute("select version_num from wayfix.alembic_version")
        with (
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=draft) as packed,
            _client(connection, "pg_dump", *_DUMP_OPTIONS, stdout=subprocess.PIPE) as dump,
        ):
            assert dump.stdout
            packed.write(f"-- wayfix backup of revision {revision}\n".encode())
            packed.write(dump.stdout.read(_HEAD_BYTES).replace(_UNKNOWN_BEFORE_17, b""))
            shutil.copyfileobj(dump.stdout, packed)
            packed.write(b"select wayfix._grant_access();\n")
            packed.writelines(f"{line}\n".encode() for (line,) in connection.execute(_HAND_BACK_TO_ANALYSTS))


def restore(workspace: Workspace, path: Path) -> None:
    """Into an empty workspace, in one transaction."""
    if not _is_backup(path):
        raise WayfixError(f"{path} is not a wayfix backup")
    with workspace.connect() as connection, gzip.open(path) as dump:
        if (first := _FIRST_LINE.fullmatch(dump.readline())) and first[1].decode() not in schema.revisions():
            raise WayfixError(f"{path} was made by a newer wayfix")
        require_owner(connection, "restore")
        wait_for_builds(connection)
        if not _is_empty(connection):
            raise WayfixError("this workspace is not empty: restore into a new WAYFIX_HOME or a new database")
        options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}")
        with _client(connection, "psql", *options, stdin=subprocess.PIPE) as psql, suppress(BrokenPipeError):
            assert psql.stdin
            psql.stdin.write(b"begin; set client_min_messages = warning;\n")
            psql.stdin.write(f"drop schema if exists {', '.join(_SCHEMAS)} cascade;\n".encode())
            try:
                shutil.copyfileobj(dump, psql.stdin)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise WayfixError(f"{path} is damaged or cut off ({error}); nothing was restored") from error
            # Sent only once gzip has checked the whole file. Without its version, the schema is set up again.
            psql.stdin.write(b"drop function wayfix.code_version; commit; analyze;\n")
    workspace.connect().close()


def _is_empty(connection: psycopg.Connection) -> bool:
    return connection.execute(_HOLDS_ANYTHING).fetchone() == (False,)


def _is_backup(path: Path) -> bool:
    with suppress(EOFError, gzip.BadGzipFile, zlib.error), gzip.open(path) as file:
        return bool(_FIRST_LINE.fullmatch(file.readline(100)))
    return False


@contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".wayfix-") as folder:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)


@contextmanager
def _client(
    connection: psycopg.Connection, program: str, *arguments: str, **pipes: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """One of PostgreSQL's own programs, connected to the same database."""
    command = [_program(program, connection.info.server_version // 10_000), *arguments]
    environment = os.environ | libpq_variables(connection)
    with tempfile.TemporaryFile() as messages:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, env=environment, stderr=messages, **pipes) as process,
        ):
            yield process
        if process.returncode:
            messages.seek(0)
            raise WayfixError(f"{program} failed: {messages.read(1000).decode(errors='replace')}")


def _program(name: str, server_major: int) -> str:
    """The nearest version that is not older than the server."""
    embedded = installed_prefix()
    majors = {}
    for path in filter(None, [str(embedded / "bin" / name) if embedded else None, shutil.which(name)]):
        version = subprocess.run([path, "--version"], capture_output=True, text=True, check=False).stdout
        if (major := re.search(r"\d+", version)) and int(major[0]) >= server_major:
            majors[path] = int(major[0])
    if not majors:
        raise WayfixError(f"this needs {name} of PostgreSQL {server_major} or later on the PATH")
    return min(majors, key=majors.__getitem__)
