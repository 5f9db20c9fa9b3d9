"""Fingerprinting and smoothing on real data, and the speed of the trajectory functions as SQL calls them."""

import json
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import psycopg
import shapely
from pyproj import Proj

from benchmarks import fingerprint_surveys
from benchmarks.harness import Bench
from wayfix_udfs.packed import pack_track

METHODS = ("knn", "weighted_knn", "gaussian", "histogram", "blend")
TOLERANCE_M = 50
LOCAL = Proj(proj="aeqd", lon_0=5, lat_0=52, ellps="WGS84")

_SMOOTHING = """
select
    own.configuration,
    percentile_cont(0.95) within group (order by own.error_m),
    percentile_cont(0.95) within group (order by smoothed.error_m),
    avg(own.is_hit::integer),
    avg((smoothed.error_m < st_z(point.geom))::integer)
from analytics.tracks
cross join lateral st_dumppoints(wayfix.smooth_track(tracks.track)) as point
join analytics.fix_errors as own on own.fix_id = tracks.fix_ids[point.path[1]]
cross join lateral wayfix.distance_m(st_x(point.geom), st_y(point.geom), true_lon, true_lat) as smoothed (error_m)
where not tracks.is_reference
group by rollup (own.configuration)
order by own.configuration
"""


def timed(connection: psycopg.Connection, query: str, n_runs: int = 3) -> tuple[float, Any]:
    """The seconds of the fastest run, and the one row."""
    seconds = []
    for _ in range(n_runs):
        started = time.perf_counter()
        row = connection.execute(query.encode()).fetchone()
        seconds.append(time.perf_counter() - started)
    return min(seconds), row


def store(connection: psycopg.Connection, table: str, wkbs: Iterable[bytes]) -> None:
    """Uncompressed, as analytics.tracks is."""
    connection.execute(f"create table {table} (track geometry); alter table {table} alter track set storage external")
    connection.cursor().executemany(f"insert into {table} select st_geomfromwkb(%b, 4326)", [[wkb] for wkb in wkbs])


def line_wkb(points_m: np.ndarray) -> bytes:
    return shapely.linestrings(*LOCAL(points_m[:, 0], points_m[:, 1], inverse=True)).wkb


def grid_drives(n_drives: int, random: np.random.Generator) -> Iterable[bytes]:
    """Drives of 50 blocks of 300 m in a town of 12 km, turning at every corner, with 3 m of noise."""
    for _ in range(n_drives):
        steps = np.tile([[1, 0], [0, 1]], (25, 1)) * random.choice([-1, 1], (50, 1))
        corners = random.integers(-20, 20, 2) + np.cumsum(np.vstack([[0, 0], steps.repeat(10, axis=0) / 10]), axis=0)
        yield line_wkb(300 * corners + random.normal(0, 3, corners.shape))


def speed(bench: Bench, connection: psycopg.Connection) -> None:
    random = np.random.default_rng(0)
    lines = random.normal(0, 30, (max(10, bench.sized(120)), 200, 2)).cumsum(axis=1)
    n_days, per_day = bench.sized(350), 2880
    tracks = np.empty((n_days, per_day, 4))
    tracks[..., :2] = np.array([5, 52]) + random.normal(0, 1e-3, (n_days, per_day, 2)).cumsum(axis=1)
    tracks[..., 2] = random.uniform(5, 30, (n_days, per_day))
    tracks[..., 3] = 1.7e9 + random.uniform(25, 35, (n_days, per_day)).cumsum(axis=1)
    np.savez(bench.scratch / "inputs.npz", lines=lines, tracks=tracks, tolerance_m=TOLERANCE_M)
    peers = json.loads(bench.peer("toolbox", "timings.py", bench.scratch / "inputs.npz"))

    def compare(name: str, what: str, count: int, seconds: float, target: str) -> None:
        rates = ", ".join(f"{peer} {count / peer_s:,.0f}" for peer, peer_s in peers[name].items())
        result = f"{count / seconds:,.0f}; {rates}: {min(peers[name].values()) / seconds:.1f}x"
        bench.record(what, result, target)

    store(connection, "lines", map(line_wkb, lines))
    for measure in ("dtw", "lcss", "frechet"):
        matrix = f"wayfix.distance_matrix(array(select track from lines), '{measure}', {TOLERANCE_M})"
        seconds, (n_pairs,) = timed(connection, f"select count(distance) from {matrix}")
        compare(measure, f"{measure} matrix of {len(lines)} tracks of 200 points, pairs/s", n_pairs, seconds, "2x")

    query = "select count(wayfix.dtw_m(a.track, b.track)) from lines as a, (select * from lines limit 10) as b"
    seconds, (n_pairs,) = timed(connection, query)
    bench.record("wayfix.dtw_m, a call for each pair, pairs/s", f"{n_pairs / seconds:,.0f}")

    store(connection, "days", map(pack_track, tracks))
    seconds, (n_fixes,) = timed(connection, "select sum(st_npoints(wayfix.smooth_track(track))) from days")
    compare("kalman", f"Kalman smoothing of {n_fixes:,} stored fixes, fixes/s", n_fixes, seconds, "1x")
    for call in ("particle_filter_track(track)", "simplify_track(track)", "simplify_track_mdl(track)"):
        query = f"select sum(st_npoints(track)), count(wayfix.{call}) from (select * from days limit 30) as days"
        seconds, (n_fixes, _) = timed(connection, query, n_runs=2)
        bench.record(f"wayfix.{call}, fixes/s", f"{n_fixes / seconds:,.0f}")

    store(connection, "drives", grid_drives(bench.sized(2000), random))
    seconds, (n_drives,) = timed(connection, "select count(*) from wayfix.group_routes(array(table drives))", 2)
    bench.record(f"Routes among {n_drives:,} drives of 501 fixes", f"{seconds:.1f} s")
    _, (n_segments,) = timed(connection, "select sum(st_npoints(wayfix.simplify_track_mdl(track)) - 1) from drives", 1)
    seconds, (n_clusters,) = timed(
        connection, "select count(*) from wayfix.traclus(array(select track from drives))", 1
    )
    bench.record(f"TRACLUS on {n_segments:,} segments", f"{seconds:.1f} s, {n_clusters:,} clusters", "60 s for 100,000")


def coverage(found: pd.DataFrame) -> str:
    return (
        f"{found.radius_m.count():,} of {len(found):,} located, {(found.error_m < found.radius_m).mean():.0%} in radius"
    )


def fingerprinting(bench: Bench, connection: psycopg.Connection) -> None:
    scans = fingerprint_surveys.uji(bench.shared / "data" / "uji")
    for method, found in fingerprint_surveys.located(connection, scans, METHODS).items():
        result = f"mean {found.projected_error.mean():.2f} units, {found.is_on_floor.mean():.1%} on the right floor"
        target = "6.5" if method == "blend" else ""
        bench.record(f"UJIIndoorLoc validation, {method}", f"{result}, {coverage(found)}", target)
    scans = fingerprint_surveys.tongji(bench.shared / "data" / "tongji")
    for method, found in fingerprint_surveys.located(connection, scans, (*METHODS, "sequence")).items():
        result = f"median {found.error_m.median():.1f} m, {coverage(found)}"
        bench.record(f"Tongji, five folds by trajectory, {method}", result, "80 m" if method == "sequence" else "")


def smoothing(bench: Bench) -> None:
    folder = bench.shared / "data" / "mobilitynet"
    with bench.workspace() as workspace:
        bench.wayfix(workspace, "load", folder / "fixes.csv.gz", folder / "logbook.csv")
        bench.wayfix(workspace, "load", folder / "reference.csv.gz", "--reference")
        bench.wayfix(workspace, "build", "--select", "+fix_errors", "+tracks")
        with workspace.connect() as connection:
            for configuration, own_m, smoothed_m, own_hits, smoothed_hits in connection.execute(_SMOOTHING):
                result = (
                    f"{own_m:.1f} m to {smoothed_m:.1f} m ({smoothed_m / own_m - 1:+.1%});"
                    f" in radius {own_hits:.0%} to {smoothed_hits:.0%}"
                )
                bench.record(f"MobilityNet, smoothed 95th percentile, {configuration or 'all'}", result, "lower")


def run(bench: Bench) -> None:
    with bench.workspace() as workspace, workspace.connect() as connection:
        connection.execute("set max_parallel_workers_per_gather = 0")
        speed(bench, connection)
        if not (bench.shared / "data").is_dir():
            bench.record("Accuracy on real data", f"not measured: no data in {bench.shared}")
            return
        fingerprinting(bench, connection)
    smoothing(bench)
