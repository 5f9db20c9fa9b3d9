"""From files to every mart at 1, 10 and 100 million simulated fixes, with roads, towers and some ground truth."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks import fleet
from benchmarks.harness import Bench
from wayfix.access import role_url
from wayfix.dashboards.definition import read_dashboards
from wayfix.dashboards.queries import opening_queries
from wayfix.demo import Files
from wayfix.workspace import Workspace

FIXES_PER_SUBJECT = 100_000
MEMORY_BYTES = 8 * 10**9
ONE_DAY = "select * from analytics.fixes where device = 'commuter-0' and fixed_at between '2024-03-12' and '2024-03-13'"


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


def _slowest_models(workspace: Workspace) -> str:
    log = (workspace.home / "dbt/logs/dbt.log").read_text()
    timed = [(float(seconds), name) for name, seconds in re.findall(r"model \w+\.(\w+) .* in ([\d.]+)s\]", log)]
    return ", ".join(f"{name} {seconds:.0f} s" for seconds, name in sorted(timed, reverse=True)[:8])


def _milliseconds(connection: psycopg.Connection, query: str) -> float:
    started = time.perf_counter()
    connection.execute(query, prepare=False).fetchall()
    return 1000 * (time.perf_counter() - started)


def _time_reads(bench: Bench, workspace: Workspace) -> None:
    """Each query once, so that nothing comes from a cache that a user would not have."""
    with workspace.connect() as connection:
        connection.execute("select wayfix.set_access(shows_people => true)")
        bench.record("One device's day of `fixes`", f"{_milliseconds(connection, ONE_DAY):.0f} ms", "100 ms")
    with psycopg.connect(role_url(workspace, "dashboard"), autocommit=True) as login:
        charts = {
            (_milliseconds(login, query), key, title)
            for key, dashboard in read_dashboards().items()
            for title, query in opening_queries(login, dashboard).items()
        }
        views = login.execute("select viewname from pg_views where schemaname = 'reporting'").fetchall()
        view_ms, view = max((_milliseconds(login, f"table reporting.{view} limit 10000"), view) for (view,) in views)
        day = "select * from reporting.day_fixes where device = 'commuter-7' and day = '2024-03-20'"
        bench.record("One device's day with its radii", f"{_milliseconds(login, day):.0f} ms", "100 ms")
    bench.record("Slowest dashboard query", "{:.0f} ms ({}: {})".format(*max(charts)), "1 s")
    bench.record("Slowest reporting view, to 10,000 rows", f"{view_ms:.0f} ms ({view})", "1 s")


def _measure(bench: Bench, truth: Files, files: list[Path], next_day: Path, n_fixes: int) -> None:
    with bench.workspace() as workspace:
        fleet.load_ground_truth(workspace, truth)
        with _measured(bench, workspace, f"{n_fixes:,} fixes: load"):
            bench.wayfix(workspace, "load", *files)
        with _measured(bench, workspace, f"{n_fixes:,} fixes: build"):
            bench.wayfix(workspace, "build")
        bench.record("Slowest models", _slowest_models(workspace))
        with workspace.connect() as connection:
            ((n_bytes,),) = connection.execute("select pg_database_size(current_database())")
        bench.record("Stored per fix", f"{n_bytes / n_fixes:.0f} bytes")
        _time_reads(bench, workspace)
        bench.record("Report", f"{bench.wayfix(workspace, 'report', '-o', bench.scratch / 'report.html'):.1f} s")
        seconds = bench.wayfix(workspace, "load", next_day) + bench.wayfix(workspace, "build")
        bench.record("Loading and building one more day", f"{seconds:.0f} s")


def run(bench: Bench) -> None:
    """`--scale 0.1` stops at 10 million."""
    files = [*fleet.write_town(bench.scratch), bench.scratch / "fixes"]
    truth = fleet.write_ground_truth(bench.scratch)
    later = fleet.commuter_fixes(0, FIXES_PER_SUBJECT + 2880)[FIXES_PER_SUBJECT:]
    next_day = fleet.write_fixes(later, bench.scratch / "next.csv")
    # What the benchmark holds, the system cannot use to cache the database.
    ballast = b"\x01" * max(psutil.virtual_memory().total - MEMORY_BYTES, 0)
    bench.record("Memory kept from wayfix and the file cache", f"{len(ballast) / 1e9:.1f} GB", "all but 8 GB")
    n_written = 0
    for n_subjects in (n for n in (10, 100, 1000) if n <= bench.sized(1000)):
        fleet.write_commuters(bench.scratch / "fixes", range(n_written, n_subjects), FIXES_PER_SUBJECT)
        n_written = n_subjects
        _measure(bench, truth, files, next_day, n_subjects * FIXES_PER_SUBJECT)
