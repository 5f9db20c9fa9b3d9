"""Runs dbt on a workspace, inside this process."""

import gc
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psycopg

from wayfix import build_plan, resources
from wayfix.access import require_owner, wait_for_builds
from wayfix.errors import WayfixError
from wayfix.files import cache_folder, locked
from wayfix.workspace import Workspace, libpq_variables

# Unit tests check the code, not the data; `thorough` marks data tests that others imply.
QUICK_TESTS_ONLY = ("--exclude", "tag:thorough", "resource_type:unit_test")


def build(workspace: Workspace, options: Sequence[str] = (), *, all_tests: bool = False) -> None:
    is_plain = not all_tests and set(options) <= {"--quiet"}
    arguments = ["build", *(() if all_tests else QUICK_TESTS_ONLY), *options]
    with workspace.connect() as connection:
        require_owner(connection, "build")
        wait_for_builds(connection)
        outdated = build_plan.outdated_models(connection) if is_plain else None
        if outdated == []:
            if not options:
                print("Nothing has changed since the last build.", file=sys.stderr)
            return
        if outdated:
            selection = [f"{name}+" for name in outdated]
            arguments += ["--indirect-selection", "eager", "--select", "test_type:singular", *selection]
        earlier_settings = settings_in_force(connection)
        run_dbt(workspace, connection, arguments)
        for name in sorted(earlier_settings.keys() - settings_in_force(connection).keys()):
            print(f"{name} was {earlier_settings[name]} and is back at its default; --vars sets it.", file=sys.stderr)
        if is_plain:
            build_plan.record_whole_build(connection)


def settings_in_force(connection: psycopg.Connection) -> dict[str, str]:
    """Those that are not at their default, as the YAML that --vars takes."""
    try:
        changed = connection.execute("select setting, value from analytics.settings where value <> default_value")
    except psycopg.errors.UndefinedTable:
        return {}
    return {name: value.replace("{", "[").replace("}", "]") for name, value in changed}


def build_with(workspace: Workspace, variables: dict[str, str]) -> None:
    """A build on another command's behalf."""
    lines = "\n".join(f"{name}: {value}" for name, value in variables.items())
    build(workspace, ["--quiet", *(["--vars", lines] if variables else [])])


def run_dbt(workspace: Workspace, connection: psycopg.Connection, arguments: list[str]) -> None:
    with _dbt_environment(workspace, libpq_variables(connection)), redirect_stdout(sys.stderr):
        from unittest.mock import patch

        from dbt.cli.main import dbtRunner

        with patch("dbt.adapters.postgres.PostgresConnectionManager.release", _keep_for_the_next_model):
            outcome = dbtRunner(_parsed_project(workspace, connection.info.dbname)).invoke(arguments)
    if not outcome.success:
        raise WayfixError(f"dbt {arguments[0]} failed: {outcome.exception or _failures(outcome.result)}")


def _keep_for_the_next_model(connections: Any) -> None:
    """dbt would close the connection, and each new server process takes a second to import the numerical code."""
    connection = connections.get_if_exists()
    if connection and connection.state == "open":
        connection.transaction_open = False
        try:
            connection.handle.rollback()
        except connection.handle.Error:
            connections.close(connection)


def _failures(results: Any) -> str:
    return "; ".join(f"{each.node.name}: {each.message}" for each in results if each.status in ("error", "fail"))


@contextmanager
def _dbt_environment(workspace: Workspace, connection_variables: dict[str, str]) -> Iterator[None]:
    folder = workspace.folder("dbt")
    variables = {
        "DBT_PROJECT_DIR": str(resources.DBT_PROJECT),
        "DBT_PROFILES_DIR": str(resources.DBT_PROJECT),
        "DBT_TARGET_PATH": str(folder / "target"),
        "DBT_LOG_PATH": str(folder / "logs"),
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DBT_USE_COLORS": str(sys.stderr.isatty()),
    }
    # What the user has not chosen is set for speed.
    defaults = {"DBT_WRITE_JSON": "false", "DBT_LOG_LEVEL_FILE": "info", "DBT_POPULATE_CACHE": "false"}
    original = dict(os.environ)
    os.environ.update(defaults | original | variables | connection_variables)
    # dbt makes millions of objects that all stay alive, and looking them over takes a quarter of its start-up.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 50, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        os.environ.clear()
        os.environ.update(original)


def _parsed_project(workspace: Workspace, database: str) -> Any:
    """dbt's manifest. It depends on no workspace's data or settings, so one parse serves them all."""
    from dbt.cli.main import dbtRunner
    from dbt.contracts.graph.manifest import Manifest
    from dbt.parser.manifest import extended_mashumuro_decoder

    key = repr(
        (resources.DBT_PROJECT, resources.dbt_fingerprint(), version("dbt-core"), version("dbt-postgres"), database)
    )
    cached: Path = cache_folder() / "dbt" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.msgpack"
    with locked(cached.with_suffix(".lock")):
        if not cached.exists():
            outcome = dbtRunner().invoke(["parse", "--quiet", "--no-partial-parse"])
            if not outcome.success:
                raise WayfixError(f"dbt cannot read the project: {outcome.exception}")
            draft = cached.with_suffix(".draft")
            draft.write_bytes((workspace.folder("dbt") / "target/partial_parse.msgpack").read_bytes())
            draft.rename(cached)
    manifest = Manifest.from_msgpack(cached.read_bytes(), decoder=extended_mashumuro_decoder)
    manifest.build_flat_graph()
    return manifest
