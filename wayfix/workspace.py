"""A workspace: one case, one folder, one database."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psycopg

from wayfix import schema
from wayfix.errors import WayfixError
from wayfix.server.embedded import EmbeddedServer

DEFAULT_HOME = "wayfix-case"


@dataclass(frozen=True)
class Workspace:
    home: Path
    own_server_url: str | None = None

    @classmethod
    def current(cls, default_home: str = DEFAULT_HOME) -> Self:
        """The workspace that the environment names."""
        home = Path(os.environ.get("WAYFIX_HOME") or default_home).expanduser().resolve()
        return cls(home, os.environ.get("WAYFIX_DATABASE_URL") or None)

    @property
    def server(self) -> EmbeddedServer:
        return EmbeddedServer(self.home)

    def _make_home(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder with other things in it keeps its mode. Whatever wayfix puts there is private by itself.
        if self.home.stat().st_uid == os.geteuid() and not any(self.home.iterdir()):
            self.home.chmod(0o700)

    def folder(self, name: str) -> Path:
        """A private folder inside the workspace."""
        self._make_home()
        (self.home / name).mkdir(mode=0o700, exist_ok=True)
        return self.home / name

    def url(self) -> str:
        """Starts the embedded server if this workspace uses it. The schema may not be there yet."""
        if self.own_server_url:
            return self.own_server_url
        self._make_home()
        server = self.server
        server.ensure_running()
        return server.url

    def connect(self) -> psycopg.Connection:
        """An autocommit connection in UTC, with the schema and functions up to date."""
        url = self.url()
        try:
            connection = psycopg.connect(url, autocommit=True, client_encoding="UTF8")
        except psycopg.Error as error:
            raise WayfixError(f"cannot connect to the database: {error}") from error
        try:
            connection.execute("set timezone = 'UTC'; set datestyle = 'ISO'")
            schema.bring_up_to_date(connection, url)
        except BaseException:
            connection.close()
            raise
        return connection


def libpq_variables(connection: psycopg.Connection) -> dict[str, str]:
    """The environment in which psql or dbt reaches the same database."""
    info = connection.info
    variables = {
        option.envvar.decode(): option.val.decode()
        for option in connection.pgconn.info
        if option.envvar and option.val and option.val != option.compiled
    }
    return variables | {"PGHOST": info.host, "PGPORT": str(info.port), "PGUSER": info.user, "PGDATABASE": info.dbname}
