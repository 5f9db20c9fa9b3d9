from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import psycopg
import pytest
import shapely
from geographiclib.geodesic import Geodesic
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Proj
from scipy.optimize import curve_fit
from scipy.spatial.distance import pdist

from wayfix_udfs.mobility.statistics import compare_decay, fit_decay, spread

NOON = datetime.fromisoformat("2024-03-04T12:00Z")


@pytest.mark.parametrize("origin", [(5, 52), (180, -17), (0, 89.99)])
def test_the_spread_of_a_square_and_a_far_place(db, origin):
    east, north = [-500, 500, 500, -500, 0, 0], [-500, -500, 500, 500, 9500, -9500]
    lons, lats = Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")(east, north, inverse=True)
    query = "select *, st_area(area_of_influence) as drawn from wayfix.measure_spread(%s, %s, %s, margin_m => 100)"
    row = db.row(query, lons, lats, [24.0] * 4 + [2.0] * 2)
    assert row.radius_of_gyration_m == pytest.approx(np.sqrt(0.96 * 500_000 + 0.04 * 9500**2), rel=1e-5)
    assert row.diameter_m == pytest.approx(19_000, rel=1e-5)
    assert row.area_of_influence_m2 == pytest.approx(1e6 + 4 * 1000 * 100 + np.pi * 100**2, rel=1e-3)
    assert row.drawn == pytest.approx(row.area_of_influence_m2, rel=0.01)


@pytest.mark.parametrize(("n_points", "width_m"), [(1, 0), (50, 0), (500, 2000)])
def test_the_spread_of_one_spot_a_line_and_a_cloud(db, n_points, width_m):
    points = np.random.default_rng(0).normal(0, [3000, width_m], (n_points, 2))
    lons, lats = Proj(proj="aeqd", lon_0=5, lat_0=52, ellps="WGS84")(*points.T.tolist(), inverse=True)
    query = "select *, st_area(area_of_influence) as drawn from wayfix.measure_spread(%s, %s, share => 1)"
    row = db.row(query, lons, lats)
    assert row.diameter_m == pytest.approx(pdist(points).max(initial=0), rel=1e-5)
    area_m2 = shapely.multipoints(points).convex_hull.buffer(150, quad_segs=18).area
    assert (row.area_of_influence_m2, row.drawn) == pytest.approx((area_m2, area_m2), rel=2e-3)


@given(st.lists(st.tuples(st.floats(-20, 20), st.floats(30, 60)), min_size=1, max_size=12))
def test_the_diameter_is_the_longest_geodesic(points):
    lengths = [Geodesic.WGS84.Inverse(a[1], a[0], b[1], b[0])["s12"] for a, b in combinations(points, 2)]
    [(_, diameter_m, *_)] = spread(*map(list, zip(*points, strict=True)), None, 0.9, 150)
    assert diameter_m == pytest.approx(max(lengths, default=0), rel=1e-3, abs=1e-3)


def test_the_decay_is_that_of_least_squares():
    days = np.delete(np.arange(1, 40), [4, 9, 10])
    counts = np.random.default_rng(0).poisson(3 + 30 * np.exp(-0.3 * (days - 1)))
    expected, _ = curve_fit(lambda d, k, first, c: c + (first - c) * np.exp(-k * (d - 1)), days, counts, [0.2, 30, 1])
    assert fit_decay(days.tolist(), counts.tolist()) == [pytest.approx(expected, rel=0.01)]


@pytest.mark.parametrize("counts", [[2] * 10, list(range(10)), [9, 4, 2], []])
def test_no_decay_is_claimed_without_one(counts):
    assert fit_decay(list(range(1, len(counts) + 1)), counts) == []


def compared(rates, seed):
    """Twelve subjects a group, who differ among themselves too."""
    random, days = np.random.default_rng(seed), np.tile(np.arange(1, 22), 12 * len(rates))
    subjects = np.repeat(np.arange(12 * len(rates)), 21)
    own_rates = np.repeat(rates, 12) * random.lognormal(0, 0.3, 12 * len(rates))
    counts = random.poisson(0.3 + 6 * np.exp(-own_rates[subjects] * (days - 1)))
    return compare_decay(*(c.tolist() for c in ((subjects // 12).astype(str), subjects, days, counts)), 99, seed)


def test_groups_differ_only_when_they_do():
    p_values = np.array([compared([0.3, 0.3], seed)[0][-2] for seed in range(60)])
    assert (p_values <= 0.05).sum() <= 7
    assert 0.35 < p_values.mean() < 0.65
    same, first, second = compared([0.15, 0.15, 0.7], 0)
    assert first[:4] == ("0", "2", 12, 12)
    assert (first[-2:], second[-2:]) == (pytest.approx((0.01, 0.03)),) * 2
    assert same[-1] > 0.05


def test_wifi_windows_are_compared_by_jaccard(db):
    scans = {0: "abc", 4: "bcd", 8: "dxyz", 90: "dxyz", 94: "dxyz"}
    heard = [(NOON + timedelta(minutes=minute), name) for minute, names in scans.items() for name in names]
    rows = db.rows("select * from wayfix.stillness_by_wifi(%s, %s)", *map(list, zip(*heard, strict=True)))
    assert [(row.ended_at.minute, *row[2:]) for row in rows] == [(4, 0.5, True), (8, 1 / 6, False), (34, 1, True)]


def test_few_cells_are_rest_and_few_records_are_nothing(db):
    cells = list("abacabcdefggh")
    times = [NOON + timedelta(minutes=5 * turn) for turn in range(len(cells))]
    rows = db.rows("select n_cells, is_still from wayfix.stillness_by_cells(%s, %s)", times, cells)
    assert rows == [(3, True), (5, False), (1, None)]


def test_turning_a_device_is_not_moving_it(db):
    times = [NOON + timedelta(seconds=second) for second in (0, 1, 5, 6)]
    axes = [9.8, 0.0, 0.0, 0.0], [0.0] * 4, [0.0, 9.8, 9.0, 11.0]
    rows = db.rows("select variance, is_still from wayfix.stillness_by_acceleration(%s, %s, %s, %s)", times, *axes)
    assert rows == [(0, True), (2, False)]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("stillness_by_cells('{2024-03-04}', '{a}', '0')", "width"),
        ("stillness_by_wifi('{2024-03-04}', '{a, b}')", "length"),
        ("measure_spread('{5}', '{95}')", "latitude"),
        ("fit_decay('{0}', '{1}')", "days"),
        ("compare_decay('{a, b}', '{x, x}', '{1, 2}', '{1, 1}')", "one group"),
    ],
)
def test_bad_arguments_are_named(db, call, named):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=named):
        db.rows(f"select * from wayfix.{call}")
