"""scikit-learn's quantile boosting of the log error, with conformal calibration on held-out experiments.

Prints as JSON the held-out 95% radius of each fix that has a fold, and the seconds to give two radii to a second table.
"""

import itertools
import json
import sys
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor


def features(fixes: pd.DataFrame) -> np.ndarray:
    north_m, east_m = 111_200 * fixes["lat"], 111_200 * fixes["lon"]
    own = pd.DataFrame({"north": north_m, "east": east_m, "seconds": fixes["seconds"], "radius": fixes["accuracy_m"]})
    columns = [own["radius"]]
    for shift in (1, -1, 3, -3):
        other = own.groupby(fixes["device"]).shift(shift)
        step = (other - own).abs()
        step_m = np.hypot(step["north"], step["east"] * np.cos(np.radians(fixes["lat"])))
        columns += [other["radius"], step["seconds"], step_m, step_m / step["seconds"].clip(0.5)]
    return np.column_stack(columns)


def fit(rows: np.ndarray, level: float = 0.95) -> HistGradientBoostingRegressor:
    model = HistGradientBoostingRegressor(loss="quantile", quantile=level, min_samples_leaf=100, early_stopping=False)
    return model.fit(inputs[rows], log_errors[rows])


lab = pd.read_csv(sys.argv[1])
is_known = lab["fold"].notna().to_numpy()
inputs, folds = features(lab)[is_known], lab["fold"].to_numpy()[is_known]
log_errors = np.log(lab["error_m"].clip(0.1).to_numpy()[is_known])
without = {
    frozenset(left_out): fit(~np.isin(folds, left_out))
    for left_out in itertools.combinations_with_replacement(set(folds), 2)
}
radii_m = np.empty(len(folds))
for fold in set(folds):
    misses = [
        log_errors[folds == other] - without[frozenset({fold, other})].predict(inputs[folds == other])
        for other in set(folds) - {fold}
    ]
    predicted = without[frozenset({fold})].predict(inputs[folds == fold])
    radii_m[folds == fold] = np.exp(predicted + np.quantile(np.concatenate(misses), 0.95))

models, case = [fit(folds >= 0, level) for level in (0.68, 0.95)], pd.read_csv(sys.argv[2])
started = time.perf_counter()
case_inputs = features(case)
for model in models:
    np.exp(model.predict(case_inputs))
print(json.dumps({"radii_m": radii_m.tolist(), "seconds": time.perf_counter() - started}))
