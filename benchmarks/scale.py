"""From files to every mart at 1, 10 and 100 million simulated fixes, with roads and towers."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks import fleet
from benchmarks.harness import Bench
from wayfix.workspace import Workspace

FIXES_PER_SUBJECT = 100_000
ONE_DAY = "select * from analytics.fixes where device = 'phone-0' and fixed_at between '2024-03-12' and '2024-03-13'"


def _memory_bytes(workspace: Workspace) -> int:
    """Of the server and the command, with shared pages counted once."""
    total = 0
    commands = psutil.Process().children()
    for process in psutil.process_iter(["cwd"]):
        if process in commands or process.info["cwd"] == str(workspace.home / "database"):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


@contextmanager
def _measured(bench: Bench, workspace: Workspace, stage: str) -> Iterator[None]:
    samples, is_over = [0], threading.Event()

    def sample() -> None:
        while not is_over.wait(1):
            samples.append(_memory_bytes(workspace))

    threading.Thread(target=sample, daemon=True).start()
    psutil.cpu_percent()
    started = time.perf_counter()
    try:
        yield
    finally:
        is_over.set()
    cores = psutil.cpu_percent() / 100 * (os.cpu_count() or 1)
    bench.record(
        stage, f"{time.perf_counter() - started:.0f} s, {cores:.1f} cores, {max(samples) / 1e9:.1f} GB", "8 GB"
    )


def _seconds(connection: psycopg.Connection, query: str) -> float:
    started = time.perf_counter()
    connection.execute(query)
    return time.perf_counter() - started


def _measure(bench: Bench, files: list[Path], n_fixes: int) -> None:
    with bench.workspace() as workspace:
        with _measured(bench, workspace, f"{n_fixes:,} fixes: load"):
            bench.wayfix(workspace, "load", *files)
        with _measured(bench, workspace, f"{n_fixes:,} fixes: build"):
            bench.wayfix(workspace, "build")
        with workspace.connect() as connection:
            connection.execute("select wayfix.set_access(shows_people => true)")
            ((n_bytes,),) = connection.execute("select pg_database_size(current_database())")
            views = connection.execute("select viewname from pg_views where schemaname = 'reporting'").fetchall()
            slowest = max((_seconds(connection, f"table reporting.{view} limit 10000"), view) for (view,) in views)
            day_s = _seconds(connection, ONE_DAY)
        bench.record("Stored per fix", f"{n_bytes / n_fixes:.0f} bytes")
        bench.record("Slowest reporting view, to 10,000 rows", f"{slowest[0]:.2f} s ({slowest[1]})", "1 s")
        bench.record("One device's day", f"{1000 * day_s:.0f} ms", "100 ms")


def run(bench: Bench) -> None:
    """`--scale 0.1` stops at 10 million."""
    files = [*fleet.write_town(bench.scratch), bench.scratch / "fixes"]
    n_written = 0
    for n_subjects in (n for n in (10, 100, 1000) if n <= bench.sized(1000)):
        fleet.write_commuters(bench.scratch / "fixes", range(n_written, n_subjects), FIXES_PER_SUBJECT)
        n_written = n_subjects
        _measure(bench, files, n_subjects * FIXES_PER_SUBJECT)
