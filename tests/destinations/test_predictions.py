"""The SQL calls, marts and report section, on simulated commuters."""

from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import psycopg
import pytest
from pyproj import Geod

from wayfix.report.reader import Reader
from wayfix.report.sections import destinations
from wayfix.simulate.commuters import commuter_fixes
from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import logger_fixes

GEOD = Geod(ellps="WGS84")
BUILD = ("build", "--select", "+marts.destinations")
CALLS = ("predict_destination", "predict_destination_cells", "predict_next_place")
LIFE = simulate_life(1, 42, mode="car")
PHONE = logger_fixes(LIFE, 1, interval_s=30).assign(device="phone")
FIXES = pd.concat([PHONE, commuter_fixes(2, 42).assign(device="<car>")])


def instant(seconds):
    return pd.Timestamp(round(seconds), unit="s", tz="UTC").to_pydatetime()


# The last drive to work that lasted over five minutes, and the day there.
BEFORE, AT_WORK = [visits for visits in pairwise(LIFE.visits[:-1]) if visits[1].what == "work"][-3]
HALFWAY = instant((BEFORE.ended_s + AT_WORK.started_s) / 2)
# The phone has just stopped. Only later fixes show that this is a stay.
CUT = instant(AT_WORK.started_s + 240)


def load(case, name, fixes):
    case.run("load", case.write(name, fixes.to_csv(index=False)))
    case.run(*BUILD)


def answers(case):
    instants = [CUT, HALFWAY, *(CUT - timedelta(hours=7.3 * step) for step in range(1, 12))]
    return {
        (call, device, at): case.rows(f"select * from wayfix.{call}(%s, %s, max_rows => 20)", device, at)
        for call in CALLS
        for device in ("phone", "<car>")
        for at in instants
    }


def backtests(case):
    query = """
        select to_jsonb(tried) - 'model_version' from analytics.{0} as tried where {1} < %s
        order by device, {1}, method, to_jsonb(tried) -> 'fraction'
    """
    return [
        [row for (row,) in case.rows(query.format(mart, end), CUT - timedelta(days=2))]
        for mart, end in [("destination_backtests", "ended_at"), ("next_place_backtests", "arrived_at")]
    ]


@pytest.fixture(scope="module")
def built(new_case):
    """Built with the fixes up to the cut, and again with all of them, a stranger's later ones too."""
    with new_case() as case:
        load(case, "earlier.csv", FIXES[FIXES["time"] <= CUT])
        case.earlier = answers(case), backtests(case)
        stranger = commuter_fixes(3, 120).assign(
            device="stranger", time=lambda fixes: fixes["time"] + timedelta(days=42)
        )
        load(case, "later.csv", pd.concat([FIXES[FIXES["time"] > CUT], stranger]))
        yield case


def metres_from(place, lon, lat):
    return GEOD.inv(*LIFE.lon_lat(place), lon, lat)[2]


def test_later_data_changes_no_earlier_answer(built):
    earlier_answers, earlier_backtests = built.earlier
    assert built.value("select version from analytics.destination_model") == 2
    assert built.value(
        "select count(*) from analytics.stays where device = 'phone' and %s between started_at and ended_at", CUT
    )
    assert all(earlier_answers.values()) and all(earlier_backtests)
    assert earlier_answers["predict_destination", "phone", CUT][0].is_under_way
    assert earlier_answers["predict_destination", "phone", CUT][0].n_fitted_on >= 100
    assert answers(built) == earlier_answers
    # Trips are replayed in batches, whose size moves the last digits.
    assert backtests(built) == [[pytest.approx(row, abs=1e-6) for row in mart] for mart in earlier_backtests]


def test_halfway_to_work(built):
    rows = built.rows("select * from wayfix.predict_destination('phone', %s, max_rows => 99)", HALFWAY)
    assert metres_from("work", rows[0].lon, rows[0].lat) < 30
    assert metres_from("work", rows[0].estimate_lon, rows[0].estimate_lat) < 30
    assert rows[0].n_arrivals == sum(visit.what == "work" and visit.ended_s < BEFORE.ended_s for visit in LIFE.visits)
    assert [row.rank for row in rows] == list(range(1, len(rows) + 1))
    assert sum(row.is_new for row in rows) == 1
    assert sum(row.probability for row in rows) == pytest.approx(1)
    cell_of_work = """
        select rank from wayfix.predict_destination_cells('phone', %s) where st_covers(cell, st_point(%s, %s, 4326))
    """
    assert built.value(cell_of_work, HALFWAY, *LIFE.lon_lat("work")) <= 2


def test_the_call_gives_what_the_backtest_scored(built):
    rows = built.rows(
        """
        select tried.probability as scored, by_instant.probability as by_instant, by_track.probability as by_track
        from (
            select * from analytics.destination_backtests
            where method = 'default' and fraction = 0.5 and device <> 'stranger' order by started_at desc limit 20
        ) as tried
        join analytics.trips using (trip_id, device),
        lateral (
            select max(probability) as probability from wayfix.predict_destination(device, predicted_at)
            where not is_new
        ) as by_instant,
        lateral (
            select max(probability) as probability from wayfix.predict_destination(device, predicted_at, track)
            where not is_new
        ) as by_track
        """
    )
    scored, by_instant, by_track = np.array(rows).T
    assert by_instant == pytest.approx(scored, abs=0.02)
    assert by_track == pytest.approx(scored, abs=0.05)  # the stay before was still open at the track's start


def test_a_day_at_work_ends_at_home_in_the_evening(built):
    morning = instant(AT_WORK.started_s + 3600)
    first = built.rows("select * from wayfix.predict_next_place('phone', %s)", morning)[0]
    assert first.is_staying and metres_from("home", first.lon, first.lat) < 30
    assert morning < first.arrives_from < first.arrives_at < first.arrives_by
    assert abs(first.arrives_at - instant(AT_WORK.ended_s)) < timedelta(hours=1.5)
    assert first.stay_low_s < first.stay_s < first.stay_high_s and 12 < first.stay_s / 3600 < 20
    narrow = built.rows("select * from wayfix.predict_next_place('phone', %s, level => 0.3)", morning)[0]
    assert first.arrives_from < narrow.arrives_from < narrow.arrives_by < first.arrives_by


@pytest.mark.parametrize("options", ["method => 'markov', markov_order => 3", "method => 'lempel_ziv'", "level => 0.5"])
def test_each_method_sends_the_commuter_from_home_to_work(built, options):
    rows = built.rows(f"select * from wayfix.predict_next_place('phone', %s, max_rows => 99, {options})", HALFWAY)
    assert not rows[0].is_staying and metres_from("work", rows[0].lon, rows[0].lat) < 30
    assert rows[0].arrives_from >= HALFWAY
    assert sum(row.probability for row in rows) == pytest.approx(1)


def test_a_track_replaces_the_fixes_from_its_start_on(built):
    lon, lat = LIFE.lon_lat("work")
    night_s = BEFORE.ended_s - 4 * 3600
    home = "{} {}".format(*LIFE.lon_lat("home"))
    track = f"LINESTRING M ({home} {night_s - 1000}, {lon} {lat} {night_s}, {lon} {lat} {night_s + 900})"
    stored = built.rows("select * from wayfix.predict_next_place('phone', %s)", instant(night_s + 900))[0]
    supposed = built.rows(
        "select * from wayfix.predict_next_place('phone', track => %s::geometry) where not is_new", track
    )[0]
    assert metres_from("work", stored.lon, stored.lat) < 30
    assert metres_from("home", supposed.lon, supposed.lat) < 30


def test_a_silent_logger_is_taken_to_be_parked(built):
    parked_at = built.value(
        "select max(started_at) + interval '1 hour' from analytics.stays where device = '<car>' and duration_s > 7200"
    )
    assert built.rows("select * from wayfix.predict_next_place('<car>', %s)", parked_at)[0].is_staying
    assert not built.rows("select * from wayfix.predict_destination('<car>', %s)", parked_at)[0].is_under_way


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("arguments", ["null", "'phone', '2001-01-01'", "null, null, 'LINESTRING M EMPTY'"])
def test_nothing_known_gives_no_rows(built, call, arguments):
    assert built.rows(f"select * from wayfix.{call}({arguments})") == []


@pytest.mark.parametrize("call", CALLS)
def test_the_first_hours_of_a_device_and_long_after_its_last(built, call):
    for at in instant(LIFE.visits[0].started_s + 3600), instant(LIFE.visits[-1].ended_s + 1e8), None:
        assert built.value(
            f"select sum(probability) from wayfix.{call}('phone', %s, max_rows => 9999)", at
        ) == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("predict_destination('nobody')", "device must be a loaded device"),
        ("predict_destination('phone', 'infinity')", "instant must be finite"),
        ("predict_destination('phone', max_rows => 0)", "max_rows"),
        ("predict_destination(track => 'LINESTRING (5 52, 5.1 52)')", "Unix seconds"),
        ("predict_destination(track => 'LINESTRING M (5 52 9, 5.1 52 1)')", "rising order"),
        ("predict_destination(track => 'LINESTRING M (5 152 0, 5.1 52 1)')", "latitude"),
        ("predict_destination(track => 'SRID=3857;LINESTRING M (5 52 0, 6 52 1)')", "SRID 4326"),
        ("predict_destination(track => 'POINT M (5 52 0)')", "LineString"),
        ("predict_destination_cells('phone', leave_out => '{weather}')", "leave_out must be one of ground_cover"),
        ("predict_next_place('phone', method => 'oracle')", "method must be one of"),
        ("predict_next_place('phone', markov_order => -1)", "markov_order"),
        ("predict_next_place('phone', level => 80)", "level"),
    ],
)
def test_bad_arguments_are_named(built, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        built.rows(f"select * from wayfix.{call}")


def test_the_baseline_is_the_last_fix_and_errors_are_geodesic(built):
    rows = built.rows(
        "select * from analytics.destination_backtests where method = 'current_position' and device = 'phone'"
    )
    assert len(rows) > 100
    for row in rows:
        assert (
            abs(row.predicted_at - row.started_at - row.fraction * (row.ended_at - row.started_at)).total_seconds()
            < 0.001
        )
        fix = PHONE.iloc[PHONE["time"].searchsorted(row.predicted_at, "right") - 1]
        assert row.error_m == pytest.approx(
            GEOD.inv(fix.lon, fix.lat, row.destination_lon, row.destination_lat)[2], abs=0.1
        )


def test_scores_agree_with_pandas_and_the_default_leads(built):
    tried = pd.DataFrame(built.rows("select * from analytics.destination_backtests where n_earlier_trips >= 5"))
    scores = pd.DataFrame(built.rows("select * from analytics.destination_scores"))
    scores = scores.set_index(["method", "fraction", "destinations"])
    tried = pd.concat([tried.assign(kind="all"), tried.assign(kind=np.where(tried["is_new"], "new", "known"))])
    for key, rows in tried.groupby(["method", "fraction", "kind"]):
        expected = len(rows), rows["error_m"].median(), (rows["true_rank"] == 1).mean(), (rows["true_rank"] <= 5).mean()
        assert scores.loc[key, ["n_trips", "median_error_m", "top_1", "top_5"]].tolist() == pytest.approx(expected)
    halfway = scores.xs((0.5, "all"), level=[1, 2])
    assert halfway["median_error_m"].idxmin() == "default"
    assert halfway.loc["default", "mean_probability"] == pytest.approx(halfway.loc["default", "top_1"], abs=0.06)

    visits = {
        row.method: row for row in built.rows("select * from analytics.next_place_scores where destinations = 'all'")
    }
    assert set(visits) == {"default", "markov_1", "markov_2", "lempel_ziv", "most_frequent"}
    assert visits["default"].top_1 > visits["markov_1"].top_1
    assert (visits["default"].arrival_coverage, visits["default"].stay_coverage) == pytest.approx((0.8, 0.8), abs=0.1)


def test_the_report_shows_the_map_narrowing(built):
    content = destinations.content(Reader(built.connection))
    areas = [sum(int(view.split(" km")[0]) for view in str(figure).split("90% in ")[1:]) for figure in content["maps"]]
    assert len(areas) == 4 and areas[-1] < areas[0]
    assert "<car>" not in "".join(content["maps"])
    assert "current_position" in content["halfway"] and "lempel_ziv" in content["next_places"]


def test_building_by_load_equals_building_anew(built):
    marts = ("destination_backtests", "next_place_backtests", "destination_scores", "next_place_scores")

    def contents():
        return [built.rows(f"select whole::text from analytics.{mart} as whole order by 1") for mart in marts]

    load(built, "one-more.csv", commuter_fixes(4, 5).assign(device="newcomer"))
    by_load = contents()
    built.run("build", "--select", "int_histories_packed", "marts.destinations", "--full-refresh")
    assert any("newcomer" in row for (row,) in by_load[0])
    assert contents() == by_load
