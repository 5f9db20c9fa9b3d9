"""Fit a linear model in the paper's five steps and predict with it. A model is plain JSON."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from scipy import special

from wayfix_udfs.folds import deal_folds
from wayfix_udfs.linear.design import (
    Design,
    Json,
    Table,
    Term,
    Variable,
    is_category,
    is_present,
    parse_term,
    take_rows,
    term_name,
)
from wayfix_udfs.linear.least_squares import Fit, compress
from wayfix_udfs.linear.selection import select_terms
from wayfix_udfs.linear.significance import analyse_variance, assess_addition, diagnose_residuals
from wayfix_udfs.packed import Floats

MIN_ROWS = 3
INTERVALS = ("mean_confidence_interval", "prediction_interval", "upper_prediction_bound")


class TooFewRowsError(ValueError):
    pass


def fit_linear(
    table: Table,
    response: str,
    terms: Sequence[str] | None = None,
    angles: Sequence[str] = (),
    group_by: str | None = None,
    also_test: Sequence[str] = (),
    should_select: bool = False,
    level: float = 0.95,
) -> Json:
    """Check the data, select terms, test significance, diagnose residuals and validate on held-out groups."""
    _check_level(level)
    roles = [response, *also_test, *([group_by] if group_by else [])]
    if terms is None:
        terms = [name for name in table if name not in roles]
    candidates = list({tuple(sorted(term)): term for term in map(parse_term, terms)}.values())
    for name in [*roles, *angles, *(name for term in candidates for name in term)]:
        if name not in table:
            raise ValueError(f"observations have no column {name!r}; they have {', '.join(table) or 'none'}")
    if is_category(table[response]) or any(response in term for term in candidates):
        raise ValueError(f"response {response} must be a number, and not one of the terms")

    table, candidates, checks = _check_data(table, response, candidates, group_by)
    observed, n_rows = table[response], len(table[response])
    names = dict.fromkeys(name for term in candidates for name in term)
    variables = {name: Variable.describing(name, table[name], name in angles) for name in names}
    everything = Design.build(table, variables, candidates, n_rows)
    chosen = _choose(everything, *compress(everything.matrix, observed), n_rows) if should_select else candidates
    design = Design.build(table, variables, chosen, n_rows)
    fit = Fit.of(design.matrix, observed)
    if fit.residual_df < 1:
        raise TooFewRowsError(f"{n_rows} complete observations are too few for {len(design.names)} coefficients")

    groups = table[group_by] if group_by else None
    tests = list(analyse_variance(design, observed))
    for name in also_test:
        tests += assess_addition(name, table[name], design.matrix, observed, groups)
    scores = _score(observed, _intervals(fit, design.matrix, level), "fitted")
    if groups is not None and checks["n_groups"] > 1:
        scores += _score(observed, _hold_out(everything, observed, groups, should_select, level), "held_out")
    total_sum = observed.var() * n_rows
    return {
        "response": response,
        "level": level,
        "checks": checks,
        "candidate_terms": [term_name(term) for term in candidates],
        "terms": [term_name(term) for term in chosen],
        "variables": [asdict(variables[name]) for name in names if any(name in term for term in chosen)],
        "r_squared": 1 - fit.residual_sum / total_sum if total_sum else None,
        "residual_sd": np.sqrt(fit.variance),
        "coefficients": _coefficients(fit, design.names, level),
        "tests": tests,
        "diagnostics": list(diagnose_residuals(fit, design.matrix, observed)),
        "scores": scores,
        "fit": asdict(fit),
    }


def predict_linear(model: Json, table: Table, n_rows: int, level: float = 0.95) -> dict[str, NDArray]:
    """Predictions with both intervals; NaN and a reason where the fitted data cannot say."""
    _check_level(level)
    variables = {variable["name"]: Variable(**variable) for variable in model["variables"]}
    stored = model["fit"]
    fit = Fit(**{**stored, **{name: np.array(stored[name], float) for name in ("coefficients", "root", "aliases")}})
    reasons = np.full(n_rows, None, dtype=object)
    table = dict(table)
    for name, variable in variables.items():
        if name not in table:
            raise ValueError(f"observations have no column {name!r}")
        is_known = is_present(table[name])
        if not is_known.any():
            table[name] = np.full(n_rows, "" if variable.kind == "category" else np.nan)
        if is_category(table[name]) != (variable.kind == "category"):
            raise ValueError(f"{name} must be {'text' if variable.kind == 'category' else 'a number'}, as when fitted")
        if variable.kind == "category":
            reasons[~np.isin(table[name], variable.levels)] = f"{name} has a value that was not fitted"
        reasons[~is_known] = f"{name} is absent"
    matrix = Design.build(table, variables, [parse_term(term) for term in model["terms"]], n_rows).matrix
    has_reason = reasons.astype(bool)
    matrix[has_reason] = np.nan
    intervals = _intervals(fit, matrix, level)
    reasons[np.isnan(intervals["predicted"]) & ~has_reason] = "this combination of values was not fitted"
    return {**intervals, "reason": reasons}


def _check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, got {level}")


def _check_data(table: Table, response: str, terms: list[Term], group_by: str | None) -> tuple[Table, list[Term], Json]:
    """Leave out variables that are mostly absent or never change, then rows that lack anything else."""
    n_given = len(table[response])
    rows = is_present(table[response]) & (is_present(table[group_by]) if group_by else True)
    names = list(dict.fromkeys(name for term in terms for name in term))
    unused = {name: "mostly absent" for name in names if 2 * is_present(table[name][rows]).sum() < rows.sum()}
    for name in names:
        rows &= name in unused or is_present(table[name])
    if rows.sum() < MIN_ROWS:
        raise TooFewRowsError(f"{rows.sum()} complete observations are too few; a model needs {MIN_ROWS}")
    table = take_rows(table, rows)
    unused |= {name: "constant" for name in names if name not in unused and (table[name] == table[name][0]).all()}
    checks = {
        "n_observations": rows.sum(),
        "n_incomplete": n_given - rows.sum(),
        "n_groups": len(np.unique(table[group_by])) if group_by else None,
        "unused_variables": unused,
    }
    return table, [term for term in terms if not unused.keys() & term], checks


def _choose(design: Design, matrix: Floats, response: Floats, n_rows: int) -> list[Term]:
    return select_terms(matrix, response, n_rows, design.columns_by_term)


def _hold_out(
    design: Design, observed: Floats, groups: NDArray, should_select: bool, level: float
) -> dict[str, Floats]:
    """Each fold's intervals from a model whose terms and coefficients never saw it."""
    folds = deal_folds(groups)
    parts = [compress(design.matrix[folds == fold], observed[folds == fold]) for fold in range(folds.max() + 1)]
    held_out: dict[str, Floats] = {}
    for fold in range(len(parts)):
        is_held = folds == fold
        matrix, response = map(np.concatenate, zip(*parts[:fold], *parts[fold + 1 :], strict=True))
        n_rows = int((~is_held).sum())
        terms = _choose(design, matrix, response, n_rows) if should_select else list(design.columns_by_term)
        columns = design.columns(terms)
        fit = Fit.of(matrix[:, columns], response, n_rows)
        for name, values in _intervals(fit, design.matrix[is_held][:, columns], level).items():
            held_out.setdefault(name, np.empty(len(observed)))[is_held] = values
    return held_out


def _intervals(fit: Fit, matrix: Floats, level: float) -> dict[str, Floats]:
    predicted = np.where(fit.can_estimate(matrix), fit.predict(matrix), np.nan)
    mean_sd, new_sd = fit.standard_deviations(matrix)
    two_sided = fit.t_quantile((1 + level) / 2)
    return {
        "predicted": predicted,
        "mean_confidence_low": predicted - two_sided * mean_sd,
        "mean_confidence_high": predicted + two_sided * mean_sd,
        "prediction_low": predicted - two_sided * new_sd,
        "prediction_high": predicted + two_sided * new_sd,
        "upper_prediction_bound": predicted + fit.t_quantile(level) * new_sd,
    }


def _score(observed: Floats, intervals: dict[str, Floats], scored_on: str) -> list[Json]:
    """The columns of the paper's table 7. A row without an answer is a miss; a bound's width is from zero."""
    is_answered = np.isfinite(intervals["prediction_high"])
    upper = intervals["upper_prediction_bound"]
    limits = [
        (intervals["mean_confidence_low"], intervals["mean_confidence_high"]),
        (intervals["prediction_low"], intervals["prediction_high"]),
        (np.full_like(upper, -np.inf), upper),
    ]
    scores = []
    for interval, (low, high) in zip(INTERVALS, limits, strict=True):
        score = {"scored_on": scored_on, "interval_kind": interval, "n_observations": len(observed)}
        score |= {"n_unanswered": (~is_answered).sum(), "coverage": np.mean((low <= observed) & (observed <= high))}
        if is_answered.sum() > 1:
            widths = np.where(np.isinf(low), high, high - low)[is_answered]
            predicted = intervals["predicted"][is_answered]
            score |= {"mean_predicted": predicted.mean(), "sd_predicted": predicted.std(ddof=1)}
            score |= {"mean_width": widths.mean(), "sd_width": widths.std(ddof=1), "median_width": np.median(widths)}
        scores.append(score)
    return scores


def _coefficients(fit: Fit, names: list[str], level: float) -> list[Json]:
    errors = fit.standard_errors
    t_values = np.divide(fit.coefficients, errors, out=np.full(len(errors), np.nan), where=errors > 0)
    margins = fit.t_quantile((1 + level) / 2) * errors
    return [
        {
            "term": names[column],
            "estimate": estimate,
            "standard_error": error,
            "t_value": t_value,
            "p_value": 2 * special.stdtr(fit.residual_df, -abs(t_value)),
            "confidence_low": estimate - margin,
            "confidence_high": estimate + margin,
        }
        for column, estimate, error, t_value, margin in zip(
            fit.kept, fit.coefficients, errors, t_values, margins, strict=True
        )
    ]
