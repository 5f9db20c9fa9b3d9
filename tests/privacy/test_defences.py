"""The defences and the finders, through SQL. Distances are checked with pyproj, distributions with scipy."""

import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from scipy import stats

from tests.tracks import MONDAY_NOON_S, drawn
from wayfix_udfs.packed import pack_track, unpack_track
from wayfix_udfs.privacy import defences, homes, unicity

WGS84 = Geod(ellps="WGS84")
TRACK = "st_geomfromwkb(%s, 4326)"
HOUR, DAY = 3600, 86_400
ANYWHERE = [(5, 52), (179.9999, -17), (-70, 89.99)]


@pytest.fixture(autouse=True)
def known_secret(db):
    db.connection.execute("update vault.secret set secret = sha256('for tests')")


def through(db, call, track, *arguments):
    return unpack_track(db.value(f"select wayfix.pack(wayfix.{call.format(TRACK)})", pack_track(track), *arguments))


def shifts_m(before, after):
    azimuths, _, lengths = WGS84.inv(*before[:, :2].T, *after[:, :2].T)
    return lengths * np.array([np.sin(np.radians(azimuths)), np.cos(np.radians(azimuths))])


def still(origin=(5, 52), n=4000):
    return drawn((0, 0), (n - 1, 0), origin=origin)


@pytest.mark.parametrize("origin", ANYWHERE)
@pytest.mark.parametrize("sigma_m", [7, 300, 5000])
def test_gaussian_noise_has_its_distribution_and_says_so(db, origin, sigma_m):
    track = still(origin)
    noisy = through(db, "add_gaussian_noise({}, %s)", track, sigma_m)
    east, north = shifts_m(track, noisy)
    assert min(stats.kstest(axis / sigma_m, "norm").pvalue for axis in (east, north)) > 0.001
    assert abs(np.corrcoef(east, north)[0, 1]) < 0.06
    assert np.mean(np.hypot(east, north) < noisy[:, 2]) == pytest.approx(0.68, abs=0.03)
    assert (noisy[:, 3] == track[:, 3]).all()


def test_laplace_noise_has_gamma_lengths_in_any_direction(db):
    track = still()
    noisy = through(db, "add_laplace_noise({}, 400)", track)
    east, north = shifts_m(track, noisy)
    assert stats.kstest(np.hypot(east, north), stats.gamma(2, scale=200).cdf).pvalue > 0.001
    assert stats.kstest(np.arctan2(east, north), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 0.001
    assert noisy[0, 2] == pytest.approx(stats.gamma(2, scale=200).ppf(0.68), rel=0.002)


@pytest.mark.parametrize("call", ["add_gaussian_noise({}, 200)", "add_laplace_noise({}, 200)"])
def test_a_fix_keeps_its_noise_in_any_release_until_the_secret_changes(db, call):
    track = still(n=50)
    noisy = through(db, call, track)
    assert (through(db, call, track[20:]) == noisy[20:]).all()
    db.connection.execute("update vault.secret set secret = sha256('another')")
    assert (through(db, call, track)[:, 0] != noisy[:, 0]).all()


def test_no_blend_of_releases_beats_the_least_noisy(db):
    track = still()
    errors = np.array(
        [shifts_m(track, through(db, "add_gaussian_noise({}, %s)", track, s))[0] for s in (200, 201, 202, 300, 500)]
    )
    best_blend_m = 1 / np.sqrt(np.linalg.inv(np.cov(errors)).sum())
    assert best_blend_m == pytest.approx(200, rel=0.04)


@given(st.floats(-180, 180), st.floats(-90, 90), st.sampled_from([10, 250, 2000, 50_000]))
def test_the_grid_moves_a_point_within_its_cell_and_only_once(lon, lat, spacing_m):
    fixes = defences.Protected.of(np.array([[lon, lat, np.nan, 0]]))
    once = defences.on_grid(fixes, spacing_m)
    assert np.hypot(*shifts_m(fixes.track, once.track)) <= (0.73 if abs(lat) < 85 else 1.1) * spacing_m
    assert (defences.on_grid(once, spacing_m).track[:, :2] == once.track[:, :2]).all()


@pytest.mark.parametrize("end_m", [(20_000, 0), (0, 20_000)])
def test_grid_points_are_a_spacing_apart(db, end_m):
    points = np.unique(through(db, "round_to_grid({}, 2000)", drawn((0, 0, 0), (200, *end_m)))[:, :2], axis=0)
    assert len(points) in (10, 11)


def test_a_cloak_covers_the_home_around_a_centre_that_stays(db):
    east, north = (axis.ravel() for axis in np.mgrid[-1500:1501:20, -1500:1501:20])
    lon, lat, _ = WGS84.fwd(
        *np.full((len(east), 2), (5, 52)).T, np.degrees(np.arctan2(east, north)), np.hypot(east, north)
    )
    field = np.column_stack([lon, lat, lon * np.nan, np.arange(len(lon))])
    centres = []
    for radius_m in (400, 1000):
        is_gone = ~np.isin(field[:, 3], through(db, "cloak({}, 5, 52, %s)", field, radius_m)[:, 3])
        assert is_gone.sum() * 20**2 == pytest.approx(np.pi * radius_m**2, rel=0.02)
        assert is_gone[np.hypot(east, north) < radius_m - 250].all()
        centres.append((east[is_gone].mean(), north[is_gone].mean()))
    assert centres[0] == pytest.approx(centres[1], abs=3)
    assert 10 < np.hypot(*centres[0]) <= 250


def test_cloak_centres_fill_their_disc_evenly():
    homes = np.column_stack([np.linspace(-180, 180, 2000), np.linspace(-80, 80, 2000)])
    offsets_m = np.hypot(*shifts_m(homes, defences.cloak_centres(b"secret", homes, 250)))
    assert stats.kstest((offsets_m / 250) ** 2, "uniform").pvalue > 0.001


@given(st.integers(0, 1000), st.integers(2, 5))
def test_every_released_point_has_k_subjects(seed, k):
    random = np.random.default_rng(seed)
    subjects = random.integers(8, size=12)
    tracks = [
        np.column_stack([*random.normal([[5], [52]], 0.02, (2, n)), random.uniform(5, 50, n), np.arange(n) * 700.0])
        for n in random.integers(0, 20, 12)
    ]
    released = defences.k_anonymous(list(map(defences.Protected.of, tracks)), subjects, k, HOUR, 250, 16_000)
    owners = {}
    for subject, fixes in zip(subjects, released, strict=True):
        for fix in fixes.track:
            owners.setdefault(tuple(fix), set()).add(subject)
    assert all(len(each) >= k for each in owners.values())
    assert owners or k > 3


def test_two_devices_of_one_subject_do_not_hide_each_other(db):
    query = "select track from wayfix.k_anonymise(%s, array['POINT M (5 52 0)', 'POINT M (5 52 9)']::geometry[], 2)"
    assert db.rows(query, ["ann", "ann"]) == []
    assert db.rows(query, ["ann", "bob"]) == [(1,), (2,)]


def test_each_pass_through_a_mix_zone_starts_a_piece(db):
    there_and_back = drawn((0, -1000), (20, 1000), (40, -1000))
    pieces = f"select piece, st_npoints(piece_track) from wayfix.split_at_mix_zones({TRACK}, 'POINT (5 52)', 250)"
    assert db.rows(pieces, pack_track(there_and_back)) == [(1, 8), (2, 15), (3, 8)]


def test_pseudonyms_need_the_secret_and_do_not_run_together(db):
    pseudonyms = (
        "select array[wayfix.pseudonym('ab', 'c'), wayfix.pseudonym('a', 'bc'), wayfix.pseudonym('ab', 'c', 1)]"
    )
    before = db.value(pseudonyms)
    db.connection.execute("update vault.secret set secret = sha256('another')")
    assert len({*before, *db.value(pseudonyms)}) == 6


def test_an_analyst_can_use_the_secret_but_not_a_release(db):
    calls = """
        select wayfix.pseudonym('ann'), wayfix.add_gaussian_noise('POINT (5 52)', 9),
            wayfix.add_laplace_noise('POINT (5 52)', 9), wayfix.cloak('POINT (6 52)', 5, 52)
    """
    owners = db.row(calls)
    db.rows("select set_config('role', wayfix.role_name('analyst'), true)")
    assert db.row(calls) == owners
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.rows("select * from wayfix._released_parts('{\"cloak_m\": null}')")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("add_gaussian_noise('POINT (5 52)', 0)", "sigma_m must be"),
        ("add_laplace_noise('POINT (5 52)', 'NaN')", "mean_m must be"),
        ("round_to_grid('POINT (500000 52)', 100)", "longitude must be"),
        ("round_to_grid('MULTIPOINT (5 52)', 100)", "must be a LineString"),
        ("coarsen_time('LINESTRING (5 52, 6 52)', '1 hour')", "Unix seconds"),
        ("cloak('POINT (5 52)', 5, 52, 100)", "radius_m must be above spread_m"),
        ("k_anonymise('{a}', array['POINT M (5 52 0)']::geometry[], 1)", "k must be"),
        ("k_anonymise('{a,b}', array['POINT M (5 52 0)']::geometry[])", "differ in length"),
        ("audit_policy('secret')", "one of pseudonymous, public, research"),
    ],
)
def test_bad_arguments_are_named(db, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.rows(f"select * from wayfix.{call}")


def test_nothing_gives_nothing(db):
    assert set(
        db.row("""
            select wayfix.add_gaussian_noise('POINT EMPTY', 9), wayfix.round_to_grid('LINESTRING EMPTY', 9) as line,
                wayfix.round_to_grid('POINT (5 52)', null), wayfix.cloak('POINT (5 52)', 5, 52), wayfix.pseudonym(null)
        """)
    ) == {None}
    assert db.rows("select * from wayfix.find_homes()") == []
    assert db.rows("select * from wayfix.k_anonymise('{}', '{}')") == []


@pytest.mark.parametrize(("origin", "utc_offset_h"), [((5, 52), 1), ((139.7, 35.7), 9), ((179.9995, -16.8), 12)])
def test_each_finder_follows_its_own_rule_in_local_time(db, origin, utc_offset_h):
    """Nights until 04:30 at 0 m, most hours at 3,000 m, and most visits at -2,000 m."""
    errands = [
        (hour + later, east_m)
        for hour, turn_m in [(19.2, -1000), (20.2, -3000), (21.2, -1200)]
        for later, east_m in [(0, -2000), (0.5, -2000), (0.75, turn_m)]
    ]
    routine = [(0, 0), (4.5, 0), (4.7, 3000), (19, 3000), *errands, (22.3, 0)]
    knots = [(day * DAY + (hour - 12 - utc_offset_h) * HOUR, east_m) for day in range(4) for hour, east_m in routine]
    track = drawn(*knots, every_s=60, noise_m=5, origin=origin)
    found = db.rows(f"select * from wayfix.find_homes({TRACK})", pack_track(track))
    east_m = {finder: shifts_m(np.array([origin]), np.array([[lon, lat]]))[0, 0] for finder, lon, lat in found}
    expected = {"last_destination": 0, "best_time": 0, "weighted_median": 3000, "largest_cluster": -2000}
    assert east_m == pytest.approx(expected, abs=20)


@given(st.lists(st.tuples(st.floats(-80, 80), st.floats(-1e-9, 1e-9), st.integers(1, 9)), min_size=1, max_size=40))
def test_medians_are_those_of_sorting(rows):
    positions, counts = np.array(rows)[:, :2], np.array(rows)[:, 2]
    repeated = np.sort(positions.repeat(counts.astype(int), axis=0), axis=0)
    for weights, (lon, lat) in (
        (None, np.median(positions, axis=0)),
        (counts.copy(), repeated[(len(repeated) - 1) // 2]),
    ):
        assert homes._median(positions, weights) == (pytest.approx(lon, abs=1e-12), lat)


def test_unicity_is_the_chance_that_no_other_subject_fits():
    """Ann and Bob share two of their four hours. Both drawn points are shared once in six draws."""

    def hourly(*lons):
        return np.array([[lon, 52, np.nan, MONDAY_NOON_S + HOUR * hour] for hour, lon in enumerate(lons)])

    tracks = [hourly(1, 2, 3, 4), hourly(1, 2, 3, 4), hourly(1, 2, 7, 8), hourly(1), np.empty((0, 4))]
    visits, subjects = unicity.known_points(tracks, 500, HOUR), np.array([0, 0, 1, 2, 3])
    shares = np.mean([unicity.singled_out_shares(visits, subjects, 5, seed) for seed in range(30)], axis=0)
    assert shares == pytest.approx(np.array([[1 / 2, 5 / 6, 1, 1, 1]] * 3 + [[0] * 5] * 2), abs=0.03)
