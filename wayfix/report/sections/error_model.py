"""The card of the calibrated model, and how its promises held on data that it was not fitted to."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from wayfix.report.charts import Axis, Series, colour, line_chart
from wayfix.report.formats import count, number, percent
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "The calibrated error model"
ORDER = 40

MAX_CURVES = 9
MODELS = {
    "calibrated": "Calibrated",
    "calibrated_without_radius": "Calibrated, claimed radius hidden",
    "calibrated_without_towers": "Calibrated, towers hidden",
    "calibrated_every_5_minutes": "Calibrated, a fix every 5 minutes",
    "claimed_radius": "Claimed radius, taken as Gaussian",
    "linear_mean_confidence_interval": "Linear, confidence interval of the mean",
    "linear_prediction_interval": "Linear, prediction interval",
    "linear_upper_prediction_bound": "Linear, one-sided prediction bound",
}
INPUTS = {"radius": "the claimed radius", "source": "the source", "towers": "the nearest towers"}
SCORES = [
    Column("configuration", "Configuration"),
    Column("n_groups", "Groups", count),
    Column("n_fixes", "Fixes", count),
    Column("n_unanswered", "Unanswered", count),
    Column("coverage_68", "Held", percent, "68%"),
    Column("width_68_m", "Median (m)", number, "68%"),
    Column("coverage", "Held", percent, "95%"),
    Column("median_width_m", "Median (m)", number, "95%"),
]
FILES = [Column("name", "File"), Column("format", "Format"), Column("sha256", "SHA-256")]


def content(reader: Reader) -> dict[str, Any] | None:
    models = reader.rows(
        "select version, origin, stored_at, provenance, parameters -> 'inputs' as inputs from analytics.error_model"
    )
    if not models:
        n_fixes = reader.value("select count(*) from analytics.calibration_fixes")
        return {"model": None, "n_fixes": n_fixes} if n_fixes else None
    (model,) = models
    points = reader.rows("select * from analytics.error_model_scores order by configuration nulls first, level")
    at_68 = {(row["model"], row["configuration"]): row for row in points if row["level"] == 0.68}
    scores = [
        row
        | {"model": MODELS[name], "configuration": row["configuration"] or "All"}
        | {"coverage_68": lower.get("coverage"), "width_68_m": lower.get("median_width_m")}
        for name in MODELS
        for row in points
        if row["model"] == name and row["level"] == 0.95
        for lower in [at_68.get((name, row["configuration"]), {})]
    ]
    overall = grouped((row for row in points if row["configuration"] is None), "model")
    calibrated = grouped(
        (row for row in points if row["model"] == "calibrated" and row["configuration"]), "configuration"
    )
    return {
        "model": model,
        "inputs": [INPUTS[name] for name in model["inputs"]],
        "plots": [
            _calibration_plot(
                "Calibration", {title: overall[name] for name, title in MODELS.items() if name in overall}
            ),
            _calibration_plot("The calibrated model, by configuration", dict(list(calibrated.items())[:MAX_CURVES])),
        ],
        "scores": table([row for row in scores if row["model"] == MODELS["calibrated"]], SCORES),
        "all_scores": table(scores, [Column("model", "Model"), *SCORES]),
        "files": table(model["provenance"]["files"], FILES),
    }


def _calibration_plot(caption: str, curves: Mapping[str, Sequence[Row]]) -> Markup:
    series = [
        Series(name, [(row["level"], row["coverage"]) for row in rows], colour(index))
        for index, (name, rows) in enumerate(curves.items())
    ]
    promise = Series("As promised", [(0, 0), (1, 1)], "#8a959d", is_dashed=True)
    return line_chart(caption, [promise, *series], Axis.of_shares("Promised"), Axis.of_shares("Held"))
