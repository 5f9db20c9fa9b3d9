"""The linear models beside statsmodels, and the calibrated model on real phones beside scikit-learn's boosting."""

import json
import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.harness import Bench
from wayfix.simulate import experiment
from wayfix.workspace import Workspace
from wayfix_udfs.folds import N_FOLDS, deal_folds

RAIN_FACTOR = 2.0
TERMS = ("configuration", "environment", "transport", "weather", "traffic", "cell_km")
PREDICT = ("build", "--select", "+fix_predictions")
SECONDS = "date_part('epoch', fixed_at) as seconds"


def _frame(workspace: Workspace, query: str, *arguments: object) -> pd.DataFrame:
    with workspace.connect() as connection:
        cursor = connection.execute(query, arguments or None)
        return pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description or ()])


def _largest_difference(found: ArrayLike, expected: ArrayLike) -> str:
    return f"{np.abs(np.divide(found, expected) - 1).max():.0e}"


def _linear_models(bench: Bench) -> None:
    simulated = experiment.simulate(n_experiments=max(56, bench.sized(280)), rain_factor=RAIN_FACTOR)
    fixes = simulated.fixes.merge(simulated.logbook, on="experiment")
    fixes = fixes.assign(log_error=np.log(fixes["error_m"]), cell_km=fixes["tower_km"] * (fixes["source"] == "cell"))
    table, path = fixes[["log_error", *TERMS]], bench.scratch / "observations.csv"
    table.to_csv(path, index=False)
    peer = json.loads(bench.peer("errors", "least_squares.py", path, f"log_error ~ {' + '.join(TERMS)}"))

    with bench.workspace() as workspace:
        observations = json.dumps(table.to_dict("list"))
        with workspace.connect() as connection:
            connection.execute(
                """select wayfix.fit_linear('{"y": [1, 2, 4]}', 'y')"""
            )  # the peer's imports are untimed too
            started = time.perf_counter()
            [(model,)] = connection.execute("select wayfix.fit_linear(%s, 'log_error')::text", [observations])
            seconds = time.perf_counter() - started
        coefficients = _frame(workspace, "select * from wayfix.linear_coefficients(%s)", model).set_index("term")
        tests = _frame(workspace, "select * from wayfix.linear_tests(%s) where test = 'term'", model).set_index("term")
        intervals = _frame(workspace, "select * from wayfix.predict_linear(%s, %s)", model, observations)

    for name, found in (("coefficients", coefficients["estimate"]), ("f_tests", tests["statistic"])):
        difference = _largest_difference(found[list(peer[name])], list(peer[name].values()))
        bench.record(f"Largest relative difference from statsmodels: {name.replace('f_', 'F ')}", difference, "1e-06")
    difference = _largest_difference(
        intervals.drop(columns=["ordinal", "upper_prediction_bound", "reason"]).to_numpy(), peer["intervals"]
    )
    bench.record("Largest relative difference from statsmodels: intervals", difference, "1e-06")
    bench.record(
        f"fit_linear from SQL with tests and diagnostics, {len(table):,} rows",
        f"{seconds:.2f} s",
        f"statsmodels in memory: {peer['seconds']:.2f} s",
    )
    planted = {
        "cell_km": experiment.CONFIGURATIONS["2G"].growth_per_tower_km,
        "environment[urban]": -math.log(experiment.ENVIRONMENT_FACTORS["rural"]),
        "transport[tram]": math.log(experiment.TRANSPORT_FACTORS["tram"] / experiment.TRANSPORT_FACTORS["bike"]),
        "weather[rainy]": math.log(RAIN_FACTOR),
        "traffic[light]": 0,
    }
    for term, value in planted.items():
        bench.record(
            f"Simulated effect on the log error: {term}", f"{coefficients['estimate'][term]:.3f}", f"{value:.3f}"
        )


def _fit_in_lab(bench: Bench, folder: Path, logbook: pd.DataFrame, model_file: Path, is_last: bool) -> pd.DataFrame:
    """Gives the errors of the logbook's experiments. Fixes outside it have no ground truth here."""
    logbook.to_csv(bench.scratch / "logbook.csv", index=False)
    with bench.workspace() as lab:
        bench.wayfix(lab, "load", folder / "fixes.csv.gz", bench.scratch / "logbook.csv")
        bench.wayfix(lab, "load", folder / "reference.csv.gz", "--reference")
        bench.wayfix(lab, "build", "--select", "+error_model")
        bench.wayfix(lab, "model", "export", model_file)
        if is_last:
            pd.read_csv(folder / "fixes.csv.gz").assign(device="new")[:1000].to_csv(
                bench.scratch / "new.csv", index=False
            )
            bench.wayfix(lab, "load", bench.scratch / "new.csv")
            bench.wayfix(lab, *PREDICT)
            n_fits = len(_frame(lab, "select version from wayfix.fitted_models where name = 'error_model'"))
            bench.record("Refits in a build with new fixes and no new ground truth", str(n_fits - 1), "0")
        return _frame(
            lab, f"select device, {SECONDS}, lon, lat, experiment, configuration, error_m from analytics.fix_errors"
        )


def _held_out(bench: Bench, folder: Path, case: Workspace) -> pd.DataFrame:
    """Every fix, and for those with ground truth the radii that a case gets from a lab that lacked their experiment."""
    logbook = pd.read_csv(folder / "logbook.csv")
    logbook_folds = deal_folds(logbook["experiment"].to_numpy(str))
    bench.wayfix(case, "load", folder / "fixes.csv.gz")
    errors, radii = [], []
    for fold in range(N_FOLDS):
        model_file = bench.scratch / "model.json"
        errors.append(_fit_in_lab(bench, folder, logbook[logbook_folds != fold], model_file, fold == N_FOLDS - 1))
        bench.wayfix(case, "model", "import", model_file)
        bench.wayfix(case, *PREDICT)
        columns = f"device, {SECONDS}, lon, lat, accuracy_m, radius_68_m, radius_95_m"
        radii.append(_frame(case, f"select {columns} from analytics.fix_predictions order by device, fixed_at, fix_id"))
    key = ["device", "seconds", "lon", "lat"]
    fixes = radii[0].merge(pd.concat(errors).drop_duplicates(key), how="left", on=key)
    fixes["fold"] = fixes["experiment"].map(dict(zip(logbook["experiment"], logbook_folds, strict=True)))
    for fold, found in enumerate(radii):
        fixes.loc[fixes["fold"] == fold, ["radius_68_m", "radius_95_m"]] = found[["radius_68_m", "radius_95_m"]]
    return fixes


def _record_coverage(bench: Bench, known: pd.DataFrame, peer_radii_m: list[float]) -> None:
    def scores(radii_m: pd.Series) -> tuple[str, str, str]:
        is_held = known["error_m"] < radii_m
        worst = is_held.groupby(known["configuration"]).mean().min()
        return f"{is_held.mean():.1%}", f"{worst:.1%}", f"{radii_m.median():.1f} m"

    measures = {
        f"95% radius holds, {len(known):,} MobilityNet fixes of held-out experiments": "93-97%",
        "95% radius holds, worst configuration": "90%",
        "Median 95% radius": "30 m",
    }
    both = scores(known["radius_95_m"]), scores(pd.Series(peer_radii_m, known.index))
    for (measure, target), own, peer in zip(measures.items(), *both, strict=True):
        bench.record(measure, own, f"{target}; boosting: {peer}")
    bench.record("68% radius holds", scores(known["radius_68_m"])[0], "64-72%")
    bench.record("Fixes without a radius, counted as misses", str(known["radius_95_m"].isna().sum()))


def _predict_many(bench: Bench, fixes: pd.DataFrame, path: Path) -> tuple[float, float]:
    """Seconds to predict copies of the fixes in a build, and then to read every radius."""
    n_fixes = bench.sized(1_000_000)
    copies = [fixes.assign(device=fixes["device"] + f"-{copy}") for copy in range(math.ceil(n_fixes / len(fixes)))]
    many = pd.concat(copies)[["device", "seconds", "lon", "lat", "accuracy_m"]][:n_fixes]
    many.assign(time=(1000 * many["seconds"]).round().astype("int64")).to_csv(path, index=False)
    with bench.workspace() as case:
        bench.wayfix(case, "load", path)
        bench.wayfix(case, "build", "--select", "+fix_predictions")
        bench.wayfix(case, "model", "import", bench.scratch / "model.json")
        build_s = bench.wayfix(case, "build", "--select", "error_model", "int_tracks_predicted", "fix_predictions")
        started = time.perf_counter()
        n_radii = _frame(case, "select count(radius_68_m + radius_95_m) as n from analytics.fix_predictions")["n"][0]
        read_s = time.perf_counter() - started
    if n_radii < 0.99 * n_fixes:
        raise RuntimeError(f"only {n_radii} of {n_fixes} fixes got radii")
    return build_s, read_s


def run(bench: Bench) -> None:
    _linear_models(bench)
    folder = bench.shared / "data/mobilitynet"
    if not folder.exists():
        bench.record("The calibrated model", f"skipped: {folder} is absent")
        return
    with bench.workspace() as case:
        fixes = _held_out(bench, folder, case)
    lab_file, case_file = bench.scratch / "lab.csv", bench.scratch / "case.csv"
    fixes.to_csv(lab_file, index=False)
    build_s, read_s = _predict_many(bench, fixes, case_file)
    peer = json.loads(bench.peer("errors", "boosting.py", lab_file, case_file))
    _record_coverage(bench, fixes.dropna(subset="fold"), peer["radii_m"])
    bench.record(
        f"Predicting {bench.sized(1_000_000):,} fixes: the build, dbt's start included, and reading every radius",
        f"{build_s:.1f} s + {read_s:.1f} s",
        f"20 s; boosting in memory: {peer['seconds']:.1f} s",
    )
