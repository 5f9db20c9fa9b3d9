"""Predestination on a loaded map: one road that runs east, north and back west around a lake."""

import numpy as np
import pandas as pd
import pytest

from tests.tracks import drawn
from wayfix_udfs.destinations.predestination import TERMS

CORNERS = [(0, 0), (8000, 0), (8000, 5000), (0, 5000)]
ROUND_THE_LAKE = [(0, 0, 0), (800, 8000, 0), (1300, 8000, 5000), (2100, 0, 5000)]


def lon_lat(east_m, north_m):
    return drawn((0, east_m, north_m))[0, :2].tolist()


def wkt(points):
    return ", ".join("{} {}".format(*lon_lat(*point)) for point in points)


def square(west, south, east, north):
    return f'"POLYGON (({wkt([(west, south), (east, south), (east, north), (west, north), (west, south)])}))"'


@pytest.fixture(scope="module")
def mapped(new_case):
    drives = np.concatenate(
        [drawn(*ROUND_THE_LAKE, every_s=30) + np.array([0, 0, 0, 86_400 * day]) for day in range(7)]
    )
    fixes = pd.DataFrame(
        {"time": pd.to_datetime(drives[:, 3], unit="s", utc=True), "lon": drives[:, 0], "lat": drives[:, 1]}
    )
    land = f"landuse,wkt\nwater,{square(1000, 1000, 6000, 4000)}\ncommercial,{square(-6000, -6000, -3000, -3000)}\n"
    with new_case() as case:
        roads = case.write("roads.csv", f'id,oneway,speed_kmh,wkt\n1,0,36,"LINESTRING ({wkt(CORNERS)})"\n')
        case.run("load", roads, case.write("land.csv", land), case.write("car.csv", fixes.to_csv(index=False)))
        case.run("build", "--select", "+marts.destinations", "--vars", "{backtest_each_term: true}")
        yield case


def chances(case, term, *points):
    """Under one term alone, after 4 km along the road."""
    track = "LINESTRING M ({})".format(
        ", ".join(f"{lon} {lat} {s}" for lon, lat, _, s in drawn((0, 0), (400, 4000), every_s=20))
    )
    query = """
        select probability from wayfix.predict_destination_cells(track => %s::geometry, leave_out => %s)
        where st_covers(cell, st_point(%s, %s, 4326))
    """
    return [case.value(query, track, list(set(TERMS) - {term}), *lon_lat(*point)) for point in points]


def test_cover_adds_up_to_the_areas_loaded(mapped):
    areas = dict(mapped.rows("select cover, sum(share) from intermediate.int_cells_covered group by 1"))
    assert (areas["water"], areas["commercial"]) == pytest.approx((15, 9), rel=0.01)


def test_trips_end_in_shops_and_by_roads_rather_than_in_lakes(mapped):
    shops, roadside, nowhere, lake = chances(
        mapped, "ground_cover", (-4500, -4500), (8000, 2500), (0, 12_000), (3500, 2500)
    )
    assert np.array([shops, roadside, nowhere, lake]) / roadside == pytest.approx([4, 1, 0.2, 0.05])


def test_driving_away_is_efficient_when_the_road_goes_round(mapped):
    far_shore, field_beyond, ahead = chances(mapped, "efficient_driving", (0, 5000), (-1500, 8000), (8000, 0))
    assert far_shore == pytest.approx(ahead)
    assert far_shore / field_beyond == pytest.approx((0.625 / 0.375) ** 4)


def test_stored_driving_times_are_the_roads_and_equal_fresh_ones(mapped):
    assert mapped.value(
        "select max(time_s) from intermediate.int_cells_timed, unnest(times_s) as time_s"
    ) == pytest.approx(2100, abs=100)
    stored = mapped.rows("select * from intermediate.int_cells_timed order by cell limit 3")
    assert [mapped.row("select * from wayfix._time_cells(array[%s::integer])", row.cell) for row in stored] == stored


def test_each_term_can_be_backtested_away(mapped):
    scores = mapped.rows("select * from analytics.destination_scores where fraction = 0.5 and destinations = 'all'")
    top_1 = {row.method: row.top_1 for row in scores}
    assert {f"predestination_without_{term}" for term in TERMS} < set(top_1)
    assert (top_1["predestination"], top_1["predestination_without_personal_prior"]) == (1, 0)
