"""From a lab's files to its models, and on to a case."""

import json

import numpy as np
import pandas as pd
import pytest

from wayfix.simulate import experiment

BUILD = ("build", "--select", "+fix_predictions", "+error_model_scores", "linear_coefficients", "linear_tests")
PREDICTIONS = "select device, fixed_at, radius_68_m, radius_95_m from analytics.fix_predictions order by 1, 2"
RAIN_FACTOR = 2.0


def load_csv(case, name, frame, *options):
    case.run("load", case.write(name, frame.to_csv(index=False)), *options)


def load_fixes(case, name, fixes, *options):
    load_csv(case, name, fixes[["device", "time", "lon", "lat", "accuracy_m", "source"]], *options)


def load_towers(case, simulated):
    load_csv(case, "towers.csv", simulated.towers.assign(radio="GSM", mcc=1, net=1, area=1))


@pytest.fixture(scope="module")
def simulated():
    return experiment.simulate(rain_factor=RAIN_FACTOR)


@pytest.fixture(scope="module")
def lab(new_case, simulated):
    with new_case() as case:
        load_fixes(case, "fixes.csv", simulated.fixes, "--simulated")
        load_csv(case, "reference.csv", pd.concat(track[::2] for track in simulated.references), "--reference")
        load_csv(case, "logbook.csv", simulated.logbook)
        load_towers(case, simulated)
        case.run(*BUILD)
        yield case


def test_the_planted_effects_are_recovered(lab):
    found = lab.rows("""
        with known as (select row_number() over () as ordinal, * from analytics.fix_errors),
        towers as (
            select measured.*
            from (select array_agg(true_lon order by ordinal) as lons, array_agg(true_lat order by ordinal) as lats,
                    array_agg(fixed_at order by ordinal) as times from known) as positions,
                wayfix.nearest_towers(lons, lats, times) as measured
        ),
        own as (
            select ln(error_m) as log_error, configuration, environment, transport, weather, traffic,
                tower_1_distance_m / 1000 * (source = 'cell')::integer as cell_km
            from known join towers using (ordinal)
        )
        select term, estimate
        from wayfix.linear_coefficients((select wayfix.fit_linear(jsonb_agg(own), 'log_error') from own))
    """)
    planted = {"cell_km": 0.5, "environment[urban]": -np.log(1.5), "weather[rainy]": np.log(RAIN_FACTOR)}
    planted |= {"weather[cloudy]": 0, "traffic[light]": 0, "traffic[normal]": 0}
    for name in ("car", "still", "tram", "walking"):
        planted[f"transport[{name}]"] = np.log(
            experiment.TRANSPORT_FACTORS[name] / experiment.TRANSPORT_FACTORS["bike"]
        )
    assert {term: estimate for term, estimate in found if term in planted} == pytest.approx(planted, abs=0.12)


def test_the_papers_models_find_the_rain_and_not_the_traffic(lab):
    assert lab.value("select count(*) from analytics.linear_models where 'environment' = any(terms)") == 8
    n_significant = lab.rows("""
        select term, count(*) filter (where p_value < 0.01) from analytics.linear_tests
        where test = 'addition_by_group' group by term
    """)
    assert dict(n_significant) == {"weather": 8, "traffic": 0}


def test_the_papers_models_find_that_claimed_radii_grow_away_from_the_towers(lab):
    growths = lab.rows("""
        with own as (
            select configuration, jsonb_agg(fixes) as near, jsonb_agg(to_jsonb(fixes)
                || jsonb_build_object('tower_1_distance_m', tower_1_distance_m + 100)) as farther
            from analytics.calibration_fixes as fixes where source = 'cell' group by 1
        )
        select (select avg(predicted) from wayfix.predict_linear(model, farther))
            / (select avg(predicted) from wayfix.predict_linear(model, near)) - 1
        from own join analytics.linear_models using (configuration)
        where response = 'accuracy_m'
    """)
    # 5% is planted. Measuring from the reported position blurs the distance, which flattens the slope; in this
    # lab's heavy rain, so much that the noisier models of the error lose it.
    assert [0.01 < growth < 0.07 for (growth,) in growths] == [True, True]


def test_table_7_tells_the_two_intervals_apart(lab):
    coverage = lab.rows("""
        select interval_kind, min(coverage), max(coverage) from analytics.linear_intervals
        where scored_on = 'fitted' group by 1 order by 1
    """)
    of_the_mean, of_one_fix, _ = coverage
    assert of_the_mean.max < 0.4 < 0.9 < of_one_fix.min
    stored = lab.value("select model from analytics.linear_models where configuration = '2G' and response = 'error_m'")
    residual_m = lab.value(
        """
        with own as (select jsonb_agg(fixes) as rows, avg(error_m) as mean_m from analytics.calibration_fixes as fixes
            where configuration = '2G')
        select avg(predicted - mean_m) from own, wayfix.predict_linear(%s, own.rows)
        """,
        json.dumps(stored),
    )
    assert residual_m == pytest.approx(0, abs=1e-6)


def test_every_model_is_scored_on_every_configuration(lab):
    scores = lab.rows("select * from analytics.error_model_scores where level = 0.95 and configuration is not null")
    assert len(scores) == 8 * 4
    assert all(0.9 < row.coverage < 0.99 for row in scores if row.model == "calibrated")
    assert all(row.coverage < 0.9 for row in scores if row.model == "claimed_radius")


def test_a_case_gets_the_labs_radii_and_new_fixes_do_not_refit(lab, case, simulated, tmp_path):
    lab.run("model", "export", tmp_path / "model.json")
    provenance = json.loads((tmp_path / "model.json").read_text())["provenance"]
    assert [file["name"] for file in provenance["files"]] == ["fixes.csv", "logbook.csv", "reference.csv", "towers.csv"]
    assert (provenance["n_groups"], provenance["is_simulated"]) == (56, True)

    # Dense days that fill more than a batch, and the lab's fixes moved so that midnight cuts through experiments.
    dense = simulated.fixes[:1].loc[[0] * 99_000].assign(device="dense")
    load_fixes(case, "dense.csv", dense.assign(time=pd.date_range("2024-01-01", periods=99_000, freq="s", tz="UTC")))
    shift = pd.Timedelta(hours=15, minutes=20)
    load_fixes(case, "moved.csv", simulated.fixes.assign(time=simulated.fixes["time"] + shift))
    load_towers(case, simulated)
    assert "fitted to simulated data" in case.run("model", "import", tmp_path / "model.json").stderr
    case.run("build", "--select", "+fix_predictions")
    expected = lab.rows(PREDICTIONS)
    found = case.rows(PREDICTIONS.replace("order by", "where device <> 'dense' order by"))
    assert [(row.device, row.fixed_at - shift, *row[2:]) for row in found] == expected

    load_fixes(lab, "case.csv", simulated.fixes[:300].assign(device=lambda each: "new-" + each["device"]))
    lab.run(*BUILD)
    assert lab.rows(
        "select name, max(version) from wayfix.fitted_models where name ~ 'error|linear' group by 1 order by 1"
    ) == [
        ("error_model", 1),
        ("linear_models", 1),
    ]
    assert lab.value("select count(radius_95_m) from analytics.fix_predictions where device ~ 'new'") == 300


def test_without_a_logbook_days_are_held_out_and_load_order_plays_no_part(new_case):
    simulated = experiment.simulate(n_experiments=12)
    models = []
    for order in (1, -1):
        with new_case() as case:
            for device, fixes in list(simulated.fixes.groupby("device"))[::order]:
                load_fixes(case, f"{device}.csv", fixes, "--subject", "examiner")
            reference = pd.concat(track[::5] for track in simulated.references)
            load_csv(case, "reference.csv", reference, "--reference", "--subject", "examiner")
            case.run("build", "--select", "+error_model", "--vars", "{max_calibration_fixes: 1000}")
            models.append(case.row("select parameters, scores, provenance from analytics.error_model"))
    assert models[0] == models[1]
    assert (models[0].provenance["grouped_by"], models[0].provenance["n_groups"]) == ("day", 6)
    assert models[0].provenance["n_fixes"] == pytest.approx(1000, rel=0.1)


def test_real_phones_on_experiments_that_were_not_fitted(case, shared):
    folder = shared / "data/mobilitynet"
    case.run("load", folder / "fixes.csv.gz", folder / "logbook.csv")
    case.run("load", folder / "reference.csv.gz", "--reference")
    case.run("build", "--select", "+error_model_scores")
    scores = case.rows("select * from analytics.error_model_scores where model = 'calibrated'")
    coverage = {(row.level, row.configuration): row.coverage for row in scores}
    assert 0.64 < coverage[0.68, None] < 0.72
    assert 0.93 < coverage[0.95, None] < 0.97
    assert min(value for (level, _), value in coverage.items() if level == 0.95) > 0.9
    assert case.value("select count(*) from analytics.linear_models where terms <@ '{transport}'") == 16
