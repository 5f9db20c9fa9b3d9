import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import diagnostic, stattools

from wayfix_udfs.linear import calls

TERMS = ["distance", "angle", "transport", "distance^2", "distance:transport"]
FORMULA = "error ~ distance + sine + cosine + transport + square + distance:transport"


def observations(seed=0, n=600):
    random = np.random.default_rng(seed)
    run = np.sort(random.integers(20, size=n))
    frame = pd.DataFrame(
        {
            "run": [f"run-{each:02}" for each in run],
            "distance": random.uniform(50, 3000, n),
            "angle": random.uniform(0, 360, n),
            "noise": random.normal(size=n),
            "transport": np.array(["bike", "car", "tram"])[run % 3],
            "weather": random.choice(["clear", "rainy"], 20)[run],
        }
    )
    frame = frame.assign(sine=np.sin(np.radians(frame.angle)), cosine=np.cos(np.radians(frame.angle)))
    frame["square"] = frame.distance**2
    slope = np.where(frame.transport == "car", 0.15, 0.05)
    frame["error"] = 40 + slope * frame.distance + 2e-5 * frame.square + 30 * frame.sine + random.normal(0, 20, n)
    return frame


def as_json(frame):
    return json.dumps(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def fit(frame, **options):
    return json.loads(calls.fit(as_json(frame), "error", **{"terms": TERMS, "angles": ["angle"]} | options))


def predict(model, frame, level=0.95):
    return pd.DataFrame(calls.predict(json.dumps(model), as_json(frame), level))


def by_name(rows):
    return {(row["test"], row.get("term")): row for row in rows}


def close(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-300)


@pytest.fixture(scope="module")
def both():
    frame = observations()
    return frame, fit(frame, also_test=["weather"], group_by="run"), smf.ols(FORMULA, frame).fit()


def test_coefficients_agree_with_statsmodels(both):
    _, model, peer = both
    names = {"intercept": "Intercept", "sin(angle)": "sine", "cos(angle)": "cosine", "distance^2": "square"}
    assert len(model["coefficients"]) == len(peer.params)
    for row in model["coefficients"]:
        name = names.get(row["term"], row["term"].replace("[", "[T."))
        expected = [each[name] for each in (peer.params, peer.bse, peer.tvalues, peer.pvalues)]
        assert list(row.values())[1:] == close([*expected, *peer.conf_int().loc[name]])
    assert model["r_squared"] == close(peer.rsquared)


def test_f_tests_agree_with_statsmodels(both):
    frame, model, peer = both
    tests = by_name(model["tests"])
    with_weather = smf.ols(FORMULA + " + weather", frame).fit()
    without_angle = smf.ols(FORMULA.replace("sine + cosine + ", ""), frame).fit()
    anova = sm.stats.anova_lm(peer, typ=2)[["F", "PR(>F)"]]
    means = frame.assign(residual=peer.resid).groupby(["run", "weather"], as_index=False)["residual"].mean()
    by_run = smf.ols("residual ~ weather", means).fit()
    for key, expected in {
        ("regression", None): (peer.fvalue, peer.f_pvalue),
        ("term", "transport"): anova.loc["transport"],
        ("term", "distance^2"): anova.loc["square"],
        ("term", "distance:transport"): anova.loc["distance:transport"],
        ("term", "angle"): peer.compare_f_test(without_angle)[:2],
        ("addition", "weather"): with_weather.compare_f_test(peer)[:2],
        ("addition_by_group", "weather"): (by_run.fvalue, by_run.f_pvalue),
    }.items():
        assert [tests[key]["statistic"], tests[key]["p_value"]] == close(list(expected)), key


def test_diagnostics_agree_with_statsmodels(both):
    _, model, peer = both
    found = {row["test"]: row for row in model["diagnostics"]}
    jarque_bera, p_value, skewness, kurtosis = stattools.jarque_bera(peer.resid)
    breusch_pagan = diagnostic.het_breuschpagan(peer.resid, peer.model.exog)
    powers = np.vander(peer.fittedvalues / 100, 4)[:, :2]
    reset = sm.OLS(peer.model.endog, np.hstack([peer.model.exog, powers])).fit().compare_f_test(peer)
    assert {name: row["statistic"] for name, row in found.items()} == close(
        {
            "skewness": skewness,
            "kurtosis": kurtosis,
            "jarque_bera": jarque_bera,
            "durbin_watson": stattools.durbin_watson(peer.resid),
            "largest_cooks_distance": peer.get_influence().cooks_distance[0].max(),
            "breusch_pagan": breusch_pagan[0],
            "reset": reset[0],
        }
    )
    assert [found[name]["p_value"] for name in ("jarque_bera", "breusch_pagan")] == close([p_value, breusch_pagan[1]])


def test_intervals_agree_with_statsmodels(both):
    _, model, peer = both
    new = observations(seed=1, n=50)
    found, expected = predict(model, new, level=0.9), peer.get_prediction(new).summary_frame(alpha=0.1)
    assert found.iloc[:, 1:6].to_numpy() == close(expected.drop(columns="mean_se").to_numpy())
    one_sided = peer.get_prediction(new).summary_frame(alpha=0.2)["obs_ci_upper"]
    assert found["upper_prediction_bound"].tolist() == close(one_sided.tolist())


def test_held_out_scores_come_from_models_without_the_run(both):
    frame, model, _ = both
    folds = frame["run"].str[-2:].astype(int) % 5
    held = pd.concat(
        smf.ols(FORMULA, frame[folds != fold]).fit().get_prediction(own).summary_frame().set_index(own.index)
        for fold, own in frame.groupby(folds)
    ).sort_index()
    scores = {row["interval_kind"]: row for row in model["scores"] if row["scored_on"] == "held_out"}
    for kind, prefix in {"mean_confidence_interval": "mean", "prediction_interval": "obs"}.items():
        low, high = held[f"{prefix}_ci_lower"], held[f"{prefix}_ci_upper"]
        expected = [frame["error"].between(low, high).mean(), (high - low).mean(), (high - low).std()]
        assert [scores[kind][name] for name in ("coverage", "mean_width", "sd_width")] == close(expected)


def test_selection_keeps_what_was_planted_and_nothing_else():
    model = fit(observations(), terms=[*TERMS, "noise", "weather", "noise:distance"], should_select=True)
    assert model["terms"] == TERMS


def test_weather_that_only_coincides_with_a_runs_own_error_is_not_found_to_matter():
    verdicts = []
    for seed in range(20):
        frame = observations(seed)
        frame["error"] += np.random.default_rng(seed + 99).normal(0, 40, 20)[frame["run"].str[-2:].astype(int)]
        tests = by_name(fit(frame, also_test=["weather"], group_by="run")["tests"])
        verdicts.append([tests[name, "weather"]["p_value"] < 0.05 for name in ("addition", "addition_by_group")])
    by_fix, by_run = np.sum(verdicts, axis=0)
    assert by_run <= 2 < 10 <= by_fix


def test_data_checks_count_what_is_left_out():
    frame = observations().assign(angle=np.nan, transport="car")
    frame.loc[:9, "distance"] = np.nan
    model = fit(frame)
    assert model["terms"] == ["distance", "distance^2"]
    assert model["checks"] == {
        "n_observations": 590,
        "n_incomplete": 10,
        "n_groups": None,
        "unused_variables": {"angle": "mostly absent", "transport": "constant"},
    }


def test_what_was_not_fitted_is_not_predicted():
    frame = observations().query("transport != 'car' or weather != 'rainy'")
    model = fit(frame, terms=["transport", "weather", "transport:weather"], angles=[])
    new = pd.DataFrame({"transport": ["car", "car", "boat", None], "weather": ["clear", "rainy", "clear", "clear"]})
    found = predict(model, new)
    assert found["predicted"][0] == close(frame.query("transport == 'car'")["error"].mean())
    assert found["predicted"][1:].isna().all()
    assert found["reason"][1:].tolist() == [
        "this combination of values was not fitted",
        "transport has a value that was not fitted",
        "transport is absent",
    ]


@given(st.integers(0, 1000), st.sampled_from([1e-6, 1.0, 1e6]))
def test_predictions_depend_on_neither_units_nor_row_order(seed, unit):
    frame = observations(seed, n=80)
    other = frame.assign(distance=frame["distance"] * unit)
    first = predict(fit(frame, should_select=True), frame)
    second = predict(fit(other[::-1], should_select=True), other)
    assert second["prediction_high"].tolist() == close(first["prediction_high"].tolist())


def test_a_product_is_not_kept_for_the_strength_of_its_parts():
    frame = observations()
    frame["error"] += 60 * frame["noise"]
    model = fit(frame, terms=[*TERMS, "noise", "noise:distance", "noise:transport"], should_select=True)
    assert [term for term in model["terms"] if "noise" in term] == ["noise"]
