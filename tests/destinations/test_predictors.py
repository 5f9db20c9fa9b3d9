"""The numerical parts, against hand calculation, independent libraries and planted parameters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from tests.tracks import MONDAY_NOON_S, drawn
from wayfix_udfs.destinations import cells, eras, predestination_fit, timing
from wayfix_udfs.destinations.backtests import backtest_trips, backtest_visits
from wayfix_udfs.destinations.choice import STIFFNESS, Choice, fit_scorer
from wayfix_udfs.destinations.eras import fit_eras, trip_eras, visit_eras
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History, stays_of, with_stay_places, with_trip_places
from wayfix_udfs.destinations.places import nearest_earlier, number_places
from wayfix_udfs.destinations.predestination import DEFAULTS, RING_CELLS, TERMS, Predestination, efficient_steps
from wayfix_udfs.destinations.ranker import Question
from wayfix_udfs.destinations.sequences import LempelZiv, markov
from wayfix_udfs.destinations.trips import Path
from wayfix_udfs.destinations.visits import departures, each_departure, merge_repeats
from wayfix_udfs.earth import earth_centred

GEOD = Geod(ellps="WGS84")
HOUR_S, DAY_S = 3600, 86_400
ANYWHERE = [(5, 52), (179.99, -17), (-70, 84)]


def history(routes, origin=(5, 52), every_s=DAY_S / 2):
    """Each route is a list of (metres east, metres north), with 400 s between them."""
    paths, trips = [], []
    for number, route in enumerate(routes):
        knots = [(number * every_s + 400 * step, *point) for step, point in enumerate(route)]
        fixes = drawn(*knots, every_s=20, origin=origin)
        paths.append(Path(fixes))
        trips.append(paths[-1].summary(0, fixes[0, :2], fixes[-1, :2]))
    stages = np.concatenate([path.stages() for path in paths])
    return History(with_trip_places(np.concatenate(trips), 150), stages, stays_of([]))


def visits(*rows):
    """From rows of place, and hours of arriving and leaving. Places are 1.4 km apart."""
    noon = MONDAY_NOON_S
    stays = [(noon + start * HOUR_S, noon + end * HOUR_S, 0, *(5 + place / 50, 52) * 2) for place, start, end in rows]
    return with_stay_places(stays_of(stays), 100)


def only(term):
    return set(TERMS) - {term}


@given(st.floats(-180, 180), st.floats(-88, 88))
def test_a_cell_holds_its_point_and_is_a_kilometre_across(lon, lat):
    cell = cells.cell_at(np.array([lon]), np.array([lat]))
    ((west, south, east, north),) = cells.bounds_of(cell)
    assert south - 1e-9 <= lat <= north + 1e-9
    assert (lon - west + 1e-9) % 360 <= east - west + 2e-9
    assert GEOD.inv(west, south, west, north)[2] == pytest.approx(1000, rel=0.01)
    assert GEOD.inv(west, lat, east, lat)[2] == pytest.approx(1000, rel=0.01)
    assert cell[0] in Ground().window(int(cell[0])).cells
    assert cell[0] in cells.cells_in_box(max(west, -180), south, min(east, 180), north)


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=30), st.integers(0, 30))
def test_later_points_never_renumber_a_place(metres, n_first):
    points = earth_centred(5 + np.array(metres) / 68_680, np.full(len(metres), 52.0))
    first = number_places(points[:n_first], 100, np.zeros(0, int))
    whole = number_places(points, 100, np.zeros(0, int))
    assert whole[:n_first].tolist() == first.tolist()
    assert number_places(points, 100, first).tolist() == whole.tolist()


@given(st.floats(0, 1200))
def test_a_trip_so_far_rests_on_its_earlier_fixes_alone(seconds):
    fixes = drawn((0, 0), (600, 5000), (1200, 5000, 4000), every_s=7, noise_m=5)
    instant = np.array([MONDAY_NOON_S + seconds])
    assert Path(fixes).progress(instant).tobytes() == Path(fixes[fixes[:, 3] <= instant]).progress(instant).tobytes()


def test_markov_chains_by_hand():
    sequence, candidates = np.array([0, 1, 2, 3, 1, 4, 3, 1, 4, 0, 1]), np.array([0, 2, 3, 4])
    frequency = np.array([2, 1, 2, 2]) / (7 + 4 + 1)
    after_1 = (np.array([0, 1, 0, 2]) + frequency) / 4
    after_0_1 = (np.array([0, 1, 0, 0]) + after_1) / 2
    for order, expected in enumerate([frequency, after_1, after_0_1, after_0_1]):
        assert markov(sequence, candidates, order) == pytest.approx(expected)
    assert markov(sequence, candidates, 1000) == pytest.approx(after_0_1)


def test_lempel_ziv_by_hand():
    # The phrases are 0 | 1 | 0 2 | 0 1 | 0 2 1 | and an unfinished 0. After 0 came 2 twice and 1 once.
    sequence, candidates = np.array([0, 1, 0, 2, 0, 1, 0, 2, 1, 0]), np.array([1, 2])
    expected = (np.array([1, 2]) + np.array([3, 2]) / 8) / 4
    assert LempelZiv().predict(sequence, candidates) == pytest.approx(expected)
    tree = LempelZiv()
    tree.read(sequence[:5])
    assert tree.predict(sequence, candidates) == pytest.approx(expected)


def test_a_choice_of_two_is_logistic_regression():
    random = np.random.default_rng(0)
    features = random.normal(size=(500, 2, 3))
    differences = features[:, 1] - features[:, 0]
    chosen = (random.logistic(size=500) < differences @ [1, -2, 0]).astype(int)
    expected = LogisticRegression(C=1 / STIFFNESS, fit_intercept=False).fit(differences, chosen).coef_[0]
    assert fit_scorer(list(map(Choice, features, chosen)), np.zeros(3)).linear == pytest.approx(expected, abs=0.1)


def test_the_network_learns_what_no_line_can():
    random = np.random.default_rng(0)
    features = random.normal(size=(4000, 4, 2))
    truth = softmax(2 * features[..., 0] * features[..., 1], axis=1)
    chosen = (truth.cumsum(axis=1) < random.uniform(size=(4000, 1))).sum(axis=1)
    scorer = fit_scorer(list(map(Choice, features[:3000], chosen[:3000])), np.zeros(2))
    assert np.abs(scorer.probabilities(features[3000:]) - truth[3000:]).mean() < 0.07  # a line gets 0.2


def test_driving_times_overrule_straight_lines_where_there_are_any():
    apart_m = np.array([[3, 3, 3], [2, 2, 2], [4, 4, 4], [3, 3, 1.0]])
    times_s = np.array([[10, np.nan, np.nan], [9, np.nan, np.nan], [8, np.nan, 5], [7, np.nan, 6]])
    assert efficient_steps(apart_m, None).tolist() == [1, 1, 2]
    assert efficient_steps(apart_m, times_s).tolist() == [3, 1, 1]


def evidence_of(past, ground=None):
    """Three quarters along the last trip."""
    predictor = Predestination(past.trips, ground or Ground())
    return predictor.evidence(len(past.trips) - 1, past.stages["backtest"][-1, 2], DEFAULTS)


def at(evidence, east_m, north_m, origin=(5, 52)):
    lon, lat = drawn((0, east_m, north_m), origin=origin)[0, :2]
    return np.flatnonzero(evidence.cells == cells.cell_at(lon, lat))[0]


@pytest.mark.parametrize("origin", ANYWHERE)
def test_each_efficient_step_multiplies_the_odds(origin):
    past = history([[(0, 0), (4000, 0)]], origin)
    evidence, n_steps = evidence_of(past), past.stages["backtest"]["n_cells"][0, 2] - 1
    chances = evidence.probabilities(only("efficient_driving"))
    assert n_steps == 3
    assert chances[at(evidence, 9000, 0, origin)] / chances[at(evidence, -5000, 0, origin)] == pytest.approx(
        (5 / 3) ** 3
    )
    assert chances.sum() == pytest.approx(1)


def test_the_personal_prior_is_visits_and_cake_and_background():
    past = history([[(0, 0), (0, 6000)]] * 3 + [[(0, 0), (0, 90_000)], [(0, 0), (500, 0)]], every_s=DAY_S)
    evidence = evidence_of(past)
    visited, far, beside, nowhere = (at(evidence, *point) for point in [(0, 6000), (0, 90_000), (0, 8000), (0, -9000)])
    closed = evidence.probabilities(only("personal_prior"))
    assert closed[[visited, far, beside]] == pytest.approx([0.75, 0.25, 0])
    chances = evidence.probabilities({"efficient_driving", "trip_time"})
    kept, cake, background = DEFAULTS.fade[2]  # four days were observed
    expected = np.array([kept * 0.75, cake * 0.75 * DEFAULTS.rings[1] / RING_CELLS[1], 0]) + background / 1600
    assert chances[[visited, beside, nowhere]] / chances[nowhere] == pytest.approx(expected / expected[2])


def test_far_cells_take_too_long():
    evidence = evidence_of(history([[(0, 0), (2000, 0)]]))
    chances = evidence.probabilities(only("trip_time"))
    assert chances[at(evidence, 3000, 0)] > 10 * chances[at(evidence, 17_000, 0)]


def test_fitting_finds_planted_cover_fade_and_durations():
    def read_cover(listed):
        return listed, ["odd" if cell % 2 else "even" for cell in listed], [1.0] * len(listed)

    random, routes = np.random.default_rng(0), []
    while len(routes) < 60:
        point = random.uniform(-9000, 9000, 2)
        if cells.cell_at(*drawn((0, *point))[0, :2]) % 2 or random.uniform() < 0.1:
            routes.append([(0, 0), point / 2, point])
    past = history(routes + routes[:2] * 60)
    fitted = predestination_fit.fit(list(predestination_fit.lessons(past, 180, Ground(read_cover))))
    assert 4 < fitted.cover_weights["odd"] / fitted.cover_weights["even"] < 20  # planted: 10
    assert fitted.fade[-1, 0] > 0.9 > 0.5 > fitted.fade[-2, 0]  # most is new for 30 days, and nothing after
    assert fitted.durations.argmax() == 800 // 300
    assert fitted.efficiency > 0.9


@pytest.mark.parametrize("origin", ANYWHERE)
def test_the_way_so_far_tells_two_habits_apart_without_any_fit(origin):
    east, north = [(0, 0), (3000, 0), (6000, 2000)], [(0, 0), (0, 3000), (-2000, 6000)]
    past = history([east, east[::-1], east, east[::-1], north, north[::-1]] * 3 + [north], origin)
    rows = backtest_trips(past, [False] * 18 + [True], trip_eras([]), Ground())
    (row,) = (row for row in rows if (row.method, row.fraction) == ("default", 0.5))
    assert GEOD.inv(row.lon, row.lat, *drawn((0, -2000, 6000), origin=origin)[0, :2])[2] < 5
    assert (row.true_rank, row.is_new) == (1, False)


def test_a_new_destination_is_guessed_ahead_and_not_at_an_old_place():
    commute = [(0, 0), (3000, 0), (6000, 0)]
    past = history([commute, commute[::-1]] * 8 + [[(0, 0), (-4000, -4000), (-8000, -8000)]])
    rows = [row for row in backtest_trips(past, [False] * 16 + [True], trip_eras([]), Ground()) if row.fraction == 0.5]
    errors_m = {row.method: GEOD.inv(row.lon, row.lat, *drawn((0, -8000, -8000))[0, :2])[2] for row in rows}
    assert errors_m["current_position"] == pytest.approx(4000 * 2**0.5, rel=0.001)
    assert errors_m["default"] < errors_m["current_position"]
    assert all(row.is_new for row in rows)


def test_stays_in_a_row_at_one_place_are_one_visit():
    merged = merge_repeats(visits((0, 0, 1), (0, 2, 3), (1, 4, 5), (0, 6, 7)))
    assert ((merged["ended_s"] - merged["started_s"]) / HOUR_S).tolist() == [3, 1, 1]


def test_the_hour_tells_what_the_order_of_places_cannot():
    random, rows = np.random.default_rng(0), []
    for day in range(150):
        place, hour = (1, -4) if random.uniform() < 0.5 else (2, 7)
        rows += [(0, 24 * day - 12, 24 * day + hour), (place, 24 * day + hour + 0.5, 24 * day + hour + 2)]
    stays = visits(*rows)
    fitted = fit_eras([history([[(0, 0), (1, 0)]])._replace(stays=stays)], Ground())
    from_home = [row for row in backtest_visits(stays, visit_eras(fitted["visits"]), [1]) if row.n_earlier % 2][50:]
    top_1 = {
        name: np.mean([row.true_rank == 1 for row in from_home if row.method == name])
        for name in ("default", "markov_1")
    }
    assert top_1["default"] > 0.95 > 0.65 > top_1["markov_1"]


def test_intervals_match_the_planted_spread():
    hours = np.random.default_rng(0).uniform(2, 4, 300)
    rows = [
        row
        for day, length in enumerate(hours)
        for row in [(0, 24 * day - 6, 24 * day - 0.5), (1, 24 * day, 24 * day + length)]
    ]
    past, shares = visits(*rows[:-1]), np.array([0.1, 0.5, 0.9])
    assert timing.journey(past, past["point"][1]).quantiles(shares) == pytest.approx([1800] * 3)
    lengths_s = timing.stay(past, past["point"][1], MONDAY_NOON_S + 299 * DAY_S).quantiles(shares)
    assert lengths_s / HOUR_S == pytest.approx([2.2, 3, 3.8], abs=0.15)
    left_s = timing.rest_of_stay(visits(*rows), MONDAY_NOON_S + 299 * DAY_S + 3 * HOUR_S).quantiles(shares)
    assert left_s / HOUR_S == pytest.approx([0.1, 0.5, 0.9], abs=0.15)


def test_a_fit_is_in_force_only_after_all_that_it_learnt_from():
    random = np.random.default_rng(0)
    routes = [[(0, 0), random.integers(1, 4, 2) * 2000] for _ in range(60)]
    whole, first = (fit_eras([history(routes[:count])], Ground())["trips"] for count in (60, 30))
    assert [era["n_examples"] for era in whole] == [25, 50]
    assert repr(whole[0]) == repr(first[0])
    started_s = history(routes).trips["started_s"]
    assert [trip_eras(whole).at(started_s[trip])[0] for trip in (25, 27, 28, 52, 53)] == [0, 0, 25, 25, 50]


_COORDINATES = st.sampled_from([0, 1, 400, 3000, -30_000, 2_000_000])


@given(
    st.lists(st.lists(st.tuples(_COORDINATES, _COORDINATES), min_size=2, max_size=3), min_size=1, max_size=7),
    st.sampled_from([*ANYWHERE, (0, 90)]),
)
def test_any_trips_give_positions_and_probabilities(routes, origin):
    rows = list(backtest_trips(history(routes, origin), [True] * len(routes), trip_eras([]), Ground(), True))
    assert sum(row.method == "default" for row in rows) == 3 * len(routes)
    assert all(abs(row.lon) <= 180 and abs(row.lat) <= 90 and 0 <= (row.probability or 0) <= 1 for row in rows)


def test_many_devices_with_few_trips_keep_the_default_fade():
    (era,) = fit_eras([history([[(0, 0), (3000, 0)]] * 3)] * 30, Ground())["trips"]
    assert era["predestination"]["fade"] == pytest.approx(DEFAULTS.fade)


def test_trips_replayed_together_get_the_answers_that_they_get_alone():
    random = np.random.default_rng(0)
    past = history(random.integers(-4, 4, (440, 2, 2)) * 2000, every_s=HOUR_S)
    numbers = np.r_[:40, 395:440]
    together = list(backtest_trips(past, np.isin(np.arange(440), numbers), trip_eras([]), Ground()))
    alone = []
    for number in numbers:
        cut = History(*(part[: number + 1] for part in past))
        alone += backtest_trips(cut, np.arange(number + 1) == number, trip_eras([]), Ground())
    assert together == [pytest.approx(row, abs=1e-6) for row in alone]


def test_slices_find_the_nearest_earlier_point_as_a_full_search_does():
    points = earth_centred(*np.random.default_rng(0).uniform([5, 52], [5.1, 52.05], (1500, 2)).T)
    rows = np.arange(len(points))
    apart_m = np.where(rows < rows[:, None], np.linalg.norm(points - points[:, None], axis=2), np.inf)
    expected = np.where(apart_m.min(axis=1) <= 100, apart_m.argmin(axis=1), -1)
    assert 300 < np.count_nonzero(expected >= 0) < 1200
    assert nearest_earlier(points, rows, rows, 100).tolist() == expected.tolist()


def test_devices_on_one_timetable_cannot_make_a_fit_larger(monkeypatch):
    monkeypatch.setattr(eras, "SIZES", [25, 50])
    (era,) = fit_eras([history([[(0, 0), (3000, 0)]] * 3)] * 200, Ground())["trips"]
    assert era["n_examples"] == 50


def test_departures_in_a_batch_know_only_their_own_last_visits():
    places = np.random.default_rng(0).zipf(1.5, 1500) % 60
    past = merge_repeats(visits(*((place, 5 * step, 5 * step + 1 + place % 3) for step, place in enumerate(places))))
    together = list(each_departure(past))
    for number in [0, 1, 2, 20, 45, 999, 1000, 1007, len(past) - 1]:
        known = past[: number + 1][-1000:]
        (alone,) = departures(known, np.array([len(known) - 1]), known[-1:])
        assert set(alone.places) == set(known["place"]) - {known["place"][-1]}
        for found, expected in zip(together[number], alone, strict=True):
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)


def test_a_track_without_a_device_is_answered_like_a_first_trip():
    past, model = history([[(0, 0), (3000, 0)]]), trip_eras([]).at(0)[1]
    unplaced = past.trips.copy()
    unplaced["origin_place"] = unplaced["destination_place"] = -1
    first, alone = (
        Question(trips, np.array([0]), past.stages["backtest"]).answer(model.places, model.spots).probabilities
        for trips in (past.trips, unplaced)
    )
    assert alone == pytest.approx(first)
