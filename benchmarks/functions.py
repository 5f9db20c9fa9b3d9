"""Every public SQL function on simulated input of two sizes, ranked by how much faster than its job it grows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import psycopg

from benchmarks import fleet
from benchmarks.harness import Bench
from benchmarks.toolbox import grid_drives, store
from wayfix.sql_reference import public_functions
from wayfix.workspace import Workspace

N_FIXES, GROWTH = 10_000, 10

NOTHING_GROWS = {
    "code_version": "a constant",
    "outdated_relations": "reads a row per model",
    "role_name": "names a role",
    "set_access": "stores two settings",
    "export_error_model": "a model has a fixed size",
    "import_error_model": "a model has a fixed size",
    "linear_coefficients": "a row per term",
    "linear_tests": "a row per test",
    "linear_scores": "a row per interval",
}

# Each input has the column n, its size. They are cut from the first phone's fixes.
_INPUTS = """
create table each_fix as
select
    count(*) over () as n, row_number() over (order by fixed_at) as i, fixed_at, lon, lat,
    -40 - wayfix.distance_m(lon, lat, 16.37, 48.21) / 200 as rssi,
    concat(round(lon * 150), ' ', round(lat * 200)) as cell
from analytics.fixes where device = 'commuter-0';

create table each_tenth_fix as select n / 10 as n, i, lon, lat, rssi, cell from each_fix where i % 10 = 0;

create table fixes as
select
    count(*) as n, st_makeline(st_pointzm(lon, lat, 12, date_part('epoch', fixed_at), 4326)) as track,
    array_agg(lon) as lons, array_agg(lat) as lats, array_agg(fixed_at) as times, array_agg(rssi) as rssis,
    array_agg(cell) as cells, array_agg(i % 7) as hits, array_agg(i) as numbers, array_agg(i % 30 + 1)::int[] as days,
    array_agg(50 * 0.8 ^ (i % 30) + i % 3)::float8[] as counts, min(fixed_at) as first_at, max(fixed_at) as last_at,
    null::geometry as simplified
from (select * from each_fix order by i) as in_order;
update fixes set simplified = wayfix.simplify_track(track, 100);

create table tenth_of_fixes as
select *, wayfix.fit_linear(observations, 'rssi') as model, wayfix.fit_radio_map(scans, lons, lats) as radio_map
from (
    select
        count(*) as n, array_agg(lon) as lons, array_agg(lat) as lats, array_agg(hashtext(cell) % 50) as places,
        st_makeline(st_pointzm(lon, lat, 12, date_part('epoch', fixed_at), 4326)) as track,
        array_agg(fixed_at::timestamp) as times, array_agg(fixed_at::timestamp + '5 minutes') as ends,
        array_agg((i / 300 % 2)::text) as groups, array_agg((i / 300)::text) as subjects,
        array_agg(i / 10 % 30 + 1)::int[] as days, array_agg(50 * 0.8 ^ (i / 10 % 30) + i % 7)::float8[] as counts,
        jsonb_agg(jsonb_build_object('lon', lon, 'lat', lat, 'rssi', rssi, 'kind', 'k' || i % 7)) as observations,
        array_agg(jsonb_build_object(cell, -50 - i % 7, round(lon * 300), -70, round(lat * 400), -75)) as scans
    from (select * from each_fix where i % 10 = 0 order by i) as in_order
) as listed;

create table stations as
select
    count(*) as n, array_agg(st_x(at::geometry)) as lons, array_agg(st_y(at::geometry)) as lats,
    array_agg(apart_m + i % 7) as ranges_m, array_agg((apart_m + i % 7) / 299792458) as arrivals_s,
    array_agg(degrees(turn)) as azimuths, array_agg(degrees(turn) + 180) as bearings,
    array_agg(degrees(rise)) as elevations, array_agg(6378137 + 2e7 * sin(rise)) as xs,
    array_agg(2e7 * cos(rise) * sin(turn)) as ys, array_agg(2e7 * cos(rise) * cos(turn)) as zs,
    array_agg(2e7 + i % 7)::float8[] as pseudoranges
from
    (select i, radians(i * 137 % 360) as turn, 0.2 + i % 13 / 10.0 as rise, 500.0 + i * 89 % 2000 as apart_m
    from each_fix where i <= n / 100) as drawn,
    st_project(st_point(16.37, 48.21)::geography, apart_m, turn) as at;

create table drives as select count(*) as n, array_agg(track) as tracks from each_drive;

create table days as
select count(*) as n, array_agg((i / 100)::text) as subjects, array_agg(track) as tracks
from (
    select min(i) as i, st_makeline(st_pointm(lon, lat, i % 100 * 300, 4326) order by i) as track
    from each_fix group by i / 100
) as cut;

create table each_trip as
select count(*) over () as n, trip_id, track, started_at + (ended_at - started_at) / 2 as halfway_at
from analytics.trips where device = 'commuter-0';

create table trip_ends as
select count(*) as n, array_agg(st_force2d(st_endpoint(track))) as ends from each_trip;

create table last_trip as select * from each_trip order by halfway_at desc limit 1
"""

# By input, each function's arguments.
CALLS = {
    "each_fix": {
        "distance_m": "lon, lat, 16, 48",
        "wrap_deg": "i",
        "predict_range": "rssi, -40, 3",
        "transport_mode": "(array['IN_TRAM', 'walking', cell])[i % 3 + 1]",
    },
    "each_tenth_fix": {
        "circle": "lon, lat, 100",
        "time_zone": "lon, lat",
        "pseudonym": "cell",
        "cell_position": "lon, lat, i % 360, (i % 9)::integer, 'LTE'",
        "dead_reckon": "lon, lat, i % 360, 10, 60",
        "ip_position": "'8.0.0.0'::inet + i * 25",
    },
    "fixes": {
        **dict.fromkeys(["pack", "find_stays", "find_trips", "find_legs", "find_homes"], "track"),
        **dict.fromkeys(["motion_features", "smooth_track", "filter_track", "replay_energy"], "track"),
        **dict.fromkeys(["simplify_track", "simplify_track_mdl", "match_track", "snap_to_nearest_road"], "track"),
        **dict.fromkeys(["add_gaussian_noise", "add_laplace_noise", "round_to_grid"], "track, 200"),
        "proximity_position": "lons, lats, rssis",
        **dict.fromkeys(["stillness_by_wifi", "stillness_by_cells"], "times, cells"),
        "stillness_by_acceleration": "times, lons, lats, rssis, '5 minutes'",
        "find_jumps": "st_setpoint(track, 9, st_translate(st_pointn(track, 10), 5, 0))",
        "pack_parts": "array[track]",
        "clock_offset": "track, array[track], 60",
        "rate_interval": "hits, array_fill(7, array[n::integer])",
        "nearest_towers": "lons, lats, times",
        "find_cell_places": "cells, times, lons, lats",
        "measure_spread": "lons, lats",
        "fit_decay": "days, counts",
        "fit_path_loss": "numbers, rssis",
        "simplification_error": "track, simplified",
        "resample_track": "track, n::integer",
        "lockstep_m": "track, st_reverse(track)",
        "coarsen_time": "track, '5 minutes'",
        "cloak": "track, lons[1], lats[1]",
        "split_at_mix_zones": "track, st_points(simplified)",
        "predict_radius": "'commuter-0', 0.9",
        "was_within": "'commuter-0', wayfix.circle(lons[1], lats[1], 500), first_at, last_at",
        "were_together": "'commuter-0', 'commuter-1'",
        "likelihood_ratio": "'commuter-0', lons[1], lats[1], 16.37, 48.21, first_at, last_at",
        **dict.fromkeys(["released_fixes", "audit_policy"], "'research'"),
        "forget": "'person-1'",
    },
    "tenth_of_fixes": {
        **dict.fromkeys(["dtw_m", "frechet_m", "lcss_similarity"], "track, st_reverse(track)"),
        "particle_filter_track": "track",
        "cluster_places": "lons, lats",
        "label_places": "places, times, ends",
        "compare_decay": "groups, subjects, days, counts",
        "fit_linear": "observations, 'rssi', should_select => true",
        "predict_linear": "model, observations",
        "fit_radio_map": "scans, lons, lats",
        "predict_fingerprints": "radio_map, scans",
    },
    "stations": {
        "centroid_position": "lons, lats",
        "trilaterate": "lons, lats, ranges_m",
        "multilaterate": "lons, lats, arrivals_s",
        "triangulate": "lons, lats, bearings",
        "pseudorange_position": "xs, ys, zs, pseudoranges",
        "dilution_of_precision": "azimuths, elevations",
    },
    "drives": {**dict.fromkeys(["distance_matrix", "group_routes", "traclus"], "tracks"), "k_medoids": "tracks, 5"},
    "days": {"k_anonymise": "subjects, tracks"},
    "each_trip": {"route": "st_startpoint(track), st_endpoint(track)"},
    "trip_ends": {"driving_times": "ends, ends"},
    "last_trip": {
        **dict.fromkeys(
            ["predict_destination", "predict_destination_cells", "predict_next_place"], "'commuter-0', halfway_at"
        ),
        "similar_trips": "trip_id",
    },
}
# These compare everything with everything.
QUADRATIC = {
    "dtw_m",
    "frechet_m",
    "lcss_similarity",
    "distance_matrix",
    "k_medoids",
    "driving_times",
    "centroid_position",
}

_CLOCK = """
set max_parallel_workers_per_gather = 0;
create function pg_temp.cpu_s() returns float8 language plpython3u as 'import time; return time.process_time()'
"""


class Timing(NamedTuple):
    size: int
    seconds: float


def _require_all_covered(connection: psycopg.Connection) -> None:
    listed = {name for calls in CALLS.values() for name in calls} | set(NOTHING_GROWS)
    if odd := listed ^ {function.name for function in public_functions(connection)}:
        raise RuntimeError(f"CALLS and NOTHING_GROWS must list just the public functions: {', '.join(sorted(odd))}")


def _add_fixes(bench: Bench, workspace: Workspace, phones: list[pd.DataFrame], rows: slice) -> None:
    """The phones' fixes, and a range of addresses for every tenth."""
    fixes = fleet.write_fixes(pd.concat(phone[rows] for phone in phones), bench.scratch / "fixes.csv")
    ranges = phones[0][rows][::10][["lon", "lat"]]
    ranges["network"] = [f"8.{number // 2560}.{number // 10 % 256}.0/24" for number in ranges.index]
    bench.wayfix(workspace, "load", fixes, fleet.write_fixes(ranges, bench.scratch / "ranges.csv"))
    bench.wayfix(workspace, "build")


def _add_reference(bench: Bench, workspace: Workspace, phone: pd.DataFrame) -> None:
    """Ground truth for the phone's first day, so that fixes have radii."""
    noise = np.random.default_rng(0).normal(0, 1e-4, (3000, 2))
    truth = phone[: len(noise)].assign(device="truth")
    truth[["lon", "lat"]] += noise[: len(truth)]
    path = fleet.write_fixes(truth, bench.scratch / "truth.csv")
    bench.wayfix(workspace, "load", path, "--reference", "--subject", "person-0")


def _cpu_s(connection: psycopg.Connection, query: str) -> float:
    with connection.transaction(force_rollback=True):
        started_s = connection.execute("select pg_temp.cpu_s()").fetchall()[0][0]
        if not connection.execute(query.encode()).fetchall()[0][0]:
            raise RuntimeError(f"no answer from {query}")
        return connection.execute("select pg_temp.cpu_s()").fetchall()[0][0] - started_s


def _time_all(connection: psycopg.Connection, n_fixes: int, rerun_below_s: float) -> dict[str, Timing]:
    timings = {}
    with connection.transaction(force_rollback=True):
        store(connection, "each_drive", grid_drives(n_fixes // 500 + 5, np.random.default_rng(0)))
        connection.execute(_INPUTS)
        for source, calls in CALLS.items():
            size = connection.execute(f"select n from {source} limit 1".encode()).fetchall()[0][0]
            for name, arguments in calls.items():
                query = f"select count(result) from {source}, wayfix.{name}({arguments}) as result"
                seconds = _cpu_s(connection, query)
                timings[name] = Timing(
                    size, min(seconds, _cpu_s(connection, query)) if seconds < rerun_below_s else seconds
                )
    return timings


def run(bench: Bench) -> None:
    n_fixes = max(bench.sized(N_FIXES), N_FIXES)  # fewer hold too few days to find a home
    phones = [fleet.commuter_fixes(number, GROWTH * n_fixes) for number in range(2)]
    with bench.workspace() as workspace, workspace.connect() as connection:
        _require_all_covered(connection)
        connection.execute(_CLOCK)
        bench.wayfix(workspace, "load", *fleet.write_town(bench.scratch))
        _add_reference(bench, workspace, phones[0])
        _add_fixes(bench, workspace, phones, slice(n_fixes))
        small = _time_all(connection, n_fixes, rerun_below_s=np.inf)  # the first run imports and compiles
        _add_fixes(bench, workspace, phones, slice(n_fixes, None))
        large = _time_all(connection, GROWTH * n_fixes, rerun_below_s=0.3)

    growths = {name: large[name].seconds / small[name].seconds for name in small}
    needs = {name: (large[name].size / small[name].size) ** (2 if name in QUADRATIC else 1) for name in small}
    sources = {name: source.replace("_", " ") for source, calls in CALLS.items() for name in calls}
    for name in sorted(growths, key=lambda name: needs[name] / growths[name]):
        bench.record(
            f"`{name}`, {sources[name]}: {small[name].size:,} and {large[name].size:,}",
            f"{small[name].seconds * 1000:,.1f} and {large[name].seconds * 1000:,.1f} ms of CPU, {growths[name]:.1f}x",
            f"{needs[name]:.0f}x",
        )
