"""Sets a database up: Alembic revisions for what is stored, then the replaceable functions."""

from contextlib import suppress
from typing import TYPE_CHECKING

import psycopg

from wayfix import resources
from wayfix.errors import WayfixError

if TYPE_CHECKING:
    import sqlalchemy

EXTENSIONS = ("postgis", "pgrouting", "plpython3u")
SERVER_MODULES = ("wayfix_udfs", "numpy", "scipy", "sklearn", "numba", "timezonefinder")

_CHECK_SERVER_PYTHON = """
do language plpython3u $$
import importlib.util, sys
where = "the server's Python %d.%d" % sys.version_info[:2]
missing = [name for name in {modules!r} if importlib.util.find_spec(name) is None]
if missing:
    plpy.error(where + " lacks the modules " + ", ".join(missing) + ": install wayfix[server] for it", sqlstate="WF001")
import wayfix_udfs.version
if wayfix_udfs.version.fingerprint() != {fingerprint!r}:
    plpy.error(where + " has another version of wayfix_udfs, in " + wayfix_udfs.__path__[0], sqlstate="WF001")
$$
"""


def is_current(connection: psycopg.Connection) -> bool:
    try:
        row = connection.execute("select wayfix.code_version()").fetchone()
    except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedFunction):
        return False
    return row == (resources.code_fingerprint(),)


def bring_up_to_date(connection: psycopg.Connection, url: str) -> None:
    if connection.info.parameter_status("is_superuser") == "on":
        if not is_current(connection):
            set_up(url)
        connection.execute("select wayfix._grant_access() where not wayfix._has_own_roles()")
        return
    # The dashboard role may not even ask, and has no use for the functions.
    with suppress(psycopg.errors.InsufficientPrivilege):
        if not is_current(connection):
            raise WayfixError(
                f"the database is not set up for this version of wayfix, and {connection.info.user} is no superuser:"
                " run any wayfix command as the owner first"
            )


def engine(url: str) -> "sqlalchemy.Engine":
    import sqlalchemy

    # libpq reads the URL, so that it means here what it means to psql.
    return sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(url), poolclass=sqlalchemy.NullPool
    )


def revisions() -> set[str]:
    import alembic.script

    return {each.revision for each in alembic.script.ScriptDirectory(resources.SQL / "migrations").walk_revisions()}


def set_up(url: str) -> None:
    """What `alembic upgrade head` does."""
    import alembic.command
    import alembic.config
    import alembic.util
    import sqlalchemy.exc

    config = alembic.config.Config(attributes={"url": url})
    config.set_main_option("script_location", str(resources.SQL / "migrations").replace("%", "%%"))
    try:
        alembic.command.upgrade(config, "head")
    except alembic.util.CommandError as error:
        raise WayfixError(f"this database was set up by a newer wayfix: {error}") from error
    except sqlalchemy.exc.DBAPIError as error:
        raise WayfixError(f"cannot set up the database: {error.orig}") from error


def require_extensions(connection: psycopg.Connection) -> None:
    available = {name for (name,) in connection.execute("select name from pg_available_extensions")}
    if missing := [name for name in EXTENSIONS if name not in available]:
        raise WayfixError(f"the server lacks the extensions {', '.join(missing)}: install their packages on it")
    query = "select extname from pg_extension where extname = any(%s) and extnamespace <> to_regnamespace('public')"
    if elsewhere := [name for (name,) in connection.execute(query, [["postgis", "pgrouting"]])]:
        raise WayfixError(f"wayfix needs {' and '.join(elsewhere)} in the schema public: use a new database")


def require_server_modules(connection: psycopg.Connection) -> None:
    check = _CHECK_SERVER_PYTHON.format(modules=SERVER_MODULES, fingerprint=resources.udfs_fingerprint())
    try:
        connection.execute(check.encode())
    except psycopg.Error as error:
        raise WayfixError((error.diag.message_primary or str(error)).removeprefix("plpy.Error: ")) from error


def install_functions(connection: psycopg.Connection) -> None:
    for path in sorted((resources.SQL / "functions").glob("*.sql")):
        try:
            connection.execute(path.read_bytes())
        except psycopg.Error as error:
            raise WayfixError(f"cannot install the functions of {path.name}: {error}") from error
    connection.execute(
        f"""
        create or replace function wayfix.code_version() returns text
        language sql stable parallel safe return '{resources.code_fingerprint()}';
        comment on function wayfix.code_version is 'A fingerprint of the installed SQL and Python code.';
        select wayfix._grant_access();
        """.encode()
    )
