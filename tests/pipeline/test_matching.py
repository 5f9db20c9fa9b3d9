"""From files of roads and fixes to routes, speeds, plans and the report. All drives here are simulated."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import shapely
from psycopg.rows import dict_row
from pyproj import Geod
from pytest import approx
from scipy.sparse import csgraph, csr_array

from benchmarks import matching_data
from benchmarks.matching import scores
from benchmarks.matching_data import Journey
from tests.tracks import drawn
from wayfix.report.reader import Reader
from wayfix.report.sections import routes
from wayfix.simulate.drives import Streets, grid_town
from wayfix_udfs.matching import matcher
from wayfix_udfs.matching.binding import matched_pieces

MODELS = ("--select", "+marts.matching")
MARTS = ("matched_routes", "matched_roads", "matched_fixes", "route_breaks", "road_speeds", "route_comparisons")
TOWN = grid_town(5.45, 52.5, 10, seed=3)
STREETS = Streets.from_roads(TOWN)
DRIVES = {
    f"car-{number}": Journey(drive, [drive.route]).thinned((1, 6, 20)[number % 3])
    for number, drive in enumerate(STREETS.random_drives(18, seed=4, min_length_m=1200))
}
# Far from the town, two ways lead east: 1 km of main road at 72 km/h, and a lane by a corner 300 m to the north.
COMMUTE_ORIGIN = (6, 52)
COMMUTE_ROADS = {
    "in": [(-300, 0), (0, 0)],
    "main": [(0, 0), (1000, 0)],
    "lane": [(0, 0), (500, 300), (1000, 0)],
    "out": [(1000, 0), (1300, 0)],
}


def place(east_m, north_m=0):
    return tuple(drawn((0, east_m, north_m), origin=COMMUTE_ORIGIN)[0, :2].round(7).tolist())


def commute(device, start, main_s):
    """Along the main road, in so many seconds."""
    track = drawn((0, -290), (14.5, 0), (14.5 + main_s, 1000), (29 + main_s, 1290), every_s=0.5, origin=COMMUTE_ORIGIN)
    times = pd.Timestamp(start, tz="Europe/Amsterdam") + pd.to_timedelta(track[:, 3] - track[0, 3], unit="s")
    return pd.DataFrame({"device": device, "time": times.tz_convert("UTC"), "lat": track[:, 1], "lon": track[:, 0]})


def load(case, name, table):
    case.run("load", case.write(name, table.to_csv(index=False)))


def snapshot(case):
    return {mart: case.rows(f"select whole::text from analytics.{mart} as whole order by 1") for mart in MARTS}


@pytest.fixture(scope="module")
def town(new_case):
    """Built in three steps: before there are roads, with them, and with more fixes."""
    with new_case() as case:
        habit = [
            drive.thinned(6).fixes("courier", matching_data.START + pd.Timedelta(hours=5 * number))
            for number, drive in enumerate(STREETS.habitual_drives(18, seed=2, n_places=3))
        ]
        load(case, "courier.csv", pd.concat(habit[:9]))
        case.run("build", *MODELS)
        case.without_roads = snapshot(case)

        commute_roads = [
            (name, True, 72, shapely.LineString([place(*at) for at in line]).wkt)
            for name, line in COMMUTE_ROADS.items()
        ]
        load(case, "roads.csv", pd.concat([TOWN, pd.DataFrame(commute_roads, columns=TOWN.columns)]))
        load(case, "overlap.csv", TOWN[:40])
        case.run("load", matching_data.write_fixes(case.write("drives.csv", ""), DRIVES))
        case.run("build", *MODELS)
        case.addresses_before = row_addresses(case)

        # The clocks go forward on 31 March. The jam keeps its local time.
        days = ["2024-03-27", "2024-03-28", "2024-03-29", "2024-04-02", "2024-04-03"]
        commutes = [commute("rush", f"{day} 08:01", 250) for day in days]
        commutes += [commute("night", f"{day} 22:01", 50) for day in days]
        lost = commute("lost", "2024-03-30 12:00", 50)
        lost.loc[50:110, "lat"] -= np.sin(np.linspace(0, np.pi, 61)) * 0.003
        load(case, "later.csv", pd.concat([*commutes, lost]))
        load(case, "courier-later.csv", pd.concat(habit[9:]))
        case.run("build", *MODELS)
        yield case


def row_addresses(case):
    return case.rows("select ctid::text, xmin::text from analytics.matched_routes where device like 'car-%' order by 1")


def test_without_roads_the_marts_are_empty(town):
    assert town.without_roads == {mart: [] for mart in MARTS}


def test_routes_are_those_driven(town):
    wrong_m, true_m = scores(town.connection, DRIVES).sum(axis=0)
    assert wrong_m / true_m < 0.005


def test_the_noise_is_estimated(town):
    sigma_m = town.value("select avg(sigma_m) from analytics.matched_routes where device = any(%s)", list(DRIVES)[1::3])
    assert sigma_m == approx(8, rel=0.2)


def test_an_overlapping_map_adds_no_second_copy_of_a_road(town):
    assert town.value("select count(*) from analytics.road_edges") == len(TOWN) + len(COMMUTE_ROADS)


def test_roads_and_fixes_agree_with_the_line(town):
    assert town.row("""
        select
            max(abs(st_length(geom::geography) - length_m)) < 0.05 as is_as_long_as_line,
            max(abs(roads_m - length_m)) < 0.001 as is_as_long_as_roads,
            bool_and(is_seamless)
        from analytics.matched_routes join (
            select trip_id, piece, sum(length_m) as roads_m,
                bool_and(left_at = next_at and left_at >= entered_at) as is_seamless
            from (
                select *, lead(entered_at, 1, left_at) over (partition by trip_id, piece order by road_number) next_at
                from analytics.matched_roads
            ) as roads group by 1, 2
        ) as sums using (trip_id, piece)
    """) == (True, True, True)
    n_fixes, furthest_m = town.row("""
        select count(*), max(st_distance(st_point(snapped_lon, snapped_lat, 4326)::geography, geom::geography))
        from analytics.matched_fixes join raw.roads using (road_id) where device like 'car-%'
    """)
    assert n_fixes > 0.97 * sum(len(journey.drive.lon) for journey in DRIVES.values())
    assert furthest_m < 0.05


def test_matched_fixes_carry_the_logged_time_and_place(town):
    n_fixes, n_logged, furthest_m = town.row("""
        select count(*) as n_fixes, count(fixes.device), max(offset_m)
        from analytics.matched_fixes left join analytics.fixes using (device, fixed_at, lon, lat)
    """)
    assert n_fixes == n_logged > 0
    assert furthest_m < 100


def test_a_break_is_listed_and_not_drawn(town):
    (gap,) = town.rows("select * from analytics.route_breaks where device = 'lost'")
    assert gap.part == "between pieces"
    assert 20 < (gap.ended_at - gap.started_at).total_seconds() < 35
    assert town.value("select sum(length_m) from analytics.matched_routes where device = 'lost'") < 1580 - 400


def test_one_track_matches_as_it_does_in_a_batch(town):
    assert town.row("""
        select count(*), bool_and(alone.geom = stored.geom)
        from analytics.trips cross join wayfix.match_track(track) as alone
        left join analytics.matched_routes as stored using (trip_id, piece) where trips.device like 'car-%'
    """) == (len(DRIVES), True)


@pytest.mark.parametrize(("limit", "most"), [("_MAX_LINKS", 100), ("_MAX_MOVES", 3000)])
def test_a_batch_too_large_for_memory_is_halved_with_the_same_result(town, monkeypatch, limit, most):
    queries = []

    def ask(query, types, values):
        queries.append(query)
        query = re.sub(r"\$(\d)", lambda place: f"%s::{types[int(place[1]) - 1]}", query)
        return town.connection.cursor(row_factory=dict_row).execute(query, values).fetchall()

    tracks = [wkb for (wkb,) in town.rows("select wayfix.pack(track) from analytics.trips where device like 'car-%'")]
    whole = matched_pieces(ask, tracks, "car", False)
    monkeypatch.setattr(matcher, limit, most)
    assert matched_pieces(ask, tracks, "car", False) == whole
    assert len(whole) == len(DRIVES)
    assert sum("_packed_links" in query for query in queries) > 4


def test_speeds_are_by_local_quarter_hour(town):
    rush, night = town.rows(
        "select * from analytics.road_speeds where source_id = 'main' and not is_weekend order by slot_start"
    )
    assert [(str(row.slot_start), row.n_trips) for row in (rush, night)] == [("08:00:00", 5), ("22:00:00", 5)]
    assert (rush.observed_kmh, night.observed_kmh) == approx((14.4, 72), rel=0.01)
    assert rush.observed_kmh < rush.speed_kmh < 18
    assert 55 < night.speed_kmh < night.observed_kmh


@pytest.mark.parametrize(
    ("method", "departs_at", "expected"),
    [
        ("fastest", None, "main"),
        ("fastest_at", "2024-06-04 22:05+02", "main"),
        ("fastest_at", "2024-06-04 08:05+02", "lane"),
    ],
)
def test_a_timed_route_avoids_the_jam(town, method, departs_at, expected):
    names = town.rows(
        """
        select source_id from wayfix.route(st_point(%s, %s), st_point(%s, %s), %s, %s) as route,
            unnest(road_ids) with ordinality as listed (road_id, place) join raw.roads using (road_id) order by place
        """,
        *place(-100), *place(1100), method, departs_at,
    )  # fmt: skip
    assert names == [("in",), (expected,), ("out",)]


def test_routes_and_driving_times_agree_with_scipy(town):
    lines = [shapely.get_coordinates(shapely.from_wkt(wkt)) for wkt in TOWN["wkt"]]
    corners, ends = np.unique(np.concatenate(lines), axis=0, return_inverse=True)
    metres = np.array([Geod(ellps="WGS84").line_length(*line.T) for line in lines])
    chosen = np.random.default_rng(0).choice(len(corners), 5, replace=False)
    points = [shapely.Point(corner).wkt for corner in corners[chosen]]

    def best(costs):
        ahead, back = (
            csr_array((values, ends.reshape(-1, 2).T), shape=(len(corners),) * 2)
            for values in (costs, costs * ~TOWN["oneway"])
        )
        return csgraph.dijkstra(ahead + back.T, indices=chosen)[:, chosen]

    seconds = best(metres * 3.6 / TOWN["speed_kmh"])
    times = town.rows(
        "select time_s from wayfix.driving_times(%s::text[]::geometry[], %s::text[]::geometry[])", points, points
    )
    assert np.ravel(times) == approx(seconds.ravel(), abs=0.02)
    query = "select * from wayfix.route(%s::geometry, %s::geometry, %s)"
    for number, point in enumerate(points):
        assert town.row(query, points[0], point, "shortest").length_m == approx(best(metres)[0, number], abs=0.01)
        assert town.row(query, points[0], point, "fastest").duration_s == approx(seconds[0, number], abs=0.01)


def test_personal_routes_reproduce_habits(town):
    shares = dict(
        town.rows(
            "select method, avg(is_reproduced::int) from analytics.route_comparisons where device = %s group by 1",
            "courier",
        )
    )
    assert shares.keys() == {"shortest", "fastest", "fastest_at", "personal"}
    assert shares["personal"] > shares["fastest"]


def test_a_trip_is_no_part_of_its_own_history(town):
    """Only one trip went at this time, so without it the slot must look like one in which nobody drove."""
    paces = """
        select array_agg(pace order by road_id, is_forward)
        from wayfix._paces(array[st_makeenvelope(5, 51, 7, 53, 4326)], %s, %s, %s)
    """
    slot, device_id, trip_id = town.row("""
        select slot, min(device_id) as device_id, min(trip_id) as trip_id from intermediate.int_passages_timed
        group by slot having count(distinct trip_id) = 1 order by slot limit 1
    """)
    assert town.value(paces, slot, device_id, trip_id) == approx(town.value(paces, 190, device_id, trip_id), rel=1e-3)
    assert town.value(paces, slot, None, None) != approx(town.value(paces, 190, None, None), rel=1e-3)


def test_the_report_draws_fixes_and_route_over_roads(town):
    content = routes.content(Reader(town.connection))
    views = json.loads(re.search(r'application/json">(.*)</script>', content["map"])[1])
    assert len(views) == routes.MAX_TRIPS
    for view in views:
        assert [layer["name"] for layer in view["layers"]][:3] == ["Roads", "Matched route", "Fixes on the route"]
    assert "Personal" in content["comparisons"]


def test_incremental_builds_equal_a_full_one_from_an_empty_route_table(town):
    assert row_addresses(town) == town.addresses_before
    incremental = snapshot(town)
    assert all(incremental.values())
    assert town.value("select count(*) from wayfix.route_trees") > 0
    town.connection.execute("truncate wayfix.route_trees")
    town.run("build", *MODELS, "--full-refresh", "--all-tests")
    assert snapshot(town) == incremental


def test_the_real_drive_in_seattle(case, shared):
    folder = shared / "data/seattle"
    drives = {f"{period_s} s": matching_data.seattle(folder).thinned(period_s) for period_s in (1, 30)}
    case.run("load", folder / "roads.csv.gz", matching_data.write_fixes(case.write("drives.csv", ""), drives))
    case.run("build", "--select", "+matched_routes")
    wrong_m, true_m = scores(case.connection, drives).T
    assert (wrong_m / true_m <= [0.001, 0.005]).all()
