"""Destinations and next places: speed on simulated commuters, and accuracy on GeoLife and San Francisco's cabs."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.destination_protocol import history_of, protocol_history, replay
from benchmarks.harness import Bench
from wayfix.report.reader import Reader
from wayfix.simulate.commuters import commuter_fixes
from wayfix_udfs.destinations import stored
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.packed import LAT, LON, unpack_tracks

UPSTREAM = ("--select", "+trips", "+road_links")
BACKTESTS = ("--select", "intermediate.destinations", "marts.destinations")
MIN_DAYS = 50
# The features and constants were chosen on these GeoLife users, so they are scored apart, and only on request.
TUNING_USERS = (0, 2, 10, 12, 20, 22, 28, 30, 36, 38, 44, 52, 68, 74, 82, 84, 96, 104, 126, 128, 140, 142, 168, 174)
CAB_OFFSET_S = -7 * 3600

_LAST_TRIPS = """
    select device, method, fraction, error_m, is_new, true_rank, probability from (
        select *, percent_rank() over (partition by device_id, method, fraction order by started_at) as share
        from analytics.destination_backtests
        where trip_id in (select trip_id from analytics.destination_backtests where method = 'predestination')
    ) as ranked where share >= 0.7
"""
_LAST_VISITS = """
    select device, method, true_rank, probability, (arrived_at between arrives_from and arrives_by)::integer as on_time,
        (stayed_s between stay_low_s and stay_high_s)::integer as as_long
    from (
        select *, percent_rank() over (partition by device_id, method order by left_at) as share
        from analytics.next_place_backtests
    ) as ranked where share >= 0.7
"""


def _medians(trips: pd.DataFrame) -> str:
    return " / ".join(f"{metres / 1000:.2f}" for metres in trips.groupby("fraction")["error_m"].median()) + " km"


def _calibration(answers: pd.DataFrame) -> str:
    stated = answers["probability"].astype(float)
    misses = (stated - (answers["true_rank"] == 1)).groupby((10 * stated).astype(int)).sum()
    return f"{100 * misses.abs().sum() / len(answers):.1f} points"


def _record_trips(bench: Bench, name: str, trips: pd.DataFrame) -> None:
    by_method = dict(list(trips.groupby("method")))
    halfway = by_method["default"].query("fraction == 0.5")
    counts = f"{len(halfway):,} of {halfway['device'].nunique()} users, {halfway['is_new'].mean():.0%} new"
    bench.record(f"{name}: trips scored", counts)
    for method, rows in by_method.items():
        target = "0.5 km at 50%" if method == "default" else ""
        bench.record(f"{name}: {method}, median at 25 / 50 / 75%", _medians(rows), target)
    for method, target in ("default", "at most current_position"), ("current_position", ""):
        bench.record(f"{name}: {method}, new destinations", _medians(by_method[method].query("is_new")), target)
    bench.record(f"{name}: default, calibration error", _calibration(by_method["default"]))


def _record_visits(bench: Bench, name: str, visits: pd.DataFrame) -> None:
    by_method = dict(list(visits.groupby("method")))
    for method, rows in by_method.items():
        ranks = rows["true_rank"].astype(float)
        bench.record(
            f"{name}: next place, {method}, top 1 / top 5", f"{(ranks == 1).mean():.1%} / {(ranks <= 5).mean():.1%}"
        )
    default = by_method["default"]
    gains = (default["true_rank"] == 1).to_numpy(float) - (by_method["markov_1"]["true_rank"] == 1).to_numpy(float)
    by_user = pd.Series(gains).groupby(default["device"].to_numpy()).agg(["sum", "size"]).to_numpy()
    resampled = by_user[np.random.default_rng(0).integers(len(by_user), size=(2000, len(by_user)))].sum(axis=1)
    low, high = np.percentile(100 * resampled[:, 0] / resampled[:, 1], [2.5, 97.5])
    gain = f"{100 * gains.mean():+.1f} points [{low:.1f}, {high:.1f}], {len(gains):,} visits"
    bench.record(f"{name}: next place, default over markov_1 [95% over users]", gain, "+5 points")
    bench.record(f"{name}: next place, calibration error", _calibration(default))
    if "on_time" in default:
        inside = f"{default['on_time'].mean():.1%} / {default['as_long'].mean():.1%}"
        bench.record(f"{name}: arrival / stay inside the interval", inside, "80%")


def _record_calls(bench: Bench, name: str, reader: Reader) -> None:
    asked = reader.rows(
        "select device, predicted_at from analytics.destination_backtests where method = 'default'"
        " order by md5(predicted_at::text), device limit 101"
    )
    for function in "predict_destination", "predict_destination_cells", "predict_next_place":
        times_ms = []
        for row in asked:
            started = time.perf_counter()
            reader.rows(f"select * from wayfix.{function}(%s, %s, max_rows => 5)", *row.values())
            times_ms.append(1000 * (time.perf_counter() - started))
        median, high = np.percentile(times_ms[1:], [50, 95])
        bench.record(f"{name}: warm {function}, median / 95th percentile", f"{median:.0f} / {high:.0f} ms", "50 ms")


def time_commuters(bench: Bench) -> None:
    people = [commuter_fixes(seed, 200).assign(device=f"car-{seed}") for seed in range(bench.sized(25))]
    pd.concat(people).to_csv(bench.scratch / "commuters.csv", index=False)
    with bench.workspace() as workspace:
        bench.wayfix(workspace, "load", bench.scratch / "commuters.csv")
        bench.wayfix(workspace, "build", *UPSTREAM)
        seconds = bench.wayfix(workspace, "build", *BACKTESTS)
        with workspace.connect() as connection:
            reader = Reader(connection)
            n_trips = reader.value("select count(distinct trip_id) from analytics.destination_backtests")
            bench.record(
                f"Fit and backtest {n_trips:,} simulated trips, all methods", f"{seconds:.1f} s", "60 s for 10,000"
            )
            _record_calls(bench, "Simulated", reader)


def score_geolife(bench: Bench, reader: Reader) -> None:
    users = [
        row["device"]
        for row in reader.rows(
            "select device from analytics.tracks group by 1 having count(*) >= %s order by 1", MIN_DAYS
        )
    ]
    days = "select wayfix.pack(track) as part from analytics.tracks where device = %s order by day"
    histories = {
        user: protocol_history(unpack_tracks(row["part"] for row in reader.rows(days, user))) for user in users
    }
    results = {
        "marts": (pd.DataFrame(reader.rows(_LAST_TRIPS)), pd.DataFrame(reader.rows(_LAST_VISITS))),
        "20-minute stays": replay(histories, Ground()),
    }
    for group, is_tuned in ("held out", False), ("tuning", True):
        members = [user for user in users if (int(user) in TUNING_USERS) == is_tuned]
        for source, (trips, visits) in results.items() if members else ():
            _record_trips(bench, f"GeoLife, {group}, {source}", trips[trips["device"].isin(members)])
            _record_visits(bench, f"GeoLife, {group}, {source}", visits[visits["device"].isin(members)])
    _record_calls(bench, "GeoLife", reader)


def _geolife_users(bench: Bench, folder: Path) -> Sequence[Path]:
    """A file is named by its start, so a user has at least as many days as the names show, and seldom many more."""
    users = [
        user
        for user in sorted(folder.glob("[0-9][0-9][0-9]"))
        if len({path.name[:8] for path in user.glob("*/*.plt")}) >= 0.7 * MIN_DAYS
        and (os.environ.get("WAYFIX_GEOLIFE_TUNING_USERS") or int(user.name) not in TUNING_USERS)
    ]
    return users[: max(bench.sized(len(users)), 2)]


def _fares(path: Path) -> History:
    lat, lon, is_occupied, seconds = pd.read_csv(path, sep=" ", header=None).sort_values(3).to_numpy().T
    track = np.column_stack([lon, lat, np.full(len(lon), np.nan), seconds])
    edges = np.flatnonzero(np.diff(is_occupied, prepend=0, append=0)).reshape(-1, 2)
    fares = [track[first:after] for first, after in edges if after - first >= 5]
    return history_of([(fare, fare[0, [LON, LAT]], fare[-1, [LON, LAT]]) for fare in fares], [], CAB_OFFSET_S)


def score_cabs(bench: Bench, folder: Path) -> None:
    """A trip is a fare of five fixes or more, from pick-up to drop-off."""
    cabs = {path.name: _fares(path) for path in sorted(folder.glob("new_*"))[: bench.sized(10)]}
    with bench.workspace() as workspace:
        bench.wayfix(workspace, "load", folder / "sf_streets.tar.xz")
        bench.wayfix(workspace, "build", "--select", "+int_cells_timed")
        with workspace.connect() as connection:
            connection.execute(
                "insert into intermediate.int_cells_timed"
                " select * from wayfix._time_cells(array(select cell from intermediate.int_cells_covered))"
            )
            trips, _ = replay(cabs, stored.ground(Reader(connection).rows), tries_each_term=True)
    without_streets = replay(cabs, Ground())[0].query("method == 'predestination'")
    bench.record("Cabs: fares scored", f"{len(without_streets) // 3:,}")
    for method, rows in [*trips.groupby("method"), ("predestination with no streets loaded", without_streets)]:
        top_5 = (rows.query("fraction == 0.5")["true_rank"].astype(float) <= 5).mean()
        bench.record(f"Cabs: {method}, median at 25 / 50 / 75%; top 5 at 50%", f"{_medians(rows)}; {top_5:.0%}")


def run(bench: Bench) -> None:
    time_commuters(bench)
    if (cabs := bench.shared / "data/san_francisco").is_dir():
        score_cabs(bench, cabs)
    if geolife := os.environ.get("WAYFIX_GEOLIFE"):
        with bench.workspace() as workspace:
            bench.wayfix(workspace, "load", *_geolife_users(bench, Path(geolife)))
            bench.wayfix(workspace, "build", "--select", "+marts.destinations")
            with workspace.connect() as connection:
                score_geolife(bench, Reader(connection))
