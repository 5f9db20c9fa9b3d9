"""A case workspace with an imported model whose radii are known: 15.10 m at 68%, and 24.48 m at 95%."""

import json
import math
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from geographiclib.geodesic import Geodesic

from tests.error_models import N_INDEPENDENT, gaussian_model_file, gaussian_radius_m
from wayfix_udfs.errors.support import Refusal

START = datetime(2024, 5, 1, 23, 55, tzinfo=UTC)
BUILD = ("build", "--select", "+fix_predictions")

# Seconds, metres north of a point on the antimeridian, and claimed radius.
TRACKS = {
    "suspect": [(0, 0, 10), (60, 70, 10), (120, 90, ""), (180, 130, 10), (700, 500, 9000), (1380, 724.48, 10)],
    "friend": [(0, 30, 10), (60, 150, 10), (120, 400, 10), (180, 400, 10), (700, 500, 10), (1390, 724.48, 10)],
    "still": [(second, 5, 10) for second in range(100)],
    "once": [(0, 0, 10)],
}


def north(metres):
    point = Geodesic.WGS84.Direct(-17, 180, 0, metres)
    return 180.0, point["lat2"]


def at(seconds):
    return START + timedelta(seconds=seconds)


@pytest.fixture(scope="module")
def case(new_case):
    lines = [
        f"{device},{at(seconds).isoformat()},180,{north(metres)[1]},{radius}"
        for device, track in TRACKS.items()
        for seconds, metres, radius in track
    ]
    lines.append(f"once,{at(30).isoformat()},0,0,10")
    with new_case() as case:
        case.run("load", case.write("fixes.csv", "\n".join(["device,time,lon,lat,accuracy_m", *lines])))
        case.run(*BUILD)
        case.without_model = case.rows(
            "select reason, count(*), count(radius_95_m) as n from analytics.fix_predictions group by 1"
        )
        case.export_without_model = case.attempt("model", "export", case.workspace.home / "none.json")
        case.run("model", "import", case.write("model.json", json.dumps(gaussian_model_file())))
        with pytest.raises(psycopg.Error, match="run `wayfix build` first"):
            case.rows("select * from wayfix.predict_radius('suspect', 0.9)")
        case.run(*BUILD)
        yield case


def within(case, device, radius_m, first_s, last_s):
    query = "select * from wayfix.was_within(%s, wayfix.circle(%s, %s, %s), %s, %s)"
    return case.rows(query, device, *north(0), radius_m, at(first_s), at(last_s))


def ratio(case, device, a_m, b_m, first_s=0, last_s=99):
    query = "select * from wayfix.likelihood_ratio(%s, %s, %s, %s, %s, %s, %s)"
    return case.row(query, device, *north(a_m), *north(b_m), at(first_s), at(last_s))


def test_without_a_model_every_fix_has_its_row_and_reason(case):
    assert sorted(case.without_model) == [("flagged", 1, 0), ("no_calibration_data", 113, 0)]
    assert "no error model" in case.export_without_model.stderr


def test_each_fix_has_its_radii_or_its_reason(case):
    found = case.rows("""
        select radius_68_m, radius_95_m, reason, count(*), count(fixes.fix_id) as n
        from analytics.fix_predictions left join analytics.fixes using (device, fix_id, fixed_at, lon, lat)
        group by 1, 2, 3 order by 3
    """)
    assert found == [
        (None, None, "flagged", 1, 1),
        (None, None, "unfamiliar_radius", 1, 1),
        (15.1, 24.48, None, 112, 112),
    ]
    view = case.value("select pg_get_viewdef('analytics.fix_predictions')")
    assert ", ".join(f"'{refusal.name.lower()}'::text" for refusal in list(Refusal)[1:]) in view


def test_any_level_that_the_data_supports(case):
    query = "select radius_m, reason from wayfix.predict_radius('suspect', %s, %s, %s)"
    for level in (0.2, 0.5, 0.905, 0.99):
        assert case.row(query, level, START, START) == (pytest.approx(gaussian_radius_m(level), abs=0.03), None)
    assert case.row(query, 0.9995, START, START) == (None, "level_too_high")


def test_within_lists_fixes_and_gaps(case):
    rows = within(case, "suspect", 100, -600, 1400)
    assert [(row.verdict, row.started_at, row.ended_at) for row in rows] == [
        ("unobserved", at(-600), at(0)),
        ("inside", at(0), at(0)),
        ("inside", at(60), at(60)),
        ("uncertain", at(120), at(120)),
        ("outside", at(180), at(180)),
        ("unobserved", at(180), at(1380)),
        ("no_radius", at(700), at(700)),
        ("outside", at(1380), at(1380)),
    ]
    assert {row.answer for row in rows} == {"inside_at_some_fixes"}
    assert [row.outside_by_m for row in rows[1:5]] == pytest.approx([-100, -30, -10, 30], abs=0.2)
    assert rows[5].speed_to_visit_mps == pytest.approx((5.52 + 600) / 1200, abs=0.001)
    assert [row.circle is not None for row in rows] == [False, True, True, True, True, False, False, True]


@pytest.mark.parametrize(
    ("radius_m", "first_s", "last_s", "answer"),
    [
        (100, 0, 60, "inside_at_every_fix"),
        (100, 180, 180, "outside_at_every_fix"),
        (100, 180, 1400, "inconclusive"),
        (20, 0, 60, "inconclusive"),
        (100, 10, 20, "no_fixes"),
    ],
)
def test_within_sums_up(case, radius_m, first_s, last_s, answer):
    assert {row.answer for row in within(case, "suspect", radius_m, first_s, last_s)} == {answer}


def test_a_hundred_fixes_at_one_spot_weigh_as_one(case):
    found = ratio(case, "still", 0, 30)
    assert math.log(found.likelihood_ratio) == pytest.approx((25**2 - 5**2) / 200, abs=0.25)
    assert found.likelihood_ratio == pytest.approx(ratio(case, "still", 0, 30, last_s=0).likelihood_ratio)
    assert (found.n_fixes, found.n_holding_a, found.n_holding_b, found.bound) == (100, 100, 0, N_INDEPENDENT)
    assert "moderate support to the device being at A" in found.statement
    assert "moderate support to the device being at B" in ratio(case, "still", 30, 0).statement


def test_the_ratio_says_when_it_means_little(case):
    assert 100 < ratio(case, "still", 5, 9000).likelihood_ratio <= N_INDEPENDENT
    assert "Neither place" in ratio(case, "still", 900, 9000).statement
    assert ratio(case, "still", 0, 30).statement.endswith("fitted to simulated data.")
    assert "may have moved" in ratio(case, "suspect", 0, 70, last_s=60).statement
    for first_s, reason in {10: "no_fixes", 700: "unfamiliar_radius"}.items():
        found = ratio(case, "suspect", 0, 70, first_s, first_s)
        assert (found.likelihood_ratio, found.statement, found.reason) == (None, None, reason)


def test_together_allows_for_both_errors_and_for_time(case):
    rows = case.rows("select * from wayfix.were_together('suspect', 'friend')")
    assert [(row.verdict, row.started_at, row.ended_at, row.n_pairs) for row in rows] == [
        ("together", at(0), at(0), 1),
        ("possibly_together", at(60), at(60), 1),
        ("apart", at(120), at(180), 2),
        ("no_radius", at(700), at(700), 1),
        ("possibly_together", at(1380), at(1390), 1),
    ]
    both_m = 2 * gaussian_radius_m(0.975)
    assert rows[1][-3:] == pytest.approx((80, 80 - both_m, 80 + both_m), abs=0.05)
    assert rows[4].greatest_distance_m == pytest.approx(both_m + 10 * 50, abs=0.05)
    assert case.rows("select * from wayfix.were_together('friend', 'suspect')") == rows
    assert len(case.rows("select * from wayfix.were_together('friend', 'suspect', max_offset => '9 s')")) == 4


@pytest.mark.parametrize(("lon", "lat", "radius_m"), [(4, 52, 100), (-120, -70, 2000), (180, 10, 50), (0, 89, 90_000)])
def test_a_circle_is_round_anywhere(case, lon, lat, radius_m):
    corners = case.rows(
        "select st_y(geom), st_x(geom) from st_dumppoints(wayfix.circle(%s, %s, %s)::geometry)", lon, lat, radius_m
    )
    distances_m = [Geodesic.WGS84.Inverse(lat, lon, *corner)["s12"] for corner in corners]
    assert distances_m == pytest.approx([radius_m] * 65, rel=0.001)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("predict_radius('suspekt', 0.9)", "no device is called 'suspekt'"),
        ("predict_radius('suspect', 95)", "level must be between 0 and 1, got 95"),
        ("predict_radius('suspect', 0.9, '2025-01-01', '2024-01-01')", "must not be after"),
        ("was_within('suspect', 'POINT(4 52)', now(), now())", "area must be a polygon"),
        ("was_within('suspect', null, now(), now())", "area must be a polygon"),
        ("was_within('suspect', 'POLYGON((0 0, 1 1, 1 0, 0 1, 0 0))', now(), now())", "valid polygon"),
        ("likelihood_ratio('suspect', 52, 400, 4, 52, now(), now())", "longitude and a latitude"),
        ("likelihood_ratio('suspect', 4, 52, 5, 52, now(), now(), '{10, 2}', '{a, b}')", "verbal_limits must rise"),
        ("were_together('suspect', 'suspect')", "two devices"),
    ],
)
def test_bad_arguments_are_named(case, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        case.rows(f"select * from wayfix.{call}")


def test_a_bad_model_file_changes_nothing(case):
    good = json.dumps(gaussian_model_file())
    for text, message in {
        good[:-9]: "not complete JSON",
        "[" * 100_000: "not complete JSON",
        "[1]": "not made by wayfix model export",
        good.replace('"format": 1', '"format": 2'): "another version of wayfix",
        good.replace('"scales": [1,', '"scales": ['): "scales must have the shape",
        good.replace('"coverage": 0.95', '"coverage": "all"'): "coverage has the wrong type",
    }.items():
        result = case.attempt("model", "import", case.write("bad.json", text))
        assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert "version 1 " in case.run("model", "import", case.write("again.json", good)).stderr
    assert case.value("select count(*) from wayfix.fitted_models") == 1
