"""Kills the loader, dbt and the server at random, fills the disk, and compares with an undisturbed workspace."""

import os
import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks import fleet
from benchmarks.harness import WAYFIX, Bench, environment_of
from wayfix.workspace import Workspace

N_ROUNDS = 4
WATCHED = ("tracks", "stays", "trips", "matched_routes")
Snapshot = dict[str, str]

# An aborted load uses up numbers, so ids differ, as do the times of loading and fitting.
_FINGERPRINT_QUERIES = """
    select
        relname,
        format(
            'select concat(count(*), '' '', sum(hashtextextended(row(%s)::text, 0))) from analytics.%I',
            string_agg(quote_ident(attname), ', ' order by attnum), relname
        )
    from pg_class join pg_attribute on attrelid = pg_class.oid and attnum > 0
    where relnamespace = 'analytics'::regnamespace and relkind in ('r', 'v')
        and attname !~ '(^|_)ids?$|^(loaded|stored)_at$|version$'
    group by relname
"""


def snapshot(connection: psycopg.Connection, only: tuple[str, ...] = ()) -> Snapshot:
    queries = connection.execute(_FINGERPRINT_QUERIES).fetchall()
    return {name: connection.execute(query).fetchall()[0][0] for name, query in queries if name in only or not only}


def _differences(workspace: Workspace, expected: Snapshot) -> list[str]:
    with workspace.connect() as connection:
        found = snapshot(connection)
    return sorted(name for name in found | expected if found.get(name) != expected.get(name))


def _start(workspace: Workspace, *arguments: str | Path) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen([*WAYFIX, *arguments], env=environment_of(workspace), stdout=quiet, stderr=quiet)


def _kill_server(workspace: Workspace, dice: random.Random) -> None:
    """All of it, as in a power cut, or one process, as when memory runs out."""
    processes = [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(workspace.home / "database")]
    for process in processes if dice.random() < 0.5 else dice.sample(processes, min(1, len(processes))):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def _reading(workspace: Workspace, allowed: list[Snapshot], tally: Counter[str]) -> Iterator[None]:
    url, is_over = workspace.url(), threading.Event()

    def read() -> None:
        while not is_over.wait(0.5):
            with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as connection:
                for name, found in snapshot(connection, WATCHED).items():
                    tally["reads"] += 1
                    tally["half-built reads"] += all(found != each[name] for each in allowed)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        is_over.set()
        reader.join()


def _loaded_hashes(workspace: Workspace) -> set[str]:
    with workspace.connect() as connection:
        return {sha256 for (sha256,) in connection.execute("select sha256 from raw.loads")}


def _disturb(workspace: Workspace, step: tuple, step_s: float, n_kills: int, tally: Counter[str]) -> None:
    """Counts only kills that land while the command is at work."""
    dice = random.Random(tally["kills"])
    wanted = tally["kills"] + n_kills
    while tally["kills"] < wanted:
        committed = _loaded_hashes(workspace)
        command = _start(workspace, *step)
        time.sleep(dice.uniform(0.1, 0.7) * step_s)
        if command.poll() is not None:
            step_s *= 0.7
            continue
        victim = dice.choice([step[0], "server"])
        command.kill() if victim != "server" else _kill_server(workspace, dice)
        command.wait(timeout=600)
        tally.update(["kills", victim])
        tally["lost loads"] += len(committed - _loaded_hashes(workspace))


@contextmanager
def _small_disk(folder: Path, megabytes: int) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _on_a_full_disk(bench: Bench, paths: list[Path], expected: Snapshot) -> str:
    with _small_disk(bench.scratch / "disk", 1000) as disk:
        workspace, n_failed = Workspace((disk / "case").resolve()), 0
        try:
            workspace.connect().close()
            for step in (("load", *paths), ("build",)):
                with (disk / "ballast").open("wb") as ballast:
                    os.posix_fallocate(ballast.fileno(), 0, psutil.disk_usage(str(disk)).free - 5_000_000)
                n_failed += _start(workspace, *step).wait() != 0
                (disk / "ballast").unlink()
                bench.wayfix(workspace, *step)
            return (
                f"{n_failed} of 2 commands failed; afterwards differing: {_differences(workspace, expected) or 'none'}"
            )
        finally:
            workspace.server.stop()


def run(bench: Bench) -> None:
    town = fleet.write_town(bench.scratch)
    batches = [fleet.write_commuters(bench.scratch / f"{n}", range(8 * n, 8 * n + 8), 6000) for n in range(N_ROUNDS)]
    kills_per_round = -(-bench.sized(100) // N_ROUNDS)
    tally: Counter[str] = Counter()
    differing: set[str] = set()
    expected: list[Snapshot] = []
    with bench.workspace() as calm, bench.workspace() as disturbed:
        for workspace in (calm, disturbed):
            bench.wayfix(workspace, "load", *town)
            bench.wayfix(workspace, "build")
        with calm.connect() as connection:
            expected.append(snapshot(connection))
            for batch in batches:
                load_s, build_s = bench.wayfix(calm, "load", batch), bench.wayfix(calm, "build")
                expected.append(snapshot(connection))
                with _reading(disturbed, expected[-2:], tally):
                    _disturb(disturbed, ("load", batch), load_s, kills_per_round // 2, tally)
                    bench.wayfix(disturbed, "load", batch)
                    _disturb(disturbed, ("build",), build_s, kills_per_round - kills_per_round // 2, tally)
                    at_once = [_start(disturbed, *step) for step in (("build",), ("load", batch), ("build",))]
                    tally["failed recoveries"] += sum(command.wait() != 0 for command in at_once)
                differing.update(_differences(disturbed, expected[-1]))
    bench.record("Kills of the loader, dbt and the server", f"{tally['load']}, {tally['build']}, {tally['server']}")
    for measure in ("lost loads", "failed recoveries"):
        bench.record(measure.capitalize(), str(tally[measure]), "0")
    bench.record("Reads that saw a half-built mart", f"{tally['half-built reads']} of {tally['reads']:,}", "0")
    bench.record(f"Of {len(expected[-1])} marts, unlike the undisturbed", str(sorted(differing) or "none"), "none")

    with bench.workspace() as reordered:
        bench.wayfix(reordered, "load", *sorted(batches[0].iterdir(), reverse=True), *reversed(town))
        bench.wayfix(reordered, "build")
        bench.record("Marts that depend on the load order", str(_differences(reordered, expected[1]) or "none"), "none")
    if os.geteuid() == 0:
        bench.record("Full disk", _on_a_full_disk(bench, [*town, batches[0]], expected[1]), "none")
