"""Kills the loader, dbt and the server at random, fills the disk, and compares with an undisturbed workspace."""

import itertools
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks import fleet
from benchmarks.harness import WAYFIX, Bench, environment_of
from wayfix.demo import Files
from wayfix.workspace import Workspace

LOAD_KILLS, BUILD_KILLS = 4, 6  # in each round
PHONES_PER_BATCH = 4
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


def snapshot(connection: psycopg.Connection, only: str | None = None) -> Snapshot:
    queries = connection.execute(_FINGERPRINT_QUERIES).fetchall()
    return {name: connection.execute(query).fetchall()[0][0] for name, query in queries if only in (None, name)}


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
        marts = itertools.cycle(allowed[0])
        while not is_over.wait(0.2):
            with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as connection:
                while not is_over.wait(0.05):
                    [(name, found)] = snapshot(connection, next(marts)).items()
                    tally["reads"] += 1
                    if all(found != each[name] for each in allowed):
                        tally["half-built reads"] += 1
                        print(f"half-built: {name}", file=sys.stderr)

    with ThreadPoolExecutor(1) as thread:
        reader = thread.submit(read)
        try:
            yield
        finally:
            is_over.set()
        reader.result()


def _loaded_hashes(workspace: Workspace) -> set[str]:
    with workspace.connect() as connection:
        return {sha256 for (sha256,) in connection.execute("select sha256 from raw.loads")}


def _disturb(workspace: Workspace, step: tuple, step_s: float, n_kills: int, tally: Counter[str]) -> None:
    """Counts only kills that land while the command is at work. What is done stays done, so each run gets further."""
    dice = random.Random(tally["kills"])
    wanted = tally["kills"] + n_kills
    while tally["kills"] < wanted:
        committed = _loaded_hashes(workspace)
        command = _start(workspace, *step)
        time.sleep(dice.uniform(0.1, 0.7) * step_s)
        if command.poll() is not None:
            step_s *= 0.7
            continue
        victim = dice.choice([step[0], step[0], "server"])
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


def _on_a_full_disk(bench: Bench, truth: Files, paths: list[Path], expected: Snapshot) -> str:
    with _small_disk(bench.scratch / "disk", 1000) as disk:
        workspace, n_failed = Workspace((disk / "case").resolve()), 0
        try:
            fleet.load_ground_truth(workspace, truth)
            for step in (("load", *paths), ("build",)):
                with (disk / "ballast").open("wb") as ballast:
                    os.posix_fallocate(ballast.fileno(), 0, psutil.disk_usage(str(disk)).free - 2_000_000)
                n_failed += _start(workspace, *step).wait() != 0
                (disk / "ballast").unlink()
                bench.wayfix(workspace, *step)
            return f"{n_failed} of 2 commands failed; then differing: {_differences(workspace, expected) or 'none'}"
        finally:
            workspace.server.stop()


def _write_batch(folder: Path, number: int) -> Path:
    """New phones, and for those of the batch before, fuller exports that overlap the first."""
    phones = range(number * PHONES_PER_BATCH, (number + 1) * PHONES_PER_BATCH)
    fleet.write_commuters(folder, phones, 4000)
    for earlier in (phone - PHONES_PER_BATCH for phone in phones if number):
        fixes = fleet.commuter_fixes(earlier, 4000).assign(altitude_m=170)[3000:]
        fleet.write_fixes(fixes, folder / f"{earlier}-again.csv")
    return folder


def _keep_calm(bench: Bench, calm: Workspace, path: Path, expected: list[Snapshot]) -> tuple[float, float]:
    seconds = bench.wayfix(calm, "load", path), bench.wayfix(calm, "build")
    with calm.connect() as connection:
        expected.append(snapshot(connection))
    return seconds


def _under_kills(bench: Bench, truth: Files, town: list[Path], batches: list[Path]) -> None:
    tally: Counter[str] = Counter()
    differing: set[str] = set()
    expected: list[Snapshot] = []
    with bench.workspace() as calm, bench.workspace() as disturbed:
        for workspace in (calm, disturbed):
            fleet.load_ground_truth(workspace, truth)
            bench.wayfix(workspace, "load", *town)
        _keep_calm(bench, calm, town[0], expected)
        bench.wayfix(disturbed, "build")
        for batch in batches:
            load_s, build_s = _keep_calm(bench, calm, batch, expected)
            with _reading(disturbed, expected[-2:], tally):
                _disturb(disturbed, ("load", batch), load_s, LOAD_KILLS, tally)
                bench.wayfix(disturbed, "load", batch)
                _disturb(disturbed, ("build",), build_s, BUILD_KILLS, tally)
                tally["failed commands"] += _start(disturbed, "build").wait() != 0
            differing.update(_differences(disturbed, expected[-1]))

        first, second = sorted(fleet.write_commuters(bench.scratch / "late", (998, 999), 2000).iterdir())
        for path in (first, second):
            _keep_calm(bench, calm, path, expected)
        with _reading(disturbed, expected[-3:], tally):
            bench.wayfix(disturbed, "load", first)
            at_once = [_start(disturbed, *step) for step in (("build",), ("load", second), ("build",))]
            tally["failed commands"] += sum(command.wait() != 0 for command in at_once)
            bench.wayfix(disturbed, "build")
        differing.update(_differences(disturbed, expected[-1]))
    bench.record("Kills of the loader, dbt and the server", f"{tally['load']}, {tally['build']}, {tally['server']}")
    bench.record("Committed loads lost", str(tally["lost loads"]), "0")
    bench.record("Commands that failed after a kill or beside others", str(tally["failed commands"]), "0")
    bench.record("Reads that saw a half-built mart", f"{tally['half-built reads']} of {tally['reads']:,}", "0")
    bench.record(f"Of {len(expected[-1])} marts, unlike the undisturbed", str(sorted(differing) or "none"), "none")


def run(bench: Bench) -> None:
    truth, town = fleet.write_ground_truth(bench.scratch), fleet.write_town(bench.scratch)
    n_rounds = -(-bench.sized(100) // (LOAD_KILLS + BUILD_KILLS))
    batches = [_write_batch(bench.scratch / f"batch-{number}", number) for number in range(max(n_rounds, 2))]
    _under_kills(bench, truth, town, batches[:n_rounds])

    paths = [*town, *sorted(batches[0].iterdir()), *sorted(batches[1].iterdir())]
    with bench.workspace() as in_order, bench.workspace() as in_reverse, in_order.connect() as connection:
        fleet.load_ground_truth(in_order, truth)
        bench.wayfix(in_order, "load", *paths)
        bench.wayfix(in_reverse, "load", *reversed(paths))
        fleet.load_ground_truth(in_reverse, truth[::-1])
        for workspace in (in_order, in_reverse):
            bench.wayfix(workspace, "build")
        expected = snapshot(connection)
        bench.record("Marts that depend on the load order", str(_differences(in_reverse, expected) or "none"), "none")
    if os.geteuid() == 0:
        bench.record("Full disk", _on_a_full_disk(bench, truth, paths, expected), "none")
