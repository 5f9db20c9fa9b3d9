from datetime import date, datetime, timedelta

import numpy as np
import psycopg
import pytest
from pyproj import Proj
from scipy.stats import ks_2samp

from wayfix.simulate.lives import CITY, COUNTRYSIDE, Town, simulate_life
from wayfix.simulate.sensors import cell_records
from wayfix_udfs.mobility.cell_groups import ks_statistic
from wayfix_udfs.mobility.places import METHODS
from wayfix_udfs.mobility.workdays import label_sequence

MONDAY = datetime.fromisoformat("2024-03-04T00:00Z")
USUAL = ["home", "work", "spare_time", "home"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("origin", [(5, 52), (180, -17), (15, 85)])
def test_clusters_are_in_metres_anywhere(db, method, origin):
    east, north = [-40, 700, 40, 0, 760, 0], [0, 0, 0, 700, 30, 50]
    lons, lats = Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1])(east, north, inverse=True)
    assert db.value("select wayfix.cluster_places(%s, %s, method => %s)", lons, lats, method) == [1, 2, 1, 3, 2, 1]


@pytest.mark.parametrize(
    ("away", "homes"),
    [(range(30, 60), [(1, 0, 30), (2, 30, 60)]), (range(20, 34), [(1, 0, 60)])],
    ids=["a move", "a holiday"],
)
def test_homes_and_their_periods(db, away, homes):
    starts = [MONDAY.replace(tzinfo=None) + timedelta(day, hours=19) for day in range(60)]
    places = [1 + (day in away) for day in range(60)]
    query = "select place, first_day - %s as a, last_day - %s as b from wayfix.label_places(%s, %s, %s)"
    rows = db.rows(query, *[date(2024, 3, 4)] * 2, places, starts, [start + timedelta(hours=12) for start in starts])
    assert np.array(rows) == pytest.approx(np.array(homes), abs=1)


def test_the_statistic_is_kolmogorov_and_smirnovs():
    first, second = np.random.default_rng(0).integers(0, 9, (2, 40))
    assert ks_statistic(first, second[:25]) == pytest.approx(ks_2samp(first, second[:25]).statistic)


@pytest.mark.parametrize(
    ("leaders", "routine", "labels"),
    [
        ("333322221133", USUAL, {"3": "home", "2": "work", "1": "spare_time"}),  # The article's example.
        ("333312222233", USUAL, {"3": "home", "1": "spare_time", "2": "work"}),
        ("222233331122", ["work", "home", "work"], {"2": "work", "3": "home", "1": "spare_time"}),
        ("333333333333", USUAL, {"3": "home"}),
    ],
)
def test_a_sequence_is_labelled_against_the_routine(leaders, routine, labels):
    assert label_sequence(list(leaders), routine) == labels


def groups(db, cell_at, every_min, options="", *parameters):
    minutes = range(0, 14 * 1440, every_min)
    cells = [cell_at(turn, 9 * 60 <= minute % 1440 < 17 * 60) for turn, minute in enumerate(minutes)]
    times = [MONDAY + timedelta(minutes=minute) for minute in minutes]
    rows = db.rows(f"select label, cell_keys from wayfix.find_cell_places(%s, %s{options})", cells, times, *parameters)
    return [(label, "".join(sorted(keys))) for label, keys in rows]


def test_cells_are_grouped_by_hops(db):
    # At home the phone flips between a and b and between b and c.
    def cell_at(turn, is_at_work):
        return "w" if is_at_work else "aabbbababbcbcbcb"[turn % 16]

    assert groups(db, cell_at, 5) == [("home", "abc"), ("work", "w")]
    # Far-off c is visited like the others, but only links can join it to them.
    masts = {"a": 5.0, "b": 5.004, "c": 5.1, "w": 6.0}
    lons = [masts[cell_at(turn, 108 <= turn % 288 < 204)] for turn in range(14 * 288)]
    for max_hops, home in (1, "abc"), (0, "ab"):
        assert groups(db, cell_at, 5, ", %s, %s, max_hops => %s", lons, [52.0] * len(lons), max_hops)[0] == (
            "home",
            home,
        )


def test_hops_are_counted_along_the_shortest_way(db):
    query = "select to_cell, hops from wayfix._cell_hops('{0, 1, 2, 3, 8}', '{1, 2, 3, 1, 9}', '{0, 2, 3, 9}')"
    assert db.rows(query + " where from_cell = 0 order by 1") == [(2, 2), (3, 2)]


def test_unlinked_cells_are_merged_by_their_visits(db):
    def cell_at(turn, is_at_work):
        return ("wx" if is_at_work else "ab")[turn % 2]

    assert groups(db, cell_at, 97) == [("home", "ab"), ("work", "wx")]
    assert groups(db, cell_at, 97, ", time_zone => 'UTC', routine => '{work, home}'") == [
        ("work", "ab"),
        ("home", "wx"),
    ]


@pytest.mark.parametrize("calls_per_day", [None, 12])
@pytest.mark.parametrize("town", [CITY, COUNTRYSIDE, Town(179.99, -16.8, "Pacific/Fiji")])
def test_simulated_homes_and_work_are_found(db, town, calls_per_day):
    life = simulate_life(901, 56, town, moves_after_days=28)
    records = cell_records(life, 901, calls_per_day)
    columns = [records.cell.astype(str).tolist(), records.time.tolist(), records.lon.tolist(), records.lat.tolist()]
    query = (
        "select * from wayfix.find_cell_places(%s, %s, %s, %s) where label <> 'spare_time' order by label, first_day"
    )
    found = db.rows(query, *columns)
    assert [place.label for place in found] == ["home", "home", "work"]
    for place, name in zip(found, ["home", "new home", "work"], strict=True):
        assert np.linalg.norm(town.projection(place.lon, place.lat) - life.places[name]) < town.cell_spacing_m
    assert abs(found[1].first_day - date(2024, 4, 1)) <= timedelta(2)
    unplaced = db.rows(query.replace("%s, %s)", "null, null)"), *columns[:2])
    assert [(place.label, place.cell_keys[0], place.lon) for place in unplaced] == [
        (place.label, place.cell_keys[0], None) for place in found
    ]


@pytest.mark.parametrize("arrays", ["null, null", "'{}', '{}'", "'{a, null}', '{null, 2024-03-04}'"])
def test_no_records_no_places(db, arrays):
    assert db.rows(f"select * from wayfix.find_cell_places({arrays})") == []


@pytest.mark.parametrize("option", ["routine => '{gym}'", "time_zone => '../x'", "max_hops => -1", "lons => '{1}'"])
def test_bad_options_are_named(db, option):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=option.split()[0]):
        groups(db, lambda *_: "a", 600, f", {option}")
