"""A phone whose errors are planted: every expected figure follows from the drawing."""

import numpy as np
import pytest
from pytest import approx

from tests.toolbox.planes import Plane
from tests.tracks import drawn
from wayfix.report.reader import Reader
from wayfix.report.sections import methods

TOOLBOX = ("--select", "+marts.toolbox")
MARTS = ("radio_maps", "computed_positions", "computed_errors", "accuracy_by_method", "habitual_routes")
PLANE = Plane(179.9999, -17)
ACCESS_POINTS_M = {"aa:00:00:00:00:01": (0, 30), "aa:00:00:00:00:02": (100, -40), "aa:00:00:00:00:03": (180, 60)}


def load(case, name, header, rows, *options):
    case.run("load", case.write(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)])), *options)


def load_walk(case, day):
    """200 m east at 1 m/s. The phone's own fixes are 20 m north of the truth."""

    def at(second):
        return f"2024-05-0{day}T{9 + day}:{second // 60:02}:{second % 60:02}Z"

    anna, scanned = ("--subject", "anna", "--device", "phone"), range(5, 200, 10)
    truths = [(at(second), *PLANE.degrees((second, 0))) for second in range(0, 201, 10)]
    load(case, f"truth{day}.csv", "time,lon,lat", truths, "--subject", "anna", "--device", "truth", "--reference")
    own = [(at(second), *PLANE.degrees((second, 20)), 25, "wifi") for second in scanned]
    load(case, f"own{day}.csv", "time,lon,lat,accuracy_m,source", own, *anna)
    heard = [
        (at(second), name, round(-30 - 25 * np.log10(np.hypot(east - second, north)), 2))
        for second in [*scanned, 900]
        for name, (east, north) in ACCESS_POINTS_M.items()
    ]
    load(case, f"wifi{day}.csv", "time,transmitter,rssi_dbm", heard, *anna)
    logcat = [
        f"{at(second).replace('T', ' ').removesuffix('Z')}.000 +0000  1102  1158 D RILJ    : "
        f"[0003]< RIL_REQUEST_GET_CELL_INFO_LIST [CellInfoGsm:{{mRegistered=YES CellIdentityGsm:{{ mMcc=204 mMnc=4"
        f" mLac=7 mCid={cell}}} CellSignalStrengthGsm: ss=21 ber=99}}]\n"
        for second, cell in [(105, 8), (115, 9)]  # the second is in no list
    ]
    case.run("load", case.write(f"radio{day}.log", "".join(logcat)), *anna)


def load_commutes(case):
    """Four days to work and back by one road, but for one way back by another."""
    knots = []
    for day in range(4):
        start, detour_m = day * 86_400, 1500 * (day == 2)
        knots += [(start, 0), (start + 1800, 0), (start + 2200, 4000), (start + 9000, 4000)]
        knots += [(start + 9200, 2000, detour_m), (start + 9400, 0)]
    track = drawn(*knots, (knots[-1][0] + 3600, 0), every_s=20, noise_m=3)
    load(case, "car.csv", "time,lon,lat", [(int(s), lon, lat) for lon, lat, _, s in track], "--device", "car")


@pytest.fixture(scope="module")
def built(new_case):
    with new_case() as case:
        listed = [(name, *PLANE.degrees(point)) for name, point in ACCESS_POINTS_M.items()]
        load(case, "access.csv", "transmitter,lon,lat", listed)
        load(case, "towers.csv", "radio,mcc,mnc,area,cell,lon,lat", [("GSM", 204, 4, 7, 8, *PLANE.degrees((105, 700)))])
        load_walk(case, 1)
        load_commutes(case)
        case.run("build", *TOOLBOX)
        case.after_one_day = scores(case)
        load_walk(case, 2)
        case.run("build", *TOOLBOX, "--all-tests")
        yield case


def scores(case):
    return {row.method: row for row in case.rows("select * from analytics.accuracy_by_method")}


def test_one_table_compares_the_device_with_each_method(built):
    found = scores(built)
    assert {row.configuration for method, row in found.items() if not method.startswith("cell")} == {"wifi"}
    assert (found["device"].n_fixes, found["device"].median_error_m, found["device"].hit_rate) == approx((40, 20, 1))
    assert (found["cell_serving"].n_fixes, found["cell_serving"].median_error_m) == approx((2, 700))
    nearest_m = [min(np.hypot(east - x, north) for east, north in ACCESS_POINTS_M.values()) for x in range(5, 200, 10)]
    assert found["wifi_proximity"].median_error_m == approx(np.median(nearest_m))
    assert found["wifi_proximity"].hit_rate == 1
    assert (found["wifi_trilateration"].n_fixes, found["wifi_trilateration"].p95_error_m) == approx((40, 0), abs=0.2)
    assert found["wifi_blend"].n_fixes == 40 and found["wifi_blend"].median_error_m < 5


def test_a_scan_is_not_scored_against_a_model_of_itself(built):
    for method in ("wifi_blend", "wifi_sequence", "wifi_trilateration"):
        assert (built.after_one_day[method].n_refused, built.after_one_day[method].median_error_m) == (20, None)


def test_a_scan_without_truth_is_located_but_not_scored(built):
    query = "select count(lon) from analytics.{} where method = 'wifi_centroid'"
    assert [built.value(query.format(mart)) for mart in ("computed_positions", "computed_errors")] == [42, 40]


def test_habitual_routes_and_similar_trips(built):
    there, back = built.rows("select * from analytics.habitual_routes order by route")
    assert (there.device, there.n_trips, back.n_trips) == ("car", 4, 3)
    assert (there.origin_place_id, there.destination_place_id) == (back.destination_place_id, back.origin_place_id)
    assert there.median_length_m == approx(4000, rel=0.1) and there.typical_trip_id in there.trip_ids

    similar = built.rows("select * from wayfix.similar_trips(%s, k => 3)", back.trip_ids[0])
    assert [row.rank for row in similar] == [1, 2, 3]
    assert {row.trip_id for row in similar[:2]} == set(back.trip_ids[1:])
    assert similar[2].distance == approx(1500, rel=0.05)
    assert built.rows("select * from wayfix.similar_trips(-1) union all select * from wayfix.similar_trips(null)") == []


def test_the_report_has_the_comparison(built):
    page = str(methods.content(Reader(built.connection))["methods"])
    assert "wifi_trilateration" in page and "device" in page


def test_the_incremental_build_equals_a_full_one(built):
    def snapshot():
        return [built.rows(f"select whole::text from analytics.{mart} as whole order by 1") for mart in MARTS]

    incremental = snapshot()
    built.run("build", "--select", "intermediate.toolbox+,+marts.toolbox", "marts.toolbox", "--full-refresh")
    assert snapshot() == incremental


def test_a_survey_locates_scans_on_their_floor(case):
    survey = [
        (scan, name, dbm, *PLANE.degrees((east, 0)), "hall", scan)
        for scan, east, strengths in [(1, 0, (-40, -85)), (2, 80, (-85, -40))]
        for name, dbm in zip(("FM 88.1", "beacon"), strengths, strict=True)
    ]
    load(case, "survey.csv", "scan_id,transmitter,rssi_dbm,lon,lat,building,floor", survey)
    load(case, "scans.csv", "time,transmitter,rssi_dbm", [("2024-05-01T10:00:00Z", "beacon", -44)])
    case.run("build", "--select", "+computed_positions", "--vars", "{positioning_methods: [weighted_knn]}")
    found = case.row("select * from analytics.computed_positions")
    assert (found.method, found.building, found.floor) == ("wifi_weighted_knn", "hall", 2)
    assert PLANE.metres(found.lon, found.lat) == approx([80, 0], abs=1)
