"""From files to the public relations, in a workspace that was built in two steps."""

from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.tracks import drawn
from wayfix.report.reader import Reader
from wayfix.report.sections import mobility
from wayfix.simulate.lives import CITY, simulate_life
from wayfix.simulate.people import write_cell_records, write_mode_logbook
from wayfix.simulate.sensors import cell_records, logger_fixes, timeline_fixes
from wayfix.simulate.writers import write_csv

BUILD = ("build", "--select", "+marts.mobility")
LIVES = {
    "logger": simulate_life(1, 14, mode="bus"),
    "phone": simulate_life(2, 42, moves_after_days=21),
    "sim": simulate_life(3, 14),
    "centres": simulate_life(4, 14),
}
KML = "{http://www.opengis.net/kml/2.2}"


def write_files(case):
    """Those to load first, and those that arrive late: earlier days, a later day, and a day that is there already."""
    folder = case.workspace.folder("files")
    logger = logger_fixes(LIVES["logger"], 1, interval_s=5, noise_m=2, sleeps=True).assign(device="logger")
    phone = timeline_fixes(LIVES["phone"], 2).assign(device="phone")
    centres = cell_records(LIVES["centres"], 4).drop(columns="cell").assign(device="centres", source="cell")
    lon, lat, _, time_s = drawn((0, 0), (200, 3000), (290, 3000), (600, 3000, 4000), noise_m=2).T
    lat[100] += 1
    drive = pd.DataFrame(
        {"time": pd.to_datetime(time_s, unit="s", utc=True), "lon": lon, "lat": lat, "device": "drive"}
    )
    drive["hdop"] = np.where(drive.index == 50, 20, 1)
    early = {"logger": logger[:-300], "phone": phone[3000:], "centres": centres, "drive": drive}
    late = {"logger-2": logger[-600:], "phone-2": phone[:3000]}
    for name, fixes in (early | late).items():
        write_csv(folder / f"{name}.csv", fixes)
    cells = cell_records(LIVES["sim"], 3)
    write_cell_records(folder / "cells.csv", {"sim": cells[1000:]})
    write_cell_records(folder / "cells-2.csv", {"sim": cells[:1200]})
    write_mode_logbook(folder / "logbook.csv", "logger", LIVES["logger"])
    scans = [f"scanner,2024-03-04T10:{5 * turn:02}:00Z,{name},-60" for turn, name in enumerate("aaabccc")]
    case.write("scans.csv", "\n".join(["device,time,transmitter,rssi_dbm", *scans]))
    x, y = LIVES["logger"].lon_lat("work")
    squares = {
        use: f"POLYGON(({x - d} {y - d},{x + d} {y - d},{x + d} {y + d},{x - d} {y + d},{x - d} {y - d}))"
        for use, d in (("residential", 1), ("industrial", 0.003))
    }
    case.write("land.csv", "\n".join(["land_use,wkt", *(f'{use},"{wkt}"' for use, wkt in squares.items())]))
    return (
        [folder / f"{name}.csv" for name in names]
        for names in ([*early, "cells", "logbook", "scans", "land"], [*late, "cells-2"])
    )


def snapshot(case):
    marts = "stays trips gaps fix_flags legs places place_periods cell_places cell_changes still_periods"
    marts += " daily_mobility trip_rhythms mobility_statistics destinations_by_land_use place_flows"
    return {mart: case.rows(f"select whole::text from analytics.{mart} as whole order by 1") for mart in marts.split()}


@pytest.fixture(scope="module")
def built(new_case):
    with new_case() as case:
        for paths in write_files(case):
            case.run("load", *paths)
            case.run(*BUILD)
        yield case


def test_one_drive_is_one_trip_without_its_flagged_fixes(built):
    trip = built.row("select * from analytics.trips where device = 'drive'")
    assert (trip.duration_s, trip.n_fixes) == (600, 599)
    assert built.rows("select mode from analytics.legs where device = 'drive'") == [("car",)]
    flags = built.rows("""
        select flag, record_number from analytics.fix_flags join analytics.fixes using (device, fix_id)
        where device = 'drive' order by 2
    """)
    assert flags == [("high_hdop", 52), ("impossible_jump", 102)]


@pytest.mark.parametrize(
    ("device", "relation", "reach_m"),
    [("logger", "places", 100), ("phone", "places", 30), ("sim", "places", 500), ("centres", "cell_places", 500)],
)
def test_homes_and_work(built, device, relation, reach_m):
    query = f"select * from analytics.{relation} where device = %s and label <> 'spare_time' order by label, first_day"
    truths = [name for name in ("home", "new home", "work") if name in LIVES[device].places]
    for place, name in zip(built.rows(query, device), truths, strict=True):
        assert name.endswith(place.label)
        assert np.linalg.norm(CITY.projection(place.lon, place.lat) - LIVES[device].places[name]) < reach_m
        assert name != "new home" or abs(place.first_day - date(2024, 3, 25)).days <= 1


def test_the_logbook_trains_a_model_for_every_device(built):
    model = built.row("select * from analytics.mode_model")
    assert (model.version, model.modes, model.held_out_by) == (1, ["walk", "bus"], "day")
    assert model.accuracy > 0.9
    assert built.rows("select distinct model_version from analytics.legs") == [(1,)]
    modes = built.value("select array_agg(mode order by started_at) from analytics.legs where device = 'logger'")
    assert modes == [leg.what for leg in LIVES["logger"].legs]


def test_statistics_count_the_simulated_visits(built):
    visits = LIVES["logger"].visits
    departures = pd.to_datetime([visit.ended_s + 15 for visit in visits[:-1]], unit="s", utc=True).tz_convert(CITY.zone)
    by_weekday = "select weekday - 1, sum(n_trips) from analytics.trip_rhythms where device = 'logger' group by 1"
    assert {day: n for day, n in built.rows(by_weekday) if n} == departures.day_of_week.value_counts().to_dict()
    # A sleeping logger has no stay before its first trip or after its last.
    seen = [visit.what for visit in visits[1:-1]]
    assert built.value("select sum(n_new_destinations) from analytics.daily_mobility where device = 'logger'") == len(
        set(seen)
    )
    flows = "select n_trips from analytics.place_flows where (device, origin_label, destination_label) = (%s, %s, %s)"
    assert built.value(flows, "logger", "home", "work") == seen[1:].count("work")
    uses = built.rows("select land_use, n_trips from analytics.destinations_by_land_use where device = 'logger'")
    assert dict(uses) == {"industrial": seen.count("work"), "residential": len(seen) + 1 - seen.count("work")}


def test_rest_is_found_without_coordinates(built):
    periods = built.rows("select * from analytics.still_periods where device = 'scanner' order by started_at")
    assert [(p.started_at.minute, p.ended_at.minute, p.is_still) for p in periods] == [
        *[(0, 10, True), (10, 20, False), (20, 30, True)]
    ]
    moves = built.rows("select * from analytics.still_periods where device = 'sim' and not is_still")
    legs = np.array([leg[1:] for leg in LIVES["sim"].legs])
    is_real = [((legs[:, 0] < p.ended_at.timestamp()) & (legs[:, 1] > p.started_at.timestamp())).any() for p in moves]
    assert sum(is_real) >= max(0.7 * len(moves), 10)


def test_places_from_cells_as_kml(built, tmp_path):
    built.run("export", "select * from analytics.cell_places where device = 'sim'", "-o", tmp_path / "places.kml")
    marks = {
        mark.findtext(f"{KML}name"): mark for mark in ElementTree.parse(tmp_path / "places.kml").iter(f"{KML}Placemark")
    }
    assert {"home", "work"} <= set(marks)
    assert marks["home"].find(f".//{KML}Polygon") is not None
    lon, lat = map(float, marks["home"].findtext(f".//{KML}Point/{KML}coordinates").split(","))
    assert np.linalg.norm(CITY.projection(lon, lat) - LIVES["sim"].places["home"]) < 500


def test_the_report_draws_days_and_places(built):
    content = mobility.content(Reader(built.connection))
    assert sum(bool(card["days"]) for card in content["cards"]) == 4
    assert any("sim: main places from cells" in card["places"] for card in content["cards"])
    assert "bus, 2024-03-04" in content["map"]


def test_incremental_builds_equal_a_full_one(built):
    incremental = snapshot(built)
    assert all(incremental.values())
    built.run(*BUILD, "--full-refresh")
    assert snapshot(built) == incremental
