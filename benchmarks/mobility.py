"""Stays, places and modes: speed on simulated people beside fastmob and trackintel, and accuracy."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import fleet, mobility_accuracy
from benchmarks.harness import Bench
from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import logger_fixes

N_PEOPLE, DAYS = 20, 174  # Ten million fixes, at one every 30 s.
STAYS = """
    select count(*) from raw.devices
    cross join lateral wayfix.find_stays(device => device, radius_m => 100, min_duration => '20 minutes')
"""


def _write_people(bench: Bench) -> tuple[list[Path], Path, int]:
    """A file per person, another with the first one's next day, and the fixes of one person."""
    paths, next_day = [bench.scratch / f"person-{seed}.csv" for seed in range(N_PEOPLE)], bench.scratch / "next.csv"
    n_fixes = bench.sized(DAYS) * 2880
    for seed, path in enumerate(paths):
        fixes = logger_fixes(simulate_life(seed, bench.sized(DAYS) + 2), seed).assign(device=path.stem)
        fixes = fixes.round({"lon": 7, "lat": 7})
        fleet.write_fixes(fixes[:n_fixes], path)
        if seed == 0:
            fleet.write_fixes(fixes[n_fixes : n_fixes + 2880], next_day)
    return paths, next_day, n_fixes


def _speed_and_cells(bench: Bench) -> None:
    paths, next_day, n_each = _write_people(bench)
    n_fixes = n_each * len(paths)
    with bench.workspace() as workspace, workspace.connect() as connection:
        load_s = bench.wayfix(workspace, "load", *paths)
        seconds = load_s + bench.wayfix(workspace, "build", "--select", "+trips", "+places")
        peer = json.loads(bench.peer("mobility", "analyse.py", "trackintel_trips", paths[0]))
        rate, peer_rate = n_fixes / seconds, n_each / peer["seconds"]
        result = f"{rate:,.0f} fixes/s (load {load_s:.1f} s of {seconds:.1f} s); {rate / peer_rate:.1f}x"
        bench.record(f"File to trips and places, {n_fixes:,} simulated fixes", result, "5x trackintel")
        bench.record(f"trackintel, on one person's {n_each:,} fixes", f"{peer_rate:,.0f} fixes/s")

        timings = []
        for _ in range(3):
            started = time.perf_counter()
            [(n_stays,)] = connection.execute(STAYS)
            timings.append(time.perf_counter() - started)
        peer = json.loads(bench.peer("mobility", "analyse.py", "fastmob_stays", *paths))
        result = f"{n_fixes / min(timings):,.0f} fixes/s, {n_stays:,} stays; {peer['seconds'] / min(timings):.1f}x"
        bench.record("Stays from stored tracks, best of 3", result, "2x fastmob")
        result = f"{n_fixes / peer['seconds']:,.0f} fixes/s, {peer['n_stays']:,} stays"
        bench.record("fastmob, from memory, best of 3", result)

        bench.record("The rest of the first build", f"{bench.wayfix(workspace, 'build'):.1f} s")
        seconds = bench.wayfix(workspace, "load", next_day) + bench.wayfix(workspace, "build")
        marts = ("stays", "trips", "legs", "places", "gaps", "daily_mobility", "mobility_statistics")
        digest = " union all ".join(
            f"select sum(hashtextextended(whole::text, 0)) from analytics.{mart} as whole" for mart in marts
        )
        incremental = connection.execute(digest).fetchall()
        with ThreadPoolExecutor(1) as beside:  # Neither is timed.
            cells = beside.submit(mobility_accuracy.simulated_cells, bench)
            bench.wayfix(workspace, "build", "--full-refresh", "--select", "+legs", "+gaps", "+mobility_statistics")
            cells.result()
        is_equal = connection.execute(digest).fetchall() == incremental
        result = f"{seconds:.1f} s; {'equals' if is_equal else 'DIFFERS FROM'} a full rebuild"
        bench.record("Loading one more day, and a whole build", result, "under 20 s, equal")


def run(bench: Bench) -> None:
    _speed_and_cells(bench)
    if geolife := os.environ.get("WAYFIX_GEOLIFE"):
        mobility_accuracy.on_geolife(bench, Path(geolife))
    else:
        bench.record("GeoLife", "not run: WAYFIX_GEOLIFE does not name its Data folder")
