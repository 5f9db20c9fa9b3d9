import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from hypothesis import given
from hypothesis import strategies as st

from wayfix_udfs.errors.features import ABSENT, FEATURES, REACH_S, ROW, describe, encode
from wayfix_udfs.errors.fixes import Fixes
from wayfix_udfs.errors.towers import Towers

ALWAYS = (-np.inf, np.inf)


def fixes_of(track, devices=None):
    nothing = np.zeros(len(track), int)
    return Fixes(np.array(track, float), nothing if devices is None else np.array(devices), nothing)


def wandering(seed, n=300):
    random = np.random.default_rng(seed)
    steps = random.normal(0, 1e-4, (n, 2)) * (random.random((n, 1)) > 0.3)
    radii = np.where(random.random(n) > 0.1, random.lognormal(3, 1, n), np.nan)
    times = 1.7e9 + np.cumsum(random.choice([0, 1, 7.5, 200, 1800, 2500], n, p=[0.05, 0.4, 0.3, 0.2, 0.03, 0.02]))
    return np.column_stack([np.cumsum(steps, axis=0) + np.array([4, 52]), radii, times])


@pytest.mark.parametrize("origin", [(4, 52), (179.9999, -30), (10, 89.9)])
def test_features_of_a_track_worked_by_hand(origin):
    def at(east_m, north_m, radius_m, seconds):
        point = Geodesic.WGS84.Direct(
            origin[1], origin[0], np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m)
        )
        return point["lon2"], point["lat2"], radius_m, seconds

    track = [at(0, 0, 5, 0), at(40, 30, 20, 10), at(80, 0, 80, 20), at(80, 0, np.nan, 24), at(0, 0, 5, 1825)]
    codes = describe(fixes_of(track), np.arange(5), None)
    for (name, fix), value in {
        ("step_before", 1): 50,
        ("speed_before", 1): 5,
        ("off_line", 1): 30,
        ("progress_within_15_s", 1): 80 / 24,
        ("radius_within_15_s", 1): 20,
        ("interval", 2): 4,
        ("repeated_until", 2): 4,
        ("repeated_since", 3): 4,
        ("step_into_repeats", 3): 50,
        ("interval", 4): 1800,
    }.items():
        assert 10 ** ((int(codes[ROW[name], fix]) - 21) / 20) == pytest.approx(value, rel=0.09), name
    for name, fix in [("gap_before", 0), ("gap_after", 3), ("step_before", 4), ("radius", 3), ("tower_1", 0)]:
        assert codes[ROW[name], fix] == ABSENT, name


def test_every_feature_is_filled_in():
    towers = Towers(np.array([[4 + step / 100, 52, *ALWAYS] for step in range(3)]))
    codes = describe(fixes_of(wandering(0)), np.arange(300), towers)
    assert [name for name, row in zip(FEATURES, codes, strict=True) if len(set(row)) < 2] == []


def test_codes_stay_in_range():
    assert encode(np.array([np.nan, 0, 1e12])).tolist() == [ABSENT, 1, 127]


@given(st.integers(0, 10_000), st.integers(0, 299))
def test_a_fix_has_the_same_features_however_its_track_is_cut(seed, fix):
    track = wandering(seed)
    is_near = np.abs(track[:, 3] - track[fix, 3]) <= REACH_S
    other = wandering(seed + 1)
    cut = fixes_of(np.vstack([other, track[is_near], other]), np.repeat([7, 3, 9], [300, is_near.sum(), 300]))
    whole = describe(fixes_of(track), np.arange(300), None)[:, fix]
    assert describe(cut, np.array([300 + is_near[:fix].sum()]), None)[:, 0].tolist() == whole.tolist()


@given(st.integers(0, 10_000), st.sampled_from([(4.0, 52.0), (179.99, -17.0), (20.0, 85.0)]))
def test_the_nearest_towers_in_service_agree_with_geographiclib(seed, centre):
    random = np.random.default_rng(seed)
    since = random.uniform(0, 10, 25)
    sites = np.column_stack([centre + random.normal(0, 0.15, (25, 2)), since, since + random.uniform(0, 5, 25)])
    sites[:, 0] = (sites[:, 0] + 180) % 360 - 180
    times = np.array([1.0, 7.0, 99.0])
    distances, angles = Towers(sites).geometry(np.full(3, centre[0]), np.full(3, centre[1]), times)
    for time, found_m, found_deg in zip(times, distances, angles, strict=True):
        lines = [Geodesic.WGS84.Inverse(centre[1], centre[0], lat, lon) for lon, lat, a, b in sites if a <= time <= b]
        nearest = sorted((line["s12"], line["azi1"] % 360) for line in lines if line["s12"] < 35_000)
        expected = np.array([*nearest, *[(np.nan, np.nan)] * 3][:3])
        assert found_m == pytest.approx(expected[:, 0], abs=0.05, nan_ok=True)
        assert found_deg == pytest.approx(expected[:, 1], abs=0.01, nan_ok=True)
