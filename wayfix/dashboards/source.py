"""The workspace as a dashboard tool sees it: the dashboard role's login, and the views that it may read."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict

from wayfix.access import role_url
from wayfix.dashboards.definition import read_dashboards
from wayfix.errors import WayfixError
from wayfix.workspace import Workspace

_COLUMNS = """
    select relname, obj_description(pg_class.oid, 'pg_class'), attname, format_type(atttypid, null),
        col_description(attrelid, attnum)
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = 'reporting'::regnamespace and relkind = 'v' and attnum > 0
    order by relname, attnum
"""


class Column(NamedTuple):
    type: str
    description: str | None


class View(NamedTuple):
    description: str | None
    columns: dict[str, Column]


@dataclass(frozen=True)
class Source:
    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)
    options: dict[str, str]  # of libpq, such as sslmode
    views: dict[str, View]

    def require_same(self, name: str, host: object, port: object, database: object) -> None:
        """Dashboards that people know as one case's must not start to show another's."""
        if (host, str(port), database) != (self.host, str(self.port), self.database):
            raise WayfixError(
                f"the dashboards called {name!r} show {host}:{port}/{database}, and this workspace is "
                f"{self.host}:{self.port}/{self.database}: give another --name, or --replace to point them here"
            )


def read_source(workspace: Workspace, address: str | None = None) -> Source:
    """`address` is HOST[:PORT] of the database, for a tool that reaches it otherwise than wayfix does."""
    with workspace.connect() as connection:
        views = read_views(connection)
    if missing := {view for each in read_dashboards().values() for view in each.views} - set(views):
        raise WayfixError(f"reporting.{min(missing)} is missing: run `wayfix build` first")
    login = {
        key: str(value) for key, value in conninfo_to_dict(role_url(workspace, "dashboard", over_tcp=True)).items()
    }
    host, port = login.pop("host"), int(login.pop("port"))
    if address:
        try:
            parts = urlsplit(f"//{address}")
            host, port = parts.hostname or host, parts.port or port
        except ValueError as error:
            raise WayfixError(f"--database-address takes HOST or HOST:PORT, not {address!r}") from error
    if host.startswith(("/", "@")):
        raise WayfixError(
            "wayfix reaches this server by a socket: give its TCP address as --database-address HOST[:PORT]"
        )
    return Source(host, port, login.pop("dbname"), login.pop("user"), login.pop("password"), login, views)


def read_views(connection: psycopg.Connection) -> dict[str, View]:
    views: dict[str, View] = {}
    for view, about_view, column, column_type, about_column in connection.execute(_COLUMNS):
        views.setdefault(view, View(about_view, {})).columns[column] = Column(column_type, about_column)
    return views
