"""A workspace as tests drive it."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from click.testing import CliRunner, Result
from psycopg.conninfo import make_conninfo
from psycopg.rows import namedtuple_row

from wayfix.cli import main
from wayfix.workspace import Workspace


class Databases:
    def __init__(self, embedded: Workspace):
        self._url = embedded.url()
        self._in_use = set()
        self._administer("alter system set fsync = off", "select pg_reload_conf()", "create database template_case")
        Workspace(embedded.home, make_conninfo(self._url, dbname="template_case")).connect().close()

    def _administer(self, *statements):
        with psycopg.connect(self._url, autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    @contextmanager
    def cloned(self, template="template_case") -> Iterator[str]:
        # Names are reused, because dbt parses the project again for each new one.
        name = next(name for number in itertools.count() if (name := f"case_{number}") not in self._in_use)
        self._administer(f"create database {name} template {template} strategy file_copy")
        self._in_use.add(name)
        try:
            yield make_conninfo(self._url, dbname=name)
        finally:
            self._administer(f"drop database {name} with (force)")
            self._in_use.remove(name)


class Case:
    def __init__(self, workspace: Workspace):
        self.workspace = workspace
        self.connection = workspace.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    @property
    def environment(self) -> dict[str, str]:
        return {"WAYFIX_HOME": str(self.workspace.home), "WAYFIX_DATABASE_URL": self.workspace.url()}

    def attempt(self, *arguments) -> Result:
        """Runs a wayfix command in this process."""
        return CliRunner().invoke(main, [str(each) for each in arguments], env=self.environment, catch_exceptions=False)

    def run(self, *arguments) -> Result:
        result = self.attempt(*arguments)
        assert result.exit_code == 0, result.output
        return result

    def write(self, name: str, text: str) -> Path:
        path = self.workspace.folder("files") / name
        path.write_text(text, encoding="utf-8")
        return path

    def rows(self, query, *parameters) -> list:
        return self.connection.cursor(row_factory=namedtuple_row).execute(query, parameters or None).fetchall()

    def row(self, query, *parameters):
        (row,) = self.rows(query, *parameters)
        return row

    def value(self, query, *parameters):
        (value,) = self.row(query, *parameters)
        return value
