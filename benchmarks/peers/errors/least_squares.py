"""statsmodels on a table of observations: prints its coefficients, F tests, intervals and seconds as JSON."""

import json
import sys
import time

import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

table, formula = pd.read_csv(sys.argv[1]), sys.argv[2]
started = time.perf_counter()
fit = smf.ols(formula, table).fit()
f_tests = sm.stats.anova_lm(fit, typ=2)["F"].dropna()
seconds = time.perf_counter() - started
result = {
    "coefficients": {name.replace("[T.", "[").replace("Intercept", "intercept"): x for name, x in fit.params.items()},
    "f_tests": f_tests.to_dict(),
    "intervals": fit.get_prediction(table).summary_frame().drop(columns="mean_se").to_numpy().tolist(),
    "seconds": seconds,
}
print(json.dumps(result))
