"""The Timeline paper's linear models: its table 7, and a card for each."""

from typing import Any

from wayfix.report.formats import count, number, percent
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "The linear models"
ORDER = 45

RESPONSES = {"accuracy_m": "Claimed radius", "error_m": "Error"}
KINDS = {"mean_confidence_interval": "Confidence interval of the mean", "prediction_interval": "Prediction interval"}
TEST_NAMES = {
    "regression": "F, the whole model",
    "term": "F, a term",
    "addition": "F, if added, counting fixes",
    "addition_by_group": "F, if added, counting experiments",
    "skewness": "Skewness (0 if normal)",
    "kurtosis": "Kurtosis (3 if normal)",
    "jarque_bera": "Normality (Jarque-Bera)",
    "durbin_watson": "Independence (Durbin-Watson, 2 if so)",
    "largest_cooks_distance": "Influence (largest Cook's distance)",
    "breusch_pagan": "Equal variance (Breusch-Pagan)",
    "reset": "Linearity (RESET)",
}


def _significant(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


INTERVALS = [
    Column("title", "Model"),
    Column("n_observations", "Fixes", count),
    Column("mean_predicted_m", "Mean", number, "Predicted (m)"),
    Column("sd_predicted_m", "SD", number, "Predicted (m)"),
    Column("coverage", "Fitted", percent, "Held"),
    Column("held_out_coverage", "Held out", percent, "Held"),
    Column("mean_width_m", "Mean", number, "Width (m)"),
    Column("sd_width_m", "SD", number, "Width (m)"),
]
COEFFICIENTS = [
    Column("term", "Term"),
    Column("estimate", "Estimate", _significant),
    Column("standard_error", "Standard error", _significant),
    Column("p_value", "p", _p_value),
]
TESTS = [
    Column("name", "Test"),
    Column("term", "Of"),
    Column("statistic", "Statistic", _significant),
    Column("df", "df", count),
    Column("residual_df", "Residual df", count),
    Column("p_value", "p", _p_value),
]


def content(reader: Reader) -> dict[str, Any] | None:
    def titled(query: str) -> list[Row]:
        return [row | {"title": f"{RESPONSES[row['response']]}, {row['configuration']}"} for row in reader.rows(query)]

    models = titled("""
        select configuration, response, n_observations, n_incomplete, unused_variables, r_squared, residual_sd_m
        from analytics.linear_models where reason is null order by response, configuration
    """)
    if not models:
        return None
    intervals = titled("""
        select fitted.*, held_out.coverage as held_out_coverage
        from analytics.linear_intervals as fitted
        left join (select * from analytics.linear_intervals where scored_on = 'held_out') as held_out
            using (configuration, response, interval_kind)
        where fitted.scored_on = 'fitted'
        order by response, configuration
    """)
    by_kind = grouped(intervals, "interval_kind")
    coefficients = grouped(titled("select * from analytics.linear_coefficients order by ordinal"), "title")
    found = titled("select * from analytics.linear_tests order by ordinal")
    tests = grouped((row | {"name": TEST_NAMES[row["test"]]} for row in found), "title")
    return {
        "intervals": [table(by_kind[kind], INTERVALS, f"{caption}, 95%") for kind, caption in KINDS.items()],
        "models": [
            model
            | {
                "coefficients": table(coefficients[model["title"]], COEFFICIENTS, "Coefficients"),
                "tests": table(tests[model["title"]], TESTS, "Significance and residuals"),
            }
            for model in models
        ],
    }
