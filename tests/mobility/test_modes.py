import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.tracks import MONDAY_NOON_S, drawn, packed
from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import logger_fixes, timeline_fixes
from wayfix_udfs import plain_json
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.mobility.legs import find_legs
from wayfix_udfs.mobility.modes import MODES, ModeModel
from wayfix_udfs.mobility.training import Trainer, examples_of
from wayfix_udfs.mobility.trees import fit_forest, forest_of
from wayfix_udfs.packed import TIME, pack_track

THRESHOLDS = Thresholds(100, 600, 300, 300, 72 * 3600, 350)


def trips_of(fixes):
    found = Episodes(packed(fixes), THRESHOLDS)
    return [found.track[first : last + 1] for first, last in found.trips]


def main_mode(legs):
    return MODES[np.bincount(legs.probabilities.argmax(axis=1), legs.features[:, 0]).argmax()]


def test_a_trip_is_cut_where_walking_begins_and_ends(db):
    track = drawn((0, 0), (300, 420), (500, 3420), (700, 3420, 3000), (1000, 3420, 3420), noise_m=1)
    query = "select date_part('epoch', ended_at), mode from wayfix.find_legs(st_geomfromwkb(%s), %s)"
    ends, modes = zip(*db.rows(query, pack_track(track), True), strict=True)
    assert modes == ("walk", "car", "walk")
    assert np.array(ends) - MONDAY_NOON_S == pytest.approx([300, 700, 1000], abs=10)
    assert len(db.rows(query, pack_track(track), False)) == 1


def test_a_flight_has_no_mode():
    assert find_legs([drawn((0, 0), (3600, 800_000), every_s=10)], None).modes() == [None]


def test_rates_count_steps_per_kilometre(db):
    # 500 m east at 10 m/s and 500 m north at 2 m/s: one turn, one change of speed, and 25 slow steps of 10 s.
    wkb = pack_track(drawn((0, 0), (50, 500), (300, 500, 500), every_s=10))
    query = "select * from wayfix.motion_features(st_geomfromwkb(%s), %s::float8, %s::float8, %s::float8)"
    row = db.row(query, wkb, 19, 3.4, 0.26)
    assert (row.length_m, row.mean_speed_mps, *row[4:]) == pytest.approx((1000, 10 / 3, 1, 25, 1), rel=1e-4)
    assert db.row(query, wkb, 91, 1.9, 0.81)[4:] == (0, 0, 0)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="stop_speed_mps"):
        db.row(query, wkb, 19, -1, 0.26)


@pytest.mark.parametrize("track", [None, "LINESTRING M EMPTY", "LINESTRING M (5 52 7, 5.1 52 7)"])
def test_no_movement_has_no_legs(db, track):
    assert db.rows("select * from wayfix.find_legs(%s::geometry)", track) == []


def test_written_modes(db):
    written = ["Walking", " ON_FOOT", "by bus", "Taxi", "light-rail", "e-bike", "still", "cart", "boat", None]
    modes = db.value("select array_agg(wayfix.transport_mode(word)) from unnest(%s::text[]) as word", written)
    assert modes == ["walk", "walk", "bus", "car", "rail", "bike", None, None, None, None]


@pytest.mark.parametrize("mode", MODES[1:])
def test_the_rules_know_each_simulated_vehicle(mode):
    fixes = logger_fixes(simulate_life(7, 3, mode=mode), 7, interval_s=2, noise_m=1, sleeps=True)
    assert main_mode(find_legs(trips_of(fixes), None)) == mode


def test_a_sparsely_seen_drive_is_no_bus_ride():
    assert main_mode(find_legs(trips_of(timeline_fixes(simulate_life(2, 14, mode="car"), 2)), None)) == "car"


@given(st.lists(st.tuples(st.sampled_from([1, 3, 30, 200]), st.floats(0, 40)), min_size=1, max_size=12))
def test_legs_cover_their_trip(stretches):
    knots = np.cumsum([(0, 0), *((seconds, seconds * speed) for seconds, speed in stretches)], axis=0)
    track = drawn(*knots, noise_m=2)
    legs = find_legs([track], None)
    assert [*legs.started_s, track[-1, TIME]] == [track[0, TIME], *legs.ended_s]
    assert all(first != second for first, second in pairwise(legs.modes()))
    assert legs.probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_copied_trees_score_as_scikit_learn_does(n_classes):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(400, 5))
    classes = inputs[:, :n_classes].argmax(axis=1)
    inputs[random.uniform(size=inputs.shape) < 0.2] = np.nan
    booster = HistGradientBoostingClassifier(max_iter=5).fit(inputs[:300], classes[:300])
    odds = np.exp(forest_of(booster).scores(inputs))
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(booster.predict_proba(inputs))


def test_trees_split_at_values_and_not_at_the_numbers_of_their_bins():
    random = np.random.default_rng(0)
    inputs = np.column_stack([random.uniform(500, 600, 2000), random.integers(3, size=2000) / 10, [np.nan] * 2000])
    inputs[:200, 0] = np.nan
    classes = np.where(inputs[:, 1] > 0.15, 2, ~(inputs[:, 0] < 570))
    forest = fit_forest(inputs, classes, random.uniform(0.5, 2, 2000), 120)
    unseen = np.array([[0, 0, 1], [565, 0.14, 1], [575, 0.14, 1], [np.nan, 0, 1], [565, 0.16, 1]])
    assert forest.scores(unseen).argmax(axis=1).tolist() == [0, 0, 1, 1, 2]


def test_labels_outweigh_the_rules_for_someone_else():
    def life(seed):
        simulated = simulate_life(seed, 7, mode="bus")
        return simulated, logger_fixes(simulated, seed, interval_s=5, noise_m=2, sleeps=True)

    # Where buses are trams, and labelled so.
    teacher, fixes = life(1)
    labels = np.array([(*leg[1:], MODES.index(leg.what.replace("bus", "rail"))) for leg in teacher.legs])
    trainer = Trainer(list(examples_of("anna", "logger", Episodes(packed(fixes), THRESHOLDS), labels)))
    stored = plain_json.dumps(trainer.fit(np.ones(len(trainer.modes), bool)).to_json())
    trips = trips_of(life(2)[1])
    assert main_mode(find_legs(trips, None)) == "bus"
    assert main_mode(find_legs(trips, ModeModel.from_json(json.loads(stored)))) == "rail"


def test_no_labels_make_a_drive_a_walk():
    # The two labels are swapped.
    knots = np.cumsum([(0, 0), *[(600, 800), (600, 7000)] * 10], axis=0)
    labels = [(*(MONDAY_NOON_S + knots[leg : leg + 2, 0]), (3, 0)[leg % 2]) for leg in range(20)]
    found = Episodes(drawn(*knots, every_s=5, noise_m=2), THRESHOLDS)
    trainer = Trainer(list(examples_of("anna", "logger", found, np.array(labels))))
    model = replace(trainer.fit(np.ones(len(trainer.modes), bool)), trust=1)
    assert find_legs([drawn((0, 0), (600, 7000), every_s=5, noise_m=2)], model).modes() != ["walk"]
