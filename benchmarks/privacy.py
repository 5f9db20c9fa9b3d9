"""Home finders and defences on simulated drivers, the finders' agreement on GeoLife, and the time that it all takes."""

import json
import os
import time
from pathlib import Path
from timeit import repeat

import psycopg

from benchmarks.harness import Bench
from wayfix.report.sections.privacy import NEAR_ZERO
from wayfix.simulate.drivers import write_drivers
from wayfix_udfs.packed import unpack_tracks
from wayfix_udfs.privacy import homes

N_DRIVERS, DAYS = 200, 40
IN_THE_TALK = {"gaussian_noise": "5,000 m", "grid": "2,000 m", "cloak": "1,000 m"}
AUDIT = ("--select", "+marts.privacy")

HOMES = "select count(*) from raw.devices cross join lateral wayfix.find_homes(device => device)"
TRACKS = "select array_agg(wayfix.pack(track) order by day) from analytics.tracks group by device_id"


def _record_finders(bench: Bench, connection: psycopg.Connection) -> None:
    for finder, n_devices, error_m, right in connection.execute(
        "select finder, n_known_homes, median_error_m, right_address_share from analytics.home_finder_scores order by 3"
    ):
        result = f"{error_m:,.0f} m; right address {right:.0%}"
        bench.record(f"Median error of {finder}, {n_devices} drivers", result, "" if finder == "best_time" else "60 m")
    shares = connection.execute("select singled_out_share from analytics.unicity where n_points <= 4 order by n_points")
    bench.record("Singled out by 1, 2, 3 and 4 points", ", ".join(f"{share:.0%}" for (share,) in shares))


def _record_sweep(bench: Bench, connection: psycopg.Connection) -> None:
    sweeps = """
        select
            defence, unit, array_agg(strength order by strength), array_agg(found_share order by strength),
            array_agg(right_address_share order by strength), array_agg(trip_length_error order by strength),
            array_agg(flows_kept_share order by strength), array_agg(places_kept_share order by strength)
        from analytics.privacy_tradeoffs where finder = 'any' and defence <> 'none' group by 1, 2 order by 1
    """
    for defence, unit, strengths, found, right, length_error, flows, places in connection.execute(sweeps):
        for measure, shares in ("homes found", found), ("right addresses", right):
            at = next((at for at in range(len(shares)) if max(shares[at:]) <= NEAR_ZERO), -1)
            bench.record(
                f"{defence}: {measure} at most {NEAR_ZERO:.0%}",
                f"{'not at' if at < 0 else 'from'} {strengths[at]:,.0f} {unit} ({shares[at]:.1%}); trip length error "
                f"{length_error[at]:.0%}, flows kept {flows[at]:.0%}, places kept {places[at]:.0%}",
                f"the talk: {IN_THE_TALK[defence]}" if defence in IN_THE_TALK else "",
            )


def _record_finders_speed(bench: Bench, connection: psycopg.Connection, files: list[Path]) -> None:
    """fastmob has one finder, which like best_time goes by the fixes of the night. It is handed local times."""
    tracks = [unpack_tracks(parts) for (parts,) in connection.execute(TRACKS, binary=True)]

    def by_best_time() -> list[tuple[float, float]]:
        hours = homes.ranked_hours()
        return [homes.at_best_time(track, homes.Clock(track).hours(track), hours) for track in tracks]

    all_s, one_s = (min(repeat(job, number=1, repeat=4)) for job in (lambda: connection.execute(HOMES), by_best_time))
    peer = json.loads(bench.peer("privacy", "homes.py", *files[:2]))
    result = f"{peer['seconds']:.2f} s; median error {peer['median_error_m']:,.0f} m"
    bench.record("fastmob home_location, from a frame in memory, best of 4", result)
    for measure, seconds in ("All four finders, from stored tracks", all_s), ("best_time alone, from memory", one_s):
        bench.record(f"{measure}, best of 4", f"{seconds:.2f} s; {peer['seconds'] / seconds:.1f}x")


def _drivers(bench: Bench) -> None:
    files = write_drivers(bench.scratch, bench.sized(N_DRIVERS), DAYS)
    with bench.workspace() as workspace:
        bench.wayfix(workspace, "load", *files)
        bench.wayfix(workspace, "build")
        audit_s = bench.wayfix(workspace, "audit")
        with workspace.connect() as connection:
            [(n_fixes,)] = connection.execute("select count(*) from raw.fixes")
            _record_finders(bench, connection)
            _record_sweep(bench, connection)
            bench.record(f"`wayfix audit` after a build: full sweep of {n_fixes:,} fixes", f"{audit_s:.0f} s", "120 s")
            _record_finders_speed(bench, connection, files)
        release_s = bench.wayfix(workspace, "release", bench.scratch / "release", "--policy", "research")
        bench.record("`wayfix release --policy research`", f"{release_s:.0f} s")
        with workspace.connect() as connection:
            started = time.perf_counter()
            connection.execute("select from wayfix.forget(%s)", ["motorist-001"])
            bench.record("wayfix.forget, without the build that follows", f"{time.perf_counter() - started:.1f} s")


def _geolife(bench: Bench, data: Path) -> None:
    users = sorted(path for path in data.iterdir() if path.is_dir())
    with bench.workspace() as workspace:
        bench.wayfix(workspace, "load", *users[: bench.sized(len(users))])
        bench.wayfix(workspace, "build", *AUDIT)
        with workspace.connect() as connection:
            for finder, other, n_devices, distance_m, share in connection.execute(
                "select * from analytics.home_finder_agreement order by agreeing_share desc"
            ):
                result = f"median {distance_m:,.0f} m apart; within 100 m for {share:.0%}"
                bench.record(f"GeoLife, {n_devices} users: {finder} and {other}", result)


def run(bench: Bench) -> None:
    _drivers(bench)
    if data := os.environ.get("WAYFIX_GEOLIFE"):
        _geolife(bench, Path(data))
