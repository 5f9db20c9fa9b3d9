"""One scheduled run: load what is new in an inbox, build, and keep a record of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psycopg

from wayfix import inbox
from wayfix.build import build
from wayfix.errors import WayfixError
from wayfix.workspace import Workspace
from wayfix_loaders import BadInput, load_paths
from wayfix_loaders.outcomes import Outcome


@dataclass
class Run:
    n_loaded: int = 0
    n_waiting: int = 0
    n_set_aside: int = 0
    problems: list[str] = field(default_factory=list)


def run_once(
    workspace: Workspace, folder: Path, settle_s: float, dbt_options: Sequence[str], show: Callable[[Outcome], None]
) -> Run | None:
    """None if another run is still at work."""
    if workspace.home.is_relative_to(folder.resolve()):
        raise WayfixError(f"the workspace {workspace.home} must not lie inside the inbox")
    with workspace.connect() as connection:
        if connection.execute("select pg_try_advisory_lock(hashtext('wayfix.run'))").fetchone() != (True,):
            return None
        connection.execute("update wayfix.runs set outcome = 'interrupted' where outcome = 'running'")
        connection.execute("insert into wayfix.runs default values")
        run, is_built = Run(), False
        try:
            _load_new(connection, folder.resolve(), settle_s, run, show)
            build(workspace, ["--quiet", *dbt_options])
            is_built = True
        except WayfixError as error:
            run.problems.append(str(error))
        finally:
            # If the server is what failed, the next run marks this one as interrupted.
            with suppress(psycopg.OperationalError):
                _record(connection, run, is_built)
    return run


def _load_new(
    connection: psycopg.Connection, folder: Path, settle_s: float, run: Run, show: Callable[[Outcome], None]
) -> None:
    taken = {fingerprint for (fingerprint,) in connection.execute("select fingerprint from wayfix.deliveries")}
    being_written = inbox.files_being_written()

    def count(outcome: Outcome) -> None:
        run.n_loaded += outcome.status == "loaded"
        show(outcome)

    for delivery in inbox.deliveries(folder, run.problems):
        if (fingerprint := delivery.fingerprint()) in taken:
            continue
        if not delivery.is_complete(settle_s, being_written):
            run.n_waiting += 1
            continue
        failures: list[tuple[list[Path], str]] = []
        try:
            on_failure = partial(_note_failure, failures)
            load_paths(connection, delivery.paths, delivery.options, on_outcome=count, on_failure=on_failure)
        except BadInput as error:
            if delivery.fingerprint() != fingerprint:
                run.n_waiting += 1  # its writer had only paused
                continue
            run.problems += str(error).splitlines()
            for paths, reason in failures:
                _set_aside(folder, delivery.files if paths == delivery.paths else paths, reason, run)
        else:
            connection.execute("insert into wayfix.deliveries (fingerprint) values (%s)", [fingerprint])


def _note_failure(failures: list[tuple[list[Path], str]], paths: list[Path], reason: str) -> None:
    failures.append((paths, reason))


def _set_aside(folder: Path, paths: list[Path], reason: str, run: Run) -> None:
    try:
        inbox.set_aside(folder, paths, reason)
        run.n_set_aside += len(paths)
    except OSError as error:
        run.problems.append(f"{paths[0]} could not be set aside: {error.strerror}")


def _record(connection: psycopg.Connection, run: Run, is_built: bool) -> None:
    connection.execute(
        """
        update wayfix.runs
        set ended_at = now(), outcome = %s, n_loaded = %s, n_waiting = %s, n_set_aside = %s, is_built = %s
        where outcome = 'running'
        """,
        ["ok" if is_built and not run.problems else "failed", run.n_loaded, run.n_waiting, run.n_set_aside, is_built],
    )
