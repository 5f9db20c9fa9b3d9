"""The accuracy of stays, modes and places from cells, through the command and the public relations."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
from pyproj import Geod

from benchmarks.harness import Bench
from wayfix.simulate.lives import Town
from wayfix.simulate.people import subscribers, write_cell_records
from wayfix.simulate.sensors import cell_records, serving_cells
from wayfix.simulate.writers import write_csv
from wayfix.workspace import Workspace
from wayfix_udfs.folds import N_FOLDS

EARTH = Geod(ellps="WGS84")
UNSEEN_SEEDS_FROM, CELL_DAYS = 5000, 42
BEIJING = Town(116.35, 39.95, "Asia/Shanghai", cell_spacing_m=500)
FIXES_FOR_TRACKINTEL = 2_000_000

STAYS = """
    select date_part('epoch', started_at), date_part('epoch', ended_at), lon, lat
    from wayfix.find_stays(device => %s, radius_m => 100, min_duration => '20 minutes', count_exit => %s)
"""
SPANS = """
    select date_part('epoch', started_at), date_part('epoch', ended_at) from analytics.stays where device = %s
    union all
    select date_part('epoch', started_at), date_part('epoch', ended_at) from analytics.trips where device = %s
"""
LEGS = "select date_part('epoch', started_at), date_part('epoch', ended_at), mode from analytics.legs where device = %s"
LABELS = """
    select date_part('epoch', started_at), date_part('epoch', ended_at), wayfix.transport_mode(mode)
    from raw.mode_labels join raw.devices using (device_id)
    where device = %s and wayfix.transport_mode(mode) is not null order by 1, 2, 3
"""


def _frame(connection: psycopg.Connection, query: str, *parameters: object) -> pd.DataFrame:
    cursor = connection.execute(query.encode(), parameters or None, binary=True)
    return pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description or []])


def _fixes(connection: psycopg.Connection, device: str) -> pd.DataFrame:
    query = "select wayfix.pack(track) from analytics.tracks where device = %s order by day"
    parts = [np.frombuffer(wkb, "<f8", offset=9) for (wkb,) in connection.execute(query, [device], binary=True)]
    lon, lat, _, time_s = np.concatenate([np.empty(0), *parts]).reshape(-1, 4).T
    return pd.DataFrame({"time": pd.to_datetime(time_s, unit="s", utc=True), "lon": lon, "lat": lat, "time_s": time_s})


def _places_from_cells(bench: Bench, records: dict[str, pd.DataFrame]) -> pd.DataFrame:
    write_cell_records(bench.scratch / "cells.csv", records)
    with bench.workspace() as workspace, workspace.connect() as connection:
        bench.wayfix(workspace, "load", bench.scratch / "cells.csv")
        bench.wayfix(workspace, "build", "--select", "+places")
        return _frame(connection, "select device, label, lon, lat from analytics.places order by first_day")


def simulated_cells(bench: Bench) -> None:
    """A label is right if it is given as often as it should be, each time within one cell spacing of the truth."""
    lives = subscribers(range(UNSEEN_SEEDS_FROM, UNSEEN_SEEDS_FROM + bench.sized(100)), CELL_DAYS)
    samplings = {"every 5 minutes": None, "12 calls a day": 12, "5 calls a day": 5}
    records = {
        f"{name} {sampling}": cell_records(life, UNSEEN_SEEDS_FROM + number, calls)
        for sampling, calls in samplings.items()
        for number, (name, life) in enumerate(lives.items())
    }
    found = dict(list(_places_from_cells(bench, records).groupby(["device", "label"])))

    def is_right(name: str, sampling: str, label: str) -> bool:
        life, places = lives[name], found.get((f"{name} {sampling}", label), pd.DataFrame())
        truths = [life.lon_lat(place) for place in life.places if place.endswith(label)]
        return len(places) == len(truths) and all(
            EARTH.inv(place.lon, place.lat, *truth)[2] <= life.town.cell_spacing_m
            for place, truth in zip(places.itertuples(), truths, strict=True)
        )

    for sampling in samplings:
        right = np.array([[is_right(name, sampling, label) for label in ("home", "work")] for name in lives])
        result = "home {:.0%}, work {:.0%}, both {:.0%}".format(*right.mean(axis=0), right.all(axis=1).mean())
        bench.record(f"From cells alone, {len(lives)} simulated people, {sampling}", result, "95%")


def _beside_trackintel(bench: Bench, connection: psycopg.Connection, tracks: dict[str, pd.DataFrame]) -> None:
    """A stay is found if one of ours overlaps it in time, with a centre within 200 m."""
    by_size = sorted(tracks, key=lambda user: len(tracks[user]))
    users = np.array(by_size)[np.cumsum([len(tracks[user]) for user in by_size]) <= FIXES_FOR_TRACKINTEL].tolist()
    path = bench.scratch / "geolife.csv"
    write_csv(path, pd.concat([tracks[user].assign(device=f"u{user}") for user in users]).drop(columns="time_s"))
    theirs = json.loads(bench.peer("mobility", "analyse.py", "trackintel_stays", path))
    for count_exit in True, False:
        ours = {user: _frame(connection, STAYS, user, count_exit).to_numpy(float) for user in users}
        outcomes: Counter[str] = Counter()
        for user, started_s, last_seen_s, lon, lat in theirs:
            stays = ours[user[1:]]
            overlapping = stays[(stays[:, 0] <= last_seen_s) & (stays[:, 1] >= started_s)]
            if any(EARTH.inv(lon, lat, *stay[2:])[2] <= 200 for stay in overlapping):
                outcomes["found"] += 1
            elif len(overlapping):
                outcomes["inside a stay centred elsewhere"] += 1
            else:
                outcomes["seen for under 20 minutes" if last_seen_s - started_s < 1200 else "other"] += 1
        share = outcomes.pop("found", 0) / len(theirs)
        result = f"{share:.1%} of {len(theirs):,}; missed {dict(outcomes)}; wayfix has {sum(map(len, ours.values())):,}"
        measure = f"trackintel's stays found, {len(users)} smallest GeoLife users, count_exit {count_exit}"
        bench.record(measure, result, "98%" * count_exit)


def _reduced_to_cells(bench: Bench, connection: psycopg.Connection, tracks: dict[str, pd.DataFrame]) -> None:
    """A cell is drawn every five minutes of each stay and trip."""
    homes = _frame(connection, "select device, lon, lat from analytics.places where label = 'home'")
    records = {}
    for seed, user in enumerate(sorted(set(homes.device))):
        spans = _frame(connection, SPANS, user, user)
        times_s = np.unique(np.concatenate([np.arange(np.ceil(a / 300) * 300, b, 300) for a, b in spans.to_numpy()]))
        fixes = tracks[user].iloc[np.searchsorted(tracks[user].time_s, times_s, "right") - 1]
        positions_m = np.column_stack(BEIJING.projection(fixes.lon, fixes.lat))
        records[user] = serving_cells(BEIJING, times_s, positions_m, seed)
    places = _places_from_cells(bench, records)
    pairs = homes.merge(places[places.label == "home"], on="device")
    pairs["is_near"] = EARTH.inv(pairs.lon_x, pairs.lat_x, pairs.lon_y, pairs.lat_y)[2] <= BEIJING.cell_spacing_m
    result = f"{pairs.groupby('device').is_near.any().sum()} of {len(records)} users with a home from GPS"
    bench.record("GeoLife reduced to simulated cells 500 m apart: a home within 500 m of one from GPS", result)


def _count_fixes(connection: psycopg.Connection, user: str, fixes: pd.DataFrame, labels: pd.DataFrame) -> Counter[str]:
    truth, guess = np.full((2, len(fixes)), "", "U4")
    for modes, spans in (truth, labels), (guess, _frame(connection, LEGS, user)):
        for started_s, ended_s, mode in spans.itertuples(index=False):
            modes[fixes.time_s.searchsorted(started_s) : fixes.time_s.searchsorted(ended_s, "right")] = mode
    truth, guess = truth[truth != ""], guess[truth != ""]
    on_foot = (guess == "") & (truth == "walk")
    return Counter(
        labelled=len(truth), in_legs=(guess != "").sum(), right=(truth == guess).sum(), on_foot=on_foot.sum()
    )


def _modes(bench: Bench, workspace: Workspace, tracks: dict[str, pd.DataFrame], label_files: list[Path]) -> None:
    """Each fold's labels are unloaded in turn, so that its legs come from a model that has not seen its users."""
    bench.wayfix(workspace, "load", *label_files)
    seconds = bench.wayfix(workspace, "build", "--select", "+legs")
    bench.record("Learning the modes and cutting all legs", f"{seconds:.1f} s")
    counts: Counter[str] = Counter()
    with workspace.connect() as connection:
        model = _frame(connection, "select * from analytics.mode_model").iloc[0]
        result = f"{model.accuracy:.1%} of {model.n_scored_legs:,}; the rules alone {model.accuracy_of_rules:.1%}"
        bench.record(f"Modes of GeoLife's labelled segments, folds by {model.held_out_by}", result, "86%")
        labels = {user: _frame(connection, LABELS, user) for user in tracks}
        for fold in range(N_FOLDS):
            held_out = label_files[fold::N_FOLDS]
            bench.wayfix(workspace, "unload", *held_out)
            bench.wayfix(workspace, "build", "--select", "+legs")
            for user in (path.parent.name for path in held_out):
                counts += _count_fixes(connection, user, tracks[user], labels[user])
            bench.wayfix(workspace, "load", *held_out)
    right, n_labelled = counts["right"], counts["labelled"]
    result = f"{right / n_labelled:.1%} of {n_labelled:,}; {right / counts['in_legs']:.1%} of those in trips; "
    result += f"{(right + counts['on_foot']) / n_labelled:.1%} if the rest count as walking"
    bench.record("Labelled fixes with the right mode in analytics.legs, folds by user", result, "78%")


def on_geolife(bench: Bench, folder: Path) -> None:
    label_files = sorted(folder.glob("*/labels.txt"))
    label_files = label_files[: max(bench.sized(len(label_files)), N_FOLDS)]
    with bench.workspace() as workspace, workspace.connect() as connection:
        bench.wayfix(workspace, "load", *(path.parent / "Trajectory" for path in label_files))
        bench.wayfix(workspace, "build", "--select", "+trips", "+places")
        tracks = {path.parent.name: _fixes(connection, path.parent.name) for path in label_files}
        _beside_trackintel(bench, connection, tracks)
        _reduced_to_cells(bench, connection, tracks)
        _modes(bench, workspace, tracks, label_files)
