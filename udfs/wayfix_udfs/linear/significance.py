"""Which terms matter, and whether the residuals meet the assumptions behind that answer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import special

from wayfix_udfs.linear.design import Design, Json, Variable, is_part_of, is_present, term_name
from wayfix_udfs.linear.least_squares import Fit, compress, f_test
from wayfix_udfs.packed import Floats


def analyse_variance(design: Design, response: Floats) -> Iterator[Json]:
    """The regression as a whole, then each term given all that do not contain it (type II)."""
    matrix, compressed = compress(design.matrix, response)
    terms = list(design.columns_by_term)

    def fit(chosen: list) -> Fit:
        return Fit.of(matrix[:, design.columns(chosen)], compressed, len(response))

    full = fit(terms)
    yield {"test": "regression", "term": None, **f_test(fit([]), full)}
    for term in terms:
        others = [other for other in terms if other != term and not is_part_of(term, other)]
        yield {"test": "term", "term": term_name(term), **f_test(fit(others), fit([*others, term]), full)}


def assess_addition(
    name: str, column: NDArray, matrix: Floats, response: Floats, groups: NDArray | None
) -> Iterator[Json]:
    """Whether a variable left out of the model would explain more."""
    rows = is_present(column)
    if not rows.any():
        return
    matrix, response = matrix[rows], response[rows]
    added = np.column_stack([np.ones(len(response)), *Variable.describing(name, column).basis(column[rows]).values()])
    without = Fit.of(matrix, response)
    yield {"test": "addition", "term": name, **f_test(without, Fit.of(np.hstack([matrix, added]), response))}
    if groups is None:
        return
    # Weather is the same for a whole experiment, so the test above takes one rainy day for thousands of them.
    group = np.unique(groups[rows], return_inverse=True)[1]
    sums = [np.bincount(group, values) for values in (*added.T, response - without.predict(matrix))]
    means = np.column_stack(sums) / np.bincount(group)[:, None]
    by_group = f_test(Fit.of(means[:, :1], means[:, -1]), Fit.of(means[:, :-1], means[:, -1]))
    yield {"test": "addition_by_group", "term": name, **by_group}


def diagnose_residuals(fit: Fit, matrix: Floats, response: Floats) -> Iterator[Json]:
    """Normality, constant variance, independence in row order, linearity and influence."""
    n_rows, fitted = len(response), fit.predict(matrix)
    residuals = response - fitted
    if fit.residual_sum <= 1e-20 * (response @ response):
        return
    scaled = residuals / residuals.std()
    skewness, kurtosis = np.mean(scaled**3), np.mean(scaled**4)
    jarque_bera = n_rows / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    yield {"test": "skewness", "statistic": skewness}
    yield {"test": "kurtosis", "statistic": kurtosis}
    yield {"test": "jarque_bera", "statistic": jarque_bera, "df": 2, "p_value": special.chdtrc(2, jarque_bera)}
    yield {"test": "durbin_watson", "statistic": (np.diff(residuals) ** 2).sum() / fit.residual_sum}
    leverage = fit.leverage(matrix)
    leverage[leverage > 1 - 1e-9] = 0
    yield {
        "test": "largest_cooks_distance",
        "statistic": np.max(residuals**2 * leverage / (1 - leverage) ** 2) / (len(fit.kept) * fit.variance),
    }
    df = len(fit.kept) - 1
    if df and fitted.std() > 0:
        squares = scaled**2
        statistic = n_rows - Fit.of(matrix, squares).residual_sum / squares.var()
        yield {"test": "breusch_pagan", "statistic": statistic, "df": df, "p_value": special.chdtrc(df, statistic)}
        centred = (fitted - fitted.mean()) / fitted.std()
        yield {"test": "reset", **f_test(fit, Fit.of(np.column_stack([matrix, centred**2, centred**3]), response))}
