"""The calibrated model on simulated experiments, without a database."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.error_models import N_INDEPENDENT, SIGMA_M, gaussian_model_file, gaussian_radius_m
from wayfix.simulate.experiment import simulate
from wayfix_udfs.errors.calibration import Curve
from wayfix_udfs.errors.fitting import Truth, fit_error_model
from wayfix_udfs.errors.fixes import Fixes
from wayfix_udfs.errors.likelihood import combine, log_ratios
from wayfix_udfs.errors.reading import check_model_file, read_model
from wayfix_udfs.errors.support import Refusal
from wayfix_udfs.plain_json import dumps


def in_track_order(frame):
    frame = frame.assign(seconds=(frame["time"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds())
    frame = frame.sort_values(["device", "seconds"], ignore_index=True)
    sources, names = pd.factorize(frame["source"])
    track = frame[["lon", "lat", "accuracy_m", "seconds"]].to_numpy(float)
    return frame, Fixes(track, pd.factorize(frame["device"])[0], sources + 1, [None, *names])


def fit(frame):
    frame, fixes = in_track_order(frame)
    labels = [frame[name].to_numpy(str) for name in ("experiment", "configuration")]
    return fit_error_model(fixes, Truth(np.arange(len(frame)), frame["error_m"].to_numpy(), *labels))


def predict(model, frame):
    frame, fixes = in_track_order(frame)
    return frame.assign(**vars(model.predict(fixes, np.arange(len(frame)))))


@pytest.fixture(scope="module")
def lab():
    return simulate(seed=0).fixes


@pytest.fixture(scope="module")
def model(lab):
    return read_model(dumps(fit(lab)["parameters"]))


@pytest.fixture(scope="module")
def unseen():
    return simulate(n_experiments=112, seed=1).fixes


@pytest.mark.parametrize("absent", [{}, {"accuracy_m": np.nan}, {"source": None}])
def test_radii_hold_on_other_experiments(model, unseen, absent):
    found = predict(model, unseen.assign(**absent))
    is_held = found["error_m"] < found["radius_95_m"]
    assert is_held.mean() == pytest.approx(0.95, abs=0.025)
    assert (found["error_m"] < found["radius_68_m"]).mean() == pytest.approx(0.68, abs=0.04)
    assert is_held.groupby(found["configuration"]).mean().min() > 0.9
    # The simulator's GPS errors alone would need about 15 m, and all errors together over 700 m.
    assert found.query("configuration == 'GPS'")["radius_95_m"].median() < 30


def test_radii_hold_on_a_sparse_export(model, unseen):
    found = predict(model, unseen[::12])
    assert (found["error_m"] < found["radius_95_m"]).mean() > 0.91


def test_good_neighbours_do_not_vouch_for_a_poor_fix(model, unseen):
    mixed = unseen[(unseen["source"] == "gps") | ((unseen["source"] == "wifi") & (unseen.index % 20 == 0))]
    found = predict(model, mixed.assign(device="one")).query("source == 'wifi'")
    answered = found.dropna(subset="radius_95_m")
    assert len(answered) > len(found) / 2
    assert (answered["error_m"] < answered["radius_95_m"]).mean() > 0.9


def test_fixes_unlike_the_calibration_data_are_refused(lab, unseen):
    model = read_model(dumps(fit(lab.query("source == 'gps'"))["parameters"]))
    gps = unseen.query("source == 'gps'")[:50].reset_index(drop=True)
    for refusal, changed in {
        Refusal.NONE: gps,
        Refusal.UNFAMILIAR_SOURCE: gps.assign(source="cell"),
        Refusal.UNFAMILIAR_RADIUS: gps.assign(accuracy_m=500),
        Refusal.UNFAMILIAR_SAMPLING: gps.assign(time=pd.date_range("2024-01-01", periods=50, freq="500ms", tz="UTC")),
        Refusal.UNFAMILIAR_SPEED: gps.assign(lat=gps["lat"] + 0.04 * gps.index),
    }.items():
        found = predict(model, changed)
        assert set(found["refusals"]) == {refusal}
        assert set(found["radius_95_m"].isna()) == {refusal != Refusal.NONE}
    thrown = gps.assign(lat=gps["lat"] + 0.01 * (gps.index == 20))
    assert predict(model, thrown)["refusals"][20] in (Refusal.UNFAMILIAR_SPEED, Refusal.UNFAMILIAR_JUMP)


def test_a_model_that_saw_no_radius_refuses_fixes_that_claim_one(lab, unseen):
    model = read_model(dumps(fit(lab.query("source == 'gps'").assign(accuracy_m=np.nan))["parameters"]))
    gps = unseen.query("source == 'gps'")[:50]
    assert predict(model, gps.assign(accuracy_m=np.nan))["radius_95_m"].notna().all()
    assert predict(model, gps.assign(accuracy_m=3000))["radius_95_m"].isna().all()


def test_too_little_data_gives_no_model(lab):
    assert fit(lab[lab["experiment"] <= "run-04"]) is None
    assert fit(lab[::60]) is None
    first_minute = lab["time"] - lab.groupby("experiment")["time"].transform("min") < pd.Timedelta(minutes=4)
    assert fit(lab[first_minute & (lab["experiment"] <= "run-09")]) is None


def test_a_long_experiment_weighs_no_more_than_a_short_one():
    groups = np.repeat(np.arange(5), [10_000, 100, 100, 100, 100])
    curve = Curve.fit(groups.astype(float), groups, 300.0 * np.arange(len(groups)))
    assert curve.n_independent == 5 * 30
    assert curve.score(np.array([0.1, 0.3, 0.5, 0.7, 0.9])) == pytest.approx([0, 1, 2, 3, 4], abs=0.01)
    assert np.isnan(curve.score(0.995))


def ratios(a_m, b_m):
    curves = read_model(json.dumps(gaussian_model_file()["parameters"])).curves
    radii = [np.full(len(a_m), gaussian_radius_m(level)) for level in (0.68, 0.95)]
    return log_ratios(curves, np.ones(len(a_m), int), *radii, np.array(a_m, float), np.array(b_m, float))


def test_the_likelihood_ratio_of_gaussian_errors_is_the_gaussian_one():
    a_m, b_m = np.array([0, 5, 10, 20, 28]), np.array([15, 25, 30, 10, 12])
    assert ratios(a_m, b_m)[0] == pytest.approx((b_m**2 - a_m**2) / (2 * SIGMA_M**2), abs=0.25)


@given(st.floats(0, 1e7), st.floats(0, 1e7), st.integers(1, 50))
def test_the_ratio_is_bounded_reciprocal_and_not_multiplied_up(a_m, b_m, n_fixes):
    once = combine(*ratios([a_m], [b_m]))["likelihood_ratio"]
    assert 1 / N_INDEPENDENT <= once <= N_INDEPENDENT
    assert once >= 1 or a_m > b_m
    assert combine(*ratios([b_m] * n_fixes, [a_m] * n_fixes))["likelihood_ratio"] == pytest.approx(1 / once)


@pytest.mark.parametrize("apart_m", [20, 200, 2000])
def test_the_ratio_misleads_no_more_often_than_its_size_allows(model, unseen, apart_m):
    """A true likelihood ratio favours the wrong place by k to 1 at most once in k times."""
    found = predict(model, unseen).dropna(subset="radius_95_m")
    a_m = found["error_m"].to_numpy()
    b_m = np.abs(a_m + apart_m * np.exp(2j * np.pi * np.random.default_rng(0).random(len(a_m))))
    columns = (found[name].to_numpy() for name in ("patterns", "radius_68_m", "radius_95_m"))
    logs, _ = log_ratios(model.curves, *columns, a_m, b_m)
    assert logs.mean() > 0
    assert np.exp(-logs).mean() < 1.05


def test_two_places_beyond_every_calibrated_error_are_not_told_apart():
    assert ratios([1000], [50_000])[0] == 0


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_model_file_is_refused_or_still_predicts_sane_radii(data):
    holder = {"file": gaussian_model_file()}
    parent, key = holder, "file"
    for _ in range(data.draw(st.integers(0, 6))):
        if isinstance(parent[key], dict | list) and parent[key]:
            parent = parent[key]
            key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = data.draw(st.sampled_from([None, True, -1, 0, 2.5, 999, 10**400, "x", [], [[]], {}, [1, "x"]]))
    with contextlib.suppress(ValueError):
        check_model_file(json.dumps(holder["file"]))
        holder["model"] = read_model(json.dumps(holder["file"]["parameters"]))
    if "model" in holder:
        track = np.array([[4, 52, 10, 0], [4, 52, np.nan, 5.0]])
        found = holder["model"].predict(Fixes(track, np.zeros(2, int), np.zeros(2, int)), np.arange(2))
        is_sane = (found.radius_68_m > 0) & (found.radius_68_m <= found.radius_95_m) & (found.radius_95_m < 3e7)
        assert (is_sane == (found.refusals == Refusal.NONE)).all()
